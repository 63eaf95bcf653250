"""What the mouse does on the canvas."""

from dataclasses import dataclass
from enum import Enum, auto

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent

from viewer.model.arrays import Span
from viewer.ui.views.timeline.headers import switch_at
from viewer.ui.views.timeline.items import Kind
from viewer.ui.views.timeline.scene import Scene
from viewer.ui.views.timeline.surface import ROW_HEIGHT

_DRAG_PIXELS = 4
_GRIP_PIXELS = 4
_NOTCH = 120
_ZOOM_PER_NOTCH = 1.3
_Modifier = Qt.KeyboardModifier


class _Gesture(Enum):
    RANGE = auto()
    ZOOM = auto()
    PAN = auto()
    HEADER_WIDTH = auto()
    HEADER = auto()


@dataclass
class _Drag:
    gesture: _Gesture
    point: QPointF
    time: int  # the end of a range that stays put
    span: Span
    scroll: int
    adjusts: bool = False  # it moves an edge of the range, which keeps its lanes
    moved: bool = False


class Pointer:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._drag: _Drag | None = None
        self._wheeled: tuple[Span, QPointF] | None = None
        self._unscrolled = 0  # a touchpad scrolls by less than a row at a time

    def press(self, event: QMouseEvent) -> None:
        scene, point, modifiers = self._scene, event.position(), event.modifiers()
        time, opposite = scene.scale.time_at(point.x()), None
        if event.button() == Qt.MouseButton.MiddleButton:
            gesture = _Gesture.PAN
        elif event.button() != Qt.MouseButton.LeftButton:
            return
        elif self._on_divider(point):
            gesture = _Gesture.HEADER_WIDTH
        elif point.x() < scene.header_width:
            gesture = _Gesture.HEADER
        elif modifiers & (_Modifier.ControlModifier | _Modifier.ShiftModifier):
            gesture = _Gesture.PAN
        elif modifiers & _Modifier.AltModifier:
            gesture = _Gesture.ZOOM
        else:
            gesture = _Gesture.RANGE
            opposite = self._opposite_edge(point)
            time = time if opposite is None else opposite
        self._drag = _Drag(gesture, point, time, scene.viewport.span, scene.scroll, opposite is not None)

    def move(self, point: QPointF) -> None:
        scene, drag = self._scene, self._drag
        scene.pointer = point
        if drag and (drag.moved or (point - drag.point).manhattanLength() >= _DRAG_PIXELS):
            if drag.gesture is _Gesture.PAN:
                if not drag.moved:
                    scene.viewport.remember()
                shift = scene.scale.duration_of(drag.point.x() - point.x())
                scene.viewport.pan(drag.span.start + shift - scene.viewport.span.start)
                scene.scroll_to(drag.scroll + round(drag.point.y() - point.y()))
            elif drag.gesture is _Gesture.HEADER_WIDTH:
                scene.set_header_width(round(point.x()))
            elif drag.gesture is not _Gesture.HEADER:
                time = scene.scale.time_at(min(max(point.x(), scene.scale.left), scene.scale.right))
                scene.dragged = Span(min(drag.time, time), max(drag.time, time))
                if drag.gesture is _Gesture.RANGE:
                    covered = scene.tracks_between(*sorted((drag.point.y(), point.y())))
                    scene.dragged_tracks = scene.range_tracks if drag.adjusts else covered
            drag.moved = True
        scene.changed.emit()

    def release(self) -> None:
        scene, drag, span = self._scene, self._drag, self._scene.dragged
        tracks = scene.dragged_tracks
        self.cancel()
        if drag is None:
            return
        if not drag.moved:
            if drag.gesture is not _Gesture.PAN:
                self._click(drag.point)
        elif span and span.length and drag.gesture is _Gesture.ZOOM:
            scene.viewport.jump(span)
        elif span and span.length:
            scene.revealed = None
            scene.select(None)
            scene.set_range(span, tracks)

    def cancel(self) -> bool:
        """Give up the drag, if there is one."""
        dragging, self._drag, self._scene.dragged = self._drag is not None, None, None
        self._scene.dragged_tracks = ()
        self._scene.changed.emit()
        return dragging

    def double_click(self, event: QMouseEvent) -> None:
        item = self._scene.item_at(event.position())
        if item and item.kind is not Kind.COUNTER and event.button() == Qt.MouseButton.LeftButton:
            self._scene.select(item)
            self._scene.focus(item.span)
        else:
            self.press(event)

    def wheel(self, event: QWheelEvent) -> None:
        scene, point, modifiers = self._scene, event.position(), event.modifiers()
        angle, pixels = event.angleDelta(), event.pixelDelta()
        if pixels.isNull():
            pixels = angle * (3 * ROW_HEIGHT / _NOTCH)
        zooms = bool(modifiers & _Modifier.ControlModifier) or (point.y() < scene.lanes_top and not angle.x())
        sideways = bool(modifiers & _Modifier.ShiftModifier) or abs(pixels.x()) > abs(pixels.y())
        if not zooms and not sideways:
            self._scroll(point, -pixels.y())
        elif zooms:
            self.zoom(_ZOOM_PER_NOTCH ** (angle.y() / _NOTCH), point)
        else:
            self._remember_once(point)
            scene.viewport.pan(scene.scale.duration_of(-(pixels.x() or pixels.y())))
            self._wheeled = (scene.viewport.span, point)

    def zoom(self, factor: float, point: QPointF) -> None:
        scene = self._scene
        self._remember_once(point)
        scene.viewport.zoom(factor, scene.scale.time_at(max(point.x(), scene.scale.left)))
        self._wheeled = (scene.viewport.span, point)

    def cursor(self, point: QPointF) -> Qt.CursorShape:
        if self._drag and self._drag.gesture is _Gesture.PAN:
            return Qt.CursorShape.ClosedHandCursor
        if self._on_divider(point) or self._opposite_edge(point) is not None:
            return Qt.CursorShape.SplitHCursor
        return (
            Qt.CursorShape.PointingHandCursor if switch_at(self._scene, point) else Qt.CursorShape.ArrowCursor
        )

    def _scroll(self, point: QPointF, pixels: int) -> None:
        """Over a pinned lane that is cut short, through its rows."""
        scene, place = self._scene, self._scene.place_at(point.y())
        if place and place.cut_short and scene.is_fixed(place):
            rows = int((self._unscrolled + pixels) / ROW_HEIGHT)
            self._unscrolled, pixels = self._unscrolled + pixels - rows * ROW_HEIGHT, 0
            scene.layout.scroll_rows(place, rows)
        scene.scroll_to(scene.scroll + pixels)

    def _remember_once(self, point: QPointF) -> None:
        """One spin of the wheel is undone as a whole."""
        if self._wheeled != (self._scene.viewport.span, point):
            self._scene.viewport.remember()

    def _click(self, point: QPointF) -> None:
        scene, item = self._scene, self._scene.item_at(point)
        place = scene.place_at(point.y())
        if target := switch_at(scene, point):
            track, switch = target
            scene.switch([track], switch, not getattr(track, switch))
        elif item:
            scene.revealed = None
            scene.select(item)
        elif place and place.track.children and place.track.collapsed:
            scene.switch([place.track], "collapsed", False)
        elif point.x() >= scene.header_width:
            scene.clear()

    def _on_divider(self, point: QPointF) -> bool:
        return -_GRIP_PIXELS <= point.x() - self._scene.header_width < 0

    def _opposite_edge(self, point: QPointF) -> int | None:
        """When the point is on one edge of the range, the other."""
        span, scale = self._scene.range, self._scene.scale
        for edge, opposite in ((span.end, span.start), (span.start, span.end)) if span else ():
            if abs(scale.x_of(edge) - point.x()) <= _GRIP_PIXELS and point.x() >= scale.left:
                return opposite
        return None
