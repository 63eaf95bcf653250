"""Finding texts, and walking through the matches in time order."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.model.arrays import Bools, Int64s
from viewer.support.arrow import from_arrow, texts_to_arrow
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_NO_WORD = r"[^\pL\pN_]"
_ENDS_WITH_ORDINAL = re.compile(r"[ #]\d+$")


class Pattern:
    """What is searched for. Arrow matches with RE2, so no pattern can take long or hold up the window."""

    def __init__(
        self, text: str, *, match_case: bool = False, whole_word: bool = False, regex: bool = False
    ) -> None:
        """Plain text is taken literally, except that a bar separates alternatives."""
        if not regex:
            text = "|".join(map(_literal, alternatives(text)))
        if whole_word:
            text = f"(?:^|{_NO_WORD})(?:{text})(?:$|{_NO_WORD})"
        self._regex = f"(?m{'' if match_case else 'i'}){text}"

    def among(self, texts: pa.Array) -> Bools:
        """Which of the result of `searchable` match."""
        try:
            return from_arrow(pc.match_substring_regex(texts, self._regex))
        except pa.ArrowInvalid as error:
            raise ViewerError(_("Not a valid pattern"), str(error), "") from None


def alternatives(text: str) -> list[str]:
    """The parts between bars, which a Chinese keyboard types in full width."""
    return [choice for part in re.split("[|｜]", text) if (choice := " ".join(part.split()))] or [text]


def searchable(texts: Iterable[str]) -> pa.Array:
    """A text may have several lines, one for each way in which it is shown."""
    return texts_to_arrow(texts)


def _literal(text: str) -> str:
    """`step 1` does not mean step 12."""
    return re.escape(text) + (r"(?:$|\D)" if _ENDS_WITH_ORDINAL.search(text) else "")


class Hits(NamedTuple):
    """The matches in one row of a timeline."""

    starts: Int64s  # of all that is in the row, sorted
    indexes: Int64s  # into `starts`, sorted


class Match(NamedTuple):
    row: int  # which of the Hits
    number: int  # an index into its `starts`
    start_ns: int
    ordinal: int  # from 0, in time order


class _Place(NamedTuple):
    """Matches are walked in the order of these."""

    start_ns: int
    row: int
    number: int


_BEFORE_ALL = _Place(int(np.iinfo(np.int64).min), 0, 0)
_AFTER_ALL = _Place(int(np.iinfo(np.int64).max), 0, 0)


class Matches:
    """Sorting millions would be slow, so each move searches every row."""

    def __init__(self, rows: Sequence[Hits]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return sum(len(row.indexes) for row in self._rows)

    def first_from(self, time: int) -> Match | None:
        """The first match that starts at or after a time; past the last, the very first."""
        return self._first_from(_Place(time, 0, 0)) if len(self) else None

    def after(self, match: Match) -> Match:
        return self._first_from(_Place(match.start_ns, match.row, match.number + 1))

    def before(self, match: Match) -> Match:
        return self._last_before(_Place(match.start_ns, match.row, match.number))

    def _first_from(self, place: _Place) -> Match:
        counts = self._counts_before(place)
        later = [self._place(row, n) for row, n in enumerate(counts) if n < len(self._rows[row].indexes)]
        if not later:
            return self._first_from(_BEFORE_ALL)
        start, row, number = min(later)
        return Match(row, number, start, sum(counts))

    def _last_before(self, place: _Place) -> Match:
        counts = self._counts_before(place)
        earlier = [self._place(row, count - 1) for row, count in enumerate(counts) if count]
        if not earlier:
            return self._last_before(_AFTER_ALL)
        start, row, number = max(earlier)
        return Match(row, number, start, sum(counts) - 1)

    def _counts_before(self, place: _Place) -> list[int]:
        counts = []
        for row, (starts, indexes) in enumerate(self._rows):
            low = int(starts.searchsorted(place.start_ns, "left"))
            high = int(starts.searchsorted(place.start_ns, "right"))
            among_equals = min(max(place.number, low), high)
            cut = among_equals if row == place.row else high if row < place.row else low
            counts.append(int(indexes.searchsorted(cut)))
        return counts

    def _place(self, row: int, hit: int) -> _Place:
        number = int(self._rows[row].indexes[hit])
        return _Place(int(self._rows[row].starts[number]), row, number)
