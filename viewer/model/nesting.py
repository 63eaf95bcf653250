"""Stacking overlapping intervals into rows."""

from heapq import heappop, heappush

import numpy as np

from viewer.model.arrays import Int32s, Int64s, Ints

_MOVES_PER_INTERVAL = 20


def by_start(start: Int64s, end: Int64s) -> Int64s:
    """The order by start, and longest first among equal starts."""
    order = np.argsort(start, kind="stable")
    ordered = start[order]
    # Ties are few, and a second key for all would double the time.
    tied = np.zeros(len(order), bool)
    tied[1:] = ordered[1:] == ordered[:-1]
    tied[:-1] |= tied[1:]
    members = order[tied]
    order[tied] = members[np.lexsort((-end[members], ordered[tied]))]
    return order


def by_number(numbers: Ints) -> Int64s:
    """The stable order of numbers that count from 0. NumPy sorts 16-bit keys in linear time."""
    return np.argsort(numbers.astype(np.min_scalar_type(numbers.max(initial=0))), kind="stable")


def stack_depths(start: Int64s, end: Int64s) -> Int32s:
    """The row of each interval, such that no two in a row overlap and a child lies below its parent.

    The intervals must be in the order of `by_start`.
    """
    # An empty interval is given one nanosecond here, so that it cannot close before it opens.
    closing = np.maximum(end, start + 1)
    if (closing[:-1] <= start[1:]).all():
        return np.zeros(len(start), np.int32)
    closing.sort(kind="stable")
    depth = np.arange(len(start), dtype=np.int32)
    depth -= np.searchsorted(closing, start, side="right")
    del closing
    order = by_number(depth)
    rows = np.split(order, np.cumsum(np.bincount(depth))[:-1])
    if any((start[row[1:]] < end[row[:-1]]).any() for row in rows):
        _push_down_overlaps(start, end, depth, rows)
    return depth


def _push_down_overlaps(start: Int64s, end: Int64s, depth: Int32s, rows: list[Int64s]) -> None:
    """Real traces hold slices that overlap without nesting. Each moves down to a row with room."""
    level, pushed, moves_left = 0, rows[0][:0], _MOVES_PER_INTERVAL * len(start)
    while level < len(rows) or len(pushed):
        moves_left -= len(pushed)
        if moves_left < 0:
            rest = np.sort(np.concatenate([pushed, *rows[level:]]))
            depth[rest] = level + _first_free_rows(start[rest], end[rest])
            return
        row = np.sort(np.concatenate([rows[level], pushed]), kind="stable") if level < len(rows) else pushed
        clash = np.zeros(len(row), bool)
        clash[1:] = start[row[1:]] < np.maximum.accumulate(end[row[:-1]])
        # In a chain of clashes every second one fits, once its predecessor has moved down.
        if clash.any():
            clash = _still_clashing(start[row], end[row], clash)
        depth[row[~clash]] = level
        level, pushed = level + 1, row[clash]


def _first_free_rows(start: Int64s, end: Int64s) -> Int64s:
    """For a heap of intervals that hardly nest at all, which would take quadratic time to push down."""
    busy: list[tuple[int, int]] = []
    free: list[int] = []
    rows = []
    for begins, ends in zip(start.tolist(), end.tolist(), strict=True):
        while busy and busy[0][0] <= begins:
            heappush(free, heappop(busy)[1])
        rows.append(heappop(free) if free else len(busy))
        heappush(busy, (ends, rows[-1]))
    return np.array(rows, np.int64)


def _still_clashing(start: Int64s, end: Int64s, clash: np.ndarray) -> np.ndarray:
    """Greedy fit, visiting only the intervals that clash."""
    last_clear_end = np.maximum.accumulate(np.where(clash, np.iinfo(np.int64).min, end))
    indexes = np.flatnonzero(clash & (start >= last_clear_end))
    busy_until = np.iinfo(np.int64).min
    for index, begins, ends in zip(
        indexes.tolist(), start[indexes].tolist(), end[indexes].tolist(), strict=True
    ):
        if begins >= busy_until:
            clash[index], busy_until = False, ends
    return clash
