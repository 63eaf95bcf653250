"""Finding the slice that each row of a kernel table describes."""

import numpy as np
import pandas as pd

from viewer.model.arrays import NONE, Int64s

# Releases that wrote times as floating-point numbers disagree with themselves by a few hundred nanoseconds.
_START_TOLERANCE_NS = 1_000
_DURATION_TOLERANCE_NS = 10


def match_rows(rows: pd.DataFrame, tasks: pd.DataFrame, by_duration: bool) -> Int64s:
    """For each row, the position of its task, or NONE. Both tables have name, start_ns and duration_ns.

    Where the rows' start times are of no use, `by_duration` goes by name and duration alone.
    """
    names = tasks["name"].cat.categories.get_indexer(rows["name"].cat.categories)
    row_name, task_name = names[rows["name"].cat.codes.to_numpy()], tasks["name"].cat.codes.to_numpy(np.int64)
    key, tie, tolerance = "start_ns", "duration_ns", _START_TOLERANCE_NS
    if by_duration:
        key, tie, tolerance = tie, key, _DURATION_TOLERANCE_NS
    mine = pd.DataFrame({"group": row_name, "key": rows[key].to_numpy(), "tie": rows[tie].to_numpy()})
    theirs = pd.DataFrame({"group": task_name, "key": tasks[key].to_numpy(), "tie": tasks[tie].to_numpy()})
    match = _in_order(mine, theirs, tolerance)
    _fill_nearest(match, mine, theirs, tolerance)
    if not by_duration:
        # The trace and the table may name the same task differently.
        mine["group"], theirs["group"] = rows["collective"].to_numpy(), tasks["collective"].to_numpy()
        _fill_nearest(match, mine, theirs, tolerance)
    return match


def _in_order(mine: pd.DataFrame, theirs: pd.DataFrame, tolerance: int) -> Int64s:
    """Pair the n-th row of a name with the n-th task of that name. A whole capture needs no more."""
    match = np.full(len(mine), NONE, np.int64)
    if theirs.empty:
        return match
    my_order, their_order = (np.lexsort((side["tie"], side["key"], side["group"])) for side in (mine, theirs))
    my_group, their_group = mine["group"].to_numpy()[my_order], theirs["group"].to_numpy()[their_order]
    nth = np.arange(len(mine)) - np.searchsorted(my_group, my_group)
    first, stop = np.searchsorted(their_group, my_group), np.searchsorted(their_group, my_group, "right")
    same_count = stop - first == np.searchsorted(my_group, my_group, "right") - np.searchsorted(
        my_group, my_group
    )
    partner = their_order[np.minimum(first + nth, len(theirs) - 1)]
    close = np.abs(mine["key"].to_numpy()[my_order] - theirs["key"].to_numpy()[partner]) <= tolerance
    match[my_order] = np.where(same_count & close, partner, NONE)
    return match


def _fill_nearest(match: Int64s, mine: pd.DataFrame, theirs: pd.DataFrame, tolerance: int) -> None:
    """Give the rows that are still unmatched the nearest free task of their group."""
    # Rows that want the same task get it one round at a time; a few streams can start at the same instant.
    for _round in range(8):
        free = np.ones(len(theirs), bool)
        free[match[match != NONE]] = False
        if not free.any() or (match != NONE).all():
            return
        pairs = pd.merge_asof(
            mine[match == NONE].reset_index(names="row").sort_values("key"),
            theirs[free].reset_index(names="task").sort_values("key"),
            on="key",
            by="group",
            tolerance=tolerance,
            direction="nearest",
        ).dropna(subset="task")
        if pairs.empty:
            return
        pairs["distance"] = (pairs["tie_x"] - pairs["tie_y"]).abs()
        pairs = pairs.sort_values("distance", kind="stable").drop_duplicates("task")
        match[pairs["row"].to_numpy(np.int64)] = pairs["task"].to_numpy(np.int64)
