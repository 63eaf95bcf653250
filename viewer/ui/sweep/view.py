"""A stored sweep, in a tab of the window."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from viewer.model.sweep import Sweep
from viewer.present.sweep.content import SweepContent, sweep_content
from viewer.report.sweep import write_sweep_report
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.prose import labelled
from viewer.ui.capture.option_names import with_field_names
from viewer.ui.compare.tables import table_card
from viewer.ui.export.report_dialog import Choices, ReportDialog
from viewer.ui.runtime.jobs import Job
from viewer.ui.sweep.chart import SweepChart
from viewer.ui.widgets.cards import Banner, Card, Facts
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.finding_card import FindingCard
from viewer.ui.widgets.layout import STRETCH, column, holding, row, scrolling
from viewer.ui.widgets.saving import ask_where_to_save
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP, MARGIN
from viewer.ui.widgets.toast import show_toast

_CHART_HEIGHT = 280


class SweepView(QWidget):
    open_requested = Signal(object)  # the Path of one of its captures

    def __init__(self, sweep: Sweep, folder: Path) -> None:
        super().__init__()
        self.sweep, self.folder = sweep, folder
        self.content = content = sweep_content(sweep, folder)
        self.chart = SweepChart(sweep)
        self.chart.setMinimumHeight(_CHART_HEIGHT)
        self.problem = Banner("", "danger")
        self._job = Job(self)
        findings = column(*map(FindingCard, content.answer.findings), *self._captures(content), spacing=GAP)
        findings.addStretch()
        page = column(
            self._heading(content),
            self.problem,
            Banner(with_field_names("\n".join(content.answer.warnings))),
            row((self.chart, 1), (findings, 1 if findings.count() > 1 else 0), spacing=GAP),
            *map(table_card, content.tables),
            Card(_("What was sent"), Facts(content.facts)),
            STRETCH,
            spacing=GAP,
            margin=MARGIN,
        )
        area = scrolling(holding(page))
        self.setLayout(column(area))
        self.setFocusProxy(area)

    def export(self) -> ReportDialog:
        dialog = ReportDialog(self, self.content.title, partial(_write, self.sweep, self.folder))
        dialog.open()
        return dialog

    def save(self, path: Path) -> None:
        self.problem.set_text("")
        work = partial(_write, self.sweep, self.folder, path, Choices(range_only=False, anonymous=False))
        self._job.start(work, partial(self._confirm, path), self._complain)

    def _heading(self, content: SweepContent) -> Card:
        buttons = row(
            *(
                Button(kind.upper(), partial(self._ask_where, kind), icon_name="download")
                for kind in ("csv", "json")
            ),
            Button(_("Export report…"), self.export, icon_name="export"),
        )
        line = row(
            (Label(content.answer.headline, "title", wrap=True, selectable=True), 1), buttons, spacing=MARGIN
        )
        line.setAlignment(buttons, Qt.AlignmentFlag.AlignTop)
        return Card("", line)

    def _captures(self, content: SweepContent) -> list[Card]:
        lines = [
            row(
                (Label(labelled(level, verdict), wrap=True, selectable=True), 1),
                Button(_("Open"), partial(self._open, name), "link"),
            )
            for level, verdict, name in content.captures
        ]
        return [Card(_("Captures"), *lines)] if lines else []

    def _open(self, name: str) -> None:
        self.open_requested.emit(self.folder / name)

    def _ask_where(self, kind: str) -> None:
        if path := ask_where_to_save(self, _("Export report"), self.folder / f"sweep.{kind}"):
            self.save(path)

    def _confirm(self, path: Path, _result: None) -> None:
        show_toast(self, _("Saved {file}.").format(file=path.name))

    def _complain(self, error: ViewerError) -> None:
        self.problem.set_text(str(error))


def _write(sweep: Sweep, folder: Path, path: Path, choices: Choices, progress: Progress) -> None:
    write_sweep_report(sweep, folder, path, anonymous=choices.anonymous)
