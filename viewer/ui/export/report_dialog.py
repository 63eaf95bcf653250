"""The dialog that saves a report, on a capture or on a comparison."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QCheckBox, QDialog, QLayout, QRadioButton, QWidget

from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.units import format_size
from viewer.ui.runtime.jobs import Job
from viewer.ui.widgets.cards import Banner
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column, holding, row
from viewer.ui.widgets.progress import ProgressBar
from viewer.ui.widgets.saving import ask_where_to_save
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP, MARGIN

_WIDTH = 500


@dataclass(frozen=True)
class Choices:
    range_only: bool
    anonymous: bool


class ReportDialog(QDialog):
    """`write` and `summarise` run off the UI thread. `range_text` is None where no range can apply."""

    def __init__(
        self,
        parent: QWidget | None,
        name: str,
        write: Callable[[Path, Choices, Progress], None],
        summarise: Callable[[Choices, Progress], str] | None = None,
        range_text: str | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Export report"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.saved: Path | None = None
        self._name, self._write, self._summarise = name, write, summarise
        self._job = Job(self)
        self.whole = QRadioButton(_("The whole capture"))
        self.range_only = QRadioButton(
            range_text or _("The selected range (drag on the timeline to select one)")
        )
        self.anonymous = QCheckBox(_("Remove host names, user names, paths and prompts"))
        self.bar = ProgressBar()
        self.open_button = Button(_("Open in browser"), self._open_saved, "link")
        self.done_banner = Banner("", "accent", self.open_button)
        self.problem = Banner("", "danger")
        self.copy_button = Button(_("Copy as Markdown"), self.copy, icon_name="copy")
        self.close_button = Button(_("Close"), self.reject)
        self.save_button = Button(_("Save as HTML…"), self._ask_where, "primary")
        self._lay_out(range_text)
        self._job.busy_changed.connect(self._show_busy)
        self._job.progressed.connect(self._show_progress)
        self.finished.connect(self._job.cancel)

    @property
    def choices(self) -> Choices:
        return Choices(self.range_only.isChecked(), self.anonymous.isChecked())

    def save(self, path: Path) -> None:
        self._job.start(
            partial(_written, self._write, path, self.choices), self._show_saved, self._show_problem
        )

    def copy(self) -> None:
        if self._summarise:
            self._job.start(
                partial(self._summarise, self.choices), self._put_on_clipboard, self._show_problem
            )

    def _lay_out(self, range_text: str | None) -> None:
        scope = holding(column(self.whole, self.range_only))
        about = _("One HTML file that opens offline in any browser, for a reader who does not have this app.")
        caution = _(
            "For posting in public. Only well-known names stay, and the report lists what was removed."
        )
        content = holding(
            column(
                Label(_("Export report"), "title"),
                Label(about, "muted", wrap=True),
                scope,
                column(self.anonymous, Label(caution, "caption", wrap=True), spacing=2),
                self.bar,
                self.done_banner,
                self.problem,
                row(self.copy_button, STRETCH, self.close_button, self.save_button),
                spacing=GAP,
            )
        )
        content.setFixedWidth(max(_WIDTH, content.minimumSizeHint().width()))
        layout = column(content, margin=MARGIN + 4)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        scope.setVisible(range_text is not None)
        self.range_only.setEnabled(bool(range_text))
        (self.range_only if range_text else self.whole).setChecked(True)
        self.copy_button.setVisible(self._summarise is not None)
        self.bar.hide()
        self.save_button.setDefault(True)

    def _ask_where(self) -> None:
        # A capture's label often holds its host's name.
        stem = (
            "report" if self.anonymous.isChecked() else re.sub(r"[^\w.-]+", "-", self._name)[:80].strip("-.")
        )
        folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        suggested = self.saved or Path(folder) / f"{stem or 'report'}.html"
        if path := ask_where_to_save(self, _("Export report"), suggested):
            self.save(path)

    def _show_busy(self, busy: bool) -> None:
        self.bar.setVisible(busy)
        self.close_button.setText(_("Cancel") if busy else _("Close"))
        for button in (self.save_button, self.copy_button):
            button.setEnabled(not busy)
        if busy:
            self.done_banner.set_text("")
            self.problem.set_text("")

    def _show_progress(self, _text: str, fraction: float | None) -> None:
        self.bar.set_fraction(fraction)

    def _show_saved(self, written: tuple[Path, int]) -> None:
        self.saved, size = written
        self.open_button.show()
        self.done_banner.set_text(
            _("Saved {file} ({size}).").format(file=self.saved.name, size=format_size(size))
        )

    def _put_on_clipboard(self, text: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self.open_button.hide()
        self.done_banner.set_text(_("Copied to the clipboard."))

    def _show_problem(self, error: ViewerError) -> None:
        self.problem.set_text(str(error))

    def _open_saved(self) -> None:
        if self.saved:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.saved.absolute()))


def _written(
    write: Callable[[Path, Choices, Progress], None], path: Path, choices: Choices, progress: Progress
) -> tuple[Path, int]:
    write(path, choices, progress)
    return path, path.stat().st_size
