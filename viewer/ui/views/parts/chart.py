"""The roofline's plot."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from viewer.model.arrays import NONE
from viewer.present.roofline import Chart, Point, decades
from viewer.support.i18n import _
from viewer.ui.widgets.plot import Plot
from viewer.ui.widgets.theme import faded, small_font, theme

_REACH = 6  # pixels beyond a point's edge


class RooflinePlot(Plot):
    row_chosen = Signal(int)

    _chart: Chart | None = None
    _current = NONE

    def __init__(self) -> None:
        super().__init__()
        self.describe = self._describe
        self.clicked.connect(self._choose)

    def set_chart(self, chart: Chart) -> None:
        self._chart, self._current = chart, NONE
        for side, limits in (("bottom", chart.x_range), ("left", chart.y_range)):
            self.getAxis(side).setTicks([decades(*limits)])
        self.setRange(xRange=chart.x_range, yRange=chart.y_range, padding=0)
        self._draw()

    def mark(self, row: int) -> None:
        self._current = row
        self._draw()

    def apply_theme(self) -> None:
        super().apply_theme()
        self._draw()

    def _draw(self) -> None:
        self.clear()
        if not (chart := self._chart) or not chart.points:
            return
        for roof in chart.roofs:
            style = Qt.PenStyle.SolidLine if roof.label else Qt.PenStyle.DashLine
            x, y = zip(*roof.corners, strict=True)
            self.addItem(
                pg.PlotCurveItem(
                    list(x), list(y), pen=pg.mkPen(theme().muted, width=1.5, style=style), antialias=True
                )
            )
            self._label(roof.label, roof.label_place, (1, 0.7))
        self._label("TFLOP/s", (chart.x_range[0], chart.y_range[1]), (0, 0))
        self._label(_("FLOPs a byte"), (chart.x_range[1], chart.y_range[0]), (1, 1))
        self.addItem(pg.ScatterPlotItem(spots=self._spots(chart.points), antialias=True))

    def _spots(self, points: Sequence[Point]) -> list[dict[str, object]]:
        return [
            {
                "pos": (point.x, point.y),
                "size": 2 * point.radius,
                "brush": faded(point.colour, 0.7),
                "pen": pg.mkPen(theme().text, width=2)
                if point.row == self._current
                else pg.mkPen(theme().surface),
            }
            for point in sorted(points, key=lambda each: each.row == self._current)
        ]

    def _label(self, text: str, place: tuple[float, float], anchor: tuple[float, float]) -> None:
        label = pg.TextItem(text, theme().muted, anchor=anchor)
        label.setFont(small_font())
        label.setPos(*place)
        self.addItem(label, ignoreBounds=True)

    def _point_near(self, x: float, y: float) -> Point | None:
        width, height = self.box.viewPixelSize()

        def distance(point: Point) -> float:
            return float(abs(complex((point.x - x) / width, (point.y - y) / height)))

        points = self._chart.points if self._chart else []
        return min(
            (point for point in points if distance(point) <= point.radius + _REACH),
            key=distance,
            default=None,
        )

    def _describe(self, x: float, y: float) -> str:
        return point.tooltip if (point := self._point_near(x, y)) else ""

    def _choose(self, x: float, y: float) -> None:
        if point := self._point_near(x, y):
            self.row_chosen.emit(point.row)
