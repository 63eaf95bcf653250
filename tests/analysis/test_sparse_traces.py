"""Steps, waits and findings where a trace leaves much out."""

from dataclasses import replace

import pytest

from tests.analysis.sketches import DECODE, DUMMY, EMPTY, FRAMES, PREFILL, SCOPES, WAIT, Sketch, write
from viewer.analysis.findings import find
from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.pipeline import analyse
from viewer.analysis.steps.phases import phase_table
from viewer.model.causes import Cause, Phase
from viewer.model.record import CaptureRecord, ServerRecord
from viewer.readers.discovery import find_runs
from viewer.readers.formats import read_rank
from viewer.releases.vocabulary import PHASE_SCOPES, STEP_ANNOTATION
from viewer.support.progress import Progress
from viewer.support.units import US

RUNNER_FRAMES = ("execute_model", "_prepare_inputs", "_model_forward")
TWO_WAITS = (PREFILL, DECODE, DECODE, WAIT, PREFILL, DECODE, WAIT, PREFILL, DECODE)
STALLING = {"mode": "full_graph", "update_us": 600, "plan": (PREFILL, *[DECODE] * 8)}
BUSY = {"kernel_us": 400, "host_us": 30}


@pytest.fixture
def sketched(tmp_path):
    def profile_and_run(**options):
        run = write(tmp_path, Sketch(**options))
        return analyse(read_rank(find_runs(tmp_path, Progress())[0].ranks[0], Progress())), run

    return profile_and_run


def finding_ids(profile):
    return [finding.id for finding in find(profile)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"plan": (DECODE,)},
        {"plan": (PREFILL, DECODE), "table": False},
        {"plan": (PREFILL, DECODE, EMPTY, PREFILL, DECODE, DECODE), "frames": ("execute_model",)},
        {"frames": RUNNER_FRAMES},
        {"frames": RUNNER_FRAMES[:2]},
        {"frames": tuple(name for name in FRAMES if name not in ("_model_forward", "module"))},
        {"frames": ("schedule",)},
        {"scopes": SCOPES[:2]},
        {"samplers": 3},
        {"embeds_midway": True},
        {"shapes": Sketch.attention, "prompt": 20},
        {"shapes": (*Sketch.attention, "ArgMaxV2"), "plan": (PREFILL, DECODE, DECODE), "prompt": 9},
        {"without": ("GatherV2", "RmsNorm", "AddRmsNorm")},
        {"without": ("ArgMaxV2",)},
        {"without": ("ArgMaxV2",), "bare_names": True},
        {"links": ("operator_flows",), "queue": False},
        {"runtime": False, "table": False},
        {"lanes_wider_by": 500},
    ],
    ids=str,
)
def test_eager_decode_is_found_host_bound_in_the_forward_pass(sketched, options):
    profile, run = sketched(**options)
    assert list(profile.steps["kind"]) == run.steps
    assert profile.steps["kernels"].sum() == len(run.kernels)
    assert finding_ids(profile)[0] == "host_bound_eager"
    idle = dict(phase_table(profile).tuples("phase", "idle_ns"))
    assert idle[Phase.FORWARD] > 0.7 * sum(idle.values())
    assert Phase.ENCODER not in idle


def test_frames_bound_the_forward_pass_when_no_kernel_is_known(sketched):
    profile, run = sketched(frames=RUNNER_FRAMES[:2], without=("ArgMaxV2", "GatherV2"))
    assert (len(profile.steps), profile.step_evidence) == (len(run.steps), "frames")
    assert finding_ids(profile)[0] == "host_bound_eager"


def test_a_step_that_the_capture_cuts_is_not_taken_for_an_encoder(sketched):
    profile, _run = sketched(kept=(0.22, 0.9))
    assert list(profile.steps["kind"]) == [DECODE] * 5 + ["other"]
    assert Phase.ENCODER not in set(profile.phases["phase"])


