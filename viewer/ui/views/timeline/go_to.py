"""Going to a step, a moment or a range that the user types."""

import re
import unicodedata
from decimal import Decimal

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.present.places import range_from, span_of_step
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import MS, SECOND, US
from viewer.ui.views.timeline.items import exact_time, step_title
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import MARGIN

# Typed text is normalised first, which turns the micro sign into a Greek mu.
_UNITS = {"ns": 1, "us": US, "μs": US, "ms": MS, "s": SECOND, "纳秒": 1, "微秒": US, "毫秒": MS, "秒": SECOND}
_TIME = rf"((?:\d{{1,3}}(?:,\d{{3}}){{1,5}}|\d{{1,18}})(?:\.\d*)?|\.\d+)({'|'.join(_UNITS)})?"
_TIMES = re.compile(rf"{_TIME}(?:[-–~:]{_TIME})?")
_STEP = re.compile(r"(step|#|第)?(\d{1,3}(?:,\d{3}){1,2}|\d{1,9})步?")


def destination(text: str, profile: Profile) -> tuple[Span, str] | None:
    """Where the text leads, and its description; None if it names no place. May raise ViewerError."""
    text = "".join(unicodedata.normalize("NFKC", text).lower().split())
    if (step := _STEP.fullmatch(text)) and (step[1] or len(profile.steps)):
        number = int(step[2].replace(",", ""))
        return span_of_step(profile, number), step_title(profile.steps["kind"][number - 1], number - 1)
    if not (times := _TIMES.fullmatch(text)):
        return None
    first, first_unit, last, last_unit = times.groups()
    start = _nanoseconds(first, first_unit or last_unit)
    end = _nanoseconds(last, last_unit or first_unit) if last else start
    span = range_from(profile, min(start, end), max(start, end))
    ends = [exact_time(time - profile.origin_ns) for time in dict.fromkeys(span)]
    return span, " – ".join(ends)


def _nanoseconds(number: str, unit: str | None) -> int:
    return round(Decimal(number.replace(",", "")) * _UNITS[unit or "ms"])


class GoToDialog(QDialog):
    chosen = Signal(object)  # a Span, which for a moment has no length

    def __init__(self, profile: Profile, parent: QWidget) -> None:
        super().__init__(parent)
        self._profile = profile
        self._span: Span | None = None
        self.setWindowTitle(_("Go to a step or a time"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.box = QLineEdit()
        self.box.setAccessibleName(self.windowTitle())
        self.meaning = Label("", "muted", wrap=True)
        self.meaning.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.meaning.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._go = Button(_("Go to"), self.accept, "primary")
        buttons = row(STRETCH, Button(_("Cancel"), self.reject), self._go)
        self.setLayout(column(self.box, (self.meaning, 1), buttons, margin=MARGIN))
        self._go.setDefault(True)
        self.setMinimumWidth(420)
        self.box.textChanged.connect(self._read)
        self._read("")

    def accept(self) -> None:
        super().accept()
        self.chosen.emit(self._span)

    def _read(self, text: str) -> None:
        hint = _("Type a step's number (12), a time (120.5 ms) or a range (120:180 ms).")
        try:
            self._span, meaning = destination(text, self._profile) or (None, hint)
        except ViewerError as error:
            self._span, meaning = None, join_sentences([error.cause, error.remedy])
        self.meaning.setText(meaning)
        self._go.setEnabled(self._span is not None)
