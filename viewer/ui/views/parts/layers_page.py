"""A typical step by part and against its floor, one layer's kernels, and all the layers."""

from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from viewer.analysis.parts.layers import typical_layer
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE
from viewer.present.parts import Bar, StepBars, layer_strip
from viewer.present.sheet import Sheet
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.ui.views.parts.strip import KernelStrip
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.stacked_bar import Segment, StackedBar
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.text import ElidedLabel, Label
from viewer.ui.widgets.theme import GAP

_LEAST_TABLE_HEIGHT = 170


@dataclass(frozen=True)
class Layers:
    profile: Profile
    bars: StepBars
    sheet: Sheet


class BarCard(Card):
    def __init__(self, title: str) -> None:
        self.bar, self.text = StackedBar(), Label("", "muted", wrap=True, selectable=True)
        super().__init__(title, self.bar, self.text, STRETCH)

    def show_bar(self, bar: Bar) -> None:
        self.bar.set_segments([Segment(p.label, p.label, p.time_ns, p.colour, p.tooltip) for p in bar.pieces])
        self.bar.setVisible(bool(bar.pieces))
        self.text.setText(bar.text)


class LayersPage(QWidget):
    slice_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.parts, self.floor = BarCard(_("Time by part")), BarCard(_("The best possible step"))
        self.strip = KernelStrip()
        self.table = DataTable(name="layers", tools=False)
        self.note = ElidedLabel("", "caption")
        self._layers = Card(_("Layers"), self.strip, (self.table, 1))
        self._layers.header.addWidget(self.note)
        self._shown: Layers | None = None
        self.table.setMinimumHeight(_LEAST_TABLE_HEIGHT)
        self.setLayout(
            column(row((self.parts, 1), (self.floor, 1), spacing=GAP), (self._layers, 1), spacing=GAP)
        )
        self.strip.slice_chosen.connect(self.slice_chosen)
        self.table.current_changed.connect(self._show_strip)
        self.table.activated.connect(self._choose_row)

    def show_layers(self, layers: Layers) -> None:
        self._shown, sheet = layers, layers.sheet
        self.parts.title.setText(layers.bars.title)
        self.parts.show_bar(layers.bars.parts)
        self.floor.show_bar(layers.bars.floor)
        self.table.set_sheet(sheet, [layers.profile])
        self.note.setText(join_sentences(sheet.notes) if len(sheet.rows) else "")
        typical = typical_layer(sheet.rows)
        if typical is None:
            self._show_strip(NONE)
        else:
            self.table.set_current_row(typical)

    def _show_strip(self, position: int) -> None:
        shown = self._shown
        strip = layer_strip(shown.profile, shown.sheet.rows, position) if shown and position != NONE else None
        self._layers.title.setText(strip.text if strip else _("Layers"))
        self.strip.set_pieces(strip.pieces if strip else [])
        self.strip.setVisible(strip is not None)

    def _choose_row(self, position: int) -> None:
        self.slice_chosen.emit(int(self.table.frame["slice"][position]))
