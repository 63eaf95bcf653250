"""Why the device was idle: causes and phases, beside four ways to look at the gaps."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget

from viewer.analysis.absences import unrecorded_causes, why_no_gaps
from viewer.analysis.idle.flame_graphs import merge_layers, with_remainder
from viewer.analysis.idle.overview import IdleOverview, idle_overview
from viewer.analysis.idle.stacks import idle_stacks
from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.model.slices import LaneKind
from viewer.present.sheet import Sheet
from viewer.present.tables.idle import functions_sheet, recurring_sheet
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.prose import join_sentences
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.gaps.breakdown import Breakdown
from viewer.ui.views.gaps.flame_layout import FlameLayout
from viewer.ui.views.gaps.flame_pane import FlamePane
from viewer.ui.views.gaps.gap_list import GapList
from viewer.ui.views.jumps import reveal_slice
from viewer.ui.views.view import View
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Segments
from viewer.ui.widgets.explained import Explained
from viewer.ui.widgets.layout import column, holding, row, scrolling
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.text import ElidedLabel, Label
from viewer.ui.widgets.theme import MARGIN

FLAME, RECURRING, FUNCTIONS, ALL_GAPS = range(4)


@dataclass(frozen=True)
class _Stacks:
    profile: Profile
    merged: FlameLayout
    whole: FlameLayout
    functions: Sheet


class GapsView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.breakdown = Breakdown()
        self.tabs = Segments([_("Flame graph"), _("Recurring gaps"), _("Functions"), _("All gaps")])
        self.note = ElidedLabel("", "caption")
        self.unrecorded = Label("", "caption", wrap=True, selectable=True)
        self.stacks_note = Label("", "caption", wrap=True, selectable=True)
        self.flame = FlamePane()
        self.recurring = DataTable(name="recurring-gaps")
        self.functions = DataTable(name="idle-functions")
        self.gap_list = GapList()
        self.flame_area, self.functions_area = Explained(self.flame), Explained(self.functions)
        self._pages = QStackedWidget()
        self.area = Explained(holding(column(row(self.tabs, (self.note, 1)), (self._pages, 1))))
        self._overview_of: Profile | None = None
        self._stacks: _Stacks | None = None
        self._overview_job, self._stacks_job = Job(self), Job(self)

        self.note.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.stacks_note.hide()
        side = scrolling(self.breakdown)
        side.setMinimumWidth(self.breakdown.needed_width())
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(side)
        splitter.addWidget(Card("", self.area))
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([side.minimumWidth(), 1])
        self.setLayout(
            column((splitter, 1), column(self.unrecorded, self.stacks_note, spacing=0), margin=MARGIN)
        )
        # Last, since Qt restyles a widget each time that one of its ancestors gets a parent.
        for page in (self.flame_area, self.recurring, self.functions_area, self.gap_list):
            self._pages.addWidget(page)
        self.setFocusProxy(self.tabs)

        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        self.breakdown.causes.segment_clicked.connect(self._list_cause)
        self.flame.slice_chosen.connect(self._reveal_slice)
        self.functions.activated.connect(self._reveal_function)
        self.recurring.activated.connect(self._reveal_recurring)
        self.gap_list.gap_chosen.connect(self._reveal_gap)

    def refresh(self) -> None:
        profile, span = self.document.profile, self.document.range
        if profile is None:
            return
        if self._overview_of is None and len(profile.stacks.flame.name) < 2:
            self.tabs.setCurrentIndex(ALL_GAPS)
        self._overview_job.start(
            lambda progress: (profile, idle_overview(profile, span)), self._show_overview
        )
        # Weighing the stacks of a long range takes longer than all the rest, which need not wait for it.
        self.note.setText(_("Weighing the stacks…"))
        self._stacks_job.start(lambda progress: _weigh(profile, span, progress), self._show_stacks)

    def _show_overview(self, result: tuple[Profile, IdleOverview]) -> None:
        profile, overview = result
        self._overview_of = profile
        self.breakdown.show_overview(profile, overview)
        self.unrecorded.setText("  ".join(unrecorded_causes(profile)))
        self.unrecorded.setVisible(bool(profile.causes_not_recorded))
        self.recurring.set_sheet(recurring_sheet(profile, overview.recurring), [profile])
        self.gap_list.show_gaps(overview, profile)
        if reason := why_no_gaps(profile):
            self.area.explain(_("Idle time is not known"), reason)
        else:
            never = _("The device was never idle in this stretch of time.")
            outside = _("Choose a range in which the device was at work.")
            self.area.explain(
                _("No gaps"), None if len(overview.gaps) else never if overview.totals else outside
            )

    def _show_stacks(self, stacks: _Stacks) -> None:
        self._stacks = stacks
        self.flame.set_graphs(stacks.merged, stacks.whole)
        self.functions.set_sheet(stacks.functions, [stacks.profile])
        slices, empty = stacks.profile.rank.slices, stacks.functions.rows.empty
        has_python = any(slices.lanes_of(LaneKind.PYTHON))
        setting = _(
            "For Python stacks, profile with with_stack=True; in vLLM, turn on torch_profiler_with_stack."
        )
        if any(slices.lanes_of(LaneKind.PYTHON, LaneKind.FRAMEWORK)):
            reason = stacks.functions.empty
        else:
            reason = _("The host's side was not recorded. Open the whole capture with its trace_view.json.")
        for area in (self.flame_area, self.functions_area):
            area.explain(
                _("No stacks"),
                (reason if has_python else join_sentences([reason, setting])) if empty else None,
            )
        self.stacks_note.setText(join_sentences([_("Scopes and operators stand in for functions."), setting]))
        self.stacks_note.setVisible(not has_python and not empty)
        self.note.setText("")

    def _list_cause(self, key: str) -> None:
        self.gap_list.show_cause(key)
        self.tabs.setCurrentIndex(ALL_GAPS)

    def _reveal_slice(self, index: int) -> None:
        if self._stacks:
            reveal_slice(self.document, self._stacks.profile, index)

    def _reveal_function(self, position: int) -> None:
        self._reveal_slice(self.functions.frame["slice"][position])

    def _reveal_recurring(self, position: int) -> None:
        self._reveal_gap(self.recurring.frame["gap"][position])

    def _reveal_gap(self, gap: int) -> None:
        profile = self._overview_of
        if profile is not None and profile is self.document.profile:
            self.document.reveal(Span(*(int(profile.gaps[key][gap]) for key in ("start_ns", "end_ns"))))


def _weigh(profile: Profile, span: Span | None, progress: Progress) -> _Stacks:
    stacks = with_remainder(idle_stacks(profile, span, progress))
    functions = functions_sheet(profile, stacks)
    return _Stacks(profile, FlameLayout(merge_layers(stacks.flame)), FlameLayout(stacks.flame), functions)
