"""Charts in the theme's colours. They neither pan nor zoom, so the wheel scrolls the page."""

import math
from collections.abc import Callable, Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QGraphicsItem, QSizePolicy, QToolTip

from viewer.model.arrays import Span
from viewer.support.units import MS, SECOND, US
from viewer.ui.widgets.text import plain_tooltip
from viewer.ui.widgets.theme import faded, small_font, theme, theme_events

_UNITS = ((SECOND, "s"), (MS, "ms"), (US, "µs"), (1, "ns"))

TickFormat = Callable[[Sequence[float], float], list[str]]  # the values, and the distance between them


def time_ticks(values: Sequence[float], spacing: float) -> list[str]:
    """Nanoseconds in one unit, with just the digits that tell the ticks apart."""
    largest = max(map(abs, values), default=0)
    size, unit = next((pair for pair in _UNITS if largest >= pair[0]), _UNITS[-1])
    decimals = max(0, math.ceil(-math.log10(spacing / size) - 1e-9))
    return [f"{value / size:,.{decimals}f} {unit}" if value else "0" for value in values]


def share_ticks(values: Sequence[float], spacing: float) -> list[str]:
    return [f"{round(value * 100, 6):g}%" for value in values]


def number_ticks(values: Sequence[float], spacing: float) -> list[str]:
    return [f"{round(value, 9):,.10g}" for value in values]


def count_ticks(values: Sequence[float], spacing: float) -> list[str]:
    return ["" if "." in text else text for text in number_ticks(values, spacing)]


class _Axis(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, side: str, ticks: TickFormat) -> None:
        super().__init__(side, maxTickLength=0)
        self.tick_format = ticks
        self.setStyle(tickFont=small_font(), maxTickLevel=0, tickTextOffset=6, hideOverlappingLabels=False)

    def boundingRect(self) -> QRectF:
        """With room for the labels at both ends, which pyqtgraph would drop."""
        return QRectF(super().boundingRect()).adjusted(-24, -10, 24, 10)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        room = 68 if self.orientation == "bottom" else 30
        least = abs(high - low) * room / max(size, room)
        if not least:
            return []
        power = 10 ** math.floor(math.log10(least))
        return [(next(step * power for step in (1, 2, 5, 10) if step * power >= least), 0)]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        return self.tick_format(values, spacing)


class Plot(pg.GraphicsView):  # type: ignore[misc]
    """A `box` of pyqtgraph items with two axes. Text items read HTML: keep names out of them.

    Not a PlotWidget, whose menus and spare axes take longer to build than the rest of a view.
    """

    clicked = Signal(float, float)

    def __init__(self, x_ticks: TickFormat = number_ticks, y_ticks: TickFormat = number_ticks) -> None:
        super().__init__(background=None)
        self.describe: Callable[[float, float], str] | None = None  # the tooltip at a point
        self.box = pg.ViewBox(enableMouse=False, enableMenu=False)
        bottom, left = _Axis("bottom", x_ticks), _Axis("left", y_ticks)
        self._axes = {"bottom": bottom, "left": left}
        self.shapes: list[QGraphicsItem] = []
        grid = self.centralLayout
        grid.setContentsMargins(0, 9, 24, 0)
        grid.setSpacing(0)
        grid.addItem(self.box, 0, 1)
        for axis, place in ((left, (0, 0)), (bottom, (1, 1))):
            grid.addItem(axis, *place)
            axis.linkToView(self.box)
        grid.setRowStretchFactor(0, 1)
        grid.setColumnStretchFactor(1, 1)
        bottom.setZValue(1)
        left.setGrid(255)
        left.setZValue(-1000)  # the grid lies behind the data
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)  # a dropped capture is the window's
        self.setMinimumHeight(90)
        self.apply_theme()
        theme_events.changed.connect(self.apply_theme)

    def apply_theme(self) -> None:
        """Extend this to recolour items of your own."""
        self.setBackground(theme().surface)
        for side, line in (("bottom", theme().strong_border), ("left", None)):
            axis = self.getAxis(side)
            axis.setPen(pg.mkPen(line))
            axis.setTickPen(pg.mkPen(theme().border))
            axis.setTextPen(theme().muted)

    def getAxis(self, side: str) -> _Axis:
        return self._axes[side]

    def setRange(self, **limits: object) -> None:
        self.box.setRange(**limits)

    def addItem(self, shape: QGraphicsItem, **options: object) -> None:
        self.shapes.append(shape)
        self.box.addItem(shape, **options)

    def clear(self) -> None:
        while self.shapes:
            self.box.removeItem(self.shapes.pop())

    def set_y_ticks(self, ticks: TickFormat) -> None:
        axis = self.getAxis("left")
        axis.tick_format, axis.picture = ticks, None
        axis.update()

    def point_at(self, position: QPointF) -> QPointF:
        """From the widget's pixels to the plot's values."""
        return QPointF(self.box.mapSceneToView(self.mapToScene(position.toPoint())))

    def sizeHint(self) -> QSize:
        return QSize(320, 160)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.describe:
            point = self.point_at(event.position())
            text = plain_tooltip(self.describe(point.x(), point.y()))
            QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            point = self.point_at(event.position())
            self.clicked.emit(point.x(), point.y())


class TimePlot(Plot):
    """x is nanoseconds from `origin_ns`: a float cannot hold a time since the epoch. Signals give those."""

    time_clicked = Signal(object)
    range_dragged = Signal(object)  # a Span

    def __init__(self, y_ticks: TickFormat = number_ticks, *, selectable: bool = True) -> None:
        super().__init__(time_ticks, y_ticks)
        self._selectable = selectable
        self.origin_ns = 0
        self._span = Span(0, 1)
        self._pressed: QPointF | None = None
        self._band = pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))
        self._band.setZValue(100)
        self._band.hide()
        # Not one of the shapes, so that `clear` leaves it.
        self.box.addItem(self._band, ignoreBounds=True)

    def set_span(self, span: Span, origin_ns: int) -> None:
        self._span, self.origin_ns = span, origin_ns
        self.box.setXRange(span.start - origin_ns, span.end - origin_ns, padding=0)

    def highlight(self, span: Span | None) -> None:
        self._band.setVisible(span is not None)
        if span is not None:
            self._band.setBrush(faded(theme().accent, 0.2))
            self._band.setRegion((span.start - self.origin_ns, span.end - self.origin_ns))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        begins = self._selectable and event.button() == Qt.MouseButton.LeftButton
        self._pressed = event.position() if begins else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if span := self._dragged(event.position()):
            self.highlight(span)
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        span, pressed, self._pressed = self._dragged(event.position()), self._pressed, None
        if span:
            self.highlight(None)
            self.range_dragged.emit(span)
        elif pressed is not None:
            super().mouseReleaseEvent(event)
            self.time_clicked.emit(self._time_at(event.position()))

    def _time_at(self, position: QPointF) -> int:
        return min(max(self.origin_ns + round(self.point_at(position).x()), self._span.start), self._span.end)

    def _dragged(self, position: QPointF) -> Span | None:
        if self._pressed is None or abs(position.x() - self._pressed.x()) < QApplication.startDragDistance():
            return None
        return Span(*sorted((self._time_at(self._pressed), self._time_at(position))))
