"""The commands that open a dialog. Each imports its dialog on first use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from viewer.store.settings import Settings
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.quoting import POWERSHELL_ONLY, command_line
from viewer.support.units import format_size
from viewer.ui.runtime.jobs import Job
from viewer.ui.shell.capture_page import SWEEP_PACKAGES, CapturePage
from viewer.ui.shell.page_tabs import PageTabs
from viewer.ui.shell.viewpoints import open_command, present_viewpoint
from viewer.ui.views.document import Document
from viewer.ui.widgets.toast import show_toast

if TYPE_CHECKING:
    from viewer.ui.capture.dialog import CaptureDialog
    from viewer.ui.capture.pull_dialog import PullDialog
    from viewer.ui.sweep.dialog import SweepDialog

OpenPath = Callable[[Path], object]

_FILE_PATTERNS = "*.json *.gz *.db *.csv *.zip *.tgz *.tar"
# What a command imports in the background before it runs.
PACKAGES = {
    **dict.fromkeys(("capture", "pull"), ("viewer.store", "viewer.remote", "viewer.ui.capture")),
    **dict.fromkeys(("export", "copy_markdown"), ("viewer.report", "viewer.ui.export")),
    "sweep": SWEEP_PACKAGES,
    "compare": ("viewer.report", "viewer.demo", "viewer.ui.views.timeline", "viewer.ui.compare"),
}


def open_folder(window: QWidget, settings: Settings, open_path: OpenPath) -> None:
    if chosen := QFileDialog.getExistingDirectory(window, _("Open a profile folder"), _last_folder(settings)):
        open_path(Path(chosen))


def open_file(window: QWidget, settings: Settings, open_path: OpenPath) -> None:
    known, anything = _("Traces, tables and archives"), _("All files")
    kinds = f"{known} ({_FILE_PATTERNS});;{anything} (*)"
    for chosen in QFileDialog.getOpenFileNames(window, _("Open a profile"), _last_folder(settings), kinds)[0]:
        open_path(Path(chosen))


def capture(window: QWidget, on_captured: OpenPath) -> None:
    from viewer.ui.capture.dialog import CaptureDialog

    _present(window, CaptureDialog, on_captured)


def pull(window: QWidget, on_captured: OpenPath) -> None:
    from viewer.ui.capture.pull_dialog import PullDialog

    _present(window, PullDialog, on_captured)


def sweep(window: QWidget, on_swept: OpenPath) -> None:
    from viewer.ui.sweep.dialog import SweepDialog

    _present(window, SweepDialog, on_swept)


def analyse_raw(window: QWidget, folders: Sequence[Path], on_captured: OpenPath) -> None:
    from viewer.ui.capture.raw_dialog import AnalyseRawDialog

    dialog = AnalyseRawDialog(folders, window)
    dialog.captured.connect(on_captured)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def compare(window: QWidget, tabs: PageTabs) -> None:
    from viewer.ui.compare.dialog import start_comparison

    pages = [page for page in tabs.pages if isinstance(page, CapturePage)]
    sweeps = [
        (page.windowTitle(), folder) for page in pages if (folder := getattr(page.content, "folder", None))
    ]
    if page := start_comparison([page.document.capture for page in pages if page.document], sweeps, window):
        tabs.add_page(page)


def export(window: QWidget, document: Document) -> None:
    from viewer.ui.export.dialog import export_report

    export_report(document, window)


def copy_markdown(document: Document) -> None:
    from viewer.ui.export.dialog import copy_markdown

    copy_markdown(document)


def copy_command(page: CapturePage) -> None:
    if page.workspace and page.document and page.document.profile:
        viewpoint = present_viewpoint(page.document, page.workspace.view_key, page.run_name)
        line = command_line(open_command(page.path, viewpoint))
        QApplication.clipboard().setText(line)
        only_powershell = line.startswith(POWERSHELL_ONLY)
        show_toast(
            page, _("Copied a command for PowerShell.") if only_powershell else _("Copied the command.")
        )


def clear_cache(window: QWidget, job: Job) -> None:
    def work(progress: Progress) -> int:
        from viewer.store import cache

        return cache.clear_cache()

    def confirm(freed: int) -> None:
        show_toast(window, _("The cache was cleared, which freed {size}.").format(size=format_size(freed)))

    job.start(work, confirm)


def _present(
    window: QWidget, kind: type[CaptureDialog | PullDialog | SweepDialog], on_captured: OpenPath
) -> None:
    """Not modal, since stopping a profile can take half an hour. There is one of each kind at most."""
    dialog = next((each for each in window.findChildren(kind) if each.isVisible()), None)
    if dialog is None:
        dialog = kind(window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.captured.connect(on_captured)
        dialog.show()
    dialog.raise_()
    dialog.activateWindow()


def _last_folder(settings: Settings) -> str:
    return str(Path(settings.recent[0].path).parent) if settings.recent else ""
