"""From sorted intervals to one value a pixel column. The cost follows the pixels, not the intervals."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viewer.model.arrays import NONE, Bools, Floats, Int64s, Span


class Columns:
    """A span cut into at most `pixels` columns of whole nanoseconds."""

    def __init__(self, span: Span, pixels: int) -> None:
        self.span = span
        self.pixels = pixels
        count = min(pixels, span.length)
        whole, rest = divmod(span.length, count)
        steps = np.arange(count + 1, dtype=np.int64)
        self.edges: Int64s = span.start + steps * whole + steps * rest // count
        self.lengths = np.diff(self.edges)
        self._of_pixel = None if count == pixels else np.arange(pixels) * count // pixels

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """One value a pixel. At the deepest zoom a nanosecond is wider than a pixel."""
        return values if self._of_pixel is None else values[self._of_pixel]


class Sample(NamedTuple):
    """What each pixel of a row holds. Its intervals are those from `first` up to `stop`."""

    owner: Int64s  # the interval that gives the pixel its colour, or NONE
    share: Floats  # how much of the pixel is covered
    first: Int64s
    stop: Int64s

    def holds_any(self, indexes: Int64s) -> Bools:
        """For each pixel, whether one of these sorted intervals touches it."""
        return indexes.searchsorted(self.stop) > indexes.searchsorted(self.first)


@dataclass(frozen=True)
class Boxes:
    """Sorted intervals that do not overlap; some may be empty."""

    start: Int64s
    end: Int64s
    total: Int64s  # of the lengths up to and including each

    @classmethod
    def of(cls, start: Int64s, end: Int64s) -> "Boxes":
        start, end = np.asarray(start), np.asarray(end)  # a memory map's subclass slows every operation
        lengths = end - start
        return cls(start, end, np.cumsum(lengths, out=lengths))

    def __len__(self) -> int:
        return len(self.start)

    def span_of(self, index: int) -> Span:
        return Span(int(self.start[index]), int(self.end[index]))

    def shares(self, columns: Columns) -> Floats | None:
        """How much of each pixel is covered; None when nothing is in view."""
        cut = self._cut(columns)
        return None if cut is None else columns.spread(cut[2])

    def sample(self, columns: Columns) -> Sample | None:
        cut = self._cut(columns)
        if cut is None:
            return None
        begun, overhang, share = cut
        first, stop = begun[:-1] - (overhang[:-1] > 0), begun[1:]
        # The interval that enters from the left keeps the pixel if it fills half of it.
        owner = np.where(overhang[:-1] * 2 >= columns.lengths, first, stop - 1)
        owner[stop == first] = NONE
        return Sample(*(columns.spread(values) for values in (owner, share, first, stop)))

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

    def _cut(self, columns: Columns) -> tuple[Int64s, Int64s, Floats] | None:
        """At each edge, how many intervals began before it and how far the last runs on; and the shares."""
        low = int(self.end.searchsorted(columns.span.start))
        high = int(self.start.searchsorted(columns.span.end))
        if high <= low:
            return None
        begun = self.start[low:high].searchsorted(columns.edges)
        begun += low
        last = begun - 1
        overhang = np.maximum(self.end[last] - columns.edges, 0)
        covered = self.total[last] - overhang
        if begun[0] == 0:
            before_all = slice(0, int(begun.searchsorted(1)))
            overhang[before_all] = covered[before_all] = 0
        return begun, overhang, (covered[1:] - covered[:-1]) / columns.lengths


def runs(values: Int64s) -> tuple[Int64s, Int64s]:
    """Where each stretch of equal values starts and stops."""
    bounds = np.concatenate(([0], (values[1:] != values[:-1]).nonzero()[0] + 1, [len(values)]))
    return bounds[:-1], bounds[1:]


def stack_levels(shares: list[Floats], height: int) -> NDArray[np.uint8]:
    """A stacked chart: for each pixel, top row first, which series fills it; `len(shares)` for none."""
    stacked = np.cumsum(shares, axis=0)
    tops = np.rint(stacked * height).astype(np.int16)
    # Whatever is there, however brief, shows as a pixel of the largest series.
    tiny = ((tops[-1] == 0) & (stacked[-1] > 0)).nonzero()[0]
    if len(tiny):
        largest = np.array(shares)[:, tiny].argmax(axis=0)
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
