"""A workflow as it runs, and how it ended."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from viewer.remote.observer import Arrival, Stage, StageError
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.ui.capture.fields import padded, with_footer
from viewer.ui.capture.option_names import with_field_names
from viewer.ui.capture.remedy import remedy_view
from viewer.ui.capture.stage_list import StageList, StageState
from viewer.ui.widgets.cards import Banner, Card, Facts
from viewer.ui.widgets.controls import Button, CopyButton
from viewer.ui.widgets.failure import error_details
from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import STRETCH, clear_layout, column, holding, row
from viewer.ui.widgets.progress import ProgressBar
from viewer.ui.widgets.text import ElidedLabel, Label
from viewer.ui.widgets.theme import MARGIN, SPACING

_HINTS = {
    Stage.WARM_UP: N_("The first requests may compile kernels, so they are kept out of the profile."),
    Stage.SWEEP: N_("Cancel ends every request, and keeps the levels that have finished."),
    Stage.BASELINE: N_("This shows what the profiler itself costs."),
    Stage.READY: N_("The profiler is off. Get your load going, then press Start profiling."),
    Stage.STOP: N_("A large profile can take half an hour to write. You can leave, and collect it later."),
    Stage.ANALYSE: N_("torch_npu is turning the raw data into tables. This can take minutes."),
    Stage.PULL: N_(
        "The small tables come first, and then the traces. A transfer that breaks off is resumed."
    ),
}
_ENDING_ICONS = {"success": "success", "accent": "info", "warning": "warning", "danger": "error"}


@dataclass(frozen=True)
class Plan:
    """What a run page says before anything has happened."""

    stages: Sequence[Stage]
    facts: Sequence[tuple[str, str]] = ()


class RunPage(QWidget):
    def __init__(self, plan: Plan, live: QWidget | None = None) -> None:
        """`live` takes the place of the plan's facts."""
        super().__init__()
        self.stages = StageList(plan.stages)
        self.warnings: list[str] = []
        self.bar = ProgressBar()
        self._heading = Label(plan.stages[0].title, "title", wrap=True)
        self._activity = Label("", wrap=True)
        self._hint = Label("", "muted", wrap=True)
        self._status = Card("", self._heading, self.bar, self._activity, self._hint)
        self.verdict = Label("", "heading", wrap=True, selectable=True)
        self._arrived = Label("", wrap=True)
        keeping = _("It is open in the main window. If you stop here, the library offers the rest later.")
        self._so_far = Card(_("So far"), self.verdict, self._arrived, Label(keeping, "muted", wrap=True))
        self._banners = column()
        self._leading, self._trailing = row(), row()
        self._live = live
        self._winding_up = False
        rest = (live, 1000) if live else Card("", Facts(plan.facts))
        details = padded(self._status, self._so_far, self._banners, rest, STRETCH)
        side = column(self.stages)
        side.setContentsMargins(MARGIN, MARGIN, 0, MARGIN)
        body = holding(row(side, (details, 1), spacing=0))
        self.setLayout(column(with_footer(body, self._leading, STRETCH, self._trailing)))
        self._say("", "")
        self._so_far.hide()

    def offer(self, leading: Sequence[Button], trailing: Sequence[Button] = ()) -> None:
        """Replace the buttons. None gets the focus, so that a stray Enter presses nothing."""
        self.setFocus()
        for layout, buttons in ((self._leading, leading), (self._trailing, trailing)):
            clear_layout(layout)
            for button in buttons:
                layout.addWidget(button)
                button.show()

    def enter(self, stage: Stage) -> None:
        self.stages.enter(stage)
        if not self._winding_up:
            self._heading.setText(stage.title)
            self.bar.set_fraction(0 if stage is Stage.READY else None)
            self._say("", _(_HINTS[stage]) if stage in _HINTS else "")
        else:
            self._mark_cancelled()

    def report(self, text: str, fraction: float | None) -> None:
        if not self._winding_up and text != self._heading.text():
            self.bar.set_fraction(fraction)
            self._say(text, self._hint.text())

    def tell_of(self, arrival: Arrival) -> None:
        self.verdict.setText(arrival.verdict or self.verdict.text())
        self.verdict.setVisible(bool(self.verdict.text()))
        self._arrived.setText(arrival.text)
        self._so_far.show()
        if self._live:  # the load has long ended
            self._live.hide()

    def warn(self, text: str) -> None:
        self.warnings.append(text)
        self._banners.addWidget(Banner(with_field_names(text)))

    def wind_up(self, title: str, hint: str) -> None:
        """After a cancel, until the work has returned."""
        self._winding_up = True
        self._heading.setText(title)
        self.bar.set_fraction(None)
        self._say("", hint)
        for button in self.findChildren(Button):
            button.setEnabled(False)
        self._mark_cancelled()

    def conclude(self, tone: str, title: str, *parts: QWidget) -> None:
        """Tones: success, accent, warning, danger."""
        self.stages.settle(StageState.DONE)
        self._winding_up = True
        self._so_far.hide()
        clear_layout(self._status.body)
        self._status.body.setSpacing(SPACING)
        heading = row(Glyph(_ENDING_ICONS[tone], tone, 26), (Label(title, "title", wrap=True), 1))
        self._status.body.addLayout(heading)
        for part in parts:
            self._status.body.addWidget(part)

    def fail(self, error: ViewerError) -> None:
        title, subject = _("That did not work"), error.subject
        if isinstance(error, StageError):
            title = _("Failed at: {stage}").format(stage=error.stage.title)
            subject = getattr(error.__cause__, "subject", subject)
            self.stages.mark(error.stage, StageState.FAILED)
        else:
            self.stages.settle(StageState.FAILED)
        if self._live:
            self._live.hide()
        copy = CopyButton(error_details(error), _("Copy details"))
        self.conclude(
            "danger",
            title,
            ElidedLabel(subject, "muted"),
            Label(error.cause, wrap=True, selectable=True),
            holding(column(Label(_("What to do"), "strong"), remedy_view(error.remedy), spacing=2)),
            holding(row(STRETCH, copy)),
        )

    def _say(self, activity: str, hint: str) -> None:
        for label, text in ((self._activity, activity), (self._hint, hint)):
            label.setText(text)
            label.setVisible(bool(text))

    def _mark_cancelled(self) -> None:
        if self.stages.current not in (Stage.START, Stage.STOP):  # these two are seen through
            self.stages.settle(StageState.CANCELLED)
