"""Memory curves, their peaks and the largest allocations."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from viewer.analysis.memory import ALLOCATED, RESERVED, MemoryUse, memory_use, why_no_memory
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Span
from viewer.present.sheet import format_time
from viewer.present.tables.memory import allocations_sheet
from viewer.support.i18n import _
from viewer.support.units import format_size, not_recorded
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.jumps import timeline_button
from viewer.ui.views.memory.chart import CURVES, MemoryChart
from viewer.ui.views.view import View
from viewer.ui.widgets.cards import Card, Figure
from viewer.ui.widgets.explained import Explained
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.legend import Legend
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP, MARGIN

_MOMENT_SHARE = 0.01  # how much of the chart the timeline shows on each side of a moment


class MemoryView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.peaks = {
            ALLOCATED: Figure(_("Peak allocated"), tooltip=_("The most that tensors took at one time.")),
            RESERVED: Figure(_("Peak reserved"), tooltip=_("The most that the allocator held, used or not.")),
        }
        self.peak_button = timeline_button()
        self.chart = MemoryChart()
        self.chart_area = Explained(self.chart)
        self.legend = Legend()
        self.table = DataTable(name="allocations")
        self._use: MemoryUse | None = None
        self._job = Job(self)

        figures = column(*self.peaks.values(), row(self.peak_button, STRETCH), STRETCH, spacing=GAP)
        chart_card = Card(_("Device memory"), row(figures, (self.chart_area, 1), spacing=MARGIN))
        chart_card.header.addWidget(self.legend)
        self.table.controls.addWidget(Label(_("Largest allocations"), "heading"))
        self.table.controls.addSpacing(GAP)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(chart_card)
        splitter.addWidget(Card("", self.table))
        splitter.setSizes([900, 1100])
        self.area = Explained(splitter)
        self.setLayout(column(self.area, margin=MARGIN))
        self.setFocusProxy(self.table)

        self.peak_button.clicked.connect(self._reveal_peak)
        self.chart.time_clicked.connect(self._reveal_moment)
        self.chart.range_dragged.connect(document.set_range)
        self.table.activated.connect(self._reveal_row)
        self.table.current_changed.connect(self._mark_row)

    def refresh(self) -> None:
        profile, span = self.document.profile, self.document.range
        if profile is not None:
            self.area.explain(_("Memory was not recorded"), why_no_memory(profile))
            self._job.start(lambda progress: (profile, memory_use(profile, span)), self._show)

    def _show(self, result: tuple[Profile, MemoryUse]) -> None:
        profile, use = result
        sheet = allocations_sheet(profile, use)
        self._use, origin = use, sheet.origin_ns
        for name, figure in self.peaks.items():
            if curve := use.curves.get(name):
                when = _("at {time}").format(time=format_time(curve.peak_ns - origin))
                figure.set_value(format_size(curve.peak_bytes), when)
            else:
                figure.set_value(not_recorded())
        self.peak_button.setVisible(ALLOCATED in use.curves)
        self.chart.set_use(use, origin)
        no_curves = _("There is no reading for this time. The curves come from memory_record.csv.")
        self.chart_area.explain(_("No curves"), None if use.curves else no_curves)
        self.legend.set_entries(
            {_(label): colour for name, (label, colour) in CURVES.items() if name in use.curves}
        )
        self.table.set_sheet(sheet, [profile])

    def _lifetime(self, position: int) -> Span:
        """One that is never released lasts to the end of the chart."""
        start, end = (int(self.table.frame[key][position]) for key in ("allocated_ns", "released_ns"))
        if end == NONE and self._use and self._use.span:
            end = self._use.span.end
        return Span(start, max(end, start + 1))

    def _mark_row(self, position: int) -> None:
        self.chart.highlight(None if position == NONE else self._lifetime(position))

    def _reveal_row(self, position: int) -> None:
        self.document.reveal(self._lifetime(position))

    def _reveal_peak(self) -> None:
        if self._use and ALLOCATED in self._use.curves:
            self._reveal_moment(self._use.curves[ALLOCATED].peak_ns)

    def _reveal_moment(self, time_ns: int) -> None:
        if self._use and self._use.span:
            margin = max(int(self._use.span.length * _MOMENT_SHARE), 1)
            self.document.reveal(Span(time_ns - margin, time_ns + margin))
