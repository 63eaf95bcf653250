"""Sets of time, and their arithmetic."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.model.arrays import Bools, Int64s, Span, counting_from, search_from


@dataclass(frozen=True)
class Intervals:
    """Sorted, non-empty intervals that do not overlap."""

    start: Int64s
    end: Int64s

    @classmethod
    def empty(cls) -> "Intervals":
        return cls(np.empty(0, np.int64), np.empty(0, np.int64))

    @classmethod
    def of_span(cls, span: Span) -> "Intervals":
        return cls.merged(np.array([span.start], np.int64), np.array([span.end], np.int64))

    @classmethod
    def merged(cls, start: Int64s, end: Int64s) -> "Intervals":
        """The union of any intervals; those that touch become one."""
        start, end = _without_empty(start, end)
        if (start[1:] < start[:-1]).any():
            order = np.argsort(start, kind="stable")
            start, end = start[order], end[order]
        reach, opens = np.maximum.accumulate(end), np.ones(len(start), bool)
        opens[1:] = start[1:] > reach[:-1]
        return cls(start[opens], reach[np.roll(opens, -1)])

    @classmethod
    def joined(cls, sets: Iterable["Intervals"]) -> "Intervals":
        """The union of many sets, in one sort."""
        starts, ends = zip(*((each.start, each.end) for each in (cls.empty(), *sets)), strict=True)
        return cls.merged(np.concatenate(starts), np.concatenate(ends))

    def __len__(self) -> int:
        return len(self.start)

    @property
    def total(self) -> int:
        return int(self._running_total[-1])

    def union(self, other: "Intervals") -> "Intervals":
        return self.merged(np.concatenate([self.start, other.start]), np.concatenate([self.end, other.end]))

    def intersection(self, other: "Intervals") -> "Intervals":
        return self.overlaps(other)[0]

    def minus(self, other: "Intervals") -> "Intervals":
        return self.split(other)[1]

    def split(self, other: "Intervals") -> tuple["Intervals", "Intervals"]:
        """What lies inside the other set, and what lies outside it."""
        if not len(inside := self.intersection(other)):
            return inside, self
        # A stable sort of two sorted runs only merges them.
        start = np.sort(np.concatenate([self.start, inside.end]), kind="stable")
        end = np.sort(np.concatenate([inside.start, self.end]), kind="stable")
        return inside, Intervals(*_without_empty(start, end))

    def overlaps(self, other: "Intervals") -> tuple["Intervals", Int64s, Int64s]:
        """The pieces that both sets cover, and for each its interval's index in this set and in the other."""
        if len(other) < len(self):
            # Searching for the few among the many is the quicker way round.
            pieces, theirs, mine = other.overlaps(self)
            return pieces, mine, theirs
        first = np.searchsorted(other.end, self.start, side="right")
        counts = search_from(other.start, self.end, first, "left") - first
        mine = np.repeat(np.arange(len(self)), counts)
        theirs = counting_from(first, counts)
        start = np.maximum(self.start[mine], other.start[theirs])
        return Intervals(start, np.minimum(self.end[mine], other.end[theirs])), mine, theirs

    def touching(self, span: Span) -> slice:
        """The indexes of the intervals that overlap the span."""
        first = int(np.searchsorted(self.end, span.start, side="right"))
        stop = int(np.searchsorted(self.start, span.end, side="left"))
        return slice(first, max(first, stop) if span.length > 0 else first)

    def clipped(self, span: Span) -> "Intervals":
        part = self.touching(span)
        return Intervals(np.maximum(self.start[part], span.start), np.minimum(self.end[part], span.end))

    def where(self, chosen: Bools | Int64s) -> "Intervals":
        return Intervals(self.start[chosen], self.end[chosen])

    def contains(self, times: Int64s) -> Bools:
        if not len(self):
            return np.zeros(len(times), bool)
        begun = np.searchsorted(self.start, times, side="right")
        return (begun > 0) & (self.end[begun - 1] > times)

    def covered_before(self, times: Int64s) -> Int64s:
        """For each time, how much of the set lies before it."""
        if not len(self):
            return np.zeros(len(times), np.int64)
        begun = np.searchsorted(self.start, times, side="right")
        unfinished = np.where(begun > 0, np.maximum(self.end[begun - 1] - times, 0), 0)
        return self._running_total[begun] - unfinished

    def covered(self, start: Int64s, end: Int64s) -> Int64s:
        """For each pair of times, how much of the set lies between them."""
        return self.covered_before(end) - self.covered_before(start)

    def total_in(self, span: Span | None) -> int:
        return self.total if span is None else int(np.diff(self.covered_before(np.array(span)))[0])

    @cached_property
    def _running_total(self) -> Int64s:
        return np.concatenate([[0], np.cumsum(self.end - self.start)])


def _without_empty(start: Int64s, end: Int64s) -> tuple[Int64s, Int64s]:
    real = end > start
    return (start, end) if real.all() else (start.compress(real), end.compress(real))
