"""Labels and tooltips that never take text for markup, as Qt's own do."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

_LONGEST_TOOLTIP = 2000
_LONGEST_UNWRAPPED_LINE = 60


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
        self.setText(text)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        set_tooltip(self, tooltip)
        if wrap:
            self.setMinimumWidth(1)  # or one long name would force the window wider
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)


class ElidedLabel(Label):
    """One line that gives way in the middle, and is whole in its tooltip."""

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
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, box.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(box, self.alignment(), shown)


class Badge(Label):
    """A word or two on a tinted ground. Tones: neutral, accent, warning, danger."""

    def __init__(self, text: str = "", tone: str = "neutral", tooltip: str = "") -> None:
        super().__init__(text, "badge", tooltip=tooltip)
        self.setProperty("tone", tone)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
