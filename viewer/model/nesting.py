"""Stacking overlapping intervals into rows."""

import numpy as np

from viewer.model.arrays import Int32s, Int64s


def stack_depths(start: Int64s, end: Int64s) -> Int32s:
    """The row of each interval, such that no two in a row overlap and a child lies below its parent.

    The intervals must be sorted by start, and longest first among equal starts.
    """
    count = len(start)
    # An empty interval is given one nanosecond here, so that it cannot close before it opens.
    closed = np.searchsorted(np.sort(np.maximum(end, start + 1)), start, side="right")
    depth = (np.arange(count) - closed).astype(np.int32)
    if _rows_are_clean(start, end, depth):
        return depth
    return _push_down_overlaps(start, end, depth)


def _rows_are_clean(start: Int64s, end: Int64s, depth: Int32s) -> bool:
    order = _by_depth(depth)
    depth = depth[order]
    return not ((start[order[1:]] < end[order[:-1]]) & (depth[1:] == depth[:-1])).any()


def _by_depth(depth: Int32s) -> Int64s:
    # NumPy sorts 16-bit keys in linear time.
    small = depth.max(initial=0) <= np.iinfo(np.int16).max
    return np.argsort(depth.astype(np.int16) if small else depth, kind="stable")


def _push_down_overlaps(start: Int64s, end: Int64s, depth: Int32s) -> Int32s:
    """Real traces hold slices that overlap without nesting. Each moves down to a row with room."""
    order = _by_depth(depth)
    rows = np.split(order, np.flatnonzero(np.diff(depth[order])) + 1)
    level, pushed = 0, order[:0]
    while level < len(rows) or len(pushed):
        row = np.sort(np.concatenate([rows[level], pushed])) if level < len(rows) else pushed
        clash = np.zeros(len(row), bool)
        clash[1:] = start[row[1:]] < np.maximum.accumulate(end[row[:-1]])
        # In a chain of clashes every second one fits, once its predecessor has moved down.
        if clash.any():
            clash = _still_clashing(start[row], end[row], clash)
        depth[row[~clash]] = level
        level, pushed = level + 1, row[clash]
    return depth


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
