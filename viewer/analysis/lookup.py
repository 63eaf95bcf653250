"""Column lookups that several analyses share."""

import re
from collections.abc import Iterable
from typing import cast

import numpy as np
import pandas as pd

from viewer.model.arrays import NONE, Bools, Int64s, Ints, Span, take
from viewer.model.intervals import Intervals
from viewer.model.rank import COMMUNICATION_CORE, Rank
from viewer.model.slices import LaneKind, Slices


def named(slices: Slices, pattern: re.Pattern[str], *kinds: LaneKind, thread: int | None = None) -> Int64s:
    """The slices on such lanes whose name matches, by start."""
    return slices.select(slices.names_where(pattern.search, *kinds), *kinds, thread=thread)


def time_of(slices: Slices, indexes: Ints) -> Intervals:
    return Intervals.merged(slices.start[indexes], slices.end[indexes])


def longest_of(times: Intervals) -> Span:
    index = int((times.end - times.start).argmax())
    return Span(int(times.start[index]), int(times.end[index]))


def positions(column: Ints, wanted: Ints) -> Int64s:
    """Where each wanted value stands in the column, or NONE."""
    order = np.argsort(column, kind="stable")
    at = take(order, np.minimum(np.searchsorted(column[order], wanted), len(column) - 1))
    return np.where((take(column, at) == wanted) & (wanted != NONE), at, NONE)


def last_before(ordered: Ints, limits: Ints) -> Int64s:
    """For each limit, the greatest value below it, or NONE."""
    return take(ordered, np.searchsorted(ordered, limits) - 1).astype(np.int64)


def first_from(ordered: Ints, limits: Ints) -> Int64s:
    """For each limit, the least value that is not below it, or NONE."""
    return np.append(ordered, NONE)[np.searchsorted(ordered, limits)].astype(np.int64)


def count_between(ordered: Ints, low: Ints, high: Ints) -> Int64s:
    return np.searchsorted(ordered, high) - np.searchsorted(ordered, low)


def largest_per_group(group: Ints, size: Ints, groups: int) -> Int64s:
    """For each group number, the index of its largest member, or NONE."""
    most = np.full(groups, np.iinfo(np.int64).min)
    np.maximum.at(most, group, size)
    winners = np.flatnonzero(size == most[group])[::-1]
    found = np.full(groups, NONE, np.int64)
    found[group[winners]] = winners
    return found


def sum_per_group(group: Ints, size: Ints, groups: int) -> Int64s:
    total = np.zeros(groups, np.int64)
    np.add.at(total, group, size)
    return total


def number_groups(keys: Iterable[pd.Categorical], size: int) -> tuple[Int64s, Int64s]:
    """A number for each row's combination of keys, and for each number one row that has it."""
    code = np.zeros(size, np.int64)
    for values in keys:
        code = pd.factorize(code * (len(values.categories) + 1) + values.codes)[0]
    example = np.empty(code.max(initial=NONE) + 1, np.int64)
    example[code] = np.arange(size)
    return code, example


def commonest(values: Ints) -> int:
    """The most frequent value other than NONE, or NONE."""
    distinct, counts = np.unique(values[values != NONE], return_counts=True)
    return int(distinct[counts.argmax()]) if len(distinct) else NONE


def matching(column: "pd.Series[str]", pattern: re.Pattern[str], among: Bools | slice = slice(None)) -> Bools:
    """For a categorical column, whether each row's text matches. Only texts `among` some rows are tried."""
    values = cast("pd.Categorical[str]", column.array)
    categories, codes = values.categories, values.codes
    tried = np.flatnonzero(np.bincount(codes[among], minlength=len(categories)))
    hits = np.zeros(len(categories), bool)
    hits[tried] = [bool(pattern.search(text)) for text in categories.take(tried).to_numpy(object)]
    return np.asarray(hits[codes])


def kernel_rows(rank: Rank, pattern: re.Pattern[str]) -> Int64s:
    """The rows of `rank.kernels` for computing kernels whose name or type matches."""
    kernels = rank.kernels
    computing = (kernels["core"] != COMMUNICATION_CORE).to_numpy()
    return np.flatnonzero(
        matching(kernels["name"], pattern, computing) | matching(kernels["type"], pattern, computing)
    )


def texts(names: list[str], codes: Ints) -> pd.Categorical:
    """A categorical column of `names[codes]`, with "" for NONE."""
    used, codes = np.unique(codes, return_inverse=True)
    return pd.Categorical([names[code] if code != NONE else "" for code in used]).take(codes)
