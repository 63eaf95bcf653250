"""The steps over time, as a chart and a table, beside their percentiles."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from viewer.analysis.absences import why_no_steps
from viewer.analysis.ledger.stalls import stall_per_step
from viewer.analysis.profile import Profile
from viewer.analysis.steps.comparison import step_differences
from viewer.analysis.steps.statistics import slowest_beside_typical, step_span, step_statistics
from viewer.model.arrays import NONE, Int64s, Span, positions
from viewer.model.causes import StepKind
from viewer.model.rows import Rows
from viewer.present.sheet import Sheet
from viewer.present.tables import fill
from viewer.present.tables.steps import step_evidence
from viewer.support.i18n import _
from viewer.support.palette import ACTIVITY_COLOURS, STALL_COLOUR
from viewer.support.prose import join_sentences
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.steps.chart import BAR_COLOURS, StepChart
from viewer.ui.views.steps.figures import Pair, StepFigures
from viewer.ui.views.view import View
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Segments
from viewer.ui.widgets.explained import Explained
from viewer.ui.widgets.layout import column, holding, row, scrolling
from viewer.ui.widgets.legend import Legend
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.text import ElidedLabel
from viewer.ui.widgets.theme import GAP, MARGIN

_KINDS = (None, StepKind.PREFILL, StepKind.DECODE)
_FIGURES_WIDTH = 350


@dataclass(frozen=True)
class _Steps:
    profile: Profile
    sheet: Sheet
    statistics: Rows
    pair: Pair | None
    stalls: Int64s


class StepsView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.kind_filter = Segments([_("All"), StepKind.PREFILL.label, StepKind.DECODE.label])
        self.chart = StepChart()
        self.chart_area = Explained(self.chart)
        self.legend = Legend()
        self.evidence = ElidedLabel("", "caption")
        self.table = DataTable(name="steps")
        self.figures = StepFigures()
        self._shown: _Steps | None = None
        self._job = Job(self)

        chart_card = Card(_("Steps over time"), (self.chart_area, 1), self.evidence)
        chart_card.header.addWidget(self.legend)
        chart_card.header.addWidget(self.kind_filter)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(chart_card)
        splitter.addWidget(Card("", self.table))
        splitter.setSizes([1000, 1000])
        side = scrolling(self.figures)
        side.setFixedWidth(_FIGURES_WIDTH)
        self.area = Explained(holding(row((splitter, 1), side, spacing=GAP)))
        self.setLayout(column(self.area, margin=MARGIN))
        self.setFocusProxy(self.table)

        self.kind_filter.currentChanged.connect(self.invalidate)
        self.chart.step_chosen.connect(self._reveal)
        self.chart.range_dragged.connect(document.set_range)
        self.figures.step_chosen.connect(self._reveal)
        self.table.activated.connect(self._reveal_row)
        self.table.current_changed.connect(self._mark_row)

    def refresh(self) -> None:
        profile, span = self.document.profile, self.document.range
        if profile is None:
            return
        several_kinds = len(profile.steps.texts("kind").distinct()) > 1
        self.kind_filter.setVisible(several_kinds)
        kind = _KINDS[self.kind_filter.currentIndex()] if several_kinds else None
        self.area.explain(_("No steps"), why_no_steps(profile))
        if len(profile.steps):
            self._job.start(lambda progress: _gather(profile, span, kind), self._show)

    def _show(self, steps: _Steps) -> None:
        profile, rows = steps.profile, steps.sheet.rows
        self._shown = steps
        self.chart.set_steps(rows, profile.origin_ns, steps.stalls)
        self.chart_area.explain(_("No steps"), None if len(rows) else _("Widen or clear the selected range."))
        stall = {_("Stall"): STALL_COLOUR} if self.chart.stall_marks else {}
        self.legend.set_entries(_legend(profile, rows) | stall)
        self.evidence.setText(_evidence(profile, len(self.chart.drawn) < len(rows)))
        self.table.set_sheet(steps.sheet, [profile])
        self.figures.show_figures(steps.statistics, steps.pair)

    def _mark_row(self, position: int) -> None:
        if self._shown:
            rows = self._shown.sheet.rows.numbers
            self.chart.highlight(None if position == NONE else step_span(self._shown.profile, rows[position]))

    def _reveal_row(self, position: int) -> None:
        self._reveal(int(self.table.frame.numbers[position]))

    def _reveal(self, step: int) -> None:
        if self._shown and self._shown.profile is self.document.profile:
            self.table.set_current_row(int(positions(self.table.frame.numbers, np.array([step]))[0]))
            self.document.reveal(step_span(self._shown.profile, step))


def _gather(profile: Profile, span: Span | None, kind: StepKind | None) -> _Steps:
    sheet, pair = fill("steps", [profile], span, step_kind=kind), None
    found = slowest_beside_typical(profile, kind, span)
    if found and found[0] != found[1]:
        pair = Pair(profile.steps[np.array(found)], step_differences(profile, *found))
    return _Steps(profile, sheet, step_statistics(profile, span), pair, stall_per_step(profile))


def _legend(profile: Profile, rows: Rows) -> dict[str, str]:
    kinds = [kind for kind in StepKind if (rows["kind"] == kind).any()]
    if profile.activity is None:
        return {kind.label: BAR_COLOURS[kind] for kind in kinds}
    busy = _("{kind}: device") if len(kinds) > 1 else _("Device")
    entries = {busy.format(kind=kind.label): BAR_COLOURS[kind] for kind in kinds}
    return entries | {_("Idle"): ACTIVITY_COLOURS["idle"]}


def _evidence(profile: Profile, merged: bool) -> str:
    sentences = step_evidence(profile)
    if merged:
        sentences.append(_("Each bar is the slowest of its steps; drag to narrow the range."))
    else:
        sentences.append(_("Click a bar to see it on the timeline."))
    return join_sentences(sentences)
