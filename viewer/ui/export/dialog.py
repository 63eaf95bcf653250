"""Export report and Copy summary as Markdown, for an open capture."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QWidget

from viewer.analysis.profile import Profile
from viewer.api import Capture
from viewer.model.arrays import Span
from viewer.report.destination import refuse_inside
from viewer.report.html import write_report
from viewer.report.markdown import summary_markdown
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.units import format_duration
from viewer.ui.export.report_dialog import Choices, ReportDialog
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.widgets.toast import show_toast

_COPY_JOB = "copy-markdown"


@dataclass(frozen=True)
class _Subject:
    """What a document shows at one moment, in a form that another thread may use."""

    capture: Capture
    rank_index: int
    range: Span | None

    def write(self, path: Path, choices: Choices, progress: Progress) -> None:
        refuse_inside(path, self.capture)
        profiles, first = self._load(progress.part(0, 0.5))
        write_report(
            profiles,
            path,
            label=self.capture.label,
            span=self.range if choices.range_only else None,
            anonymous=choices.anonymous,
            notices=self.capture.notices,
            progress=progress.part(0.5, 1),
            first=first,
        )

    def summarise(self, choices: Choices, progress: Progress) -> str:
        profiles, first = self._load(progress)
        span = self.range if choices.range_only else None
        return summary_markdown(profiles, span, choices.anonymous, notices=self.capture.notices, first=first)

    def _load(self, progress: Progress) -> tuple[list[Profile], int]:
        profiles, shown = self.capture.load_all(progress), self.capture.load(self.rank_index, progress)
        return profiles, next(index for index, profile in enumerate(profiles) if profile is shown)


def export_report(document: Document, parent: QWidget | None) -> ReportDialog:
    subject = _Subject(document.capture, document.rank_index, document.range)
    range_text = ""
    if document.range:
        range_text = _("The selected range of {duration}").format(
            duration=format_duration(document.range.length)
        )
    dialog = ReportDialog(parent, document.capture.label, subject.write, subject.summarise, range_text)
    dialog.open()
    return dialog


def copy_markdown(document: Document) -> None:
    """Of the selected range, if there is one."""
    subject = _Subject(document.capture, document.rank_index, document.range)
    job = document.findChild(Job, _COPY_JOB) or Job(document)
    job.setObjectName(_COPY_JOB)
    _tell(_("Preparing the summary…"))
    job.start(partial(subject.summarise, Choices(range_only=True, anonymous=False)), _put_on_clipboard)


def _put_on_clipboard(text: str) -> None:
    QGuiApplication.clipboard().setText(text)
    _tell(_("Copied. For a copy without names and paths, use Export report."))


def _tell(text: str) -> None:
    if window := QApplication.activeWindow():
        show_toast(window, text)
