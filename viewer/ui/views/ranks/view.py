"""All ranks as a heat map and a table, their collectives, and who waits for whom."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QSplitter, QStackedWidget

from viewer.analysis.findings.finding import Finding
from viewer.analysis.profile import Profile
from viewer.analysis.ranks.advice import missing_text, remarks
from viewer.analysis.ranks.collectives import Collectives, match_collectives
from viewer.analysis.ranks.comparison import RankComparison, compare_ranks
from viewer.model.arrays import NONE, Span
from viewer.present.tables.ranks import collectives_sheet, heat_columns, ranks_sheet
from viewer.support.i18n import _
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.jumps import reveal_slice
from viewer.ui.views.ranks.heat_map import HeatMap
from viewer.ui.views.view import View
from viewer.ui.widgets.cards import Banner, Card, EmptyState
from viewer.ui.widgets.controls import Button, Segments
from viewer.ui.widgets.finding_card import FindingCard
from viewer.ui.widgets.layout import STRETCH, clear_layout, column, holding, row, scrolling
from viewer.ui.widgets.progress import ProgressPane
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.text import ElidedLabel, Label
from viewer.ui.widgets.theme import GAP, MARGIN

_FINDINGS_WIDTH = 350
_RANKS_IN_SIGHT = 8


@dataclass(frozen=True)
class _Compared:
    profiles: list[Profile]
    collectives: Collectives
    comparison: RankComparison
    remarks: list[str]


class RanksView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.mode = Segments([_("Heat map"), _("Table")])
        self.heat_map = HeatMap()
        self.table = DataTable(name="ranks", tools=False)
        self.calls = DataTable(name="collectives")
        self.missing = Banner("", "warning")
        self.remarks = Label("", "muted", wrap=True)
        self.loading = ProgressPane(_("Reading every rank"))
        self.stopped = EmptyState(_("The other ranks have not been read"), _("This view needs all of them."))
        self._findings = column(spacing=GAP)
        self._compared: _Compared | None = None
        self._job = Job(self)

        self.stopped.buttons.addWidget(Button(_("Read all ranks"), self.invalidate, "primary"))
        self._content = holding(self._arrange())
        self._pages = QStackedWidget()
        for page in (self._content, self.loading, self.stopped):
            self._pages.addWidget(page)
        self.setLayout(column(self._pages, margin=MARGIN))
        self.setFocusProxy(self.mode)

        document.all_loaded.connect(self.invalidate)
        document.all_job.progressed.connect(self.loading.report)
        document.all_job.busy_changed.connect(self._note_reading)
        self.loading.cancelled.connect(document.all_job.cancel)
        self.heat_map.rank_chosen.connect(self._open_rank)
        self.table.activated.connect(self._open_rank)
        self.calls.activated.connect(self._reveal_call)

    def refresh(self) -> None:
        profiles, span, last = self.document.all_profiles, self.document.range, self._compared
        if profiles is None:
            self._pages.setCurrentWidget(self.loading)
            self.document.load_all()
            return
        clock = next((index for index, each in enumerate(profiles) if each is self.document.profile), 0)
        known = last.collectives if last else None
        self._job.start(lambda progress: _compare(profiles, known, span, clock), self._show)

    def _arrange(self) -> QBoxLayout:
        ranks = QStackedWidget()
        ranks.addWidget(self.heat_map)
        ranks.addWidget(self.table)
        self.mode.currentChanged.connect(ranks.setCurrentIndex)
        hint = ElidedLabel(_("Double-click a rank to open its overview."), "caption")
        ranks_card = Card(_("Time by rank"), ranks)
        ranks_card.header.addWidget(hint)
        ranks_card.header.addWidget(self.mode)
        self.calls.controls.addWidget(Label(_("Collectives"), "heading"))
        self.calls.controls.addSpacing(GAP)
        self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._splitter.addWidget(ranks_card)
        self._splitter.addWidget(Card("", self.calls))
        self._splitter.setStretchFactor(1, 1)
        about = Card(_("How ranks are matched"), self.remarks, STRETCH)
        side = scrolling(holding(column(self.missing, self._findings, (about, 1), spacing=GAP)))
        side.setFixedWidth(_FINDINGS_WIDTH)
        return row((self._splitter, 1), side, spacing=GAP)

    def _note_reading(self, busy: bool) -> None:
        if self.document.all_profiles is None:
            self._pages.setCurrentWidget(self.loading if busy else self.stopped)

    def _show(self, compared: _Compared) -> None:
        first, self._compared = self._compared is None, compared
        comparison, profiles = compared.comparison, compared.profiles
        ranks = ranks_sheet(profiles, comparison)
        self.heat_map.set_table(ranks.rows, heat_columns(ranks.rows))
        self.table.set_sheet(ranks, profiles, per_capture=True)
        origin = self.document.profile.origin_ns if self.document.profile else 0
        self.calls.set_sheet(
            collectives_sheet(profiles, comparison.calls, origin), profiles, per_capture=True
        )
        self.missing.set_text(missing_text(comparison.missing) if comparison.missing else "")
        self.remarks.setText("\n\n".join(compared.remarks))
        clear_layout(self._findings)
        for finding in comparison.findings:
            card = FindingCard(finding)
            card.evidence_requested.connect(self._reveal_finding)
            self._findings.addWidget(card)
        self._pages.setCurrentWidget(self._content)
        if first:
            rows = min(len(profiles), _RANKS_IN_SIGHT) * self.heat_map.verticalHeader().defaultSectionSize()
            self._splitter.setSizes([rows + 7 * self.fontMetrics().height(), 1])

    def _turn_to(self, index: int) -> Profile:
        assert self._compared is not None
        profile = self._compared.profiles[index]
        self.document.set_rank(self.document.index_of(profile))
        return profile

    def _open_rank(self, index: int) -> None:
        self._turn_to(index)
        self.document.view_requested.emit("overview")

    def _reveal_call(self, position: int) -> None:
        rank, index = (int(self.calls.frame[key][position]) for key in ("rank", "slice"))
        if index != NONE:
            reveal_slice(self.document, self._turn_to(rank), index)

    def _reveal_finding(self, finding: Finding) -> None:
        if self._compared and self._compared.comparison.late and finding.span:
            self._turn_to(self._compared.comparison.late.rank)
            self.document.reveal(finding.span)


def _compare(profiles: list[Profile], known: Collectives | None, span: Span | None, clock: int) -> _Compared:
    collectives = known or match_collectives(profiles)
    comparison = compare_ranks(profiles, collectives, span, clock)
    return _Compared(profiles, collectives, comparison, remarks(profiles, collectives, comparison.calls))
