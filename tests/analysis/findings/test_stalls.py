"""A stall is not a steady cost."""

import pytest

from tests.analysis.findings.situations import alarms, capture, pins_cpus, server
from viewer.analysis.findings import find
from viewer.analysis.ledger.stalls import stall_per_step
from viewer.api import open_capture
from viewer.demo import generate
from viewer.demo.incidents import Incident, Place
from viewer.support.units import MS


@pytest.mark.parametrize(
    ("seed", "place", "ms", "stacks"),
    [(1, Place.PREPARING, 900, False), (2, Place.SAMPLING, 140, True), (3, Place.AFTER_FORWARD, 4000, False)],
)
def test_one_stall_has_a_time_and_a_length_and_no_flag(tmp_path, seed, place, ms, stacks):
    incident = Incident(place, ms, ("vllm/v1/worker/utils.py(9): grow",), kernel="Fill", steps=(6,))
    (profile,) = capture(tmp_path, server(seed, stacks=stacks, incidents=(incident,)))
    (stall,) = [finding for finding in find(profile) if finding.alarm]

    assert (stall.id, stall.pattern, stall.command) == ("stall", "stall", "")
    # The device still had up to two steps in its queue.
    assert stall.cost_ns == pytest.approx(ms * MS, abs=30 * MS)
    assert stall.span.length == pytest.approx(stall.cost_ns, rel=0.05)
    assert stall.title.startswith("One stall")
    assert "×" not in stall.gain
    assert ("grow" in stall.evidence) == stacks
    assert list(stall_per_step(profile).nonzero()[0]) in ([5], [6])


@pytest.mark.parametrize(("ms", "is_ordinary_code"), [(12, True), (25, False)])
def test_the_same_time_in_every_step_is_steady(tmp_path, ms, is_ordinary_code):
    top = alarms(tmp_path, server(4, incidents=(Incident(Place.PREPARING, ms),)))[0]
    assert (top.id, top.pattern) == ("between_steps", "steady")
    assert bool(pins_cpus(top)) == is_ordinary_code


@pytest.mark.parametrize(
    ("kernel", "core", "expected"),
    [("Sort", "AI_VECTOR_CORE", "sampling"), ("Unique", "AI_CPU", "ai_cpu")],
)
def test_one_long_kernel_is_a_stall_and_promises_no_faster_step(tmp_path, kernel, core, expected):
    incident = Incident(Place.SAMPLING, 350, kernel=kernel, core=core, on_device=True, steps=(5,))
    (stall,) = alarms(tmp_path, server(8, incidents=(incident,)))
    assert (stall.id, stall.pattern) == (expected, "stall")
    assert stall.cost_ns == pytest.approx(350 * MS, rel=0.15)
    assert kernel in stall.evidence
    assert "×" not in stall.gain


@pytest.mark.parametrize(("steps", "is_even"), [((3, 7, 11, 15), True), ((3, 5, 13, 16), False)])
def test_stalls_that_recur_give_their_interval_if_it_is_even(tmp_path, steps, is_even):
    incident = Incident(Place.PREPARING, 70, steps=steps)
    (stall,) = alarms(tmp_path, server(9, steps=18, incidents=(incident,)))
    assert ("regularly" in stall.evidence) == is_even
    assert "whether it recurs" not in stall.remedy


def test_a_stall_in_the_only_step_does_not_hide_what_its_kernels_would_gain(tmp_path):
    incident = Incident(Place.PREPARING, 500, steps=(1,))
    (profile,) = capture(tmp_path, server(10, steps=1, incidents=(incident,)))
    (weights,) = [finding for finding in find(profile) if finding.id == "unquantised_weights"]
    assert "would save at most" in weights.gain


def test_one_pause_of_the_engine_counts_once(tmp_path):
    incident = Incident(Place.ENGINE, 900, steps=(5,))
    (pause,) = alarms(tmp_path, server(11, worker_process=True, stacks=True, incidents=(incident,)))
    assert pause.evidence.startswith("This rank was given no step for ")


def test_a_stall_before_a_triton_kernel_is_taken_for_its_build(tmp_path):
    incident = Incident(Place.SAMPLING, 700, kernel="_expand_logits_kernel", steps=(4,))
    (stall,) = alarms(tmp_path, server(5, incidents=(incident,)))
    assert "_expand_logits_kernel" in stall.evidence
    assert "(inferred)" in stall.evidence


def test_slow_first_steps_are_a_warm_up(tmp_path):
    incident = Incident(Place.SAMPLING, 200, steps=(0, 1))
    (warm_up,) = alarms(tmp_path, server(6, incidents=(incident,)))
    assert (warm_up.id, warm_up.pattern) == ("warm_up", "stall")


def test_one_compilation_keeps_its_name(tmp_path):
    frames = ("triton/compiler/compiler.py(226): compile",)
    incident = Incident(Place.SAMPLING, 600, frames, steps=(7,))
    (stall,) = alarms(tmp_path, server(7, stacks=True, incidents=(incident,)))
    assert (stall.id, stall.pattern) == ("compilation", "stall")


@pytest.mark.parametrize(
    ("stall_ms", "order"), [(900, ["stall", "between_steps"]), (90, ["between_steps", "stall"])]
)
def test_a_stall_and_a_steady_cost_come_in_the_order_of_their_time(tmp_path, stall_ms, order):
    incidents = (Incident(Place.PREPARING, 25), Incident(Place.SAMPLING, stall_ms, steps=(5,)))
    found = alarms(tmp_path, server(8, incidents=incidents))
    assert [finding.id for finding in found] == order
    assert found[order.index("stall")].cost_ns == pytest.approx(stall_ms * MS, rel=0.15)


def without_witnesses(record):
    return None


@pytest.mark.parametrize(
    ("seed", "ms", "stacks", "record"),
    [(9, 800, True, None), (10, 300, False, None), (11, 500, True, without_witnesses), (12, 60, True, None)],
)
def test_a_frozen_engine_is_no_light_load(tmp_path, seed, ms, stacks, record):
    freeze = Incident(Place.ENGINE, ms, steps=(4, 8))
    scenario = server(seed, stacks=stacks, worker_process=True, incidents=(freeze,))
    (pause,) = alarms(tmp_path, scenario, record=record)
    assert (pause.id, pause.pattern) == ("engine_pause", "stall")
    assert pause.cost_ns == pytest.approx(2 * ms * MS, abs=40 * MS)
    assert "running" in pause.evidence


@pytest.mark.parametrize(
    ("seed", "ms", "stacks", "record"),
    [(13, 900, True, None), (14, 700, False, without_witnesses), (15, 70, True, None)],
)
def test_a_truly_idle_worker_stays_under_loaded(tmp_path, seed, ms, stacks, record):
    load = {"batch": 1, "requests": 3, "steps": 3, "pause_ms": ms, "frontend_ms": 1}
    found = alarms(tmp_path, server(seed, stacks=stacks, worker_process=True, **load), record=record)
    assert found[0].id == "waiting_for_requests"
    assert not {"engine_pause", "stall"} & {finding.id for finding in found}


def test_a_stall_in_a_lone_table_sends_nobody_to_a_stack(tmp_path):
    generate(tmp_path, server(12, stacks=True, incidents=(Incident(Place.PREPARING, 400, steps=(5,)),)))
    next(tmp_path.glob("**/trace_view.json")).unlink()
    stall = find(open_capture(tmp_path).load(0))[0]
    assert stall.id == "stall"
    assert "trace_view.json" in stall.remedy
    assert "Cause" not in stall.evidence
