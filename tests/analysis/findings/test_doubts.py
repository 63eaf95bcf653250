"""The trace can be wrong."""

from dataclasses import replace
from decimal import Decimal

import pytest

from tests.analysis.findings.situations import alarms, capture, server
from tests.analysis.simulated import EAGER, FULL
from viewer.analysis.findings import find
from viewer.analysis.totals import headline
from viewer.demo.incidents import Incident, Place


def is_task(event):
    return "Task Type" in event.get("args", ())


def without_vendor_lanes(events):
    lanes = {e["pid"] for e in events if e.get("args", {}).get("name") == "Overlap Analysis"}
    return [event for event in events if event["pid"] not in lanes]


def losing_the_middle(events):
    tasks = sorted(Decimal(event["ts"]) for event in events if is_task(event))
    low, high = tasks[len(tasks) * 4 // 10], tasks[len(tasks) * 7 // 10]
    return without_vendor_lanes([e for e in events if not (is_task(e) and low <= Decimal(e["ts"]) < high)])


@pytest.mark.parametrize(("seed", "mode", "stacks"), [(1, FULL, False), (2, EAGER, True)])
def test_lost_kernels_are_not_idle_time(tmp_path, seed, mode, stacks):
    scenario = server(seed, mode=mode, stacks=stacks, host_scale=0.2)
    (profile,) = capture(tmp_path, scenario, trace=losing_the_middle)
    (lost,) = [finding for finding in find(profile) if finding.alarm]
    assert (lost.id, lost.gain) == ("lost_kernels", "")
    assert "cannot be believed" in headline(profile)
    assert any("Kernels are missing" in str(notice) for notice in profile.notices)


def test_a_kernel_cannot_outlast_those_after_it(tmp_path):
    def stretched(events):
        products = [event for event in events if is_task(event) and "MatMul" in event["name"]]
        products[len(products) // 2]["dur"] = 900_000
        return without_vendor_lanes(events)

    (doubt,) = alarms(tmp_path, server(3), trace=stretched)
    assert (doubt.id, doubt.gain) == ("impossible_durations", "")


def test_a_frame_that_outlives_its_caller_is_not_blamed(tmp_path):
    def left_open(events):
        next(event for event in events if event["name"].endswith("refresh_metadata"))["dur"] = 10**7
        return events

    plugin = Incident(Place.SAMPLING, 30, ("watermark/green_list.py(12): bias",))
    (profile,) = capture(tmp_path, server(4, stacks=True, incidents=(plugin,)), trace=left_open)
    assert "bias" in find(profile)[0].title
    assert "bias" in profile.stacks.functions["name"][0]
    assert any("missed the return" in str(notice) for notice in profile.notices)


@pytest.mark.parametrize(
    ("slowdown", "first"), [(4, "profiler_overhead"), (1.3, "host_bound_eager"), (1.02, "host_bound_eager")]
)
def test_idle_time_that_the_profiler_made_is_left_out_of_the_gain(tmp_path, slowdown, first):
    def with_unprofiled_run(record):
        token = record.profiled.time_per_token
        unprofiled = replace(record.profiled, time_per_token=replace(token, mean_s=token.mean_s / slowdown))
        return replace(record, unprofiled=unprofiled, profiler_overhead=slowdown - 1)

    (profile,) = capture(tmp_path, server(5, mode=EAGER, host_scale=4), record=with_unprofiled_run)
    found = find(profile)
    window = profile.activity.window.length
    blamed = sum(f.cost_ns for f in found if f.alarm and f.id != "profiler_overhead")
    assert found[0].id == first
    assert blamed <= 1.05 * (window / slowdown - profile.activity.computing.total)
