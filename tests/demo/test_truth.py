"""The causes, phases and steps in the truth can be seen in the files."""

from collections import Counter
from itertools import pairwise

import hypothesis
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.demo.written import covered, simulate
from viewer.demo import LARGE_MODEL
from viewer.model.causes import Cause, ExecutionMode, Phase, StepKind

MODES = (ExecutionMode.EAGER, ExecutionMode.PIECEWISE, ExecutionMode.FULL_GRAPH)
BLOCKING = ("aclrtSynchronizeStreamWithTimeout", "aclrtSynchronizeEvent", "aclrtMemcpy")


def causes_in_files(written):
    """The definitions, applied one piece of a gap at a time."""
    origins, replays = written.origins(), written.named("MODEL_EXECUTE")
    in_graphs = [kernel for kernel in written.kernels if kernel.args["Model Id"] != 4294967295]
    waiting = [kernel.start for kernel in in_graphs if kernel.name == "FusedInferAttentionScore"]
    updates = dict(zip(waiting, (call.end for call in written.named("aclrtRecordEvent")), strict=True))
    marks = {
        Cause.COPY: written.named("MEMCPY_ASYNC"),
        Cause.COMPILE: written.named("@opCompile"),
        Cause.GC: written.in_category("GC"),
        Cause.WAITING_FOR_WORK: written.named("_process_input_queue"),
        Cause.SYNC: written.named(BLOCKING),
    }
    totals = Counter()
    for start, end, task in written.gaps():
        launch, updated = task, updates.get(end, 0)
        if task.args["Model Id"] != 4294967295:
            launch = [replay for replay in replays if replay.start < end][-1]
        origin = origins.get(launch.args["connection_id"])
        thread, issued, launched = origin or (0, 0, 0)
        near = [
            (cause, each)
            for cause, slices in marks.items()
            for each in slices
            if each.start < end and each.end > start
            if cause not in (Cause.SYNC, Cause.WAITING_FOR_WORK) or each.tid == thread
        ]
        edges = {
            issued,
            launched,
            updated,
            *(time for _cause, each in near for time in (each.start, each.end)),
        }
        for time, following in pairwise([start, *sorted(edge for edge in edges if start < edge < end), end]):
            holds = {cause for cause, each in near if each.start <= time < each.end} | {Cause.HOST}
            if not origin:
                holds.add(Cause.UNKNOWN)
            elif time >= launched:
                holds = holds & {Cause.COPY, Cause.HOST} if time < updated else holds | {Cause.DEVICE_WAIT}
            elif time >= issued:
                holds.add(Cause.LAUNCH)
            totals[next(cause for cause in Cause if cause in holds)] += following - time
    return {cause: totals[cause] for cause in Cause}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("cause", Cause)
def test_a_planted_cause_is_in_the_files_at_its_size(tmp_path, cause, mode):
    truth, written = simulate(tmp_path, mode=mode, images=False, plant={cause: 50})
    idle = truth.ranks[0].idle_causes_ns
    assert idle == causes_in_files(written)
    plain = simulate(tmp_path / "plain", mode=mode, images=False)[0].ranks[0].idle_causes_ns
    assert truth.planted_ns[cause] >= 200e6
    assert idle[cause] - plain[cause] == pytest.approx(truth.planted_ns[cause], rel=0.02)


@pytest.mark.parametrize(
    "options",
    [
        {"clock_skew_us": 80},
        {"second_thread": True, "second_stream": True},
        {"launch_us": 600},
        {"plant": {"sync_in_step": 10}, "draft_tokens": 1},
        {"mode": ExecutionMode.FULL_GRAPH, "model": LARGE_MODEL, "async_scheduling": True},
    ],
    ids=str,
)
def test_causes_equal_the_files_in_awkward_conditions(tmp_path, options):
    truth, written = simulate(tmp_path, **options)
    assert truth.ranks[0].idle_causes_ns == causes_in_files(written)


