"""The column beside the steps: percentiles, and the slowest step beside a typical one."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from viewer.model.arrays import NONE
from viewer.model.causes import StepKind
from viewer.model.rows import Rows
from viewer.present.tables.steps import MEASURES
from viewer.support.i18n import N_, _, ngettext
from viewer.support.units import format_count, format_duration
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.figure_grid import FigureGrid, Line
from viewer.ui.widgets.layout import STRETCH, column, holding, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP

_SPLITS = {
    "host": N_("Host: {name}"),
    "phase": N_("Idle in: {name}"),
    "cause": N_("Idle from: {name}"),
    "operator": N_("Device: {name}"),
}
_MOST_DIFFERENCES = 4
_LEAST_SHARE_OF_EXTRA = 0.05


@dataclass(frozen=True)
class Pair:
    """Two rows of `Profile.steps`, the typical first, and their `step_differences`."""

    steps: Rows
    differences: Rows


class StepFigures(QWidget):
    step_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.percentiles, self.comparison = FigureGrid(3), FigureGrid(3)
        self.note = Label("", "muted", wrap=True)
        self.typical_button = Button(_("Show typical"), lambda: self._choose(0), "link", "timeline")
        self.slowest_button = Button(_("Show slowest"), lambda: self._choose(1), "link", "timeline")
        self._buttons = holding(row(STRETCH, self.typical_button, self.slowest_button))
        self._pair: Pair | None = None
        self._percentile_card = Card(_("Time per step"), self.percentiles)
        pair_card = Card(_("Slowest beside typical"), self.comparison, self.note, self._buttons, STRETCH)
        self.setLayout(column(self._percentile_card, (pair_card, 1), spacing=GAP))

    def show_figures(self, statistics: Rows, pair: Pair | None) -> None:
        self._pair = pair
        self.percentiles.set_lines([line for kind in statistics.records() for line in _kind_lines(kind)])
        self._percentile_card.setVisible(len(statistics) > 0)
        self.comparison.set_lines(_pair_lines(pair) if pair else [])
        self.note.setText(_("A comparison needs two steps."))
        self.note.setVisible(pair is None)
        self._buttons.setVisible(pair is not None)

    def _choose(self, position: int) -> None:
        if self._pair:
            self.step_chosen.emit(int(self._pair.steps.numbers[position]))


def _kind_lines(kind: dict[str, Any]) -> list[Line]:
    count, step_kind = int(kind["count"]), StepKind(kind["kind"])
    if step_kind is StepKind.OTHER:
        title = ngettext("{count} step", "{count} steps", count)
    else:
        title = ngettext("{kind}: {count} step", "{kind}: {count} steps", count)
    heading = Line(title.format(kind=step_kind.label, count=format_count(count)), ["p50", "p99"], True, True)
    return [heading] + [
        Line(_(name), [format_duration(kind[f"{key}_p{p}_ns"]) for p in (50, 99)], tooltip=_(meaning))
        for key, (name, meaning) in MEASURES.items()
    ]


def _pair_lines(pair: Pair) -> list[Line]:
    steps = pair.steps
    tooltip = _(
        "The typical step is #{typical}, with the median wall time. The slowest is #{slowest}."
    ).format(typical=steps.numbers[0] + 1, slowest=steps.numbers[1] + 1)
    kinds = [StepKind(kind).label for kind in steps["kind"]]
    alike = kinds[0] == kinds[1]
    lines = [Line(kinds[0] if alike else "", [_("Typical"), _("Slowest")], True, True, tooltip=tooltip)]
    if not alike:
        lines.append(Line(_("Kind"), kinds))
    for key, (name, meaning) in MEASURES.items():
        if NONE not in (times := steps[f"{key}_ns"].tolist()):
            lines.append(Line(_(name), [format_duration(time) for time in times], tooltip=_(meaning)))
    for key, name in (("tokens", _("Tokens")), ("kernels", _("Kernels"))):
        if NONE not in (counts := steps[key].tolist()):
            lines.append(Line(name, [format_count(count) for count in counts]))
    extra = max(int(steps["wall_ns"][1] - steps["wall_ns"][0]), 1)
    differences = pair.differences[pair.differences["extra_ns"] >= _LEAST_SHARE_OF_EXTRA * extra]
    if len(differences):
        overlap = _("Idle time is split twice, by phase and by cause, so these need not add up.")
        lines.append(Line(_("What grew most"), heading=True, tooltip=overlap))
    for part in differences[:_MOST_DIFFERENCES].records():
        figures = [format_duration(part["typical_ns"]), format_duration(part["slowest_ns"])]
        name = _(_SPLITS[part["split"]]).format(name=part["name"])
        lines.append(Line(name, figures, share=part["extra_ns"] / extra))
    return lines
