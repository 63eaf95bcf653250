"""Finding slices by name, and walking through the matches in time order."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewer.model.arrays import Bools, Int64s
from viewer.model.slices import Slices

_BLOCK = 1 << 16


class Match(NamedTuple):
    part: int  # which of the searched ranks
    slice: int
    start_ns: int
    ordinal: int  # from 0, in time order


class _Place(NamedTuple):
    """Matches are walked in the order of these."""

    start_ns: int
    part: int
    slice: int


_BEFORE_ALL = _Place(int(np.iinfo(np.int64).min), 0, 0)
_AFTER_ALL = _Place(int(np.iinfo(np.int64).max), 0, 0)


@dataclass(frozen=True)
class _Row:
    """The matches in one row of a lane, where they are already in time order."""

    part: int
    first: int  # the row's first slice
    starts: Int64s  # of all its slices
    matches: Int64s

    def count_before(self, place: _Place) -> int:
        low = self.first + int(self.starts.searchsorted(place.start_ns, "left"))
        high = self.first + int(self.starts.searchsorted(place.start_ns, "right"))
        among_equals = min(max(place.slice, low), high)
        cut = among_equals if self.part == place.part else high if self.part < place.part else low
        return int(self.matches.searchsorted(cut))

    def place(self, number: int) -> _Place:
        index = int(self.matches[number])
        return _Place(int(self.starts[index - self.first]), self.part, index)


class Matches:
    """Sorting millions would be slow, so each move searches every row."""

    def __init__(self, parts: Sequence[Slices], slices: list[Int64s]) -> None:
        self.slices = slices  # of each rank, sorted
        self._rows = [
            _Row(number, row.start, part.start[row], matches)
            for number, (part, found) in enumerate(zip(parts, slices, strict=True))
            for lane in part.lanes
            for row in lane.rows
            if len(matches := found[found.searchsorted(row.start) : found.searchsorted(row.stop)])
        ]

    def __len__(self) -> int:
        return sum(map(len, self.slices))

    def first_from(self, time: int) -> Match | None:
        """The first match that starts at or after a time; past the last, the very first."""
        return self._first_from(_Place(time, 0, 0)) if len(self) else None

    def after(self, match: Match) -> Match:
        return self._first_from(_Place(match.start_ns, match.part, match.slice + 1))

    def before(self, match: Match) -> Match:
        return self._last_before(_Place(match.start_ns, match.part, match.slice))

    def _first_from(self, place: _Place) -> Match:
        counts = [(row, row.count_before(place)) for row in self._rows]
        later = [row.place(count) for row, count in counts if count < len(row.matches)]
        if not later:
            return self._first_from(_BEFORE_ALL)
        start, part, index = min(later)
        return Match(part, index, start, sum(count for _row, count in counts))

    def _last_before(self, place: _Place) -> Match:
        counts = [(row, row.count_before(place)) for row in self._rows]
        earlier = [row.place(count - 1) for row, count in counts if count]
        if not earlier:
            return self._last_before(_AFTER_ALL)
        start, part, index = max(earlier)
        return Match(part, index, start, sum(count for _row, count in counts) - 1)


def search(
    parts: Sequence[Slices], text: str, *, match_case: bool = False, whole_word: bool = False
) -> Matches:
    """The slices of one or more ranks whose name holds the text, taken literally."""
    test = _name_test(text, match_case, whole_word)
    return Matches(parts, [_named(part, part.names_where(test)) for part in parts])


def _named(slices: Slices, wanted: Bools) -> Int64s:
    """In blocks, because NumPy first widens the indexes, and a copy of millions is slow."""
    chosen = np.empty(len(slices), bool)
    for first in range(0, len(slices), _BLOCK):
        chosen[first : first + _BLOCK] = wanted.take(slices.name[first : first + _BLOCK])
    return np.flatnonzero(chosen)


def _name_test(text: str, match_case: bool, whole_word: bool) -> Callable[[str], object]:
    wanted = text if match_case else text.casefold()
    word = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)")

    def test(name: str) -> object:
        name = name if match_case else name.casefold()
        return wanted in name and (not whole_word or word.search(name))

    return test
