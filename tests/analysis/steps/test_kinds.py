"""Every kind of step, from each kind of evidence."""

import json

import pytest

from tests.analysis.sketches import DECODE, DUMMY, EMPTY, PREFILL
from tests.analysis.steps.deployments import EVIDENCE, Batch, profile_of, prompts, serving
from viewer.analysis.steps.empty import empty_steps
from viewer.analysis.steps.encoder import encoder_modality
from viewer.analysis.steps.phases import time_in_phase
from viewer.analysis.steps.statistics import slowest_beside_typical, step_statistics
from viewer.model.causes import Phase

FULL = {"mode": "full_graph"}


@pytest.fixture(params=EVIDENCE)
def evidence(request):
    return request.param


@pytest.fixture
def seed(evidence):
    return list(EVIDENCE).index(evidence)


@pytest.fixture
def opened(tmp_path, evidence):
    return lambda plan, **options: profile_of(tmp_path, plan, **EVIDENCE[evidence], **options)


def batches(profile):
    return list(profile.steps.tuples("kind", "tokens", "requests"))


def planned(plan):
    return [batch[:3] for batch in plan]


def kinds(plan):
    return [batch.kind for batch in plan]


@pytest.mark.parametrize("runner_v2", [False, True])
def test_full_graph_decode_is_counted_without_its_padding(opened, seed, evidence, runner_v2):
    plan = serving(seed + 10 * runner_v2)
    profile = opened(plan, runner_v2=runner_v2, **FULL)
    assert (batches(profile), profile.step_evidence) == (planned(plan), evidence)
    assert list(profile.steps["mode"]) == [
        "eager" if kind == PREFILL else "full_graph" for kind in kinds(plan)
    ]
    assert set(profile.steps["padded_tokens"][profile.steps["kind"] == DECODE]) <= {1, 2, 4, 8}


def test_a_batch_beyond_the_captured_sizes_is_eager_decode(opened):
    plan = (*[Batch(DECODE, 37, 37)] * 3, *[Batch(DECODE, 30, 30)] * 3)
    profile = opened(plan, **FULL)
    assert batches(profile) == planned(plan)
    assert list(profile.steps["mode"]) == ["eager"] * 3 + ["full_graph"] * 3


def test_a_full_graph_can_run_prefill(opened, seed):
    plan = serving(seed, prompts=(40, 250))
    profile = opened(plan, prefill_in_graph=True, graph_sizes=(1, 2, 4, 8, 64, 128, 256), **FULL)
    assert list(profile.steps["kind"]) == kinds(plan)
    assert set(profile.steps["mode"]) == {"full_graph"}


@pytest.mark.parametrize(("drafts", "mode"), [(1, "eager"), (3, "full_graph")])
def test_draft_passes_belong_to_their_step(opened, seed, drafts, mode):
    plan = serving(seed, drafts)
    profile = opened(plan, drafts=drafts, mode=mode, layers=5)
    assert batches(profile) == planned(plan)
    assert set(profile.steps["drafts"]) == {drafts}
    assert profile.steps["speculative"].all()
    assert profile.execution_mode == mode


def test_plain_decode_is_not_speculative(opened, seed):
    assert not opened(serving(seed), **FULL).steps["speculative"].any()


def test_a_pooling_model_decodes_nothing(opened, seed):
    plan = prompts(seed)
    assert batches(opened(plan, pools=True, flags={})) == planned(plan)


@pytest.mark.parametrize(
    "witness",
    [
        {"flags": {"--kv-transfer-config": json.dumps({"kv_role": "kv_producer"})}},
        {"flags": {"--max-num-seqs": "16"}},
        {"load": {"max_tokens": 1}},
    ],
    ids=str,
)
def test_the_record_tells_a_stage_without_logits(opened, seed, witness):
    assert list(opened(prompts(seed), last_stage=False, **witness).steps["kind"]) == [PREFILL] * 6


def test_what_nothing_tells_is_not_called_decode(opened):
    assert set(opened((Batch(PREFILL, 200),) * 5, last_stage=False).steps["kind"]) == {"other"}


@pytest.mark.parametrize(
    ("sizes", "kind"),
    [
        ((700, 340, 910, 420, 655, 380), PREFILL),
        ((400, 401, 399, 397, 398, 402), "other"),
        ((300, 420) * 3, "other"),
    ],
    ids=["prompts", "a large batch", "two batches in turn"],
)
def test_without_logits_or_a_record_only_sizes_that_keep_changing_are_prompts(opened, sizes, kind):
    steps = opened(tuple(Batch(PREFILL, size) for size in sizes), last_stage=False).steps
    assert set(zip(steps["kind"], steps["inferred"], strict=True)) == {(kind, kind == PREFILL)}


