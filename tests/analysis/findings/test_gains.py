"""Predicted gains, as `summary --json` gives them."""

import re
from dataclasses import replace

import pytest

from tests.analysis.replay.pairs import true_step_ns
from tests.analysis.simulated import FULL, small
from viewer.api import open_capture
from viewer.demo import LARGE_MODEL, generate
from viewer.report.html import write_report

STEADY = {"steps": 10, "requests": 1, "images": False}


def summary_of(path):
    return open_capture(path).summary()


def findings_of(summary, rank=0):
    return {
        each["id"]: each for each in [*summary["ranks"][rank]["findings"], *summary["findings_across_ranks"]]
    }


def holds(speedup, before, after):
    low, high = speedup["profiled"]
    return low <= true_step_ns(before) / true_step_ns(after) <= high <= 1.4 * low


@pytest.fixture(scope="module")
def eager(tmp_path_factory):
    scenario = small(layers=6, model=LARGE_MODEL, **STEADY)
    return scenario, generate(tmp_path_factory.mktemp("eager"), scenario)


def test_graphs_and_the_whole_line_gain_what_is_predicted(eager, tmp_path):
    scenario, before = eager
    summary = summary_of(before.folder)
    finding, line = findings_of(summary)["host_bound_eager"], summary["launch_line_gain"]

    assert holds(finding["speedup"], before, generate(tmp_path / "a", replace(scenario, mode=FULL)))
    assert finding["speedup"]["unprofiled"] is None
    assert "under the profiler" in finding["gain"]
    assert "At most" not in finding["gain"]
    assert "--async-scheduling" in summary["launch_line"].split()
    both = generate(tmp_path / "b", replace(scenario, mode=FULL, async_scheduling=True))
    assert holds(line["speedup"], before, both)
    assert line["limit"]["resource"] in ("host", "kernels")


def test_overlap_that_gains_nothing_gives_way_to_a_faster_host(tmp_path):
    scenario = small(mode=FULL, **STEADY)
    before = generate(tmp_path / "a", scenario)
    after = generate(tmp_path / "b", replace(scenario, async_scheduling=True))
    summary = summary_of(before.folder)

    assert true_step_ns(before) / true_step_ns(after) < 1.06
    assert "Make the host faster" in findings_of(summary)["between_steps"]["remedy"]
    assert "--async-scheduling" not in summary["launch_line"].split()


def test_the_report_draws_the_step_of_the_recommended_line(eager, tmp_path):
    capture = open_capture(eager[1].folder)
    write_report(capture.load_all(), tmp_path / "report.html")
    section = (tmp_path / "report.html").read_text(encoding="utf-8").partition('id="what-if"')[2]
    assert capture.summary()["launch_line_gain"]["text"][:100] in section
    assert re.findall(r"<h3>(Measured|Predicted): ", section) == ["Measured", "Predicted"]


def test_a_late_rank_is_predicted_on_time_and_a_waiting_rank_promises_nothing(tmp_path):
    on_time = small(ranks=2, mode=FULL, **STEADY)
    before, after = generate(tmp_path / "a", replace(on_time, late_rank=1)), generate(tmp_path / "b", on_time)
    found = findings_of(summary_of(before.folder))
    assert holds(found.pop("late_rank")["speedup"], before, after)
    assert [finding["speedup"] for finding in found.values()] == [None] * len(found)


def test_no_sentence_promises_the_gain_that_the_profiler_made(shared):
    summary = summary_of(shared / "cases/profiler-overhead-ignored")
    most = 13.1 / 10.36  # a token without the profiler, over the step's kernels
    findings = findings_of(summary)
    speedup = findings["host_bound_eager"]["speedup"]
    assert 1.1 < speedup["unprofiled"][0] < speedup["unprofiled"][1] < 1.05 * most < speedup["profiled"][0]
    texts = [summary["launch_line_gain"]["text"], *(each["gain"] or "" for each in findings.values())]
    assert 1 < max(map(float, re.findall(r"([\d.]+)×", " ".join(texts)))) < 1.05 * most


@pytest.mark.parametrize(
    ("case", "finding", "gain"),
    [
        (
            "unclosed-python-frame",
            "slow_plugin",
            8.385 / 4.0,
        ),  # its kernels, and a little host code
        ("async-sync-not-named", "synchronisation", 18.23 / 11.8),  # the kernels alone
    ],
)
def test_a_blamed_function_gains_what_the_device_does_not_hide(shared, case, finding, gain):
    low, high = findings_of(summary_of(shared / "cases" / case))[finding]["speedup"]["profiled"]
    assert low < gain < high


@pytest.mark.parametrize(
    "path", ["cases/one-stall-averaged", "cases/bind-0102", "cases/ray-pp-rank0", "captures/mlp-cann91"]
)
def test_what_cannot_be_replayed_keeps_its_bound(shared, path):
    alarms = [each for each in findings_of(summary_of(shared / path)).values() if each["alarm"]]
    assert {(each["speedup"], each["gain"][:7]) for each in alarms} == {(None, "At most")}
