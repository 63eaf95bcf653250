"""The roofline's plot and table, and the kernels behind the chosen point or row."""

from dataclasses import dataclass

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter

from viewer.analysis.profile import Profile
from viewer.analysis.roofline.table import Roofline
from viewer.model.arrays import NONE
from viewer.model.parts import Part
from viewer.model.rows import Rows
from viewer.present.roofline import Chart
from viewer.present.sheet import Column, Kind, Sheet
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.ui.views.parts.chart import RooflinePlot
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.explained import Explained
from viewer.ui.widgets.layout import holding, row
from viewer.ui.widgets.legend import Legend
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.text import ElidedLabel, Label
from viewer.ui.widgets.theme import GAP

_KERNELS_WIDTH = 300


@dataclass(frozen=True)
class Rates:
    profile: Profile
    found: Roofline
    sheet: Sheet
    chart: Chart


class RooflinePage(Explained):
    slice_chosen = Signal(int)

    def __init__(self) -> None:
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        super().__init__(splitter)
        self.plot, self.legend = RooflinePlot(), Legend()
        self.plot_area = Explained(self.plot)
        self.plot_note, self.note = ElidedLabel("", "caption"), Label("", "caption", wrap=True)
        self.table, self.kernels = DataTable(name="roofline"), DataTable(name="kernels", tools=False)
        self.kernels_title = ElidedLabel("", "heading")
        self._shown: Rates | None = None
        plot_card = Card("", row((self.plot_note, 1), self.legend), (self.plot_area, 1))
        kernels_card = Card("", self.kernels_title, (self.kernels, 1))
        kernels_card.setFixedWidth(_KERNELS_WIDTH)
        splitter.addWidget(holding(row((plot_card, 1), kernels_card, spacing=GAP)))
        splitter.addWidget(Card("", (self.table, 1), self.note))
        splitter.setSizes([1000, 1000])
        self.plot.row_chosen.connect(self._choose_point)
        self.table.current_changed.connect(self._list_kernels)
        self.table.activated.connect(self._choose_row)
        self.kernels.activated.connect(self._choose_kernel)

    def show_rates(self, rates: Rates) -> None:
        self._shown, chart = rates, rates.chart
        self.explain(_("No roofline"), rates.sheet.missing)
        self.plot.set_chart(chart)
        self.plot_area.explain(_("Nothing to plot"), None if chart.points else chart.note)
        self.plot_note.setText(chart.note if chart.points else "")
        parts = {Part(point.part).label: point.colour for point in chart.points}
        self.legend.set_entries(parts if rates.profile.parts.found else {})
        self.note.setText(join_sentences(rates.sheet.notes))
        self.table.set_sheet(rates.sheet, [rates.profile])
        self._list_kernels(NONE)
        self.table.set_current_row(chart.points[0].row if chart.points else 0)

    def _choose_point(self, position: int) -> None:
        self.table.filter_box.clear()
        self.table.set_current_row(position)

    def _list_kernels(self, position: int) -> None:
        self.plot.mark(position)
        if not (shown := self._shown) or position == NONE:
            self.kernels_title.setText(_("Single kernels"))
            self.kernels.set_sheet(Sheet(Rows(), (), empty=_("Click a point or a row.")))
            return
        kernels = shown.profile.rank.kernels.only("slice", "start_ns", "duration_ns")
        rows = kernels[shown.found.members(position)].renumbered()
        columns = [
            Column("start_ns", _("Start"), Kind.TIME),
            Column("duration_ns", _("Duration"), Kind.DURATION),
        ]
        self.kernels_title.setText(f"{shown.found.table.texts('type')[position]} × {len(rows):,}")
        self.kernels.set_sheet(Sheet(rows, columns, shown.profile.origin_ns), [shown.profile])

    def _choose_row(self, position: int) -> None:
        self.slice_chosen.emit(int(self.table.frame["slice"][position]))

    def _choose_kernel(self, position: int) -> None:
        self.slice_chosen.emit(int(self.kernels.frame["slice"][position]))
