import math

import pytest
from PySide6.QtTest import QTest

from tests.ui.views.driving import (
    activate_row,
    choose,
    click_plot,
    click_tab,
    select_row,
    shown_lines,
    shown_rows,
)
from viewer.model.causes import StepKind
from viewer.present.tables.operators import DEVICE_TABLES, HOST_TABLES
from viewer.ui.views.operators.view import OperatorsView


@pytest.fixture
def view(open_view, captures):
    return open_view(OperatorsView, captures / "train-text-level1")


def test_it_opens_on_the_costliest_type_and_what_bounds_it(view):
    assert shown_rows(view.table)[0] == {
        "Type": "ForeachAddList",
        "Core": "AI_VECTOR_CORE",
        "Count": "3",
        "Total": "1.96 ms",
        "Share": "22.1%",
        "Mean": "653 µs",
        "Min": "624 µs",
        "Max": "707 µs",
        "p50": "628 µs",
        "p99": "705 µs",
        "Bound by": "memory loads",
    }
    assert view.details.title.text() == "ForeachAddList"
    assert shown_lines(view.details.pipes)["Vector: load"] == ["98.0%"]


def test_a_filtered_row_shows_its_details_and_jumps_to_its_longest_kernel(view, settle):
    QTest.keyClicks(view.table.filter_box, "matmulv2")
    settle()
    assert "Select a row" in view.details_area.explanation
    activate_row(view.table, 0)
    settle()
    assert view.details.histogram_title.text() == "Durations of 8 kernels"
    assert "[32,9216] [4096,9216] [4096]   FLOAT" in shown_lines(view.details.facts)
    click_plot(view.details.histogram, math.log10(17_300), 0.5)
    assert [span.length for span, _index in view.revealed] == pytest.approx([346_567, 16_540], abs=1)


def test_a_range_rescopes_the_table_and_keeps_the_selected_type(view, settle):
    select_row(view.table, 2)
    kernels = view.document.profile.rank.kernels
    view.document.set_range(view.document.profile.rank.slices.span_of(kernels["slice"][39])._replace(start=0))
    settle()
    assert sum(int(row["Count"]) for row in shown_rows(view.table)) == 40
    assert view.details.title.text() == "MatMulV2"


def test_every_table_fills_fits_and_jumps(view, settle):
    # A training capture has no parts.
    titles = [title for key, title in (DEVICE_TABLES | HOST_TABLES).items() if key != "part"]
    for title in titles:
        choose(view.chooser, title)
        settle()
        activate_row(view.table, 0)
        assert not view.table.view.horizontalScrollBar().isVisible(), title
    assert len(view.revealed) == len(titles)


def test_prefill_and_decode_filter_the_kernels(open_view, served, settle):
    view = open_view(OperatorsView, served.folder)
    for kind in (StepKind.PREFILL, StepKind.DECODE):
        click_tab(view.step_filter, kind.label)
        settle()
        counts = {row["Type"]: row["Count"] for row in shown_rows(view.table)}
        assert counts["ArgMaxV2"] == str(served.step_count(kind))


def test_python_functions_start_on_the_main_thread(open_view, served, settle):
    view = open_view(OperatorsView, served.folder)
    choose(view.chooser, "Host: Python")
    settle()
    assert not [row for row in shown_rows(view.table, 1000) if "zmq" in row["Name"] and "poll" in row["Name"]]
    assert "Called from" in shown_lines(view.details.facts)
    choose(view.thread_chooser, "All threads")
    settle()
    assert [row for row in shown_rows(view.table, 3) if "poll" in row["Name"]]


@pytest.mark.parametrize(
    ("capture", "title", "setting"),
    [
        ("train-text-level0", "Kernels by core", "Level1"),
        ("train-text-level0", "Host: CANN", "Level1"),
        ("train-csv-only-cann83", "Kernels by nn.Module", "trace_view.json"),
        ("vllm-cpu-host-only", "Kernels by type", "ProfilerActivity.NPU"),
    ],
)
def test_an_empty_table_names_the_setting_that_fills_it(open_view, captures, settle, capture, title, setting):
    view = open_view(OperatorsView, captures / capture)
    choose(view.chooser, title)
    settle()
    assert shown_rows(view.table) == []
    assert setting in view.table.view.empty_text
    assert not view.details.isVisible()
