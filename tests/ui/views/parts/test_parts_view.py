"""The Model view, worked as a user does."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.ui.views.driving import LEFT, activate_row, choose, click_plot, click_tab, select_row, shown_rows
from viewer.api import open_capture
from viewer.present.roofline import roofline_chart
from viewer.ui.views.parts.view import PartsView

ROWS = "llm-rows/mla-moe-w4a8-decode-lm-head-a3"


@pytest.fixture
def view(open_view, captures, settle):
    view = open_view(PartsView, captures / ROWS)
    settle()
    return view


def test_it_shows_each_kind_of_step_and_any_layer(open_view, served, settle):
    view = open_view(PartsView, served.folder)
    for kind in ("Prefill", "Decode"):
        settle()
        choose(view.kind_chooser, kind)
        settle()
        assert view.layers.parts.title.text() == f"A typical {kind.lower()} step, by part"
        assert {"Attention", "MLP", "LM head"} <= {
            segment.label for segment in view.layers.parts.bar.segments
        }
    assert view.layers.floor.text.text().startswith("The weights alone (332 MB) take 207 µs to read")
    select_row(view.layers.table, 1)
    strip = view.layers.strip
    assert [piece.label for piece in strip.pieces][-3:] == ["MatMulV2", "SwiGlu", "MatMulV2"]
    QTest.mouseClick(strip, LEFT, pos=QPoint(strip.width() - 2, 10))
    assert [index for _span, index in view.revealed] == [strip.pieces[-1].slice]


def test_a_click_on_a_point_opens_its_kernels(view, settle):
    click_tab(view.page_chooser, "Roofline")
    settle()
    page = view.roofline
    point = next(each for each in roofline_chart(page._shown.found).points if "[896,7168]" in each.tooltip)
    click_plot(page.plot, point.x, point.y)
    assert page.kernels_title.text() == "MatMulV3 × 1"
    activate_row(page.kernels, 0)
    assert [span.length for span, _index in view.revealed] == [21_620]


def test_an_ambiguous_chip_can_be_chosen_and_is_remembered(view, captures, settle):
    click_tab(view.page_chooser, "Roofline")
    settle()
    assert view.chip_chooser.currentText() == "Unclear: choose one"
    choose(view.chip_chooser, "910_9362")
    settle()
    assert shown_rows(view.roofline.table)[0]["Of the peak"] == "66.8%"
    assert open_capture(captures / ROWS).chip == "910_9362"
    choose(view.chip_chooser, "Go by the capture")
    settle()
    assert open_capture(captures / ROWS).chip == ""


def test_peaks_can_be_entered(view, settle):
    choose(view.chip_chooser, "Enter peaks")
    dialog = view.chip_chooser.dialog
    dialog.gb_per_s.setValue(1200)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    settle()
    assert view.chip_chooser.currentText() == "tflops=270,gb_per_s=1200"
    assert "ambiguous" not in view.layers.floor.text.text()


def test_training_opens_on_the_roofline_and_a_gpu_says_why_it_has_none(open_view, captures, settle):
    training, gpu = (
        open_view(PartsView, captures / name) for name in ("train-csv-only-cann83", "vllm-rocm-full-graph")
    )
    click_tab(gpu.page_chooser, "Roofline")
    settle()
    assert training.roofline.plot.isVisible()
    assert "does not record the shapes" in gpu.roofline.explanation