@pytest.mark.parametrize("logits", [True, False])
def test_a_pooling_model_is_not_told_to_use_decode_graphs(sketched, logits):
    profile, run = sketched(plan=(PREFILL,) * 4, without=("ArgMaxV2",), logits=logits)
    assert list(profile.steps["kind"]) == run.steps
    assert finding_ids(profile)[0] == "host_bound_prefill"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"frames": FRAMES, "operator_in_wait": True},
        {"frames": FRAMES, "worker": True},
        {"scopes": SCOPES},
        {"without": ("ArgMaxV2",)},
        {"without": ("ArgMaxV2", "GatherV2")},
        {"plan": (PREFILL, DECODE, DUMMY, WAIT, DUMMY, WAIT, PREFILL, DECODE)},
    ],
    ids=str,
)
def test_long_pauses_are_waiting_and_never_host_bound(sketched, options):
    profile, _run = sketched(**{"plan": TWO_WAITS, **options})
    assert cause_totals(profile)[Cause.WAITING_FOR_WORK] == pytest.approx(2 * Sketch.wait_us * US, rel=0.01)
    assert finding_ids(profile)[0] == "waiting_for_requests"
    assert not [name for name in finding_ids(profile) if "host_bound" in name]


def test_a_long_pause_inside_the_scheduler_is_not_waiting(sketched):
    plan = (PREFILL, DECODE, DECODE)
    profile, _run = sketched(plan=plan, frames=(*RUNNER_FRAMES, "schedule"), between_us=300_000)
    assert cause_totals(profile)[Cause.WAITING_FOR_WORK] == 0
    assert finding_ids(profile)[0] == "between_steps"


@pytest.mark.parametrize(
    "options",
    [{}, {"update_calls": False}, {"runtime": False, "shapes": False}, {"replay_tasks": False}],
    ids=str,
)
def test_a_graph_that_stalls_before_attention_waits_for_the_host(sketched, options):
    profile, run = sketched(**STALLING, **options)
    stalls = profile.gaps[(profile.gaps["next"] == Sketch.attention[1]) & (profile.gaps["step"] > 0)]
    assert stalls["duration_ns"].sum() == run.stalled_us * US
    assert set(stalls["cause"]) == {Cause.HOST}
    assert stalls["inferred"].all()
    assert list(profile.steps["kind"]) == run.steps
    assert finding_ids(profile)[0] == "graph_update"


@pytest.mark.parametrize("replay_tasks", [True, False])
@pytest.mark.parametrize("mode", ["piecewise", "full_graph"])
def test_replays_keep_their_step_when_the_host_runs_ahead(sketched, mode, replay_tasks):
    profile, run = sketched(mode=mode, replay_tasks=replay_tasks, runs_ahead=True, scopes=SCOPES, **BUSY)
    assert list(profile.steps["kind"]) == run.steps
    assert set(profile.steps["kernels"]) == {len(run.kernels) // len(run.steps)}
    assert profile.execution_mode == mode
    assert finding_ids(profile) == ["device_busy"]


def test_a_rank_that_is_busy_with_dummy_batches_is_not_called_healthy(sketched):
    profile, run = sketched(plan=(PREFILL, DECODE, *[DUMMY] * 8, PREFILL, DECODE), frames=FRAMES, **BUSY)
    assert finding_ids(profile)[0] == "dummy_batches"
    assert set(profile.steps["kernels"][profile.steps["kind"] != DUMMY]) == {29}
    assert list(profile.steps["kind"]) == run.steps


@pytest.mark.parametrize(("prompt", "chunked"), [(2048, True), (733, False)])
def test_only_a_round_token_count_is_taken_for_the_chunk_limit(sketched, prompt, chunked):
    profile, _run = sketched(plan=(PREFILL, PREFILL, PREFILL, DECODE), prompt=prompt, **BUSY)
    assert ("chunked_prefill" in finding_ids(profile)) == chunked


def test_a_nightly_build_is_not_taken_for_the_v0_engine(sketched):
    versions = {"vllm_ascend": "0.1.dev5097+ge43cf1e9f", "vllm": "0.27.1"}
    record = CaptureRecord(server=ServerRecord(versions=versions, flags={"--enforce-eager": ""}))
    assert "FULL_DECODE_ONLY" in find(replace(sketched()[0], record=record))[0].command


def test_names_of_other_vllm_releases_are_known():
    detailed = "execute_36_context_1(sq34sk34sqsq1156sqsk1156)_generation_2(sq2sk90sqsq2sqsk90)"
    assert STEP_ANNOTATION.match(detailed).groups() == ("1", "34", "2", "2")
    for name in ("sample_token", "Postprocess", "gpu_model_runner: sample"):
        assert PHASE_SCOPES[Phase.SAMPLE].search(name)
