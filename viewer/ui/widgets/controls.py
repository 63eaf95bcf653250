"""Buttons and inputs in the house style."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QFrame, QLayout, QLineEdit, QPushButton, QSizePolicy, QTabBar, QToolButton

from viewer.support.i18n import _, pgettext
from viewer.ui.widgets.icons import icon
from viewer.ui.widgets.layout import row
from viewer.ui.widgets.text import Label, set_tooltip

_CONFIRMATION_MS = 1500


class Button(QPushButton):
    """Roles: primary, link. Enter presses it when it has the focus, outside dialogs too."""

    def __init__(
        self, text: str, on_click: Callable[[], object] | None = None, role: str = "", icon_name: str = ""
    ) -> None:
        super().__init__(text)
        self.setProperty("role", role)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if icon_name:
            self.setIcon(icon(icon_name))
        if role == "link":
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        if on_click:
            self.clicked.connect(lambda: on_click())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


class IconButton(QToolButton):
    def __init__(self, icon_name: str, tooltip: str, on_click: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.setIcon(icon(icon_name))
        self.setIconSize(QSize(18, 18))
        self.setAccessibleName(tooltip)
        set_tooltip(self, tooltip)
        if on_click:
            self.clicked.connect(lambda: on_click())


class CopyButton(Button):
    def __init__(self, content: str, text: str = "", role: str = "link") -> None:
        super().__init__(text or pgettext("verb", "Copy"), role=role, icon_name="copy")
        self.content = content
        self._text = self.text()
        self.clicked.connect(self._copy)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.content)
        self.setText(_("Copied"))
        QTimer.singleShot(_CONFIRMATION_MS, self, self._restore)

    def _restore(self) -> None:
        self.setText(self._text)


class CommandLine(QFrame):
    """A flag or a command, with a button that copies it."""

    def __init__(self, command: str) -> None:
        super().__init__()
        self.setProperty("role", "inset")
        self.copy_button = CopyButton(command)
        layout = row((Label(command, "code", wrap=True, selectable=True), 1), self.copy_button)
        layout.setContentsMargins(10, 4, 4, 4)
        self.setLayout(layout)


class SearchBox(QLineEdit):
    """Escape empties it."""

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.setPlaceholderText(placeholder)
        self.setAccessibleName(placeholder)
        self.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self._clear = self.addAction(icon("close"), QLineEdit.ActionPosition.TrailingPosition)
        self._clear.setVisible(False)
        self._clear.triggered.connect(self.clear)
        self.textChanged.connect(self._offer_clearing)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.text():
            self.clear()
        else:
            super().keyPressEvent(event)

    def _offer_clearing(self, text: str) -> None:
        self._clear.setVisible(bool(text))


class Segments(QTabBar):
    """A choice of a few, side by side. Use `currentIndex` and `currentChanged`."""

    def __init__(self, titles: Iterable[str]) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setUsesScrollButtons(False)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        for title in titles:
            self.addTab(title)

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self.tabSizeHint(0).height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class PanelButton(Button):
    """A button that holds a layout in place of a text. Roles: tile, row."""

    def __init__(self, name: str, content: QLayout, on_click: Callable[[], object], role: str) -> None:
        super().__init__("", on_click, role)
        self._content = content
        self.setLayout(content)
        self.setAccessibleName(name)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return self._content.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._content.minimumSize()


class Chip(QFrame):
    """A state that is in force, with a button that ends it."""

    closed = Signal()

    def __init__(self, close_tooltip: str) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.setProperty("tone", "accent")
        self.label = Label("", "accent")
        self.close_button = IconButton("close", close_tooltip, self.closed.emit)
        layout = row(self.label, self.close_button, spacing=2)
        layout.setContentsMargins(10, 0, 0, 0)
        self.setLayout(layout)
