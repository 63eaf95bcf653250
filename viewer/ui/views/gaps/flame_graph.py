"""The idle flame graph, drawn from the top down."""

import zlib

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from viewer.analysis.idle.overview import split_frame
from viewer.analysis.operators.launchers import MODULE_PREFIX
from viewer.model.arrays import NONE, Bools
from viewer.releases.vocabulary import is_own_code, short_function
from viewer.support.i18n import _
from viewer.support.units import format_duration
from viewer.ui.views.gaps.flame_layout import FlameLayout
from viewer.ui.widgets.theme import small_font, theme

ROOT = 0
_NARROWEST_BOX = 0.5
_NARROWEST_LABEL = 34
_ROWS_OF_CONTEXT = 2


class FlameGraphView(QAbstractScrollArea):
    """A click zooms to a frame. The arrow keys walk the tree, Space zooms, and Enter activates."""

    pointed = Signal(int)  # the node under the pointer, or else the current one
    zoomed = Signal(int)
    activated = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.graph: FlameLayout | None = None
        self.focus = self.current = ROOT
        self._hovered = self._pressed = NONE
        self._matches: Bools | None = None
        self._depth = 0
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName(_("Idle flame graph"))
        self.viewport().setMouseTracking(True)

    @property
    def row_height(self) -> int:
        return self.fontMetrics().height() + 5

    def set_graph(self, graph: FlameLayout) -> None:
        self.graph, self._matches, self._hovered, self._pressed = graph, None, NONE, NONE
        self.reset_zoom()

    def set_matches(self, matches: Bools | None) -> None:
        self._matches = matches
        self.viewport().update()

    def reset_zoom(self) -> None:
        """Deep stacks share a long trunk, so the view starts where they divide."""
        self.zoom_to(ROOT)
        if self.graph:
            first = self.graph.trunk_end(ROOT) - _ROWS_OF_CONTEXT
            self.verticalScrollBar().setValue(first * self.row_height if first > 3 * _ROWS_OF_CONTEXT else 0)

    def zoom_to(self, node: int) -> None:
        if self.graph:
            self.focus, self._depth = node, self.graph.depth_below(node)
            self._fit_scroll_bar()
            self._make_current(node)
            self.zoomed.emit(node)

    def box_of(self, node: int) -> QRectF:
        """In the viewport. An ancestor of the focus fills its row."""
        assert self.graph is not None
        flame, width = self.graph.flame, self.viewport().width()
        scale = width / max(int(flame.idle_ns[self.focus]), 1)
        left = max((self.graph.left[node] - self.graph.left[self.focus]) * scale, 0)
        right = min((self.graph.right(node) - self.graph.left[self.focus]) * scale, width)
        top = int(flame.depth[node]) * self.row_height - self.verticalScrollBar().value()
        return QRectF(left, top, right - left, self.row_height)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), theme().surface)
            if self.graph is None:
                return
            painter.setFont(small_font())
            idle, top = self.graph.flame.idle_ns, self.verticalScrollBar().value()
            least = _NARROWEST_BOX * idle[self.focus] / max(self.viewport().width(), 1)
            last = min((top + self.viewport().height()) // self.row_height + 1, self._depth)
            for depth in range(top // self.row_height, last):
                nodes = self.graph.across(depth, self.focus)
                for node in nodes[idle[nodes] >= least].tolist():
                    self._paint_node(painter, self.graph, node)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_scroll_bar()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover(NONE)
        return super().viewportEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._node_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = self._node_at(event.position())
            if self._pressed != NONE:
                self.zoom_to(self._pressed)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click has zoomed, so another frame may lie under the pointer by now.
        if self._pressed != NONE:
            self.activated.emit(self._pressed)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit(self.current)
        elif key == Qt.Key.Key_Space:
            self.zoom_to(self.current)
        elif key in (Qt.Key.Key_Escape, Qt.Key.Key_Backspace) and self.focus != ROOT:
            self.reset_zoom()
        elif self.graph and key in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right):
            if (node := self._neighbour(self.graph, key)) != NONE:
                self._make_current(node)
        else:
            super().keyPressEvent(event)

    def _neighbour(self, graph: FlameLayout, key: int) -> int:
        depth = int(graph.flame.depth[self.current])
        if key == Qt.Key.Key_Up:
            return int(graph.flame.parent[self.current])
        if key == Qt.Key.Key_Down:
            return graph.node_at(depth + 1, max(graph.left[self.current], graph.left[self.focus]))
        nodes = graph.across(depth, self.focus)
        place = int(np.argmax(nodes == self.current)) + (1 if key == Qt.Key.Key_Right else -1)
        return int(nodes[place]) if 0 <= place < len(nodes) else NONE

    def _make_current(self, node: int) -> None:
        self.current = node
        box, bar = self.box_of(node), self.verticalScrollBar()
        if box.top() < 0 or box.bottom() > self.viewport().height():
            bar.setValue(bar.value() + int(box.top()) - _ROWS_OF_CONTEXT * self.row_height)
        self.pointed.emit(node)
        self.viewport().update()

    def _hover(self, node: int) -> None:
        if node != self._hovered:
            self._hovered = node
            hand, arrow = Qt.CursorShape.PointingHandCursor, Qt.CursorShape.ArrowCursor
            self.viewport().setCursor(arrow if node == NONE else hand)
            self.pointed.emit(self.current if node == NONE else node)
            self.viewport().update()

    def _node_at(self, point: QPointF) -> int:
        if self.graph is None or not 0 <= point.x() < self.viewport().width():
            return NONE
        depth = int(point.y() + self.verticalScrollBar().value()) // self.row_height
        inside = point.x() / self.viewport().width() * self.graph.flame.idle_ns[self.focus]
        return self.graph.node_at(depth, self.graph.left[self.focus] + inside)

    def _fit_scroll_bar(self) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(self._depth * self.row_height - height, 0))
        bar.setPageStep(height)
        bar.setSingleStep(self.row_height)

    def _paint_node(self, painter: QPainter, graph: FlameLayout, node: int) -> None:
        flame, box = graph.flame, self.box_of(node)
        box.adjust(0, 0, -1 if box.width() > 2 else 0, -1)
        matched = self._matches is not None and bool(self._matches[node])
        dimmed = not matched and (self._matches is not None or flame.depth[node] < flame.depth[self.focus])
        painter.fillRect(box, theme().accent if matched else _colour(flame.name[node], dimmed))
        if node == self._hovered or (node == self.current != ROOT):
            painter.setPen(QPen(theme().text, 1))
            painter.drawRect(box.adjusted(0, 0, -1, -1))
        if box.width() < _NARROWEST_LABEL:
            return
        box.adjust(5, 0, -4, 0)
        metrics, time = painter.fontMetrics(), format_duration(int(flame.idle_ns[node]))
        label = short_function(flame.name[node]).removeprefix(MODULE_PREFIX) or _("All idle time")
        painter.setPen(theme().on_accent if matched else theme().muted if dimmed else theme().text)
        if metrics.horizontalAdvance(f"{label}    {time}") < box.width():
            painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, time)
        label = metrics.elidedText(label, Qt.TextElideMode.ElideRight, int(box.width()))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, label)


def _colour(name: str, dimmed: bool) -> QColor:
    """Warm for the program's own code, varied by file; blue for modules; grey for torch and Python."""
    dark = theme().dark
    if dimmed or not name:
        return theme().raised
    if name.startswith(MODULE_PREFIX):
        return QColor.fromHslF(0.57, 0.4 if dark else 0.65, 0.3 if dark else 0.83)
    if not is_own_code(name):
        return QColor.fromHslF(0.6, 0.16, 0.27 if dark else 0.87)
    source = split_frame(name)[1].rpartition(":")[0] or name
    variety = zlib.crc32(source.encode(errors="replace")) % 1000 / 1000
    return QColor.fromHslF(0.045 + 0.085 * variety, 0.55 if dark else 0.9, 0.3 if dark else 0.78)
