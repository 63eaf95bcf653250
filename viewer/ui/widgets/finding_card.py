"""One finding: what is wrong, the evidence, the most to be gained, and what to do."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout

from viewer.analysis.findings.finding import Finding
from viewer.support.i18n import _
from viewer.ui.widgets.controls import Button, CommandLine
from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import column, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import MARGIN, SPACING


class FindingCard(QFrame):
    evidence_requested = Signal(object)  # the Finding

    def __init__(self, finding: Finding, *, copies: bool = True) -> None:
        """`copies` is False where the whole new launch line stands beside it, to be copied instead."""
        super().__init__()
        self.finding = finding
        self.setProperty("role", "card")
        heading = row((Label(finding.title, "heading", wrap=True, selectable=True), 1))
        if finding.span is not None:
            self.evidence_button = Button(_("Show on timeline"), self._request_evidence, "link")
            heading.addWidget(self.evidence_button, alignment=Qt.AlignmentFlag.AlignTop)
        body = column(heading, spacing=SPACING - 2)
        body.addWidget(Label(finding.evidence, wrap=True, selectable=True))
        body.addLayout(_advice(finding))
        if finding.command:
            self.command = CommandLine(finding.command)
            body.addWidget(self.command)
            if not copies:
                self.command.copy_button.hide()
        glyph = Glyph("warning", "warning", 20) if finding.alarm else Glyph("info", "accent", 20)
        layout = row(glyph, (body, 1), spacing=SPACING + 2)
        layout.setAlignment(glyph, Qt.AlignmentFlag.AlignTop)
        layout.setContentsMargins(MARGIN - 2, MARGIN - 4, MARGIN - 2, MARGIN - 2)
        self.setLayout(layout)

    def _request_evidence(self) -> None:
        self.evidence_requested.emit(self.finding)


def _advice(finding: Finding) -> QGridLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.setHorizontalSpacing(SPACING + 2)
    grid.setColumnStretch(1, 1)
    gain_meaning = (
        _("Predicted by replaying the typical step with this change. What if shows the step.")
        if finding.speedup and finding.speedup.profiled
        else _("An upper bound: the most that fixing this could gain.")
    )
    lines = (
        (_("Gain"), finding.gain, "success", gain_meaning),
        (_("Remedy"), finding.remedy, "", ""),
    )
    for line, (name, text, role, meaning) in enumerate(lines):
        if text:
            grid.addWidget(Label(name, "muted", tooltip=meaning), line, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(Label(text, role, wrap=True, selectable=True, tooltip=meaning), line, 1)
    return grid
