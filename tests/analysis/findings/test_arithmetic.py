"""What a finding costs, what it promises and when it is raised, against the simulator's own books."""

import re
from dataclasses import replace
from functools import partial

import pytest

from tests.analysis.simulated import simulate, small
from viewer.analysis.findings import find
from viewer.api import open_capture
from viewer.model.causes import Cause
from viewer.model.record import MetricsSample

steady = partial(small, requests=1, images=False, stacks=False, frontend_ms=0)


def by_id(profile):
    return {finding.id: finding for finding in find(profile)}


def serving_ns(rank):
    return rank.window_ns - rank.idle_causes_ns[Cause.WAITING_FOR_WORK]


def with_metrics(profile, *samples):
    metrics = tuple(MetricsSample(time, **sample) for time, sample in enumerate(samples))
    return replace(profile, record=replace(profile.record, metrics=metrics))


@pytest.fixture(scope="module")
def paused(tmp_path_factory):
    """It collects garbage and waits for requests, so the time spent serving is far from the window."""
    folder = tmp_path_factory.mktemp("paused")
    profile, truth = simulate(folder, small(plant={"gc": 10}, pause_ms=300, frontend_ms=0))
    return folder, profile, truth.ranks[0]


@pytest.mark.parametrize(
    ("finding", "cause"), [("garbage_collection", Cause.GC), ("waiting_for_requests", Cause.WAITING_FOR_WORK)]
)
def test_the_cost_is_the_planted_time(paused, finding, cause):
    folder, profile, truth = paused
    with open_capture(folder) as capture:
        printed = {each["id"]: each["cost_ns"] for each in capture.summary()["ranks"][0]["findings"]}
    assert by_id(profile)[finding].cost_ns == printed[finding]
    assert printed[finding] == pytest.approx(truth.idle_causes_ns[cause], rel=0.005)


def test_the_gain_is_the_speed_without_the_cost(paused):
    _folder, profile, truth = paused
    serving = serving_ns(truth)
    factor = serving / (serving - truth.idle_causes_ns[Cause.GC])
    promised = re.search(r"([\d.]+)× as fast", by_id(profile)["garbage_collection"].gain)
    assert float(promised[1]) == pytest.approx(factor, abs=0.06 if factor >= 2 else 0.015)
    assert "×" not in by_id(profile)["waiting_for_requests"].gain


@pytest.mark.parametrize(
    ("finding", "cause", "threshold", "planted_ms"),
    [
        ("garbage_collection", Cause.GC, 0.05, (0.41, 0.54)),
        ("unexplained", Cause.UNKNOWN, 0.10, (0.17, 0.41)),
    ],
)
def test_a_finding_is_raised_from_its_threshold(tmp_path, finding, cause, threshold, planted_ms):
    for planted, raised in zip(planted_ms, (False, True), strict=True):
        profile, truth = simulate(tmp_path / str(raised), steady(plant={cause: planted}))
        share = truth.ranks[0].idle_causes_ns[cause] / serving_ns(truth.ranks[0])
        assert share / threshold == pytest.approx(1.12 if raised else 0.88, abs=0.05)
        assert (finding in by_id(profile)) == raised


@pytest.mark.parametrize(("batch", "raised"), [(4, True), (5, False)])
def test_batches_of_up_to_four_are_small(tmp_path, batch, raised):
    profile, _truth = simulate(tmp_path, steady(batch=batch, requests=batch))
    assert ("small_batches" in by_id(profile)) == raised


@pytest.mark.parametrize(("kv_cache_usage", "raised"), [(0.88, True), (0.92, False)])
def test_a_queue_is_blamed_on_the_batch_limit_only_with_cache_to_spare(tmp_path, kv_cache_usage, raised):
    profile, _truth = simulate(tmp_path, steady(batch=4, requests=4, max_num_seqs=2))
    queued = with_metrics(profile, *[{"running": 2, "waiting": 2, "kv_cache_usage": kv_cache_usage}] * 4)
    assert ("batch_limit" in by_id(queued)) == raised


@pytest.mark.parametrize("counts", [(), (7,), (7, 7), (None, None), (7, 0)], ids=str)
def test_preemptions_from_before_the_capture_are_no_finding(paused, counts):
    profile = with_metrics(paused[1], *({"preemptions": count} for count in counts))
    assert "preemptions" not in by_id(profile)


@pytest.mark.parametrize(("counts", "rise"), [((7, 8), 1), ((None, 7, None, 9, 12), 5)], ids=str)
def test_preemptions_during_the_capture_cost_at_most_its_prefill(paused, counts, rise):
    profile = with_metrics(paused[1], *({"preemptions": count} for count in counts))
    finding, steps = by_id(profile)["preemptions"], profile.steps
    assert finding.alarm
    assert f"rose by {rise} " in finding.evidence
    prefill = steps["wall_ns"][steps["kind"] == "prefill"]
    # The collector's finding has claimed its 10 ms of each step already.
    assert finding.cost_ns == pytest.approx((prefill - 10e6).sum(), rel=0.01)
