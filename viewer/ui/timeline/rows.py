"""The kinds of row that lanes are made of. Each draws itself and says what lies at a time."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from viewer.model.arrays import NONE, Bools, Int64s, Ints, Span
from viewer.model.causes import CAUSES, Phase
from viewer.model.intervals import Intervals
from viewer.model.slices import LaneKind
from viewer.support.units import format_duration
from viewer.ui.timeline.inks import Family, fixed_ink
from viewer.ui.timeline.items import Item, Kind, Source, short_name, step_title, token_count
from viewer.ui.timeline.raster import Boxes, Sample, envelope
from viewer.ui.timeline.surface import ROW_HEIGHT, Surface

DEVICE_KINDS = (LaneKind.DEVICE, LaneKind.COMMUNICATION, LaneKind.COMMUNICATION_PLANE)
TALLEST_ROW = 40


class Row:
    height = ROW_HEIGHT

    def draw(self, surface: Surface, top: int) -> None:
        raise NotImplementedError

    def item_at(self, time: int, reach: int) -> Item | None:
        return None


class BoxRow(Row):
    def __init__(self, source: Source, boxes: Boxes) -> None:
        self.source = source
        self.boxes = boxes

    def item(self, index: int) -> Item:
        raise NotImplementedError

    def label(self, index: int) -> str:
        raise NotImplementedError

    def inks(self, indexes: Int64s) -> Ints:
        raise NotImplementedError

    def lit(self, surface: Surface, sample: Sample) -> Bools | None:
        return None

    def draw(self, surface: Surface, top: int) -> None:
        if sample := self.boxes.sample(surface.columns):
            band = surface.band(top, self.height - 1)
            surface.boxes(band, sample, self.inks(sample.owner), self.label, self.lit(surface, sample))

    def item_at(self, time: int, reach: int) -> Item | None:
        index = self.boxes.nearest(time, reach)
        return None if index == NONE else self.item(index)

    def neighbour(self, item: Item, direction: int) -> Item | None:
        index = self._position(item) + direction
        return self.item(index) if 0 <= index < len(self.boxes) else None

    def _position(self, item: Item) -> int:
        return item.number


class NameInks:
    """The ink of each slice name, worked out when it is first drawn: there can be half a million names."""

    def __init__(self, names: Sequence[str], choose: Callable[[str], int]) -> None:
        self._names = names
        self._choose = choose
        self.known = np.full(len(names), NONE, np.int16)

    def of(self, codes: Ints) -> Ints:
        inks = self.known[codes]
        if inks.min() == NONE:
            for code in np.unique(codes[inks == NONE]).tolist():
                self.known[code] = self._choose(self._names[code])
            inks = self.known[codes]
        return inks


class SliceRow(BoxRow):
    def __init__(self, source: Source, lane: int, depth: int, inks: NameInks) -> None:
        slices = source.profile.rank.slices
        first, stop = slices.lanes[lane].row_bounds[depth : depth + 2]
        super().__init__(source, Boxes.of(slices.start[first:stop], slices.end[first:stop]))
        self._first, self._lane, self._depth, self._inks = first, lane, depth, inks
        self._codes = np.asarray(slices.name[first:stop])
        self._names = slices.names
        self._on_device = slices.lanes[lane].kind in DEVICE_KINDS

    def item(self, index: int) -> Item:
        span = self.boxes.span_of(index)
        return Item(Kind.SLICE, self.source, self._first + index, span, self._lane, self._depth)

    def label(self, index: int) -> str:
        return short_name(self._names[self._codes[index]])

    def inks(self, indexes: Int64s) -> Ints:
        return self._inks.of(self._codes[indexes])

    def lit(self, surface: Surface, sample: Sample) -> Bools | None:
        chosen = surface.emphasis.slices.get(self.source)
        if chosen is None or (surface.emphasis.device_only and not self._on_device):
            return None
        in_pixels = sample._replace(first=sample.first + self._first, stop=sample.stop + self._first)
        return in_pixels.holds_any(chosen)

    def _position(self, item: Item) -> int:
        return item.number - self._first


class _TableRow(BoxRow):
    """The rows of a table with start_ns and end_ns, coloured by one of its categorical columns."""

    kind: Kind

    def __init__(self, source: Source, table: pd.DataFrame, column: str) -> None:
        self._start, self._end = table["start_ns"].to_numpy(np.int64), table["end_ns"].to_numpy(np.int64)
        # Where the host begins a step before the device ends the last, the earlier box gives way.
        end = np.minimum(self._end, np.append(self._start[1:], self._end[-1]))
        super().__init__(source, Boxes.of(self._start, end))
        self._codes, values = pd.factorize(table[column])
        self._values = [str(value) for value in values]
        self._inks = np.array([self.ink_of(value) for value in self._values])

    def ink_of(self, value: str) -> int:
        raise NotImplementedError

    def item(self, index: int) -> Item:
        return Item(self.kind, self.source, index, Span(int(self._start[index]), int(self._end[index])))

    def inks(self, indexes: Int64s) -> Ints:
        inks: Ints = self._inks[self._codes[indexes]]
        return inks


class StepRow(_TableRow):
    kind = Kind.STEP

    def __init__(self, source: Source) -> None:
        super().__init__(source, source.profile.steps, "kind")
        self._tokens = source.profile.steps["tokens"].to_numpy()

    def ink_of(self, value: str) -> int:
        return fixed_ink(value)

    def label(self, index: int) -> str:
        parts = [step_title(self._values[self._codes[index]], index)]
        parts.append(format_duration(int(self._end[index] - self._start[index])))
        if self._tokens[index] != NONE:
            parts.append(token_count(int(self._tokens[index])))
        return " · ".join(parts)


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


class ShareRow(Row):
    """Sets of time that do not overlap, stacked by their share of each pixel."""

    def __init__(self, series: Sequence[tuple[Intervals, int]], height: int) -> None:
        self.height = height
        self._series = [(Boxes.of(time.start, time.end), ink) for time, ink in series]

    def draw(self, surface: Surface, top: int) -> None:
        shares = [(boxes.shares(surface.columns), ink) for boxes, ink in self._series]
        surface.stack(surface.band(top, self.height - 1), shares)


class GapRow(BoxRow):
    """Idle time by cause. Zoomed out, each pixel stacks its causes, so that rare ones show too."""

    height = 28

    def __init__(self, source: Source) -> None:
        pieces, gaps = source.profile.pieces, source.profile.gaps
        super().__init__(source, Boxes.of(pieces.time.start, pieces.time.end))
        series = [(pieces.time.where(pieces.cause == c.code), fixed_ink(c)) for c in reversed(CAUSES)]
        self._causes = ShareRow(series, self.height)
        self._pieces = pieces
        self._gap_start, self._gap_end = gaps["start_ns"].to_numpy(), gaps["end_ns"].to_numpy()

    def draw(self, surface: Surface, top: int) -> None:
        if sample := self.boxes.sample(surface.columns):
            self._causes.draw(surface, top)
            surface.label_stack(surface.band(top, self.height - 1), sample.owner, self.label)

    def item(self, index: int) -> Item:
        gap = self._pieces.gap[index]
        return Item(Kind.GAP, self.source, index, Span(int(self._gap_start[gap]), int(self._gap_end[gap])))

    def label(self, index: int) -> str:
        return CAUSES[int(self._pieces.cause[index])].label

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
        surface.curve(surface.band(top, self.height - 1), low, high, fixed_ink("device_wait"))

    def item_at(self, time: int, reach: int) -> Item | None:
        index = int(self._time.searchsorted(time, side="right")) - 1
        if index < 0:
            return None
        start, end = self._time[index], self._time[min(index + 1, len(self._time) - 1)]
        return Item(Kind.COUNTER, self._source, index, Span(int(start), int(end)), self._number)
