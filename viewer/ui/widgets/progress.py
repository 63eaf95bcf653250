"""What is shown while work goes on."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from viewer.support.i18n import _
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column, holding, row
from viewer.ui.widgets.text import ElidedLabel
from viewer.ui.widgets.theme import GAP

_STEPS = 1000


class ProgressBar(QProgressBar):
    def __init__(self) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.set_fraction(None)

    def set_fraction(self, fraction: float | None) -> None:
        """None when it is not known how much is left."""
        self.setMaximum(0 if fraction is None else _STEPS)
        self.setValue(round((fraction or 0) * _STEPS))


class ProgressPane(QWidget):
    """Fills a page. Connect a job's `progressed` to `report`, and `cancelled` to whatever stops it."""

    cancelled = Signal()

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self.title = ElidedLabel(title, "heading")
        self.stage = ElidedLabel("", "muted")
        self.bar = ProgressBar()
        self.cancel_button = Button(_("Cancel"), self.cancelled.emit)
        for label in (self.title, self.stage):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = holding(
            column(self.title, self.bar, self.stage, row(STRETCH, self.cancel_button, STRETCH), spacing=GAP)
        )
        middle.setMaximumWidth(460)
        self.setLayout(column(STRETCH, row(STRETCH, (middle, 8), STRETCH), STRETCH))
        self.setFocusProxy(self.cancel_button)

    def begin(self, title: str) -> None:
        self.title.setText(title)
        self.report("", None)

    def report(self, text: str, fraction: float | None) -> None:
        self.stage.setText(text)
        self.bar.set_fraction(fraction)
