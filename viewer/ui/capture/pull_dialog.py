"""Pull: fetch a capture that is already on a server."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from viewer.remote.observer import Observer, Stage
from viewer.remote.options import CaptureResult
from viewer.store.servers import Server
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.capture.access import Access, default_name, keep_for_next_time
from viewer.ui.capture.fields import padded, with_footer
from viewer.ui.capture.output_form import OutputForm
from viewer.ui.capture.resuming_dialog import COLLECTING_STAGES
from viewer.ui.capture.run_page import Plan, RunPage
from viewer.ui.capture.run_picker import RunPicker
from viewer.ui.capture.server_card import ServerCard
from viewer.ui.capture.workflow import Outcome
from viewer.ui.capture.workflow_dialog import WorkflowDialog
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH
from viewer.ui.widgets.text import Label

if TYPE_CHECKING:
    from viewer.remote.fetch.outputs import RemoteRun


class PullDialog(WorkflowDialog):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(_("Pull from a server"), parent)
        hint = _("If vLLM is not running, leave it empty and give the profile directory in the options.")
        self.server = ServerCard(_("Server"), hint)
        self.picker = RunPicker()
        self.output = OutputForm()
        self._browsed = Server()
        self._summary = Label("", "muted", wrap=True)
        self._list_button = Button(_("List captures"), self._browse, "primary")
        self._pull_button = Button(_("Pull"), self._pull, "primary")
        note = Label(_("You see the sizes before anything is pulled."), "muted", wrap=True)
        self._server_page = with_footer(
            padded(self.server, STRETCH), (note, 1), Button(_("Close"), self.reject), self._list_button
        )
        self._choice_page = with_footer(
            padded((self.picker, 1), Card("", self.output)),
            Button(_("Back"), self._show_server),
            (self._summary, 1),
            Button(_("Refresh"), self._browse),
            self._pull_button,
        )
        self.workflow.arrived.connect(self.show_arrival)
        self.picker.changed.connect(self._follow_choice)
        self.set_form(self._choice_page)
        self._show_server()

    def _show_server(self) -> None:
        self.set_form(self._server_page, self._list_button, self.server.url)

    def _browse(self) -> None:
        self._show_server()
        if self.server.validate():
            access = self.server.access()
            self._browsed = access.server
            plan = Plan([Stage.FIND], [(_("Server"), default_name(access.server))])
            self.run(RunPage(plan), partial(_browse, access), self._show_runs)

    def _show_runs(self, outcome: Outcome) -> None:
        assert self.run_page
        if outcome.error or outcome.cancelled:
            self.conclude(Outcome(None, outcome.error, outcome.cancelled), self._browse)
            return
        keep_for_next_time(self._browsed)
        if outcome.result:
            self.picker.set_runs(outcome.result)
            self.set_form(self._choice_page, self._pull_button, self.picker.run_list)
        else:
            text = _("Its profile directory is empty. Make a capture, or give another directory.")
            self.run_page.conclude(
                "accent", _("There are no captures on this server"), Label(text, wrap=True)
            )
            self.offer_exits(Button(_("Refresh"), self._browse))

    def _follow_choice(self) -> None:
        self._summary.setText(self.picker.summary())
        self._pull_button.setEnabled(bool(self.picker.ranks))

    def _pull(self) -> None:
        run, ranks = self.picker.run, self.picker.ranks
        assert run
        destination = self.output.new_destination().with_name(_folder_name(self._browsed, run))
        facts = [
            (_("Server"), default_name(self._browsed)),
            (_("Capture"), run.name),
            (_("Ranks"), ", ".join(map(str, ranks))),
            (_("Saved in"), str(destination)),
        ]
        label = self.output.label.value or f"{_host(self._browsed)} {run.created:%Y-%m-%d %H:%M}".strip()
        all_files, tables_only = self.output.all_files.isChecked(), self.output.tables_only.isChecked()
        self.run(
            RunPage(Plan(COLLECTING_STAGES, facts)),
            partial(_pull, self._browsed, run, destination, ranks, label, all_files, tables_only),
            partial(self.conclude, again=self._pull),
        )


def _host(server: Server) -> str:
    return server.ssh.rpartition("@")[2]


def _folder_name(server: Server, run: RemoteRun) -> str:
    """The same each time, so that pulling again resumes, or adds ranks."""
    host = "-".join(re.findall(r"\w+", _host(server)))[:30]
    # Runs can start in the same second, and a name from the server is no safe name here.
    mark = hashlib.sha256(ascii(run.outputs[0].path).encode()).hexdigest()[:6]
    return "-".join(filter(None, (run.created.strftime("%Y%m%d-%H%M%S"), host, mark)))


def _browse(access: Access, observer: Observer, progress: Progress) -> list[RemoteRun]:
    from viewer.remote.fetch.pulling import browse

    return browse(access.prepare(), observer, progress)


def _pull(
    server: Server,
    run: RemoteRun,
    destination: Path,
    ranks: Sequence[int],
    label: str,
    all_files: bool,
    tables_only: bool,
    observer: Observer,
    progress: Progress,
) -> CaptureResult:
    from viewer.remote.fetch.pulling import pull

    return pull(
        server,
        run,
        destination,
        observer,
        progress,
        ranks=ranks,
        label=label,
        all_files=all_files,
        tables_only=tables_only,
    )
