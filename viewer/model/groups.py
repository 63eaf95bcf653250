"""Rows gathered by equal keys, and figures for each group."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewer.model.arrays import NONE, Bools, Floats, Int64s, Ints, ratio, take
from viewer.model.nesting import by_number
from viewer.model.texts import Texts

_SMALL_RANGE = 1 << 12  # of values, for which a table of them all is quicker than hashing


class Groups:
    """Groups are numbered in the order of their keys. A group's rows keep their order."""

    def __init__(self, *keys: Ints | Bools | Texts) -> None:
        self.number = np.zeros(len(keys[0]), np.int64)  # for each row
        for key in keys:
            codes, distinct = ranked(key.codes if isinstance(key, Texts) else key)
            self.number = ranked(self.number * len(distinct) + codes)[0] if self.number.any() else codes
        self.sizes = np.bincount(self.number)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def first(self) -> Int64s:
        """Each group's first row."""
        first = np.full(len(self), len(self.number), np.int64)
        np.minimum.at(first, self.number, np.arange(len(self.number)))
        return first

    @property
    def members(self) -> list[Int64s]:
        return np.split(self._order, self._starts[1:]) if len(self) else []

    @property
    def place(self) -> Int64s:
        """For each row, how many of its group come before it."""
        place = np.empty(len(self.number), np.int64)
        place[self._order] = np.arange(len(place)) - np.repeat(self._starts, self.sizes)
        return place

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        return sum_per_group(self.number, values, len(self))

    def mean(self, values: NDArray[Any]) -> Floats:
        return ratio(self.sum(values), self.sizes)

    def min(self, values: NDArray[Any]) -> NDArray[Any]:
        """NaN only for a group that holds nothing else. So is `max`."""
        return np.fmin.reduceat(values[self._order], self._starts)

    def max(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.fmax.reduceat(values[self._order], self._starts)

    def largest(self, values: NDArray[Any]) -> Int64s:
        """The first row of each group that has its largest value."""
        return largest_per_group(self.number, values, len(self))

    def quantile(self, values: NDArray[Any], share: float, *, lower: bool = False) -> NDArray[Any]:
        """Between two values it interpolates, or takes the `lower`."""
        ordered, place = values[np.lexsort((values, self.number))], (self.sizes - 1) * share
        low, high = (ordered[self._starts + whole(place).astype(np.int64)] for whole in (np.floor, np.ceil))
        return np.asarray(low if lower else low + (high - low) * (place % 1))

    def running_max(self, values: Int64s) -> Int64s:
        """For each row, the largest value of its group up to it."""
        ordered, several = values[self._order], self.sizes > 1
        for first, size in zip(self._starts[several].tolist(), self.sizes[several].tolist(), strict=True):
            np.maximum.accumulate(ordered[first : first + size], out=ordered[first : first + size])
        running = np.empty_like(ordered)
        running[self._order] = ordered
        return running

    def reach(self, values: Int64s, at_first: int) -> Int64s:
        """For each row, the largest value of its group before it."""
        reach = np.empty_like(values)
        reach[self._order[1:]] = self.running_max(values)[self._order[:-1]]
        reach[self._order[self._starts]] = at_first
        return reach

    @cached_property
    def _order(self) -> Int64s:
        return by_number(self.number)

    @cached_property
    def _starts(self) -> Int64s:
        return np.cumsum(self.sizes) - self.sizes


def ranked(values: Ints | Bools) -> tuple[Int64s, Int64s]:
    """For each value its place among the distinct ones, and those, lowest first."""
    numbers = values.astype(np.int64, copy=False)
    low, high = (int(numbers.min()), int(numbers.max())) if len(numbers) else (0, 0)
    if high - low > max(2 * len(numbers), _SMALL_RANGE):
        codes, distinct = factorise(numbers)
        order = np.argsort(distinct)
        return np.argsort(order)[codes], distinct[order]
    offsets, present = numbers - low, np.zeros(high - low + 1, bool)
    present[offsets] = True
    return (np.cumsum(present) - 1)[offsets], np.flatnonzero(present) + low


def factorise(values: Ints) -> tuple[Int64s, Int64s]:
    """As `ranked`, but in the order in which the values first occur."""
    from viewer.support.arrow import from_arrow, to_arrow  # late, as the window opens without Arrow

    encoded = to_arrow(values).dictionary_encode()
    return from_arrow(encoded.indices).astype(np.int64), from_arrow(encoded.dictionary).astype(np.int64)


def repeated(values: Ints) -> Bools:
    """Whether each value occurs in another row too."""
    codes = ranked(values)[0]
    return (np.bincount(codes) > 1)[codes]


def sum_per_group(group: Ints, size: NDArray[Any], groups: int) -> NDArray[Any]:
    total = np.zeros(groups, np.result_type(size, np.int64))
    np.add.at(total, group, size)
    return total


def largest_per_group(group: Ints, size: NDArray[Any], groups: int) -> Int64s:
    """For each group number, the index of its largest member, or NONE."""
    most = np.full(groups, size.min(initial=0))
    np.maximum.at(most, group, size)
    winners = np.flatnonzero(size == most[group])[::-1]
    found = np.full(groups, NONE, np.int64)
    found[group[winners]] = winners
    return found


def last_up_to(group: Ints, key: Ints, wanted_group: Ints, limit: Ints) -> Int64s:
    """For each limit, the row of its group with the greatest key that is not above it, or NONE."""
    order = np.lexsort((np.append(key, limit), np.append(group, wanted_group)))
    is_limit = order >= len(key)
    latest = np.maximum.accumulate(np.where(is_limit, NONE, np.arange(len(order))))
    found = np.empty(len(limit), np.int64)
    found[order[is_limit] - len(key)] = take(order, latest[is_limit])
    return np.where(take(group, found) == wanted_group, found, NONE)
