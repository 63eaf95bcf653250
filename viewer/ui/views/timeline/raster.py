"""From sorted intervals to one value a pixel column. The cost follows the pixels, not the intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viewer.model.arrays import NONE, Bools, Floats, Int64s, Span

_LEVEL_BITS = 2  # the buckets of one level are four times as long as those of the level before
_FEW = 2048  # intervals that are quick to search


class Columns:
    """A span cut into at most `pixels` columns of whole nanoseconds.

    The edges are multiples of `2 ** shift`, which moves each by a quarter of a pixel at most.
    """

    def __init__(self, span: Span, pixels: int) -> None:
        count = min(pixels, span.length)
        whole, rest = divmod(span.length, count)
        steps = np.arange(count + 1, dtype=np.int64)
        self.shift = max(whole.bit_length() - 2, 0)
        edges = span.start + steps * whole + steps * rest // count
        self.edges: Int64s = (edges + (1 << self.shift >> 1)) >> self.shift << self.shift
        self.ends = self.edges[[0, -1]]
        self.lengths = np.diff(self.edges)
        self.halves = (self.lengths + 1) // 2
        self._of_pixel = None if count == pixels else np.arange(pixels) * count // pixels

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """One value a pixel. At the deepest zoom a nanosecond is wider than a pixel."""
        return values if self._of_pixel is None else values.take(self._of_pixel, axis=-1)


class Cut(NamedTuple):
    """At each edge of the columns, the latest interval to start before it."""

    number: Int64s  # NONE before the first
    end: Int64s
    total: Int64s  # the length of all intervals up to and including it


class Sample:
    """What each pixel of some rows holds. All rows go through NumPy together, which halves a frame's time."""

    def __init__(self, cuts: Sequence[Cut], columns: Columns) -> None:
        self._columns = columns
        self._latest, overhang, covered = (np.array(part) for part in zip(*cuts, strict=True))
        overhang -= columns.edges
        np.maximum(overhang, 0, out=overhang)
        covered -= overhang
        self._overhang = overhang[:, :-1]
        self._covered = covered[:, 1:] - covered[:, :-1]

    def shares(self) -> Floats:
        """How much of each pixel is covered."""
        return self._columns.spread(self._covered / self._columns.lengths)

    def owners(self) -> Int64s:
        """The interval that gives each pixel its colour, or NONE."""
        entering, last = self._latest[:, :-1], self._latest[:, 1:]
        # The interval that enters from the left keeps the pixel if it fills half of it.
        owners = np.where(self._overhang >= self._columns.halves, entering, last)
        np.putmask(owners, (entering == last) & (self._covered == 0), NONE)
        return self._columns.spread(owners)

    def touched(self, row: int, numbers: Int64s, offset: int) -> Bools:
        """Which pixels of a row hold one of these sorted intervals, whose numbers are `offset` too high."""
        latest = self._latest[row] + offset
        first = latest[:-1] + (self._overhang[row] == 0)
        return self._columns.spread(numbers.searchsorted(latest[1:], "right") > numbers.searchsorted(first))


class _Level(NamedTuple):
    """Of the intervals that start in each bucket of `2 ** shift` ns, the last.

    At an edge between buckets it gives the same answers as all of them would.
    """

    shift: int
    start: Int64s
    end: Int64s
    total: Int64s  # the length of all intervals up to and including this one
    number: Int64s | None  # among all intervals; None where none is left out


