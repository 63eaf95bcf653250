"""Finding slices by name, and walking through the matches in time order."""

import re
from collections.abc import Callable, Sequence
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


class Matches:
    """Ordered by start, then by rank and slice. Sorting millions would be slow, so each move scans."""

    def __init__(self, parts: Sequence[Slices], slices: list[Int64s]) -> None:
        self.slices = slices  # of each rank, sorted
        starts = [part.start.take(found) for part, found in zip(parts, slices, strict=True)]
        self._starts = starts[0] if len(starts) == 1 else np.concatenate(starts)
        self._firsts = np.cumsum([0, *map(len, slices)])

    def __len__(self) -> int:
        return len(self._starts)

    def first_from(self, time: int) -> Match | None:
        """The first match that starts at or after a time; past the last, the very first."""
        return self._earliest(self._starts >= time) if len(self) else None

    def after(self, match: Match) -> Match:
        position = self._position(match)
        later = self._starts > match.start_ns
        later[position + 1 :] |= self._starts[position + 1 :] == match.start_ns
        return self._earliest(later)

    def before(self, match: Match) -> Match:
        earlier = self._earlier(self._position(match))
        if not earlier.any():
            earlier = ~earlier
        latest = self._starts.max(where=earlier, initial=np.iinfo(np.int64).min)
        return self._match(int(np.flatnonzero(earlier & (self._starts == latest))[-1]))

    def _earliest(self, among: Bools) -> Match:
        if not among.any():
            among = ~among
        earliest = self._starts.min(where=among, initial=np.iinfo(np.int64).max)
        return self._match(int((among & (self._starts == earliest)).argmax()))

    def _earlier(self, position: int) -> Bools:
        earlier: Bools = self._starts < self._starts[position]
        earlier[:position] |= self._starts[:position] == self._starts[position]
        return earlier

    def _position(self, match: Match) -> int:
        return int(self._firsts[match.part] + self.slices[match.part].searchsorted(match.slice))

    def _match(self, position: int) -> Match:
        part = int(self._firsts.searchsorted(position, side="right")) - 1
        index = int(self.slices[part][position - self._firsts[part]])
        return Match(part, index, int(self._starts[position]), int(np.count_nonzero(self._earlier(position))))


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
