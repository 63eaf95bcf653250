"""Using the window as a person does."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton


def words(widget):
    """All that its labels show."""
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def button(widget, text):
    return next(each for each in widget.findChildren(QPushButton) if each.isVisible() and each.text() == text)


def click(widget):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def press(window, keys):
    QTest.keySequence(window.focusWidget() or window, QKeySequence(keys))
