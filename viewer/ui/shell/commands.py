"""What the window's commands do. Dialogs are imported on first use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.units import format_size
from viewer.ui.runtime.log import open_log
from viewer.ui.shell.about import show_about, show_shortcuts
from viewer.ui.shell.capture_page import CapturePage
from viewer.ui.views.document import Document
from viewer.ui.views.registry import VIEWS
from viewer.ui.widgets.toast import show_toast

if TYPE_CHECKING:
    from viewer.ui.capture.dialog import CaptureDialog
    from viewer.ui.capture.pull_dialog import PullDialog
    from viewer.ui.shell.main_window import MainWindow

_FILE_PATTERNS = "*.json *.gz *.db *.csv *.zip *.tgz *.tar"
_MODULES = {
    "capture": "viewer.ui.capture.dialog",
    "pull": "viewer.ui.capture.pull_dialog",
    "compare": "viewer.ui.compare.dialog",
    "export": "viewer.ui.export.dialog",
    "copy_markdown": "viewer.ui.export.dialog",
}


def run(window: MainWindow, key: str) -> None:
    """Carry out one of `menus.COMMANDS`, if it applies to the page in front."""
    if key in _MODULES and _MODULES[key] not in sys.modules:
        window.import_job.after_importing([_MODULES[key]], partial(_run_now, window, key))
    else:
        _run_now(window, key)


def _run_now(window: MainWindow, key: str) -> None:
    actions: dict[str, Callable[[], object]] = {
        "capture": partial(_capture, window),
        "pull": partial(_pull, window),
        "open_folder": partial(_open_folder, window),
        "open_file": partial(_open_file, window),
        "demo": partial(window.open_path, None),
        "compare": partial(_compare, window),
        "close": partial(window.close_page, window.tabs.currentWidget()),
        "quit": window.close,
        "start": partial(window.tabs.setCurrentIndex, 0),
        "next_tab": partial(window.tabs.step, 1),
        "previous_tab": partial(window.tabs.step, -1),
        "clear_cache": partial(_clear_cache, window),
        "shortcuts": partial(show_shortcuts, window),
        "log": open_log,
        "about": partial(show_about, window),
    }
    if page := window.page:
        actions["reload"] = page.reload
    elif export := getattr(window.tabs.currentWidget(), "export", None):
        actions["export"] = export  # a comparison's
    if page and (workspace := page.workspace):
        actions |= {view: partial(workspace.show_view, view) for view in VIEWS}
        actions |= {
            "export": partial(_export, workspace.document, window),
            "copy_markdown": partial(_copy_markdown, workspace.document),
            "next_rank": partial(workspace.step_rank, 1),
            "previous_rank": partial(workspace.step_rank, -1),
            "clear_range": partial(workspace.document.set_range, None),
        }
    if key in actions:
        actions[key]()


def analyse_raw(window: MainWindow, folders: Sequence[Path]) -> None:
    from viewer.ui.capture.raw_dialog import AnalyseRawDialog

    dialog = AnalyseRawDialog(folders, window)
    dialog.captured.connect(window.open_analysed)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def _open_folder(window: MainWindow) -> None:
    if chosen := QFileDialog.getExistingDirectory(window, _("Open a profile folder"), _last_folder(window)):
        window.open_path(Path(chosen))


def _open_file(window: MainWindow) -> None:
    known, anything = _("Traces, tables and archives"), _("All files")
    kinds = f"{known} ({_FILE_PATTERNS});;{anything} (*)"
    for chosen in QFileDialog.getOpenFileNames(window, _("Open a profile"), _last_folder(window), kinds)[0]:
        window.open_path(Path(chosen))


def _capture(window: MainWindow) -> None:
    from viewer.ui.capture.dialog import CaptureDialog

    _present(window, CaptureDialog)


def _pull(window: MainWindow) -> None:
    from viewer.ui.capture.pull_dialog import PullDialog

    _present(window, PullDialog)


def _compare(window: MainWindow) -> None:
    from viewer.ui.compare.dialog import start_comparison

    documents = [page.document for page in window.tabs.pages if isinstance(page, CapturePage)]
    if page := start_comparison([document.capture for document in documents if document], window):
        window.tabs.add_page(page)


def _export(document: Document, window: MainWindow) -> None:
    from viewer.ui.export.dialog import export_report

    export_report(document, window)


def _copy_markdown(document: Document) -> None:
    from viewer.ui.export.dialog import copy_markdown

    copy_markdown(document)


def _clear_cache(window: MainWindow) -> None:
    def work(progress: Progress) -> int:
        from viewer.store import cache

        return cache.clear_cache()

    def confirm(freed: int) -> None:
        show_toast(window, _("The cache was cleared, which freed {size}.").format(size=format_size(freed)))

    window.job.start(work, confirm)


def _present(window: MainWindow, kind: type[CaptureDialog | PullDialog]) -> None:
    """Not modal, since stopping a profile can take half an hour. There is one of each kind at most."""
    dialog = next((each for each in window.findChildren(kind) if each.isVisible()), None)
    if dialog is None:
        dialog = kind(window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.captured.connect(window.open_fetched)
        dialog.show()
    dialog.raise_()
    dialog.activateWindow()


def _last_folder(window: MainWindow) -> str:
    recent = window.preferences.settings.recent
    return str(Path(recent[0].path).parent) if recent else ""
