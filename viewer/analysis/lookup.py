"""Column lookups that several analyses share."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewer.model.arrays import NONE, Bools, Int64s, Ints, Selection, Span, positions, take
from viewer.model.groups import Groups, ranked, repeated
from viewer.model.intervals import Intervals
from viewer.model.rank import COMMUNICATION_CORE, Rank
from viewer.model.rows import Rows
from viewer.model.slices import LaneKind, Slices
from viewer.model.texts import Texts

_FIRST_SIZE = re.compile(r'^"?(\d{1,9})\b')


def named(slices: Slices, pattern: re.Pattern[str], *kinds: LaneKind, thread: int | None = None) -> Int64s:
    """The slices on such lanes whose name matches, by start."""
    return slices.select(slices.names_where(pattern.search, *kinds), *kinds, thread=thread)


def time_of(slices: Slices, indexes: Ints) -> Intervals:
    return Intervals.merged(slices.start[indexes], slices.end[indexes])


def longest_of(times: Intervals) -> Span:
    index = int((times.end - times.start).argmax())
    return Span(int(times.start[index]), int(times.end[index]))


def last_before(ordered: Ints, limits: Ints) -> Int64s:
    """For each limit, the greatest value below it, or NONE."""
    return take(ordered, np.searchsorted(ordered, limits) - 1).astype(np.int64)


def first_from(ordered: Ints, limits: Ints) -> Int64s:
    """For each limit, the least value that is not below it, or NONE."""
    return np.append(ordered, NONE)[np.searchsorted(ordered, limits)].astype(np.int64)


def count_between(ordered: Ints, low: Ints, high: Ints) -> Int64s:
    return np.searchsorted(ordered, high) - np.searchsorted(ordered, low)


def number_groups(keys: Iterable[Texts]) -> tuple[Int64s, Int64s]:
    """A number for each row's combination of keys, in the order seen, and each number's first row."""
    groups = Groups(*keys)
    order = np.argsort(first := groups.first)
    return np.argsort(order)[groups.number], first[order]


def totals_by(keys: Texts, amounts: NDArray[Any]) -> dict[str, Any]:
    """For each text that occurs, largest first."""
    sums = Rows({"key": keys, "amount": amounts}).gathered("key", amount=Groups.sum)
    return dict(sums.sorted_by("-amount").tuples("key", "amount"))


def commonest(values: Ints) -> int:
    """The most frequent value other than NONE, or NONE."""
    distinct, counts = np.unique(values[values != NONE], return_counts=True)
    return int(distinct[counts.argmax()]) if len(distinct) else NONE


def median_row(rows: Rows, key: str) -> int:
    """The number of the row with the median value; of two in the middle, the lower."""
    return int(rows.numbers[np.argsort(rows[key], kind="stable")[(len(rows) - 1) // 2]])


def matching(column: Texts, pattern: re.Pattern[str], among: Selection = slice(None)) -> Bools:
    return column.where(pattern.search, among)


def size_in(shapes: Texts, pattern: re.Pattern[str] = _FIRST_SIZE) -> Int64s:
    """The number that the pattern finds in each row, or NONE. By default, its first input's first size."""
    codes, used = ranked(shapes.codes)
    found = (pattern.search(shapes.names[code]) for code in used.tolist())
    return np.array([int(match[1]) if match else NONE for match in found], np.int64)[codes]


def kernel_rows(rank: Rank, pattern: re.Pattern[str]) -> Int64s:
    """The rows of `rank.kernels` for computing kernels whose name or type matches."""
    kernels = rank.kernels
    computing = kernels.texts("core") != COMMUNICATION_CORE
    return np.flatnonzero(
        matching(kernels.texts("name"), pattern, computing)
        | matching(kernels.texts("type"), pattern, computing)
    )


def texts(names: list[str], codes: Ints) -> Texts:
    """A column of `names[codes]`, with "" for NONE. It reads only the names in use."""
    codes, used = ranked(codes)
    return Texts.of(names[code] if code != NONE else "" for code in used.tolist())[codes]


def recorded_transfers(rank: Rank, names: Texts) -> Rows:
    """The vendor's link, size_bytes, transit_ns and bandwidth_gb_s for each call, or "" and NaN."""
    figures, transfers = ("size_bytes", "transit_ns", "bandwidth_gb_s"), rank.transfers
    if transfers is None:
        return Rows({"link": Texts.blank(len(names)), **dict.fromkeys(figures, np.nan)})
    # Where a name repeats, nothing says which of its calls the vendor's figures describe.
    known = transfers[~repeated(transfers.texts("name").codes)]
    listed, link = known.texts("name"), known.texts("link")
    row = positions(listed.codes, names.codes_in(listed.names))
    found = {name: take(known[name], row, np.nan) for name in figures}
    found["transit_ns"][repeated(names.codes) | (found["transit_ns"] <= 0)] = np.nan
    return Rows({"link": Texts.picked(link.names, take(link.codes, row)), **found})
