"""Throughput against latency for one sweep or several, with the SLO as a line."""

import math
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt

from viewer.present.sweep.curve import Curve, extent_of, labelled_points
from viewer.ui.widgets.plot import Plot, number_ticks, time_ticks
from viewer.ui.widgets.theme import small_font, theme

_REACH = 0.05  # of the plot's size, within which a point answers the pointer


class CurvePlot(Plot):
    curves: Sequence[Curve] = ()

    def __init__(self) -> None:
        super().__init__(number_ticks, time_ticks)
        self.describe = self._tip_at

    def sizeHint(self) -> QSize:
        return QSize(self.minimumSize())  # or the page would scroll before the chart gave way

    def show_curves(self, curves: Sequence[Curve]) -> None:
        self.curves = curves
        self.apply_theme()

    def apply_theme(self) -> None:
        super().apply_theme()
        self.clear()
        colours, (width, height) = theme(), extent_of(self.curves)
        self.setRange(xRange=(0, 1.08 * width), yRange=(0, 1.15 * height), padding=0)
        if limit := next((curve.limit_ns for curve in self.curves), None):
            pen = pg.mkPen(colours.danger, style=Qt.PenStyle.DashLine)
            self.addItem(pg.PlotCurveItem([0, 1.08 * width], [limit, limit], pen=pen))
            self._write("SLO", 0, limit, (0, 1), colours.danger)
        for curve in self.curves:
            if curve.points:
                self._draw(curve)
        for point in labelled_points(self.curves):
            self._write(point.label, point.throughput, point.latency_ns, (1, 1), colours.text)

    def _draw(self, curve: Curve) -> None:
        colours, points = theme(), curve.points
        ink = curve.colour or colours.accent
        x, y = [point.throughput for point in points], [point.latency_ns for point in points]
        tones = {} if curve.colour else {"better": colours.success, "worse": colours.danger}
        inks = [tones.get(point.tone, ink) for point in points]
        sizes = [13 if point.tone == "better" else 9 for point in points]
        self.addItem(pg.PlotCurveItem(x, y, pen=pg.mkPen(ink, width=2), antialias=True))
        self.addItem(
            pg.ScatterPlotItem(x, y, size=sizes, brush=inks, pen=pg.mkPen(colours.surface), antialias=True)
        )

    def _write(self, text: str, x: float, y: float, anchor: tuple[int, int], colour: object) -> None:
        label = pg.TextItem(text, colour, anchor=anchor)
        label.setFont(small_font())
        label.setPos(x, y)
        self.addItem(label, ignoreBounds=True)

    def _tip_at(self, x: float, y: float) -> str:
        width, height = extent_of(self.curves)
        return "\n".join(
            " · ".join(filter(None, [curve.name, point.tip]))
            for curve in self.curves
            for point in curve.points
            if math.hypot((point.throughput - x) / width, (point.latency_ns - y) / height) < _REACH
        )
