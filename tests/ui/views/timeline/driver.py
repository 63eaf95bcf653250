"""Hands and eyes for the timeline's tests."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from viewer.ui.views.timeline.items import slice_item

NO_KEY = Qt.KeyboardModifier.NoModifier
CTRL = Qt.KeyboardModifier.ControlModifier
ALT = Qt.KeyboardModifier.AltModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier
LEFT = Qt.MouseButton.LeftButton


class Driver:
    def __init__(self, pane, settle, view=None):
        self.pane, self.scene, self.canvas, self.view, self.settle = (
            pane,
            pane.scene,
            pane.canvas,
            view,
            settle,
        )

    @property
    def span(self):
        return self.scene.viewport.span

    @property
    def profile(self):
        return self.scene.sources[0].profile

    def press(self, *keys):
        """To whichever widget has the focus."""
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(QApplication.focusWidget(), combination.key(), combination.keyboardModifiers())
            self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def hover(self, point):
        self._move(self.canvas.viewport(), point, Qt.MouseButton.NoButton, NO_KEY)

    def click(self, point):
        QTest.mouseClick(self.canvas.viewport(), LEFT, NO_KEY, point)
        self.settle()

    def double_click(self, point):
        QTest.mouseDClick(self.canvas.viewport(), LEFT, NO_KEY, point)
        self.settle()

    def drag(self, first, last, modifier=NO_KEY, widget=None, y=200, last_y=None):
        widget, last_y = widget or self.canvas.viewport(), last_y or y
        QTest.mousePress(widget, LEFT, modifier, QPoint(first, y))
        self._move(widget, QPoint(last, last_y), LEFT, modifier)
        QTest.mouseRelease(widget, LEFT, modifier, QPoint(last, last_y))
        self.settle()

    def wheel(self, x, notches, modifier=NO_KEY, y=200):
        point, angle, phase = QPointF(x, y), QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(point, point, QPoint(), angle, Qt.MouseButton.NoButton, modifier, phase, False)
        QApplication.sendEvent(self.canvas.viewport(), event)

    def right_click(self, point, choice):
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, self.canvas.mapToGlobal(point))
        QApplication.sendEvent(self.canvas.viewport(), event)
        self._choose(self.pane.menu, choice)

    def choose(self, menu_name, *path):
        menu = self.view.menus[menu_name].menu()
        menu.popup(QPoint())
        self._choose(menu, *path)

    def titles(self):
        return [place.track.title for place in self.scene.layout.places]

    def titles_on_screen(self):
        return [place.track.title for places in self.scene.visible_places() for place in places]

    def header(self, title, x=60):
        """A point on a lane's name, scrolled into view."""
        place = next(place for place in self.scene.layout.places if place.track.title == title)
        if place.top + self.scene.shift_of(place) + 60 > self.scene.height:
            self.scene.scroll_to(place.top - 200)
        return QPoint(x, place.top + self.scene.shift_of(place) + 11)

    def zoom_to(self, index, margin=3.0):
        """Bring a slice into view, and return a point in it."""
        item = slice_item(self.scene.sources[0], int(index))
        self.scene.focus(item.span, margin)
        self.scene.scroll_to_item(item)
        return self.scene.box_of(item).center().toPoint()

    def tooltip(self):
        return [text for text, _ in self.canvas.frame.tooltip()]

    def colour_at(self, point):
        return self.canvas.grab().toImage().pixelColor(point)

    def facts(self, number):
        """The lines of one of the drawer's lists, as shown."""
        facts = self.view.drawer.lists[number]
        assert facts.isVisible()
        lines = map(facts.topLevelItem, range(facts.topLevelItemCount()))
        return [tuple(line.text(column) for column in range(facts.columnCount())) for line in lines]

    def _choose(self, menu, *path):
        inner = menu
        for text in path:
            action = next(action for action in inner.actions() if action.text().split("\t")[0] == text)
            inner = action.menu()
        menu.hide()
        action.trigger()
        self.canvas.activateWindow()
        self.settle()

    def _move(self, widget, point, buttons, modifier):
        point, nothing = QPointF(point), Qt.MouseButton.NoButton
        event = QMouseEvent(
            QEvent.Type.MouseMove, point, widget.mapToGlobal(point), nothing, buttons, modifier
        )
        QApplication.sendEvent(widget, event)
