"""What the commands that open a dialog or a page do. Their modules are imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog

from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.units import format_size
from viewer.ui.capture_page import CapturePage
from viewer.ui.widgets.toast import show_toast

if TYPE_CHECKING:
    from viewer.ui.main_window import MainWindow

_FILE_PATTERNS = "*.json *.gz *.db *.csv *.zip *.tgz *.tar"


def open_folder(window: MainWindow) -> None:
    if chosen := QFileDialog.getExistingDirectory(window, _("Open a profile folder"), _last_folder(window)):
        window.open_path(Path(chosen))


def open_file(window: MainWindow) -> None:
    kinds = f"{_('Traces, tables and archives')} ({_FILE_PATTERNS});;{_('All files')} (*)"
    for chosen in QFileDialog.getOpenFileNames(window, _("Open a profile"), _last_folder(window), kinds)[0]:
        window.open_path(Path(chosen))


def capture(window: MainWindow) -> None:
    from viewer.ui.capture.dialog import CaptureDialog

    dialog = CaptureDialog(window)
    dialog.captured.connect(window.open_path)
    _present(dialog)


def pull(window: MainWindow) -> None:
    from viewer.ui.capture.pull_dialog import PullDialog

    dialog = PullDialog(window)
    dialog.captured.connect(window.open_path)
    _present(dialog)


def analyse_raw(window: MainWindow, folders: Sequence[Path]) -> None:
    from viewer.ui.capture.raw_dialog import AnalyseRawDialog

    dialog = AnalyseRawDialog(folders, window)
    dialog.captured.connect(window.open_analysed)
    _present(dialog)


def compare(window: MainWindow) -> None:
    from viewer.ui.compare.dialog import start_comparison

    documents = [page.document for page in window.tabs.pages if isinstance(page, CapturePage)]
    if page := start_comparison([document.capture for document in documents if document], window):
        window.tabs.add_page(page)


def export(window: MainWindow) -> None:
    from viewer.ui.export.dialog import export_report

    if window.document:
        export_report(window.document, window)


def copy_markdown(window: MainWindow) -> None:
    from viewer.ui.export.dialog import copy_markdown

    if window.document:
        copy_markdown(window.document)


def clear_cache(window: MainWindow) -> None:
    def work(progress: Progress) -> int:
        from viewer.store import cache

        return cache.clear_cache()

    def confirm(freed: int) -> None:
        show_toast(window, _("The cache was cleared, which freed {size}.").format(size=format_size(freed)))

    window.job.start(work, confirm)


def _present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def _last_folder(window: MainWindow) -> str:
    recent = window.preferences.settings.recent
    return str(Path(recent[0].path).parent) if recent else ""


WITH_DIALOGS = {
    command.__name__: command
    for command in (open_folder, open_file, capture, pull, compare, export, copy_markdown, clear_cache)
}
