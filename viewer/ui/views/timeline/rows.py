"""The kinds of row that lanes are made of. Each draws itself and says what lies at a time."""

from collections.abc import Sequence

import numpy as np

from viewer.model.arrays import NONE, Int64s, Ints, Span
from viewer.model.causes import CAUSES, Phase, StepKind
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows
from viewer.model.slices import LaneKind
from viewer.support.units import format_duration
from viewer.ui.views.timeline.inks import Family, Inks, fixed_ink
from viewer.ui.views.timeline.items import Item, Kind, Source, part_title, short_name, step_title, token_count
from viewer.ui.views.timeline.raster import Boxes, envelope
from viewer.ui.views.timeline.surface import ROW_HEIGHT, Emphasis, Strip, Surface

DEVICE_KINDS = (LaneKind.DEVICE, LaneKind.COMMUNICATION, LaneKind.COMMUNICATION_PLANE)
TALLEST_ROW = 40


class Row:
    height = ROW_HEIGHT

    def draw(self, surface: Surface, top: int) -> None:
        raise NotImplementedError

    def item_at(self, time: int, reach: int) -> Item | None:
        return None


class BoxRow(Row):
    def __init__(self, source: Source, boxes: Boxes, inks: Inks, first: int = 0) -> None:
        """Items are numbered from `first`."""
        self.source = source
        self.boxes = boxes
        self._inks = inks
        self.first = first

    def item(self, index: int) -> Item:
        raise NotImplementedError

    def label(self, index: int) -> str:
        raise NotImplementedError

    def label_keys(self) -> Ints:
        """Boxes with equal keys have equal labels, so search reads only one of them."""
        return np.arange(len(self.boxes))

    def searched_text(self, index: int) -> str:
        return self.label(index)

    def lit(self, emphasis: Emphasis) -> tuple[Int64s | None, int]:
        """The boxes that do not fade, or None for all; and by how much their numbers are too high."""
        return emphasis.boxes.get(self), 0

    def draw(self, surface: Surface, top: int) -> None:
        if cut := self.boxes.cut(surface.columns):
            band = surface.band(top, self.height - 1)
            surface.strips.append(Strip(band, cut, self._inks, self.label, *self.lit(surface.emphasis)))

    def item_at(self, time: int, reach: int) -> Item | None:
        index = self.boxes.nearest(time, reach)
        return None if index == NONE else self.item(index)

    def neighbour(self, item: Item, direction: int) -> Item | None:
        index = item.number - self.first + direction
        return self.item(index) if 0 <= index < len(self.boxes) else None


class SliceRow(BoxRow):
    def __init__(self, source: Source, lane: int, depth: int, ink_of_name: Inks) -> None:
        slices = source.profile.rank.slices
        first, stop = slices.lanes[lane].row_bounds[depth : depth + 2]
        self.codes = np.asarray(slices.name[first:stop])
        boxes = Boxes(slices.start[first:stop], slices.end[first:stop])
        super().__init__(source, boxes, ink_of_name.take(self.codes), first)
        self._lane, self._depth, self._names = lane, depth, slices.names
        self._on_device = slices.lanes[lane].kind in DEVICE_KINDS

    def item(self, index: int) -> Item:
        span = self.boxes.span_of(index)
        return Item(Kind.SLICE, self.source, self.first + index, span, self._lane, self._depth)

    def label(self, index: int) -> str:
        return short_name(self._names[self.codes.item(index)])

    def lit(self, emphasis: Emphasis) -> tuple[Int64s | None, int]:
        if emphasis.boxes:
            return emphasis.boxes.get(self, np.empty(0, np.int64)), 0
        return emphasis.tasks.get(self.source) if self._on_device else None, self.first


class _TableRow(BoxRow):
    """The rows of a table with start_ns and end_ns, coloured by one of its columns of text."""

    kind: Kind

    def __init__(self, source: Source, table: Rows, column: str) -> None:
        self._start, self._end = table["start_ns"], table["end_ns"]
        # Where the host begins a step before the device ends the last, the earlier box gives way.
        end = np.minimum(self._end, np.append(self._start[1:], self._end[-1]))
        texts = table.texts(column).tidied()
        self._codes, self._values = texts.codes, texts.names
        inks = np.array([self.ink_of(value) for value in self._values], np.uint8)
        super().__init__(source, Boxes(self._start, end), inks[self._codes])

    def ink_of(self, value: str) -> int:
        raise NotImplementedError

    def item(self, index: int) -> Item:
        return Item(self.kind, self.source, index, Span(int(self._start[index]), int(self._end[index])))


