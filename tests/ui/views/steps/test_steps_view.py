import numpy as np
import pytest
from PySide6.QtTest import QTest

from tests.analysis.findings.situations import server
from tests.ui.views.driving import (
    LEFT,
    activate_row,
    click_plot,
    click_tab,
    plot_point,
    shown_lines,
    shown_rows,
)
from viewer.analysis.steps.statistics import step_span
from viewer.demo import generate
from viewer.demo.incidents import Incident, Place
from viewer.model.arrays import Span
from viewer.model.rows import Rows
from viewer.ui.views.steps.chart import MOST_BARS, StepChart
from viewer.ui.views.steps.view import StepsView


def test_steps_are_listed_with_their_evidence_and_filtered_by_kind(open_view, served, settle):
    view = open_view(StepsView, served.folder)
    rows = [(row["Kind"], int(row["Tokens"])) for row in shown_rows(view.table)]
    assert rows == [(step.kind.label, step.tokens) for step in served.steps]
    assert view.evidence.text().startswith("Steps found from Python frames. Execution mode: Eager.")
    assert shown_lines(view.figures.percentiles)["Decode: 12 steps"] == ["p50", "p99"]
    assert not view.table.view.horizontalScrollBar().isVisible()
    click_tab(view.kind_filter, "Prefill")
    settle()
    assert [row["No."] for row in shown_rows(view.table)] == ["1", "8"]


def test_the_slowest_step_shows_what_grew(open_view, served):
    view = open_view(StepsView, served.folder)
    assert shown_lines(view.figures.comparison)["Idle from: Garbage collection"] == ["0", "20.0 ms"]
    view.figures.slowest_button.click()
    assert view.revealed[0][0] in [step_span(view.document.profile, row) for row in range(3)]


def test_the_chart_marks_the_step_that_stalled(open_view, tmp_path, settle):
    generate(tmp_path, server(1, layers=2, steps=8, incidents=(Incident(Place.PREPARING, 500, steps=(4,)),)))
    view = open_view(StepsView, tmp_path)
    profile = view.document.profile
    stalled = step_span(profile, int(profile.steps["wall_ns"].argmax()))
    (x,), (y,) = view.chart.stall_marks.getData()
    assert stalled.start < profile.origin_ns + x < stalled.end
    assert y > stalled.length > 500e6
    label, amount, unit = view.chart.describe(x, y).splitlines()[-1].split()
    assert (label, float(amount), unit) == ("Stall:", pytest.approx(500, abs=10), "ms")
    view.document.set_range(Span(stalled.end, profile.activity.window.end))
    settle()
    assert len(view.chart.drawn) > 0
    assert view.chart.stall_marks is None


def test_the_chart_and_the_table_jump_and_a_drag_sets_the_range(open_view, served, settle):
    view = open_view(StepsView, served.folder)
    profile = view.document.profile
    spans = [step_span(profile, row) for row in range(len(profile.steps))]
    click_plot(view.chart, sum(spans[4]) // 2 - profile.origin_ns, 1)
    activate_row(view.table, 2)
    assert [span for span, _index in view.revealed] == [spans[4], spans[2]]
    left, right = (plot_point(view.chart, spans[row].start - profile.origin_ns, 1) for row in (3, 6))
    QTest.mousePress(view.chart.viewport(), LEFT, pos=left)
    QTest.mouseRelease(view.chart.viewport(), LEFT, pos=right)
    settle()
    assert [row["No."] for row in shown_rows(view.table)] == ["4", "5", "6"]


def test_among_many_steps_the_slowest_is_drawn_and_chosen(show):
    start = np.arange(50_000) * 1000
    wall = np.where(np.arange(len(start)) == 31_337, 999, 900)
    steps = Rows(
        {"start_ns": start, "end_ns": start + 900, "wall_ns": wall, "device_ns": 400, "kind": "decode"}
    )
    chart, chosen = show(StepChart(), 1200, 200), []
    chart.step_chosen.connect(chosen.append)
    chart.set_steps(steps, 0, np.zeros(len(steps), np.int64))
    assert len(chart.drawn) <= MOST_BARS
    assert 31_337 in chart.drawn.numbers
    click_plot(chart, 31_420_000, 500)
    assert chosen == [31_337]


def test_a_host_only_trace_has_steps_without_device_time(open_view, captures):
    view = open_view(StepsView, captures / "vllm-cpu-host-only")
    assert [row["Tokens"] for row in shown_rows(view.table)] == ["34", "1", "1", "4", "1"]
    assert shown_lines(view.figures.percentiles)["Idle"] == ["not recorded"] * 2
    assert "Host: Forward pass" in shown_lines(view.figures.comparison)


def test_a_capture_without_steps_says_so(open_view, captures):
    assert "No steps were found" in open_view(StepsView, captures / "cuda-alexnet").area.explanation
