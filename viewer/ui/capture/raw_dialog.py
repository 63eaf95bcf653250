"""Analyse a raw capture that was opened on this machine."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QRadioButton, QWidget

from viewer.remote.observer import Observer, Stage
from viewer.remote.options import CaptureResult
from viewer.store.library import new_capture_folder
from viewer.support.i18n import _, ngettext
from viewer.support.progress import Progress
from viewer.ui.capture.access import Access, default_name, keep_for_next_time
from viewer.ui.capture.fields import padded, with_footer
from viewer.ui.capture.run_page import Plan, RunPage
from viewer.ui.capture.server_card import ServerCard
from viewer.ui.capture.workflow import Outcome
from viewer.ui.capture.workflow_dialog import WorkflowDialog
from viewer.ui.runtime.jobs import Job
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column
from viewer.ui.widgets.text import ElidedLabel, Label

_SERVER_STAGES = (Stage.CHECK, Stage.UPLOAD, Stage.ANALYSE, Stage.PULL, Stage.OPEN)
_INDENT = 23  # of a radio button's text


class AnalyseRawDialog(WorkflowDialog):
    def __init__(self, folders: Sequence[Path], parent: QWidget | None = None) -> None:
        super().__init__(_("Analyse a raw capture"), parent)
        self._folders = tuple(folders)
        self._place = folders[0] if len(folders) == 1 else folders[0].parent
        self.on_server = QRadioButton(_("On a server"))
        self.here = QRadioButton(_("On this machine"))
        self.on_server.setChecked(True)
        self.here.setEnabled(False)
        self._here_note = _note(_("Looking for torch_npu and CANN…"))
        hint = _("Optional. A running vLLM shows which Python has torch_npu.")
        self.server = ServerCard(_("Server"), hint)
        start = Button(_("Analyse"), self._start, "primary")
        body = padded(self._build_choice(), self.server, STRETCH)
        page = with_footer(body, STRETCH, Button(_("Close"), self.reject), start)
        self.set_form(page, start, self.server.ssh)
        self.on_server.toggled.connect(self.server.setVisible)
        Job(self).start(_why_not_here, self._offer_here)

    def _build_choice(self) -> Card:
        count = len(self._folders)
        title = ngettext("{count} rank needs analysing", "{count} ranks need analysing", count)
        copy = _(
            "A copy is sent to the server's temporary folder, analysed there and removed. "
            "The result goes into the library, and your folders stay as they are."
        )
        return Card(
            title.format(count=count),
            ElidedLabel(str(self._place), "muted"),
            Label(_("Only torch_npu with CANN can read raw profiler data. Where should it run?"), wrap=True),
            column(self.on_server, _note(copy), spacing=2),
            column(self.here, self._here_note, spacing=2),
        )

    def _offer_here(self, obstacle: str | None) -> None:
        self.here.setEnabled(obstacle is None)
        self._here_note.setText(obstacle or _("The tables are written into the capture's own folders."))

    def _start(self) -> None:
        facts = [(_("Capture"), str(self._place))]
        if self.here.isChecked():
            work = partial(_analyse_here, self._folders)
            self.run(RunPage(Plan([Stage.ANALYSE], facts)), work, partial(self.conclude, again=self._start))
        elif self.server.validate():
            access, destination = self.server.access(), new_capture_folder(self._place.name)
            facts += [(_("Server"), default_name(access.server)), (_("Saved in"), str(destination))]
            work = partial(_analyse_on_server, self._folders, access, destination)
            self.run(RunPage(Plan(_SERVER_STAGES, facts)), work, partial(self._end, access))

    def _end(self, access: Access, outcome: Outcome) -> None:
        if outcome.result:
            keep_for_next_time(access.server)
        self.conclude(outcome, self._start)


def _note(text: str) -> Label:
    note = Label(text, "caption", wrap=True)
    note.setContentsMargins(_INDENT, 0, 0, 0)
    return note


def _why_not_here(progress: Progress) -> str | None:
    from viewer.remote.fetch.raw import why_not_here

    return why_not_here()


def _analyse_here(folders: Sequence[Path], observer: Observer, progress: Progress) -> CaptureResult:
    from viewer.remote.fetch.raw import analyse_here

    return analyse_here(folders, observer, progress)


def _analyse_on_server(
    folders: Sequence[Path], access: Access, destination: Path, observer: Observer, progress: Progress
) -> CaptureResult:
    from viewer.remote.fetch.raw import analyse_on_server

    return analyse_on_server(folders, access.prepare(), destination, observer, progress)