@settings(max_examples=15, phases=[hypothesis.Phase.generate])  # shrinking would take minutes
@given(
    options=st.fixed_dictionaries(
        {
            "seed": st.integers(0, 1000),
            "mode": st.sampled_from(MODES),
            "async_scheduling": st.booleans(),
            "second_thread": st.booleans(),
            "clock_skew_us": st.integers(-80, 80),
            "host_scale": st.sampled_from([0.05, 1]),
            "plant": st.dictionaries(st.sampled_from(Cause), st.floats(0.01, 5), max_size=4),
        }
    )
)
def test_causes_equal_the_files_for_any_mix_of_trouble(tmp_path_factory, options):
    truth, written = simulate(tmp_path_factory.mktemp("mix"), steps=2, images=False, **options)
    assert truth.ranks[0].idle_causes_ns == causes_in_files(written)


def test_host_time_by_phase_equals_the_frames(tmp_path):
    truth, written = simulate(tmp_path, draft_tokens=1)
    functions = {
        Phase.WAITING_FOR_WORK: ["_process_input_queue"],
        Phase.SCHEDULE: ["schedule", "update_from_output"],
        Phase.PREPARE_INPUT: [
            "_update_states",
            "_prepare_inputs",
            "_build_attention_metadata",
            "_preprocess",
        ],
        Phase.ENCODER: ["_execute_mm_encoder"],
        Phase.FORWARD: ["_model_forward"],
        Phase.SAMPLE: ["compute_logits", "_sample"],
        Phase.DRAFT: ["propose_draft_token_ids"],
        Phase.OUTPUT: ["_bookkeeping_sync"],
    }
    seen = {
        phase: covered(written.named(tuple(f": {name}" for name in names)))
        for phase, names in functions.items()
    }
    seen[Phase.PREPARE_INPUT] -= seen[Phase.ENCODER]
    assert {phase: truth.ranks[0].phase_host_ns[phase] for phase in seen} == seen


def test_idle_time_by_phase_equals_the_gaps_under_the_frames(tmp_path):
    truth, written = simulate(tmp_path)
    forward = written.named(": _model_forward")
    under = sum(
        max(min(end, frame.end) - max(start, frame.start), 0)
        for start, end, _task in written.gaps()
        for frame in forward
    )
    assert (
        0
        < truth.ranks[0].phase_unissued_ns[Phase.FORWARD]
        < truth.ranks[0].phase_idle_ns[Phase.FORWARD]
        == under
    )


def test_steps_equal_the_annotations_and_shapes_show_the_padding(tmp_path):
    truth, written = simulate(tmp_path, mode=ExecutionMode.FULL_GRAPH, batch=3, requests=3, annotations=True)
    marks = [each for each in written.slices if each.name.startswith("execute_context")]
    assert [mark.name for mark in marks] == [
        "execute_context_3(900)_generation_0(0)",
        *["execute_context_0(0)_generation_3(3)"] * 3,
    ]
    assert [(step.kind, step.tokens, step.requests) for step in truth.steps] == [
        (StepKind.PREFILL, 900, 3),
        *[(StepKind.DECODE, 3, 3)] * 3,
    ]
    assert all(
        step.start_ns < mark.start < step.end_ns for step, mark in zip(truth.steps, marks, strict=True)
    )
    shapes = [row["Input Shapes"] for row in written.table("kernel_details.csv") if row["Type"] == "RmsNorm"]
    assert (
        shapes == [f'"{step.padded_tokens},896"' for step in truth.steps] == ['"900,896"', *['"4,896"'] * 3]
    )


def test_steps_larger_than_every_graph_run_eagerly(tmp_path):
    options = {"batch": 4, "requests": 4, "stagger": 1, "capture_sizes": (1, 2)}
    truth, written = simulate(tmp_path, mode=ExecutionMode.FULL_GRAPH, **options)
    decode = [(step.tokens, step.mode.value) for step in truth.steps[1:]]
    assert decode == [*[(4, "eager")] * 3, (3, "eager"), (2, "full_graph"), (1, "full_graph")]
    assert len(written.named("aclmdlRIExecuteAsync")) == 2


