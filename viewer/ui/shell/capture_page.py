"""One tab of the window: a capture on its way from a path to its views."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout, QWidget

from viewer.present.places import Viewpoint, rank_names
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.prose import join_sentences
from viewer.support.text import readable
from viewer.ui.capture.library_events import library_events
from viewer.ui.runtime.jobs import Job
from viewer.ui.runtime.opening import Opened, OpenedSweep, locate_demo, open_located, open_run
from viewer.ui.shell.preferences import Preferences
from viewer.ui.shell.run_choice import RunChoice
from viewer.ui.shell.viewpoints import go_to, present_viewpoint
from viewer.ui.shell.workspace import Workspace
from viewer.ui.views.document import Document
from viewer.ui.views.view import View
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.failure import FailurePane
from viewer.ui.widgets.progress import ProgressPane

if TYPE_CHECKING:
    from viewer.readers.source import Run

_NEEDED_PACKAGES = ("viewer.api", "viewer.analysis", "viewer.present", "viewer.ui.widgets", "viewer.ui.views")
SWEEP_PACKAGES = (
    *(
        "viewer.api",
        "viewer.analysis",
        "viewer.present",
        "viewer.report",
        "viewer.remote",
        "viewer.ui.widgets",
    ),
    *("viewer.ui.capture", "viewer.ui.export", "viewer.ui.compare.tables", "viewer.ui.sweep"),
)

_log = logging.getLogger(__name__)


class CapturePage(QWidget):
    """Its `content` is in turn the progress, a choice of runs, a failure, and the workspace or a sweep."""

    changed = Signal()
    close_requested = Signal()
    export_requested = Signal()
    open_requested = Signal(object)  # the Path of one of a sweep's captures
    analysis_requested = Signal(object)  # the folders of a raw capture

    def __init__(self, path: Path | None, preferences: Preferences, viewpoint: Viewpoint) -> None:
        """Without a path, this is the demo."""
        super().__init__()
        self.path = path
        self.run: Run | None = None  # the one chosen, where the path holds several
        self.run_name = viewpoint.run  # as --run takes it
        self.document: Document | None = None
        self.error: ViewerError | None = None
        self.missed: ViewerError | None = None  # why it did not open at the viewpoint
        self.content = QWidget()
        self._preferences = preferences
        self._view = viewpoint.view
        self._launch = (viewpoint.launch_line, viewpoint.release)
        self._viewpoint = viewpoint  # until it has been shown
        self._job, self._import_job = Job(self), Job(self)
        self._stack = QStackedLayout(self)
        self._has_grown = False  # files have come since it was opened
        library_events.grown.connect(self._note_growth)
        self.setWindowTitle(_("Demo") if path is None else readable(path.name or path))
        self.reload()

    @property
    def workspace(self) -> Workspace | None:
        return self.content if isinstance(self.content, Workspace) else None

    def show_view(self, key: str) -> View | None:
        """None while the capture is loading, or if it has nothing for that view."""
        self._view = key
        return self.workspace.show_view(key) if self.workspace else None

    def reload(self) -> None:
        path, run, rank = self.path, self.run, self._viewpoint.rank
        self._has_grown = False
        _log.info("Opening %s", path or "the demo")
        if run:
            self._start(partial(open_run, run, rank=rank, launch=self._launch))
        else:
            locate = locate_demo if path is None else lambda progress: path
            self._start(partial(open_located, locate, run=self.run_name, rank=rank, launch=self._launch))

    def ask_for_launch_line(self) -> None:
        from viewer.ui.shell.launch_dialog import LaunchDialog

        dialog = LaunchDialog(self, *self._launch)
        dialog.given.connect(self._take_launch_line)
        dialog.open()

    def retranslate(self) -> None:
        if self.workspace and self.document:
            self._view = self.workspace.view_key
            self._show_workspace(self.document)
        elif not self._job.busy:
            self.reload()

    def shut_down(self) -> None:
        self._job.cancel()
        self._set_content(QWidget())
        self._drop_document()

    def _note_growth(self, path: Path) -> None:
        if self.path == Path(os.path.normpath(path.absolute())):
            self._has_grown = True
            self._follow_growth()

    def _follow_growth(self) -> None:
        """Open it again, but not from under a user who is at work in a view of one rank."""
        document, workspace = self.document, self.workspace
        if self._has_grown and self.error:
            self.reload()
        if not (self._has_grown and document and workspace):
            return
        if workspace.view_key == "overview" and document.range is None:
            names = rank_names([(source.number, source.label) for source in document.capture.sources])
            self._viewpoint = Viewpoint(rank=names[document.rank_index] if len(names) > 1 else None)
            self.reload()
        else:
            workspace.warn(_("More of this capture has been pulled. Reload it (F5) to see that."))

    def _start(self, work: Callable[[Progress], Opened | OpenedSweep | list[Run]]) -> None:
        if self.workspace:
            self._view = self.workspace.view_key
        self.error = None
        pane = ProgressPane(_("Opening {name}").format(name=self.windowTitle()))
        pane.cancelled.connect(self.close_requested)
        self._job.progressed.connect(pane.report)
        self._set_content(pane)
        self._drop_document()
        self._job.start(work, self._show_result, self._show_failure)
        # A big rank is read by another process, so this one has the time.
        self._import_job.after_importing(_NEEDED_PACKAGES, lambda: None)
        self.changed.emit()

    def _show_result(self, result: Opened | OpenedSweep | list[Run]) -> None:
        if isinstance(result, Opened):
            self._import_job.cancel()
            self._job.after_importing(_NEEDED_PACKAGES, partial(self._show_opened, result))
        elif isinstance(result, OpenedSweep):
            self._import_job.cancel()
            self._job.after_importing(SWEEP_PACKAGES, partial(self._show_sweep, result))
        else:
            self._offer_runs(result)

    def _show_sweep(self, opened: OpenedSweep) -> None:
        from viewer.ui.sweep.view import SweepView

        view = SweepView(opened.sweep, opened.folder)
        view.open_requested.connect(self.open_requested)
        self._preferences.add_recent(opened.folder, view.content.title)
        self.setWindowTitle(view.content.title)
        self._set_content(view)
        self.changed.emit()

    def _take_launch_line(self, line: str, release: str) -> None:
        self._launch = (line, release)
        if self.document and self.document.profile:
            self._viewpoint = present_viewpoint(self.document, "overview", self.run_name)
        self.show_view("overview")
        self.reload()

    def _show_opened(self, opened: Opened) -> None:
        if self.path:
            self._preferences.add_recent(
                self.path, self.windowTitle() if self.run_name else opened.capture.label
            )
        self.document = Document(opened.capture, opened.profile, opened.index, self)
        self.document.launch_line_requested.connect(self.ask_for_launch_line)
        self.setWindowTitle(opened.capture.label)
        workspace = self._show_workspace(self.document)
        viewpoint, self._viewpoint, self.missed = self._viewpoint, Viewpoint(), opened.missed
        try:
            if not self.missed:
                go_to(self.document, viewpoint)
        except ViewerError as error:
            self.missed = error
        if self.missed:
            workspace.warn(join_sentences([self.missed.cause, self.missed.remedy]))
        self.changed.emit()
        self._follow_growth()

    def _offer_runs(self, runs: list[Run]) -> None:
        choice = RunChoice(runs)
        choice.chosen.connect(partial(self._open_run, runs))
        choice.cancelled.connect(self.close_requested)
        self._set_content(choice)
        self.changed.emit()

    def _open_run(self, runs: list[Run], run: Run) -> None:
        is_unique = sum(each.label == run.label for each in runs) == 1
        self.run, self.run_name = run, run.label if is_unique else str(runs.index(run) + 1)
        self.reload()

    def _show_workspace(self, document: Document) -> Workspace:
        workspace = Workspace(document, self._preferences)
        workspace.export_requested.connect(self.export_requested)
        workspace.views_changed.connect(self.changed)
        self._set_content(workspace)
        if workspace.show_view(self._view) is None:
            workspace.show_view("overview")
        return workspace

    def _show_failure(self, error: ViewerError) -> None:
        from viewer.readers.discovery import RawCaptureError

        _log.warning("Not opened: %s", error)
        self.error = error
        buttons = [Button(_("Try again"), self.reload), Button(_("Close"), self.close_requested.emit)]
        title = _("This capture could not be opened")
        if isinstance(error, RawCaptureError):
            title = _("This capture has not been analysed yet")
            analyse = partial(self.analysis_requested.emit, error.folders)
            buttons.insert(0, Button(_("Analyse…"), analyse, "primary"))
        self._set_content(FailurePane(title, error, *buttons))
        self.changed.emit()

    def _set_content(self, content: QWidget) -> None:
        if self.workspace:
            self.workspace.shut_down()
        old, self.content = self.content, content
        self._stack.addWidget(content)
        self._stack.setCurrentWidget(content)
        self.setFocusProxy(content)
        if self.isVisible():
            content.setFocus()
        old.deleteLater()

    def _drop_document(self) -> None:
        if self.document:
            self.document.close()
            self.document.deleteLater()
            self.document = None
