"""A passing remark at the foot of the window."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import MARGIN

_SHOWN_MS = 3500


class Toast(Label):
    """Deletes itself."""


def show_toast(anywhere: QWidget, text: str) -> None:
    """Show the text in the window that holds the widget."""
    window = anywhere.window()
    for older in window.findChildren(Toast):
        older.hide()
    toast = Toast(text, "toast")
    toast.setParent(window)
    toast.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    toast.adjustSize()
    toast.move((window.width() - toast.width()) // 2, window.height() - toast.height() - 2 * MARGIN)
    toast.show()
    QTimer.singleShot(_SHOWN_MS, toast, toast.deleteLater)
