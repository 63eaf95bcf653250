"""Content that gives way to an explanation when there is nothing to show."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from viewer.ui.widgets.cards import EmptyState


class Explained(QStackedWidget):
    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self.empty = EmptyState()
        self.addWidget(content)
        self.addWidget(self.empty)

    @property
    def explanation(self) -> str:
        """Empty while the content shows."""
        return self.empty.detail.text() if self.currentWidget() is self.empty else ""

    def explain(self, title: str, reason: str | None) -> None:
        """Without a reason, the content shows."""
        self.empty.set_text(title, reason or "")
        self.setCurrentIndex(1 if reason else 0)
