"""Throughput against latency, with the SLO as a line."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QComboBox

from viewer.model.sweep import LATENCIES, Sweep
from viewer.present.sweep.content import SHOWN_PERCENTILES
from viewer.present.sweep.curve import Curve, curve_of, latency_title, usual_latency
from viewer.support.i18n import _
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.plot import Plot, number_ticks, time_ticks
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import small_font, theme

_REACH = 0.05  # of the plot's size, within which a point answers the pointer


class SweepChart(Card):
    def __init__(self, sweep: Sweep) -> None:
        super().__init__(_("Throughput against latency"))
        self.plot, self.latency_box = _CurvePlot(), QComboBox()
        self._sweep, self._axis = sweep, Label("", "caption", wrap=True)
        shown = [(figure, statistic) for figure in LATENCIES for statistic in SHOWN_PERCENTILES]
        self._latencies = list(dict.fromkeys(shown + [(each.figure, each.statistic) for each in sweep.slo]))
        self.latency_box.addItems([latency_title(*latency) for latency in self._latencies])
        self.latency_box.setCurrentIndex(self._latencies.index(usual_latency(sweep)))
        self.latency_box.setAccessibleName(_("Latency"))
        self.latency_box.currentIndexChanged.connect(self._draw)
        self._axis.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.header.addWidget(self.latency_box)
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self._axis)
        self._draw()

    def set_sweep(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self._draw()

    def _draw(self) -> None:
        curve = curve_of(self._sweep, *self._latencies[self.latency_box.currentIndex()])
        self.plot.show_curve(curve)
        if curve.points:
            self._axis.setText(_("{axis}. Each point is a level.").format(axis=curve.x_title))
        elif self._sweep.levels:
            self._axis.setText(_("No level measured this latency."))
        else:
            self._axis.setText(_("Each level is drawn here as it finishes."))


class _CurvePlot(Plot):
    curve = Curve([], "", "", None)

    def __init__(self) -> None:
        super().__init__(number_ticks, time_ticks)
        self.describe = self._tip_at

    def sizeHint(self) -> QSize:
        return QSize(self.minimumSize())  # or the page would scroll before the chart gave way

    def show_curve(self, curve: Curve) -> None:
        self.curve = curve
        self.apply_theme()

    def apply_theme(self) -> None:
        super().apply_theme()
        self.clear()
        colours, points = theme(), self.curve.points
        width, height = self.curve.extent
        self.setRange(xRange=(0, 1.08 * width), yRange=(0, 1.15 * height), padding=0)
        if limit := self.curve.limit_ns:
            pen = pg.mkPen(colours.danger, style=Qt.PenStyle.DashLine)
            self.addItem(pg.PlotCurveItem([0, 1.08 * width], [limit, limit], pen=pen))
            self._write("SLO", 0, limit, (0, 1), colours.danger)
        if not points:
            return
        x, y = [point.throughput for point in points], [point.latency_ns for point in points]
        inks = [
            {"better": colours.success, "worse": colours.danger}.get(p.tone, colours.accent) for p in points
        ]
        sizes = [13 if point.tone == "better" else 9 for point in points]
        self.addItem(pg.PlotCurveItem(x, y, pen=pg.mkPen(colours.accent, width=2), antialias=True))
        self.addItem(
            pg.ScatterPlotItem(x, y, size=sizes, brush=inks, pen=pg.mkPen(colours.surface), antialias=True)
        )
        for point in self.curve.labelled:
            self._write(point.label, point.throughput, point.latency_ns, (1, 1), colours.text)

    def _write(self, text: str, x: float, y: float, anchor: tuple[int, int], colour: object) -> None:
        label = pg.TextItem(text, colour, anchor=anchor)
        label.setFont(small_font())
        label.setPos(x, y)
        self.addItem(label, ignoreBounds=True)

    def _tip_at(self, x: float, y: float) -> str:
        width, height = self.curve.extent
        return "\n".join(
            point.tip
            for point in self.curve.points
            if math.hypot((point.throughput - x) / width, (point.latency_ns - y) / height) < _REACH
        )
