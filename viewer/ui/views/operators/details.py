"""The selected row: how its durations are spread, its shapes, and what bounds it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from viewer.analysis.operators.durations import spread
from viewer.analysis.operators.pipes import PIPES
from viewer.analysis.operators.table import Grouping, main_parts
from viewer.model.arrays import NONE
from viewer.model.rank import COMMUNICATION_CORE
from viewer.model.rows import Rows
from viewer.model.slices import LaneKind
from viewer.present.sheet import MISSING
from viewer.support.i18n import _, ngettext
from viewer.support.units import format_count, format_shapes, format_share, not_recorded
from viewer.ui.views.jumps import timeline_button
from viewer.ui.views.operators.tables import Filled
from viewer.ui.widgets.figure_grid import FigureGrid, Line
from viewer.ui.widgets.histogram import DurationHistogram
from viewer.ui.widgets.layout import STRETCH, column, holding, row
from viewer.ui.widgets.text import ElidedLabel, Label
from viewer.ui.widgets.theme import MARGIN

_MOST_PARTS = 5
_AXIS_WIDTH = 54
_NAME_KEYS = ("name", "operator", "module", "type", "core")


@dataclass(frozen=True)
class RowDetails:
    title: str
    example: int  # a slice
    members: Rows
    bins: Rows
    histogram_title: str
    facts: list[Line]
    pipes: list[Line]
    pipe_note: str


class DetailsPane(QWidget):
    slice_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.title = ElidedLabel("", "heading")
        self.timeline_button = timeline_button()
        self.histogram = DurationHistogram()
        self.histogram_title = ElidedLabel("", "caption")
        self.facts, self.pipes = FigureGrid(4), FigureGrid(4)
        self.pipe_note = Label("", "caption", wrap=True)
        self._pipe_pane = holding(column(self.pipes, self.pipe_note, STRETCH, spacing=4))
        self._details: RowDetails | None = None
        panes = row(
            (column(self.histogram_title, (self.histogram, 1), spacing=0), 4),
            (column(self.facts, STRETCH), 4),
            (self._pipe_pane, 3),
            spacing=MARGIN + 8,
        )
        self.setLayout(column(row((self.title, 1), self.timeline_button), (panes, 1), spacing=4))
        # Room for the labels at both ends, however narrow the counts beside them are.
        self.histogram.getAxis("left").setWidth(_AXIS_WIDTH)
        self.histogram.getAxis("bottom").setHeight(self.fontMetrics().height() + 6)
        self.timeline_button.clicked.connect(self._choose_example)
        self.histogram.bin_clicked.connect(self._choose_from_bin)

    def show_details(self, details: RowDetails) -> None:
        self._details = details
        self.title.setText(details.title)
        self.timeline_button.setEnabled(details.example != NONE)
        self.histogram_title.setText(details.histogram_title)
        self.histogram.set_bins(details.bins)
        self.facts.set_lines(details.facts)
        self.pipes.set_lines(details.pipes)
        self.pipe_note.setText(details.pipe_note)
        self.pipe_note.setVisible(bool(details.pipe_note))
        self._pipe_pane.setVisible(bool(details.pipes or details.pipe_note))

    def _choose_example(self) -> None:
        if self._details:
            self.slice_chosen.emit(self._details.example)

    def _choose_from_bin(self, low_ns: int, high_ns: int) -> None:
        if self._details:
            slices, durations = (self._details.members[key] for key in ("slice", "duration_ns"))
            for index in slices[(durations >= low_ns) & (durations < high_ns)][:1].tolist():
                self.slice_chosen.emit(index)


def describe(filled: Filled, position: int) -> RowDetails | None:
    """None where a capture has totals only. Touches no widget, so it can run in a job."""
    members, chosen = filled.members(position), filled.frame.row(position)
    if members.empty:
        return None
    count = len(members)
    if filled.source is None:
        title = ngettext(
            "{count} kernel of this type and shape", "{count} kernels of this type and shape", count
        )
    elif isinstance(filled.source, LaneKind):
        title = ngettext("Duration of {count} call", "Durations of {count} calls", count)
    else:
        title = ngettext("Duration of {count} kernel", "Durations of {count} kernels", count)
    on_cores = not isinstance(filled.source, LaneKind) and chosen.get("core") != COMMUNICATION_CORE
    return RowDetails(
        title=next((str(chosen[key]) for key in _NAME_KEYS if chosen.get(key)), not_recorded()),
        example=int(chosen["slice"]),
        members=members,
        bins=spread(members["duration_ns"]),
        histogram_title=title.format(count=format_count(count)),
        facts=_facts(filled, chosen, members),
        pipes=_pipes(chosen) if on_cores else [],
        pipe_note=_pipe_note(chosen) if on_cores else "",
    )


def _facts(filled: Filled, chosen: dict[str, Any], members: Rows) -> list[Line]:
    if isinstance(filled.source, LaneKind):
        return _parts(_("Called from"), members, ["caller"], _("(the top of its lane)"))
    if filled.source is Grouping.COLLECTIVE:
        return _parts(_("Longest collectives"), members, ["name"])
    if filled.source in (Grouping.CORE, Grouping.OPERATOR, Grouping.MODULE):
        return _parts(_("Kernel types"), members, ["type"])
    if all((members.texts(key) == "").all() for key in ("input_shapes", "output_shapes")):
        return [Line(_("Shapes and types"), heading=True), Line(not_recorded())]
    if filled.source is Grouping.TYPE:
        return _parts(_("Input shapes and types"), members, ["input_shapes", "input_types"])
    kernel = chosen if filled.source is None else members.row(members["duration_ns"].argmax())
    return [*_tensors(_("Inputs"), kernel, "input", 3), *_tensors(_("Outputs"), kernel, "output", 1)]


def _parts(heading: str, members: Rows, keys: list[str], blank: str = "") -> list[Line]:
    parts = main_parts(members, keys)
    shown = parts if len(parts) <= _MOST_PARTS else parts[: _MOST_PARTS - 1]
    readable: dict[str, Callable[[str], str]] = {"input_shapes": format_shapes, "input_types": _plain_types}
    lines = [Line(heading, [_("Share")], heading=True)]
    for part in shown.records():
        name = (
            "   ".join(readable.get(key, str)(part[key]) for key in keys).strip() or blank or not_recorded()
        )
        lines.append(Line(name, [format_share(part["share"])], share=part["share"]))
    if rest := len(parts) - len(shown):
        name = ngettext("{count} other", "{count} others", rest).format(count=format_count(rest))
        lines.append(Line(name, [format_share(parts["share"][len(shown) :].sum())]))
    return lines


def _tensors(heading: str, kernel: dict[str, Any], side: str, room: int) -> list[Line]:
    """A line a tensor; the last line takes all that are left."""
    shapes, types, formats = (
        str(kernel[f"{side}_{part}"]).split(";") for part in ("shapes", "types", "formats")
    )
    tensors = [
        (f"[{shape}]", f"{_plain_types(kind)}  {layout.removeprefix('FORMAT_')}")
        for shape, kind, layout in zip_longest(shapes, types, formats, fillvalue="")
        if shape  # an absent optional input has none, nor has a scalar
    ]
    every = "\n".join("  ".join(tensor) for tensor in tensors)
    if len(tensors) > room:
        tensors[room - 1 :] = [(" ".join(shape for shape, _kind in tensors[room - 1 :]), "")]
    lines = [Line(shape, [kind] if kind else [], tooltip=every) for shape, kind in tensors]
    return [Line(heading, heading=True), *(lines or [Line(_plain_types(";".join(types)) or MISSING)])]


def _plain_types(types: str) -> str:
    names = dict.fromkeys(name.removeprefix("DT_") for name in types.split(";"))
    return " ".join(name for name in names if name not in ("", "UNDEFINED"))


def _pipes(chosen: dict[str, Any]) -> list[Line]:
    if not chosen["bound"]:
        return []
    pipes = [pipe for pipe in PIPES if not math.isnan(chosen.get(pipe.key, math.nan))]
    pipes.sort(key=lambda pipe: -chosen[pipe.key])
    title = _("Bound by {bound}").format(bound=chosen["bound"])
    tooltip = _("The share of cycles in which each pipe was busy. Pipes work at once, so these exceed 100%.")
    lines = [
        Line(_(pipe.label), [format_share(chosen[pipe.key])], share=chosen[pipe.key], tooltip=_(pipe.meaning))
        for pipe in pipes[: _MOST_PARTS - bool(chosen["impossible"])]
    ]
    return [Line(title, [_("Busy")] if lines else [], heading=True, strong=True, tooltip=tooltip), *lines]


def _pipe_note(chosen: dict[str, Any]) -> str:
    if count := int(chosen["impossible"]):
        return ngettext(
            "Left out: {count} kernel with impossible counters.",
            "Left out: {count} kernels with impossible counters.",
            count,
        ).format(count=format_count(count))
    if chosen["bound"]:
        return ""
    return _(
        "Pipe ratios were not recorded. Profile an NPU at Level1 with aic_metrics=AiCMetrics.PipeUtilization."
    )
