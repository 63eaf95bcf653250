"""The widget that shows a scene, as one painted item, and takes the keys and the mouse."""

from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsView, QWidget

from viewer.support.i18n import _
from viewer.ui.views.timeline.commands import Command, command_for
from viewer.ui.views.timeline.frame import FramePainter
from viewer.ui.views.timeline.navigation import Navigator
from viewer.ui.views.timeline.pointer import Pointer
from viewer.ui.views.timeline.ruler import marker_at
from viewer.ui.views.timeline.scene import Scene
from viewer.ui.widgets.theme import theme_events

_EVERYWHERE = QRectF(0, 0, 32_000, 32_000)


class _FrameItem(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, paint: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._paint = paint

    def boundingRect(self) -> QRectF:
        return _EVERYWHERE

    def paint(self, painter: QPainter, *unused: object) -> None:
        self._paint(painter)


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    commanded = Signal(object)  # a Command that is not about moving or selecting
    menu_requested = Signal(object)  # a point
    marker_clicked = Signal(object)
    marker_double_clicked = Signal(object)

    def __init__(self, scene: Scene, parent: QWidget) -> None:
        super().__init__(parent, useOpenGL=False, background=None)
        self._scene = scene
        self._pointer = Pointer(scene)
        self._resting = False  # the pointer moved last, not the view
        self.navigator = Navigator(scene)
        self.frame = FramePainter(scene, self.font())
        self.setAccessibleName(_("Timeline"))
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setAutoFillBackground(False)
        self._item = _FrameItem(self._paint)
        self.addItem(self._item)
        scene.changed.connect(self._redraw)
        scene.viewport.changed.connect(self._view_moved)
        theme_events.changed.connect(self._redraw)

    def run(self, command: Command) -> None:
        if command is Command.CLEAR and self._pointer.cancel():
            return
        if not self.navigator.run(command):
            self.commanded.emit(command)

    def event(self, event: QEvent) -> bool:
        # The window's shortcuts give way to the timeline's own keys while it has the focus.
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and command_for(event)
        ):
            event.accept()
            return True
        return bool(super().event(event))

    def viewportEvent(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self._pointer.zoom(max(1 + event.value(), 0.1), event.position())
            return True
        return bool(super().viewportEvent(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        command = command_for(event)
        event.setAccepted(command is not None)
        if command and not self.navigator.hold(command):
            self.run(command)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        # A modifier pressed meanwhile changes the command; that lets go of all.
        if not event.isAutoRepeat():
            self.navigator.release(None if event.modifiers() else command_for(event))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.navigator.release(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        marker = marker_at(self._scene, event.position(), self.frame.fonts)
        if marker is None:
            self._pointer.press(event)
        elif event.button() == Qt.MouseButton.LeftButton:
            self.marker_clicked.emit(marker)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._resting = event.buttons() == Qt.MouseButton.NoButton
        self._pointer.move(event.position())
        self.viewport().setCursor(self._pointer.cursor(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pointer.release()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if marker := marker_at(self._scene, event.position(), self.frame.fonts):
            self.marker_double_clicked.emit(marker)
        else:
            self._pointer.double_click(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._pointer.wheel(event)
        event.accept()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        point = QPointF(event.pos())
        selected = self._scene.selected
        if event.reason() == QContextMenuEvent.Reason.Keyboard and selected:
            box = self._scene.box_of(selected)
            point = QPointF(self._scene.header_width / 2, box.center().y()) if box else point
        self._resting = False
        self._redraw()
        self.menu_requested.emit(point)

    def leaveEvent(self, event: QEvent) -> None:
        self._scene.pointer = None
        self._redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if hasattr(self, "frame"):  # pyqtgraph resizes while it is built
            self._scene.resize(self.width(), self.height())

    def _paint(self, painter: QPainter) -> None:
        self.frame.paint(painter, self.devicePixelRatioF(), self._resting)

    def _view_moved(self) -> None:
        self._resting = False

    def _redraw(self) -> None:
        self.viewport().update()