class Boxes:
    """Sorted intervals that do not overlap; some may be empty."""

    def __init__(self, start: Int64s, end: Int64s) -> None:
        # As plain arrays: a memory map's subclass slows every operation.
        self.start, self.end = np.asarray(start), np.asarray(end)
        self._levels = [_Level(0, self.start, self.end, np.cumsum(self.end - self.start), None)]
        self._add_levels()

    def __len__(self) -> int:
        return len(self.start)

    def span_of(self, index: int) -> Span:
        return Span(int(self.start[index]), int(self.end[index]))

    def cut(self, columns: Columns) -> Cut | None:
        """None when nothing is in view."""
        for level in self._levels:
            if level.shift <= columns.shift:
                break
        low, high = level.start.searchsorted(columns.ends).tolist()
        if high == low and (low == 0 or level.end[low - 1] <= columns.ends[0]):
            return None
        latest = level.start[low:high].searchsorted(columns.edges)
        latest += low - 1
        number = latest if level.number is None else level.number.take(latest)
        cut = Cut(number, level.end.take(latest), level.total.take(latest))
        if low == 0:
            before = slice(0, latest.searchsorted(0))
            cut.number[before], cut.end[before], cut.total[before] = NONE, columns.ends[0], 0
        return cut

    def nearest(self, time: int, reach: int) -> int:
        """The interval that holds a time, else the nearest within `reach`, else NONE."""
        after = int(self.start.searchsorted(time, side="right"))
        distances = []
        if after > 0:
            distances.append((time - int(self.end[after - 1]) + 1, after - 1))
        if after < len(self):
            distances.append((int(self.start[after]) - time, after))
        distance, index = min(distances, default=(0, NONE))
        return index if distance <= reach else NONE

    def _add_levels(self) -> None:
        """Searching a million starts for each pixel would miss the processor's cache at every step."""
        level = self._levels[0]
        if len(self) <= _FEW:
            return
        spacing = int(np.median(np.diff(self.start[len(self) // 2 :][: _FEW // 2])))
        shift = spacing.bit_length()
        while len(level.start) > _FEW:
            shift += _LEVEL_BITS
            buckets = level.start >> shift
            kept = np.flatnonzero(np.append(buckets[1:] != buckets[:-1], True))
            if len(kept) * 2 <= len(level.start):
                number = kept if level.number is None else level.number[kept]
                level = _Level(shift, level.start[kept], level.end[kept], level.total[kept], number)
                self._levels.insert(0, level)


def wide_runs(values: Int64s, width: float) -> tuple[Int64s, Int64s]:
    """Where each stretch of at least `width` equal values in a row starts and stops, in the flat array."""
    flat = values.ravel()
    changes = np.ones(len(flat) + 1, bool)
    np.not_equal(flat[1:], flat[:-1], out=changes[1:-1])
    changes[:: values.shape[1]] = True
    bounds = changes.nonzero()[0]
    wide = (bounds[1:] - bounds[:-1] >= width).nonzero()[0]
    return bounds[wide], bounds[1:][wide]


def stack_levels(shares: Floats, height: int) -> NDArray[np.uint8]:
    """A stacked chart: for each pixel, top row first, which series fills it; `len(shares)` for none."""
    stacked = np.cumsum(shares, axis=0)
    tops = np.rint(stacked * height).astype(np.int16)
    # Whatever is there, however brief, shows as a pixel of the largest series.
    tiny = ((tops[-1] == 0) & (stacked[-1] > 0)).nonzero()[0]
    if len(tiny):
        largest = shares[:, tiny].argmax(axis=0)
        tops[:, tiny] = np.arange(len(shares))[:, None] >= largest
    heights = np.arange(height - 1, -1, -1, dtype=np.int16)[:, None]
    levels = np.zeros((height, tops.shape[1]), np.uint8)
    for top in tops:
        levels += heights >= top
    return levels


def envelope(time: Int64s, value: Floats, columns: Columns) -> tuple[Floats, Floats]:
    """The lowest and highest value of a step curve in each pixel; NaN before its first sample."""
    seen = time.searchsorted(columns.edges)
    entering = np.where(seen[:-1] > 0, value[seen[:-1] - 1], np.nan)
    low, high = entering, entering.copy()
    changing = (seen[1:] > seen[:-1]).nonzero()[0]
    if len(changing):
        shown, firsts = value[: seen[-1]], seen[changing]
        low[changing] = np.fmin(low[changing], np.minimum.reduceat(shown, firsts))
        high[changing] = np.fmax(high[changing], np.maximum.reduceat(shown, firsts))
    return columns.spread(low), columns.spread(high)
