"""Labels and tooltips that never take text for markup, as Qt's own do."""

import html
import re
from collections.abc import Sequence
from functools import cache

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QClipboard, QColor, QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QLabel, QSizePolicy, QWidget

from viewer.ui.widgets.theme import faded, theme, theme_events

_LONGEST_TOOLTIP = 2000
_LONGEST_UNWRAPPED_LINE = 60

# A label breaks lines only between words: it clips a long name, and splits "--flag" after its dashes.
_BREAK, _JOIN = "\u200b", "\u2060"
_LONG_WORD = re.compile(r"[!-~]{26,}")
_WORD_PART = re.compile(r"[^_,\\]{0,22}[_,\\]|.{20}")
_FLAG = re.compile(r"(?<!\S)--(?=\w)")


def plain_tooltip(text: str) -> str:
    """What to give Qt so that a tooltip shows exactly this text, wrapped."""
    if not text:
        return ""
    if len(text) > _LONGEST_TOOLTIP:
        text = text[:_LONGEST_TOOLTIP] + "…"
    wrapping = "pre" if max(map(len, text.split("\n"))) <= _LONGEST_UNWRAPPED_LINE else "pre-wrap"
    return f'<p style="white-space:{wrapping}">{html.escape(text)}</p>'


def set_tooltip(widget: QWidget, text: str) -> None:
    widget.setToolTip(plain_tooltip(text))


def without_mnemonics(text: str) -> str:
    """For a name on a tab, a button or a menu item, where "&" marks a shortcut."""
    return text.replace("&", "&&")


def restyle(widget: QWidget, name: str, value: str) -> None:
    """Change a property that the style sheet selects on."""
    widget.setProperty(name, value)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


class Label(QLabel):
    """Roles: muted, caption, strong, heading, title, figure, display, code, warning, danger, success."""

    def __init__(
        self,
        text: str = "",
        role: str = "",
        *,
        wrap: bool = False,
        selectable: bool = False,
        tooltip: str = "",
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setText(text)
        self.setProperty("role", role)
        set_tooltip(self, tooltip)
        if wrap:
            self.setMinimumWidth(1)  # or one long name would force the window wider
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def setText(self, text: str) -> None:
        super().setText(_with_line_breaks(text) if self.wordWrap() else text)

    def text(self) -> str:
        return _without_line_breaks(super().text())


class MarkedLabel(Label):
    """Wrapped words, of which some stand out."""

    def __init__(self, parts: Sequence[tuple[str, bool]], role: str = "") -> None:
        super().__init__("", role, wrap=True, selectable=True)
        self._parts = parts
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAccessibleName(self.text())
        self._mark()
        theme_events.changed.connect(self._mark)

    def text(self) -> str:
        return " ".join(text for text, _marked in self._parts)

    def _mark(self) -> None:
        colour = theme().success
        ground = faded(colour, 0.14).name(QColor.NameFormat.HexArgb)
        style = f"color:{colour.name()};background:{ground};font-weight:600"
        spans = (
            f'<span style="{style if marked else ""}">{html.escape(_with_line_breaks(text))}</span>'
            for text, marked in self._parts
        )
        QLabel.setText(self, f'<p style="white-space:pre-wrap">{" ".join(spans)}</p>')


class ElidedLabel(Label):
    """One line that gives way, in the middle unless told otherwise, and is whole in its tooltip."""

    elide_mode = Qt.TextElideMode.ElideMiddle

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, role, tooltip=text)

    def setText(self, text: str) -> None:
        super().setText(text.replace("\n", " "))
        set_tooltip(self, text)

    def minimumSizeHint(self) -> QSize:
        return QSize(min(40, self.sizeHint().width()), super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.contentsRect()
        # Advances are fractional, so text that just fits would otherwise be cut.
        shown = self.fontMetrics().elidedText(self.text(), self.elide_mode, box.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(box, self.alignment(), shown)


class Badge(Label):
    """A word or two on a tinted ground. Tones: neutral, accent, warning, danger."""

    def __init__(self, text: str = "", tone: str = "neutral", tooltip: str = "") -> None:
        super().__init__(text, "badge", tooltip=tooltip)
        self.setProperty("tone", tone)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)


def _with_line_breaks(text: str) -> str:
    _watch_clipboard()
    text = _LONG_WORD.sub(lambda word: _WORD_PART.sub(rf"\g<0>{_BREAK}", word[0]), text)
    return _FLAG.sub(f"-{_JOIN}-{_JOIN}", text)


def _without_line_breaks(text: str) -> str:
    return text.replace(_BREAK, "").replace(_JOIN, "")


@cache
def _watch_clipboard() -> None:
    """Text copied from a label must not carry invisible characters into a shell."""
    QGuiApplication.clipboard().changed.connect(_clean_clipboard)


def _clean_clipboard(mode: QClipboard.Mode) -> None:
    clipboard = QGuiApplication.clipboard()
    if isinstance(QApplication.focusWidget(), Label):
        text = clipboard.text(mode)
        if (clean := _without_line_breaks(text)) != text:
            clipboard.setText(clean, mode)
