"""The panels that pages are made of."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import STRETCH, Item, clear_layout, column, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import MARGIN, SPACING

_BANNER_ICONS = {"neutral": "info", "accent": "info", "warning": "warning", "danger": "error"}


class Card(QFrame):
    """A titled panel. Add content to `body`, and controls to the right of the title to `header`."""

    def __init__(self, title: str = "", *content: Item, tooltip: str = "") -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.title = Label(title, "heading", tooltip=tooltip)
        self.header = row(self.title, STRETCH)
        self.body = column(*content)
        layout = column(self.header, (self.body, 1))
        layout.setContentsMargins(MARGIN, MARGIN - 4, MARGIN, MARGIN - 2)
        self.setLayout(layout)
        self.title.setVisible(bool(title))


class Figure(QWidget):
    """A large number under its name. The tooltip defines it."""

    def __init__(self, name: str, value: str = "", note: str = "", tooltip: str = "") -> None:
        super().__init__()
        self.name = Label(name, "caption", tooltip=tooltip)
        self.value = Label("", "figure", tooltip=tooltip)
        self.note = Label("", "caption", tooltip=tooltip)
        self.setLayout(column(self.name, self.value, self.note, STRETCH, spacing=0))
        self.set_value(value, note)

    def set_value(self, value: str, note: str = "") -> None:
        self.value.setText(value)
        self.note.setText(note)
        self.note.setVisible(bool(note))


class Facts(QWidget):
    """Names and their values, in two columns."""

    def __init__(self, facts: Iterable[tuple[str, str]] = ()) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(MARGIN)
        self._grid.setVerticalSpacing(SPACING - 3)
        self._grid.setColumnStretch(1, 1)
        self.set_facts(facts)

    def set_facts(self, facts: Iterable[tuple[str, str]]) -> None:
        clear_layout(self._grid)
        for line, (name, value) in enumerate(facts):
            self._grid.addWidget(Label(name, "muted"), line, 0, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(Label(value, wrap=True, selectable=True, tooltip=value), line, 1)


class Banner(QFrame):
    """A remark across the page, hidden while it has no text. Tones: neutral, accent, warning, danger."""

    def __init__(self, text: str = "", tone: str = "warning", *controls: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.setProperty("tone", tone)
        self.label = Label(text, wrap=True, selectable=True)
        glyph = Glyph(_BANNER_ICONS[tone], "muted" if tone == "neutral" else tone)
        layout = row(glyph, (self.label, 1), *controls)
        layout.setContentsMargins(10, 6, 8, 6)
        self.setLayout(layout)
        if not text:
            self.hide()

    def set_text(self, text: str) -> None:
        self.label.setText(text)
        self.setVisible(bool(text))


class EmptyState(QWidget):
    """Says why a pane has nothing to show, and what would fill it. Buttons go in `buttons`."""

    def __init__(self, title: str = "", detail: str = "", icon_name: str = "info") -> None:
        super().__init__()
        self.title = Label(title, "heading", wrap=True)
        self.detail = Label(detail, "muted", wrap=True, selectable=True)
        self.buttons = row()
        for label in (self.title, self.detail):
            label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        text = column(
            STRETCH,
            row(STRETCH, Glyph(icon_name, "disabled", 28), STRETCH),
            self.title,
            self.detail,
            row(STRETCH, self.buttons, STRETCH),
            STRETCH,
            spacing=SPACING - 2,
        )
        self.setLayout(row(STRETCH, (text, 4), STRETCH, margin=SPACING))

    def set_text(self, title: str, detail: str = "") -> None:
        self.title.setText(title)
        self.detail.setText(detail)


def rule() -> QFrame:
    """A hairline between the parts of a card."""
    line = QFrame()
    line.setProperty("role", "rule")
    return line
