"""A dialog whose work can leave a capture pending, and which can pick such a capture up again."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from viewer.remote.observer import Observer, Stage
from viewer.remote.options import CaptureResult
from viewer.store.pending import PendingCapture, Profiling, pending_captures
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.capture.collect_settings import CollectSettings, Correction
from viewer.ui.capture.pending_list import pending_facts
from viewer.ui.capture.run_page import Plan, RunPage
from viewer.ui.capture.workflow import Outcome
from viewer.ui.capture.workflow_dialog import WorkflowDialog
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.text import Label

COLLECTING_STAGES = (Stage.FIND, Stage.ANALYSE, Stage.PULL, Stage.OPEN)


class ResumingDialog(WorkflowDialog):
    def __init__(self, title: str, parent: QWidget | None) -> None:
        super().__init__(title, parent)
        self.workflow.arrived.connect(self.show_arrival)

    def resume(self, pending: PendingCapture, correction: Correction | None = None) -> None:
        """Offer the stop that is owed; or, if none is, collect the output."""
        stops = pending.may_be_profiling
        destination = correction.destination if correction else Path(pending.destination)
        stages = (Stage.STOP,) if stops else (Stage.CHECK, *COLLECTING_STAGES)
        self.run(
            RunPage(Plan(stages, pending_facts(replace(pending, destination=str(destination))))),
            partial(_stop, pending) if stops else partial(_collect, pending, correction),
            partial(self.settle, lambda each: each.id == pending.id, partial(self.resume, pending)),
            owes_stop=stops,
        )

    def offer_during(self, stage: Stage) -> None:
        if self.run_page and stage in COLLECTING_STAGES:
            self.run_page.offer([Button(_("Collect later"), self.cancel_run)])

    def settle(
        self, is_ours: Callable[[PendingCapture], bool], again: Callable[[], object], outcome: Outcome
    ) -> None:
        """Say how the capture stands, now that the work on it has ended."""
        assert self.run_page
        left = next(filter(is_ours, pending_captures()), None)
        has_capture = isinstance(outcome.result, CaptureResult) and outcome.result.path
        if left is None or has_capture or (outcome.cancelled and self.arrived_in):
            self.conclude(outcome, again)
            return
        if left.may_be_profiling:
            self.stay_open()
        if outcome.error and (left.may_be_profiling or not outcome.cancelled):
            self.run_page.fail(outcome.error)
        elif left.may_be_profiling:
            text = _("No stop has been sent. You will be reminded each time that the app starts.")
            self.run_page.conclude("warning", _("Profiling may still be on"), Label(text, wrap=True))
        else:
            self._say_stopped(left)
        if left.may_be_profiling:
            self.offer_exits(Button(_("Send the stop…"), partial(self.resume, left), "primary"))
        else:
            correct = Button(_("Change settings…"), partial(self._ask_for_correction, left))
            self.offer_exits(correct, Button(_("Collect now"), partial(self.resume, left), "primary"))

    def _ask_for_correction(self, pending: PendingCapture) -> None:
        assert self.run_page
        for older in self.findChildren(CollectSettings):
            older.deleteLater()
        back = partial(self.show_page, self.run_page)
        self.show_page(CollectSettings(pending, partial(self.resume, pending), back))

    def _say_stopped(self, pending: PendingCapture) -> None:
        assert self.run_page
        answered = all(instance.state is not Profiling.STOP_SENT for instance in pending.instances)
        text = _(
            "What was recorded stays on the server. Collect it now, or later from the library on the "
            "start page."
        )
        title = _("The profiler is off") if answered else _("The stop has been sent")
        self.run_page.conclude("accent", title, Label(text, wrap=True))


def _stop(pending: PendingCapture, observer: Observer, progress: Progress) -> None:
    from viewer.remote.recovery import stop_pending

    stop_pending(pending, observer, progress)


def _collect(
    pending: PendingCapture, correction: Correction | None, observer: Observer, progress: Progress
) -> CaptureResult:
    from viewer.remote.recovery import collect_pending, redirect_pending

    if correction is None:
        return collect_pending(pending, observer, progress)
    servers = (access.prepare() for access in correction.accesses)
    pending = redirect_pending(pending, lambda old: next(servers))
    return collect_pending(
        pending, observer, progress, destination=correction.destination, ranks=correction.ranks
    )
