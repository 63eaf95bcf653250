"""The analysis recovers what the simulator planted. The truth is the simulator's own book-keeping."""

from itertools import product

import pytest

from tests.analysis.simulated import EAGER, FULL, PIECEWISE, simulate, small
from viewer.analysis.findings import find
from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.totals import totals
from viewer.model.causes import Cause, Phase, StepKind

FINDING_OF = {
    Cause.COPY: "copies",
    Cause.UNKNOWN: "unexplained",
    Cause.DEVICE_WAIT: "device_wait",
    Cause.COMPILE: "compilation",
    Cause.LAUNCH: "slow_launch",
    Cause.GC: "garbage_collection",
    Cause.WAITING_FOR_WORK: "waiting_for_requests",
    Cause.SYNC: "synchronisation",
}
# The simulator plants host time as one long stop in each layer, or before the replay of a full graph.
HOST_FINDING_OF = {EAGER: "host_standstill", PIECEWISE: "host_standstill", FULL: "graph_update"}
DEPLOYMENTS = [{}, {"batch": 3, "requests": 6}, {"worker_process": True}]
EVIDENCE = {
    "frames": {},
    "scopes": {"stacks": False, "scopes": True},
    "annotations": {"stacks": False, "annotations": True},
    "kernels": {"stacks": False},
}


def assert_causes_match(profile, truth, tolerance):
    expected, found = truth.ranks[0], cause_totals(profile)
    assert sum(found.values()) == totals(profile).idle_ns == expected.idle_ns
    for cause in Cause:
        assert found[cause] == pytest.approx(
            expected.idle_causes_ns[cause], abs=tolerance * expected.idle_ns
        ), cause


@pytest.mark.parametrize(
    ("seed", "cause", "mode", "stacks"),
    [(seed, *case, seed % 2 == 0) for seed, case in enumerate(product(Cause, (EAGER, PIECEWISE, FULL)))],
)
def test_a_planted_cause_is_recovered_and_leads_the_findings(tmp_path, seed, cause, mode, stacks):
    # Each cause meets each mode and each deployment, and is seen with and without stacks.
    deployment = DEPLOYMENTS[(seed + seed // 3) % 3]
    scenario = small(seed=seed, plant={cause: 60}, mode=mode, stacks=stacks, **deployment)
    profile, truth = simulate(tmp_path, scenario)

    assert cause_totals(profile)[cause] == pytest.approx(truth.ranks[0].idle_causes_ns[cause], rel=0.02)
    assert_causes_match(profile, truth, 0.02)
    assert find(profile)[0].id == FINDING_OF.get(cause, HOST_FINDING_OF[mode])


@pytest.mark.parametrize(
    "options",
    [
        {"clock_skew_us": 80},
        {"clock_skew_us": 80, "mode": FULL},
        {"second_stream": True, "second_thread": True},
        {"async_scheduling": True, "mode": FULL},
        {"v0": True},
        {"ranks": 2},
        {"draft_tokens": 2},
        {"level": 0},
        {"level": 0, "stacks": False},
    ],
    ids=str,
)
def test_causes_hold_in_hard_conditions(tmp_path, options):
    profile, truth = simulate(tmp_path, small(**options))
    assert_causes_match(profile, truth, 0.02)
    assert (profile.clock_skew_ns > 0) == ("clock_skew_us" in options)


@pytest.mark.parametrize("mode", [EAGER, PIECEWISE, FULL])
@pytest.mark.parametrize("evidence", EVIDENCE)
@pytest.mark.parametrize(
    "load", [{}, {"batch": 3, "requests": 5, "stagger": 1}, {"draft_tokens": 2}], ids=str
)
def test_steps_are_found_from_any_evidence(tmp_path, mode, evidence, load):
    profile, truth = simulate(tmp_path, small(layers=4, steps=4, mode=mode, **EVIDENCE[evidence], **load))

    assert profile.step_evidence == evidence
    assert profile.execution_mode == mode
    assert list(profile.steps["kind"]) == [step.kind for step in truth.steps]
    assert list(profile.steps["mode"]) == [step.mode for step in truth.steps]
    for tokens, step in zip(profile.steps["tokens"], truth.steps, strict=True):
        assert tokens in (step.tokens, step.padded_tokens)
    assert (profile.steps["wall_ns"] == profile.steps["device_ns"] + profile.steps["idle_ns"]).all()


@pytest.mark.parametrize("options", [{"v0": True}, {"level": 0, "stacks": False}], ids=str)
def test_steps_are_found_without_stacks_scopes_or_shapes(tmp_path, options):
    profile, truth = simulate(tmp_path, small(**options))
    assert list(profile.steps["kind"]) == [step.kind for step in truth.steps]


def test_a_short_prompt_is_prefill_and_a_large_batch_is_decode(tmp_path):
    scenario = small(batch=16, requests=17, prompt_tokens=4, images=False, stacks=False)
    profile, truth = simulate(tmp_path, scenario)
    assert list(profile.steps["kind"]) == [step.kind for step in truth.steps]
    prefill, decode = (
        profile.steps.having(kind=kind)["tokens"] for kind in (StepKind.PREFILL, StepKind.DECODE)
    )
    assert prefill.min() < decode.max()


@pytest.mark.parametrize(("evidence", "tolerance"), [("frames", 0.02), ("scopes", 0.1), ("kernels", 0.1)])
def test_idle_time_is_split_by_phase(tmp_path, evidence, tolerance):
    profile, truth = simulate(tmp_path, small(layers=8, **EVIDENCE[evidence]))
    expected, found = truth.ranks[0], dict(phase_table(profile).tuples("phase", "idle_ns"))

    assert sum(found.values()) == expected.idle_ns
    for phase in Phase:
        assert found.get(phase, 0) == pytest.approx(
            expected.phase_idle_ns[phase], abs=tolerance * expected.idle_ns
        )
    assert profile.phases_inferred == (evidence == "kernels")