class StepRow(_TableRow):
    kind = Kind.STEP

    def __init__(self, source: Source) -> None:
        super().__init__(source, source.profile.steps, "kind")
        self._tokens = source.profile.steps["tokens"]

    def ink_of(self, value: str) -> int:
        return fixed_ink(value)

    def label(self, index: int) -> str:
        kind = StepKind(self._values[self._codes[index]])
        parts = [
            step_title(kind, index) if kind is StepKind.OTHER else f"#{index + 1} {kind.label}",
            format_duration(int(self._end[index] - self._start[index])),
        ]
        if self._tokens[index] != NONE:
            parts.append(token_count(int(self._tokens[index])))
        return " · ".join(parts)

    def searched_text(self, index: int) -> str:
        return f"{self.label(index)}\n{step_title(self._values[self._codes[index]], index)}"


class PhaseRow(_TableRow):
    kind = Kind.PHASE

    def __init__(self, source: Source) -> None:
        super().__init__(source, source.profile.phases, "phase")

    def ink_of(self, value: str) -> int:
        if value in (Phase.WAITING_FOR_WORK, Phase.OTHER):
            return fixed_ink("wait" if value == Phase.OTHER else value)
        return Family.PHASE.member(Phase(value).code)

    def label(self, index: int) -> str:
        return Phase(self._values[self._codes[index]]).label

    def label_keys(self) -> Ints:
        return np.asarray(self._codes)


class PartRow(_TableRow):
    kind = Kind.PART

    def __init__(self, source: Source) -> None:
        super().__init__(source, source.parts, "part")
        self._layers = source.parts["layer"]

    def ink_of(self, value: str) -> int:
        return fixed_ink(f"part/{value}")

    def label(self, index: int) -> str:
        return part_title(self._values[self._codes[index]], self._layers[index])

    def label_keys(self) -> Ints:
        return np.asarray(self._layers.astype(np.int64) * len(self._values) + self._codes)


class ShareRow(Row):
    """Sets of time that do not overlap, stacked by their share of each pixel."""

    def __init__(self, series: Sequence[tuple[Intervals, int]], height: int) -> None:
        self.height = height
        self._series = [(Boxes(time.start, time.end), ink) for time, ink in series]

    def draw(self, surface: Surface, top: int) -> None:
        cuts = [(boxes.cut(surface.columns), ink) for boxes, ink in self._series]
        surface.stack(surface.band(top, self.height - 1), cuts)


class GapRow(BoxRow):
    """Idle time by cause. Zoomed out, each pixel stacks its causes, so that rare ones show too."""

    height = 28

    def __init__(self, source: Source) -> None:
        pieces, gaps = source.profile.pieces, source.profile.gaps
        inks = np.array([fixed_ink(cause) for cause in CAUSES], np.uint8)
        super().__init__(source, Boxes(pieces.time.start, pieces.time.end), inks[pieces.cause])
        series = [(pieces.time.where(pieces.cause == c.code), fixed_ink(c)) for c in reversed(CAUSES)]
        self._causes = ShareRow(series, self.height)
        self._pieces = pieces
        self._gap_start, self._gap_end = gaps["start_ns"], gaps["end_ns"]

    def draw(self, surface: Surface, top: int) -> None:
        if self in surface.emphasis.boxes:
            super().draw(surface, top)
        elif cut := self.boxes.cut(surface.columns):
            self._causes.draw(surface, top)
            surface.label_stack(surface.band(top, self.height - 1), cut, self.label)

    def item(self, index: int) -> Item:
        gap = self._pieces.gap[index]
        return Item(Kind.GAP, self.source, index, Span(int(self._gap_start[gap]), int(self._gap_end[gap])))

    def label(self, index: int) -> str:
        return CAUSES[int(self._pieces.cause[index])].label

    def label_keys(self) -> Ints:
        return self._pieces.cause

    def neighbour(self, item: Item, direction: int) -> Item | None:
        beyond = int(self.boxes.start.searchsorted(item.span.end if direction > 0 else item.span.start))
        index = beyond if direction > 0 else beyond - 1
        return self.item(index) if 0 <= index < len(self.boxes) else None


class CounterRow(Row):
    height = TALLEST_ROW

    def __init__(self, source: Source, number: int, ceiling: float) -> None:
        counter = source.profile.rank.counters[number]
        self._source, self._number = source, number
        self._time, self._value = np.asarray(counter.time), np.asarray(counter.value)
        self._floor = float(np.fmin.reduce(self._value, initial=0))
        self._range = (ceiling - self._floor) or 1.0

    def draw(self, surface: Surface, top: int) -> None:
        low, high = (
            (v - self._floor) / self._range for v in envelope(self._time, self._value, surface.columns)
        )
        surface.curve(surface.band(top, self.height - 1), low, high, fixed_ink("counter"))

    def item_at(self, time: int, reach: int) -> Item | None:
        index = int(self._time.searchsorted(time, side="right")) - 1
        if index < 0:
            return None
        start, end = self._time[index], self._time[min(index + 1, len(self._time) - 1)]
        return Item(Kind.COUNTER, self._source, index, Span(int(start), int(end)), self._number)