def test_uneven_steps_without_shapes_are_not_called_decode(opened):
    plan = tuple(Batch(PREFILL, 200, 1, slower) for slower in (9, 12, 8, 11, 13, 10))
    assert DECODE not in set(opened(plan, shapes=False).steps["kind"])


def test_kinds_without_shapes(opened, seed):
    plan = (
        *(batch._replace(slower=5) if batch.kind == PREFILL else batch for batch in serving(seed)),
        *[Batch(DUMMY)] * 4,
    )
    assert list(opened(plan, shapes=False, drafts=2, layers=5).steps["kind"]) == kinds(plan)


@pytest.mark.parametrize("mode", ["eager", "full_graph"])
def test_dummy_batches_are_not_decode(opened, seed, mode):
    plan = (*serving(seed), *[Batch(DUMMY, 1, 0)] * 9, *serving(seed + 1)[:3])
    profile = opened(plan, mode=mode)
    assert list(profile.steps["kind"]) == kinds(plan)
    assert set(profile.steps["requests"][profile.steps["kind"] == DUMMY]) == {0}


def test_a_rank_that_never_had_a_request_runs_only_dummy_batches(opened):
    assert list(opened((Batch(DUMMY),) * 7, **FULL).steps["kind"]) == [DUMMY] * 7


def test_empty_steps_are_no_steps(opened, seed, evidence):
    plan = serving(seed)
    profile = opened((*plan[:4], *[Batch(EMPTY)] * 30, *plan[4:]), **FULL)
    assert batches(profile) == planned(plan)
    assert empty_steps(profile)[1] == (0 if evidence == "kernels" else 30)


@pytest.mark.parametrize("attention", ["FlashAttentionScore", "PromptFlashAttention", "SoftmaxV2"])
def test_an_encoder_is_found_by_any_attention(opened, seed, attention):
    plan = serving(seed)
    profile = opened(plan, encoder=attention, **FULL)
    assert batches(profile) == planned(plan)
    assert len(time_in_phase(profile.phases, Phase.ENCODER)) == 2
    assert encoder_modality(profile) == ""


@pytest.mark.parametrize(
    ("witness", "modality"),
    [
        ({"stacks": True, "encoder_frame": "vllm/model_executor/models/whisper.py"}, "audio"),
        ({"stacks": True, "encoder_frame": "vllm/model_executor/models/siglip.py"}, "image"),
        ({"load": {"kind": "audio"}}, "audio"),
        ({"load": {"kind": "bodies"}}, ""),
    ],
)
def test_the_encoder_tells_what_it_read(tmp_path, witness, modality):
    profile = profile_of(tmp_path, serving(4), encoder="FlashAttentionScore", **witness)
    assert encoder_modality(profile) == modality


@pytest.mark.parametrize("annotation", ["tokens", "requests"])
def test_annotations_tell_the_steps_without_shapes(tmp_path, annotation):
    plan = serving(5)
    profile = profile_of(tmp_path, (*plan, Batch(EMPTY)), annotation=annotation, shapes=False, **FULL)
    uncounted = [(k, -1 if k == PREFILL else tokens, requests) for k, tokens, requests in planned(plan)]
    assert batches(profile) == (planned(plan) if annotation == "tokens" else uncounted)
    assert not profile.steps["inferred"].any()


def test_steps_without_their_kernels_are_lost_and_not_measured(tmp_path):
    profile = profile_of(tmp_path, (Batch(DECODE, 5, 5),) * 9, stacks=True, lost=(3, 4))
    assert list(profile.steps.numbers[profile.steps["lost"]]) == [3, 4]
    assert list(profile.steps.numbers[~profile.steps["measured"]]) == [3, 4, 5]
    assert step_statistics(profile)["device_p50_ns"][0] == profile.steps["device_ns"][1]


def test_the_slowest_step_is_of_any_kind(opened):
    decode = Batch(DECODE, 2, 2)
    plan = (decode, decode, decode._replace(slower=30), decode, Batch(PREFILL, 300, 1, 90), decode, decode)
    profile = opened(plan)
    typical, slowest = slowest_beside_typical(profile)
    assert (plan[typical], slowest) == (decode, 4)
    assert slowest_beside_typical(profile, DECODE)[1] == 2
