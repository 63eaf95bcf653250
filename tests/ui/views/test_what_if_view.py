import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.ui.views.driving import LEFT, choose, shown_rows
from viewer.analysis.replay.graphs_on import GraphsOn
from viewer.model.arrays import Span
from viewer.ui.runtime.jobs import jobs_running
from viewer.ui.views.what_if.view import WhatIfView


@pytest.fixture
def settled(qtbot):
    return lambda: qtbot.waitUntil(lambda: not jobs_running())


@pytest.fixture
def view(open_view, served, settled):
    view = open_view(WhatIfView, served.folder)
    settled()
    return view


def lengths(view):
    return [picture.length_ns for picture in view.chart.pictures]


def untick_all(view, settled):
    for tick in view.controls.ticks.values():
        if tick.isChecked():
            QTest.mouseClick(tick, LEFT, pos=QPoint(8, tick.height() // 2))
    settled()


def test_it_opens_on_the_recommended_line(view):
    measured, predicted = lengths(view)
    assert view.controls.ticks[GraphsOn()].isChecked()
    assert predicted < 0.8 * measured
    assert [figure.name.text() for figure in view.figures] == [
        "Times as fast",
        "Time per step",
        "Tokens a second",
    ]
    assert shown_rows(view.path)[0]["On the critical path"] == "Host code"


def test_with_nothing_ticked_the_step_is_the_measured_one(view, settled):
    untick_all(view, settled)
    measured, predicted = lengths(view)
    assert predicted == pytest.approx(measured, rel=0.01)
    assert view.figures[0].value.text() == "1×"
    assert view.text.text().startswith("The step is limited by the host's code")


def test_a_function_is_scaled_by_keyboard_and_removed(view, settled):
    untick_all(view, settled)
    choose(view.controls.picker, "_prepare_inputs")
    (row,) = view.controls.rows
    QTest.keyClicks(row.percent, "0")
    QTest.keyClick(row.percent, Qt.Key.Key_Return)
    settled()
    measured, predicted = lengths(view)
    assert measured - predicted == pytest.approx(row.scalable.time_ns, rel=0.05)

    QTest.mouseClick(row.remove, LEFT)
    settled()
    assert not view.controls.edits
    assert lengths(view)[1] == pytest.approx(measured, rel=0.01)


def test_an_operator_that_the_host_hides_gains_nothing(view, settled):
    untick_all(view, settled)
    choose(view.controls.picker, "SwiGlu")
    settled()
    assert "next to no difference" in view.text.text()


def test_a_range_without_a_step_is_explained(view, settled):
    start = view.document.profile.origin_ns
    view.document.set_range(Span(start, start + 10))
    settled()
    assert view.area.explanation == "Widen or clear the selected range."


def test_a_capture_without_the_host_names_what_is_missing(open_view, captures, settled):
    view = open_view(WhatIfView, captures / "vllm-ascend-graph-excerpt")
    settled()
    assert "trace_view.json" in view.area.explanation
