"""Names for the column types, and the index that means "none"."""

from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Int64s = NDArray[np.int64]
Int32s = NDArray[np.int32]
Int8s = NDArray[np.int8]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Selection = Ints | Bools | slice  # of rows

NONE = -1


class Span(NamedTuple):
    """A stretch of time in nanoseconds since the epoch; the end is not part of it."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start


def rows_by(numbers: Ints, among: Bools | None = None) -> dict[int, Int64s]:
    """The rows that hold each number, lowest number first. One sort spares a scan for each number."""
    rows = np.arange(len(numbers)) if among is None else np.flatnonzero(among)
    chosen = numbers if among is None else numbers[rows]
    if len(rows) and (chosen == chosen[0]).all():
        return {int(chosen[0]): rows}
    order = rows[np.argsort(chosen, kind="stable")]
    ordered = numbers[order]
    cuts = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist(), len(order)] if len(order) else []
    return {int(ordered[first]): order[first:stop] for first, stop in pairwise(cuts)}


def union(*columns: Ints) -> Int64s:
    """Sorted, each once. For many distinct values this is far quicker than `np.unique`, which hashes."""
    ordered = np.concatenate(columns, dtype=np.int64)
    ordered.sort(kind="stable")
    return ordered.compress(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])


def take(column: NDArray[Any], index: Ints, missing: object = NONE) -> NDArray[Any]:
    """`column[index]`, with `missing` wherever the index is NONE."""
    if len(column) == 0:
        return np.full(len(index), missing, column.dtype)
    values: NDArray[Any] = column[index]
    values[index == NONE] = missing
    return values


def positions(keys: Ints, wanted: Ints) -> Int64s:
    """Where each wanted value first occurs among the keys, or NONE. NONE itself is never found."""
    order = np.argsort(keys, kind="stable")  # quick, since ids are mostly in order
    at = take(order, np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1))
    return np.where((take(keys, at) == wanted) & (wanted != NONE), at, NONE)


def search_from(ordered: Ints, wanted: Ints, least: Int64s, side: Literal["left", "right"]) -> Int64s:
    """`np.searchsorted`, where no answer is below `least`. Most are that or the next, which is soon seen."""
    if not len(ordered):
        return least
    is_passed = np.less if side == "left" else np.less_equal
    place = least + (is_passed(ordered.take(least, mode="clip"), wanted) & (least < len(ordered)))
    further = np.flatnonzero(is_passed(ordered.take(place, mode="clip"), wanted))
    place[further] = np.searchsorted(ordered, wanted[further], side)
    return place


def first_of_run(ordered: Ints) -> Int64s:
    """For each of the sorted values, where the first that equals it stands."""
    first = np.arange(len(ordered))
    first[1:][ordered[1:] == ordered[:-1]] = 0
    return np.maximum.accumulate(first)


def counting_from(first: Int64s, counts: Int64s) -> Int64s:
    """So many numbers from each first one upwards, one run after the other."""
    before = np.cumsum(counts) - counts
    numbers: Int64s = np.arange(counts.sum()) + np.repeat(first - before, counts)
    return numbers


def median(values: NDArray[Any]) -> float:
    """NaN where there are none."""
    return float(np.median(values)) if len(values) else np.nan


def ratio(above: NDArray[Any], below: NDArray[Any] | float) -> Floats:
    """A division in which zero below is no fault: the result is then NaN or infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(above / below, np.float64)


def recorded(values: Floats) -> Floats:
    return values[~np.isnan(values)]
