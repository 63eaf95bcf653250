"""The list of findings."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from viewer.analysis.findings import Finding
from viewer.present.launch_line import NewLine
from viewer.present.overview import Content
from viewer.support.i18n import _, ngettext
from viewer.ui.views.overview.launch_line import launch_line_widget
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.finding_card import FindingCard
from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP

_SHOWN_AT_FIRST = 3


class FindingList(QWidget):
    evidence_requested = Signal(object)  # a Finding
    launch_line_requested = Signal()

    def __init__(self, content: Content, findings: list[Finding], launch: NewLine) -> None:
        super().__init__()
        self.cards = [FindingCard(finding, copies=not launch.holds(finding)) for finding in findings]
        layout = column(*self.cards, spacing=GAP)
        self.launch = launch_line_widget(launch, self.launch_line_requested.emit)
        if self.launch:
            layout.insertWidget(1, self.launch)  # under the verdict's own finding
        self.setLayout(layout)
        for card in self.cards:
            card.evidence_requested.connect(self.evidence_requested)
        if content.totals and not self.cards:
            layout.addWidget(_nothing_found(content))
        folded = self.cards[_SHOWN_AT_FIRST:]
        if len(folded) > 1:
            text = ngettext("Show {count} more finding", "Show {count} more findings", len(folded))
            self.more_button = Button(text.format(count=len(folded)), self._unfold, "link")
            layout.addLayout(row(self.more_button, STRETCH))
            for card in folded:
                card.hide()

    def _unfold(self) -> None:
        for card in self.cards:
            card.show()
        self.more_button.hide()


def _nothing_found(content: Content) -> Card:
    title = _("No finding for this range") if content.span else _("No finding for this capture")
    detail = _("No known cause of lost time is large enough here to report.")
    words = column(Label(title, "heading", wrap=True), Label(detail, "muted", wrap=True), spacing=2)
    return Card("", row(Glyph("success", "success", 24), (words, 1), spacing=GAP))
