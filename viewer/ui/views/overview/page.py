"""The overview of one rank and range, laid out so that the first screen gives the verdict."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from viewer.analysis.findings import Finding
from viewer.present.figures import key_figures
from viewer.present.overview import Content, Judgement
from viewer.support.i18n import _
from viewer.support.palette import ACTIVITY_COLOURS, STALL_COLOUR
from viewer.ui.views.document import Document
from viewer.ui.views.jumps import reveal_slice
from viewer.ui.views.overview.breakdown import LedgerCard, causes_card, parts_card, phases_card
from viewer.ui.views.overview.findings import FindingList
from viewer.ui.views.overview.metrics import metrics_plot
from viewer.ui.views.overview.operators import operators_card
from viewer.ui.views.overview.other_ranks import OtherRanksOffer
from viewer.ui.views.overview.usage import UsagePlot
from viewer.ui.widgets.cards import Card, Facts, Figure
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.legend import Legend
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP, MARGIN

_WIDEST = 1480
_FIGURE_PLACES = 5


class OverviewPage(QWidget):
    """It starts with the first sentence and the figures. `add_card` adds the rest, one at a time.

    The findings come when they are ready, through `show_verdict`. A page that `succeeds` one of the same
    rank leaves out the cards that no range changes, and gets them from `take_over`.
    """

    def __init__(self, content: Content, document: Document, parent: QWidget | None, succeeds: bool) -> None:
        super().__init__(parent)
        self.content = content
        self._document = document
        self.verdict = Label(_("Working out the findings"), "title", wrap=True, selectable=True)
        self.headline = Label(content.headline, "muted", wrap=True, selectable=True)
        self.figures = [
            Figure(each.title, each.text, each.detail, each.meaning) for each in key_figures(content)
        ]
        self._sections = column(column(self.verdict, self.headline, spacing=2), spacing=GAP, margin=MARGIN)
        self.setLayout(self._sections)
        if self.figures:
            figures = row(*((figure, 1) for figure in self.figures), spacing=MARGIN)
            figures.addStretch(max(_FIGURE_PLACES - len(self.figures), 0))
            self._sections.addWidget(Card("", figures))
        self.findings: QWidget = Card("", Label(_("Working out the findings"), "muted"), STRETCH)
        self._waiting = self.findings
        main, side = column(self.findings, STRETCH, spacing=GAP), column(STRETCH, spacing=GAP)
        self._main, self._side = main, side
        self.ledger = LedgerCard(content)
        side.insertWidget(0, self.ledger)
        self._serving: Card | None = None
        self._provenance: Card | None = None
        self._sections.addLayout(row((main, 5), (side, 3), spacing=GAP), 1)
        self._to_add: list[tuple[QBoxLayout, Callable[[], QWidget | None]]] = [
            (main, self._other_ranks),
            (main, partial(phases_card, content)),
            (main, self._operators_card),
            (side, lambda: self._linked(parts_card(content), _("Model"), "parts")),
            (side, lambda: self._linked(causes_card(content), _("Idle gaps"), "gaps")),
            (side, self._usage_card),
        ]
        if not succeeds:
            self._to_add += [(main, self._serving_card), (side, self._provenance_card)]

    @property
    def complete(self) -> bool:
        return not self._to_add

    def add_card(self) -> None:
        place, build = self._to_add.pop(0)
        _append(place, build())

    def take_over(self, predecessor: "OverviewPage") -> None:
        if self.findings is self._waiting:
            self.verdict.setMinimumHeight(predecessor.verdict.height())
        self._serving, self._provenance = predecessor._serving, predecessor._provenance
        _append(self._main, self._serving)
        _append(self._side, self._provenance)

    def show_verdict(self, verdict: Judgement) -> None:
        self.verdict.setText(verdict.title)
        self.verdict.setMinimumHeight(0)
        self.ledger.show_accounts(verdict.accounts)
        waiting, self.findings = self.findings, FindingList(self.content, verdict.findings, verdict.launch)
        self.findings.launch_line_requested.connect(self._document.launch_line_requested)
        self.findings.evidence_requested.connect(partial(_reveal_evidence, self._document, verdict))
        self._main.replaceWidget(waiting, self.findings)
        waiting.hide()
        waiting.deleteLater()
        self.findings.setVisible(bool(verdict.findings or self.content.totals))
        self.findings.ensurePolished()

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = max((self.width() - _WIDEST) // 2, MARGIN)
        self._sections.setContentsMargins(side, MARGIN, side, MARGIN)

    def _other_ranks(self) -> OtherRanksOffer | None:
        unread = len(self._document.capture.sources) > 1 and self._document.all_profiles is None
        return OtherRanksOffer(self._document) if unread else None

    def _operators_card(self) -> Card | None:
        reveal = partial(reveal_slice, self._document, self.content.profile)
        return self._linked(operators_card(self.content, reveal), _("All operators"), "operators")

    def _usage_card(self) -> Card | None:
        profile, usage = self.content.profile, self.content.usage
        if usage.empty:
            return None
        plot = UsagePlot(usage, profile.origin_ns, self.content.stalls)
        plot.range_dragged.connect(self._document.set_range)
        plot.bin_clicked.connect(self._document.reveal)
        card = Card(
            _("{device} use over time").format(device=profile.rank.info.device_kind),
            plot,
            tooltip=_("The share of each moment in which the device computed or communicated."),
        )
        labels = {"computing": _("Computing"), "communication": _("Exposed communication")}
        entries = {label: ACTIVITY_COLOURS[key] for key, label in labels.items() if usage[key].any()}
        if plot.stall_marks:
            entries[_("Stall")] = STALL_COLOUR
        if len(entries) > 1:
            legend = Legend()
            legend.set_entries(entries)
            card.body.addWidget(legend)
        card.body.addWidget(
            Label(_("Drag to select a range. Click to see it on the timeline."), "caption", wrap=True)
        )
        return card

    def _serving_card(self) -> Card | None:
        profile = self.content.profile
        plot = metrics_plot(profile.record.metrics) if profile.record else None
        if not (self.content.serving or plot or profile.is_vllm):
            return None
        meaning = _(
            "Measured while the profiler ran. These figures cover the whole capture, whatever the range."
        )
        card = self._serving = Card(_("Serving"), tooltip=meaning)
        if self.content.serving:
            card.body.addWidget(Facts(self.content.serving))
        else:
            missing = _(
                "Throughput and latency are not recorded. Captures made with File > Capture have them."
            )
            card.body.addWidget(Label(missing, "muted", wrap=True))
        if plot:
            card.body.addSpacing(GAP // 2)
            card.body.addWidget(plot)
        return card

    def _provenance_card(self) -> Card:
        self._provenance = Card(_("How the capture was made"), Facts(self.content.provenance))
        return self._provenance

    def _linked(self, card: Card | None, text: str, view: str) -> Card | None:
        if card:
            card.header.addWidget(Button(text, partial(self._document.view_requested.emit, view), "link"))
        return card


def _append(place: QBoxLayout, card: QWidget | None) -> None:
    if card:
        place.insertWidget(place.count() - 1, card)
        card.ensurePolished()
        card.show()


def _reveal_evidence(document: Document, verdict: Judgement, finding: Finding) -> None:
    if finding.span:
        document.set_rank(document.index_of(verdict.scene_of(finding)))
        document.reveal(finding.span, finding.slice)
