"""What the dialogs share: a form, then a run page, with questions in between and a safe way out."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QStackedLayout, QWidget

from viewer.remote.observer import Arrival, Stage
from viewer.remote.options import CaptureResult
from viewer.support.i18n import _
from viewer.ui.capture.fields import ENTER_KEYS
from viewer.ui.capture.library_events import library_events
from viewer.ui.capture.question_page import QuestionPage
from viewer.ui.capture.run_page import RunPage
from viewer.ui.capture.workflow import Outcome, Question, Work, Workflow
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.text import Label

_SIZE = QSize(820, 620)
_SMALLEST_SIZE = QSize(700, 440)


class WorkflowDialog(QDialog):
    captured = Signal(object)  # a Path that opens as a capture

    def __init__(self, title: str, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumSize(_SMALLEST_SIZE)
        self.resize(_SIZE.boundedTo(self.screen().availableSize() * 0.92))
        self.workflow = Workflow(self)
        self.run_page: RunPage | None = None
        self.arrived_in: Path | None = None  # the capture that the work in hand has made fit to open
        self._stack = QStackedLayout(self)
        self._form: QWidget | None = None
        self._form_button: Button | None = None
        self._form_first: QWidget | None = None
        self._question: QuestionPage | None = None
        self._beneath: QWidget | None = None  # the page that a question covers
        self._owes_stop = False  # the work may have a profiler on, so it must be seen out
        self._closing = self._closing_window = False
        self.answer_for(self.workflow)
        self.workflow.stage_entered.connect(self._enter)
        if parent:
            parent.window().installEventFilter(self)

    def set_form(self, form: QWidget, button: Button | None = None, first: QWidget | None = None) -> None:
        """Show the page that Back returns to. Enter there presses the button; `first` gets the focus."""
        self._form, self._form_button, self._form_first = form, button, first
        self.show_form()

    def show_form(self) -> None:
        assert self._form
        self.show_page(self._form, self._form_first)

    def answer_for(self, workflow: Workflow) -> None:
        workflow.asked.connect(self._ask)
        workflow.withdrawn.connect(self._drop_question)

    def run(
        self, page: RunPage, work: Work, on_outcome: Callable[[Outcome], object], *, owes_stop: bool = False
    ) -> None:
        for workflow in self.findChildren(Workflow):  # so that only one asks questions
            workflow.cancel()
        older, self.run_page, self._owes_stop = self.run_page, page, owes_stop
        self.arrived_in = None
        self.show_page(page)
        if older:
            self.workflow.progressed.disconnect(older.report)
            self.workflow.warned.disconnect(older.warn)
            older.deleteLater()
        self.workflow.progressed.connect(page.report)
        self.workflow.warned.connect(page.warn)
        page.offer([Button(_("Cancel"), self.cancel_run)])
        self.workflow.start(work, partial(self._finish, on_outcome))

    def cancel_run(self) -> None:
        if self.run_page and self.workflow.busy and not self.workflow.cancelling:
            self.workflow.cancel()
            if self._owes_stop and self.run_page.stages.current in (Stage.START, Stage.PROFILE, Stage.STOP):
                hint = _(
                    "The server must get its stop first. If it is slow or out of reach, "
                    "this is tried for a few minutes."
                )
                self.run_page.wind_up(_("Stopping the profiler"), hint)
            else:
                self.run_page.wind_up(_("Cancelling"), "")

    def offer_during(self, stage: Stage) -> None:
        """Extend this to give a stage buttons of its own."""

    def show_arrival(self, arrival: Arrival) -> None:
        """For a dialog that brings one capture: open it at once, and let the user stop there."""
        assert self.run_page
        self.run_page.tell_of(arrival)
        is_first, self.arrived_in = self.arrived_in is None, arrival.path
        if self.workflow.cancelling:
            return
        library_events.grown.emit(arrival.path)
        if is_first:
            self.run_page.offer((), [Button(_("Stop here"), self.cancel_run)])
            self.captured.emit(arrival.path)

    def stay_open(self) -> None:
        """Drop a wish to close, because the user has to see how the work ended."""
        self._closing = self._closing_window = False

    def conclude(self, outcome: Outcome, again: Callable[[], object]) -> None:
        """Open what the work brought, or say why there is nothing."""
        assert self.run_page
        if outcome.result:
            self.deliver(outcome.result)
        elif outcome.cancelled and self.arrived_in:
            library_events.grown.emit(self.arrived_in)
            self.accept()
        elif outcome.cancelled or not outcome.error:
            self.show_form()
        else:
            self.run_page.fail(outcome.error)
            self.offer_exits(Button(_("Try again"), again, "primary"))

    def deliver(self, result: CaptureResult) -> None:
        assert self.run_page
        if self._closing:
            return
        library_events.grown.emit(result.path)
        if not self.arrived_in:
            self.captured.emit(result.path)
        # The window repeats the record's warnings. Others would be lost with this dialog.
        if set(result.warnings) <= set(result.record.warnings):
            self.accept()
        else:
            note = Label(_("The capture is open in the main window."), wrap=True)
            self.run_page.conclude("success", _("Done, with warnings"), note)
            self.run_page.offer((), [Button(_("Close"), self.accept, "primary")])

    def offer_exits(self, *buttons: Button) -> None:
        assert self.run_page
        self.run_page.offer([Button(_("Back"), self.show_form)], [Button(_("Close"), self.reject), *buttons])

    def done(self, result: int) -> None:
        """Every way of closing comes through here, the main window's included."""
        self.cancel_run()
        self._closing = True
        if not (self.workflow.busy and self._owes_stop):
            super().done(result)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Close and self.workflow.busy and self._owes_stop:
            self._closing_window = True
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            if self._form_button and self._stack.currentWidget() is self._form:
                self._form_button.click()
        elif event.key() == Qt.Key.Key_Escape and self.workflow.busy:
            self.cancel_run()
        else:
            super().keyPressEvent(event)

    def _finish(self, on_outcome: Callable[[Outcome], object], outcome: Outcome) -> None:
        on_outcome(outcome)
        library_events.changed.emit()
        if self._closing_window and (parent := self.parentWidget()):
            QTimer.singleShot(0, parent.window(), parent.window().close)
        if self._closing and self.isVisible():
            self.reject()

    def _enter(self, stage: Stage) -> None:
        assert self.run_page
        self.run_page.enter(stage)
        if not self.workflow.cancelling:
            self.offer_during(stage)

    def _ask(self, question: Question) -> None:
        self._beneath = self._stack.currentWidget()
        self._question = QuestionPage(question)
        self._question.answered.connect(self._drop_question)
        self.show_page(self._question, self._question.first)
        self.activateWindow()

    def _drop_question(self) -> None:
        if self._question and self._beneath:
            self.show_page(self._beneath)
            self._question.deleteLater()
            self._question = None

    def show_page(self, page: QWidget, first: QWidget | None = None) -> None:
        if self._stack.indexOf(page) < 0:
            self._stack.addWidget(page)
        self._stack.setCurrentWidget(page)
        # Not a focus proxy, which would make Tab skip whatever comes before it.
        (first if first and first.isVisibleTo(page) else page).setFocus()
