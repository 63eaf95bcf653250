import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from viewer.analysis.idle.gaps import histogram
from viewer.model.arrays import Span
from viewer.model.causes import Cause
from viewer.support.palette import CAUSE_COLOURS
from viewer.ui.widgets.histogram import DurationHistogram
from viewer.ui.widgets.plot import TimePlot, time_ticks
from viewer.ui.widgets.stacked_bar import StackedBar, cause_segments
from viewer.ui.widgets.theme import DARK, apply_theme

LEFT = Qt.MouseButton.LeftButton
ORIGIN = 1_735_000_000_123_456_789


def pixel_of(plot, x, y):
    return plot.mapFromScene(plot.box.mapViewToScene(QPointF(x, y)))


def test_a_bar_is_split_in_proportion_in_the_colours_of_the_causes(show, qtbot):
    bar = show(StackedBar(), 400, 80)
    bar.set_segments(cause_segments({Cause.LAUNCH: 1000, Cause.GC: 0, Cause.HOST: 3000}))
    picture = bar.grab().toImage()
    assert picture.pixelColor(290, 8).name().upper() == CAUSE_COLOURS["host"]
    assert picture.pixelColor(310, 8).name().upper() == CAUSE_COLOURS["launch"]
    assert bar.accessibleDescription() == "Host code  3.00 µs  75.0%\nLaunch  1.00 µs  25.0%"
    with qtbot.waitSignal(bar.segment_clicked) as clicked:
        qtbot.mouseClick(bar, LEFT, pos=QPoint(350, 8))
    assert clicked.args == ["launch"]


def test_dragging_on_a_time_plot_gives_times_since_the_epoch(show, qtbot):
    plot = show(TimePlot(), 1000, 200)
    plot.set_span(Span(ORIGIN + 1000, ORIGIN + 2000), ORIGIN)
    with qtbot.waitSignal(plot.range_dragged) as dragged:
        qtbot.mousePress(plot.viewport(), LEFT, pos=pixel_of(plot, 1750, 0.5))
        qtbot.mouseRelease(plot.viewport(), LEFT, pos=QPoint(0, 50))
    start, end = dragged.args[0]
    assert start - ORIGIN == 1000
    assert end - ORIGIN == pytest.approx(1750, abs=3)


def test_time_ticks_have_just_enough_digits():
    assert time_ticks([0, 5e5, 1e6], 5e5) == ["0", "0.5 ms", "1.0 ms"]
    assert time_ticks([2e9, 2.00002e9], 2e4) == ["2.00000 s", "2.00002 s"]


def test_a_click_on_the_histogram_names_its_bin(show, qtbot):
    chart = show(DurationHistogram(), 800, 200)
    chart.set_bins(histogram(np.array([1_500, 60_000, 60_000, 9_000_000_000])))
    with qtbot.waitSignal(chart.bin_clicked) as clicked:
        qtbot.mouseClick(chart.viewport(), LEFT, pos=pixel_of(chart, np.log10(9e9), 0.5))
    assert clicked.args[0] <= 9_000_000_000 < clicked.args[1]
    assert "Count: 2" in chart.describe(np.log10(60_000), 1)


def test_a_plot_follows_the_theme(show):
    plot = show(TimePlot(), 400, 200)
    apply_theme("dark")
    assert plot.grab().toImage().pixelColor(398, 1) == DARK.surface