def test_a_small_token_budget_cuts_prefill_into_chunks(tmp_path):
    truth, _written = simulate(tmp_path, requests=1, prompt_tokens=300, max_num_batched_tokens=128)
    assert [step.tokens for step in truth.steps] == [128, 128, 44, 1, 1, 1]


@pytest.mark.parametrize(("pause_ms", "waiting_ms"), [(0, 0), (500, 530)])
def test_a_separate_worker_spins_and_only_its_long_waits_are_for_requests(tmp_path, pause_ms, waiting_ms):
    truth, written = simulate(tmp_path, worker_process=True, pause_ms=pause_ms)
    assert len(written.named(": dequeue")) == len(truth.steps)
    assert len(written.named(": sched_yield")) > 100
    assert not written.named(": schedule")
    assert truth.ranks[0].idle_causes_ns[Cause.WAITING_FOR_WORK] == pytest.approx(waiting_ms * 1e6, rel=0.01)


@pytest.mark.parametrize(
    ("situation", "kinds"),
    [("ai_cpu", ["Cumsum"]), ("format", ["TransData", "Cast"]), ("moe_wait", ["MoeDistributeDispatchV2"])],
)
def test_planted_kernels_take_the_planted_time(tmp_path, situation, kinds):
    truth, _written = simulate(tmp_path, plant={situation: 40})
    total = sum(truth.ranks[0].operators[kind][1] for kind in kinds)
    assert total == pytest.approx(truth.planted_ns[situation], rel=0.03)
    assert total == pytest.approx(40e6 * len(truth.steps), rel=0.03)


@pytest.mark.parametrize(
    ("situation", "phase", "options"),
    [
        ("step_gap", Phase.SCHEDULE, {}),
        ("step_gap", Phase.SCHEDULE, {"worker_process": True}),
        ("encoder", Phase.ENCODER, {}),
        ("sync_in_step", Phase.FORWARD, {}),
    ],
)
def test_planted_host_time_lands_in_its_phase(tmp_path, situation, phase, options):
    truth, _written = simulate(tmp_path / "planted", plant={situation: 40}, **options)
    plain, _written = simulate(tmp_path / "plain", **options)
    added = truth.ranks[0].phase_host_ns[phase] - plain.ranks[0].phase_host_ns[phase]
    assert added == pytest.approx(truth.planted_ns[situation], rel=0.02)


def test_planted_communication_is_exposed(tmp_path):
    truth, _written = simulate(tmp_path, ranks=2, plant={"communication": 40})
    assert truth.ranks[0].communication_exposed_ns == pytest.approx(40e6 * len(truth.steps), rel=0.02)


def test_a_cold_start_compiles_only_at_first(tmp_path):
    truth, written = simulate(tmp_path, plant={"compile": 500}, plant_steps=1)
    [build] = written.named("@opCompile")
    assert build.end - build.start == truth.planted_ns["compile"] == 500_000_000
    assert build.end < truth.steps[0].end_ns


def test_a_slow_down_changes_only_what_was_chosen(tmp_path):
    before = simulate(tmp_path / "before")[0].ranks[0]
    after = simulate(tmp_path / "after", slow_operators={"SwiGlu": 2}, slow_phases={Phase.SAMPLE: 3})[
        0
    ].ranks[0]
    growth = {kind: after.operators[kind][1] / total for kind, (_count, total) in before.operators.items()}
    assert growth == pytest.approx(dict.fromkeys(growth, 1) | {"SwiGlu": 2}, rel=0.001)
    assert after.phase_host_ns[Phase.SAMPLE] / before.phase_host_ns[Phase.SAMPLE] == pytest.approx(
        3, rel=0.05
    )
    assert after.phase_host_ns[Phase.FORWARD] == before.phase_host_ns[Phase.FORWARD]
