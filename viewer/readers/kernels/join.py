"""Finding the slice that each row of a kernel table describes."""

import numpy as np

from viewer.model.arrays import NONE, Int64s
from viewer.model.groups import Groups, last_up_to
from viewer.model.nesting import by_number, by_start
from viewer.model.rows import Rows

# Releases that wrote times as floating-point numbers disagree with themselves by a few hundred nanoseconds.
_START_TOLERANCE_NS = 1_000
_DURATION_TOLERANCE_NS = 10


def match_rows(rows: Rows, tasks: Rows, by_duration: bool) -> Int64s:
    """For each row, the position of its task, or NONE. Both tables have name, start_ns and duration_ns.

    Where the rows' start times are of no use, `by_duration` goes by name and duration alone.
    """
    task_name = tasks.texts("name")
    row_name = rows.texts("name").codes_in(task_name.names)
    key, tie, tolerance = "start_ns", "duration_ns", _START_TOLERANCE_NS
    if by_duration:
        key, tie, tolerance = tie, key, _DURATION_TOLERANCE_NS
    mine = Rows({"group": row_name, "key": rows[key], "tie": rows[tie]})
    theirs = Rows({"group": task_name.codes, "key": tasks[key], "tie": tasks[tie]})
    match = _in_order(mine, theirs, tolerance)
    _fill_nearest(match, mine, theirs, tolerance)
    if not by_duration:
        # The trace and the table may name the same task differently.
        mine, theirs = mine.assign(group=rows["collective"]), theirs.assign(group=tasks["collective"])
        _fill_nearest(match, mine, theirs, tolerance)
    return match


def _in_order(mine: Rows, theirs: Rows, tolerance: int) -> Int64s:
    """Pair the n-th row of a name with the n-th task of that name. A whole capture needs no more."""
    match = np.full(len(mine), NONE, np.int64)
    if theirs.empty:
        return match
    (my_order, my_group), (their_order, their_group) = _by_group(mine), _by_group(theirs)
    groups = 1 + max(my_group.max(initial=0), their_group.max())
    my_size, their_size = (np.bincount(group, minlength=groups) for group in (my_group, their_group))
    same_count = (my_size == their_size)[my_group]
    ahead = np.cumsum(their_size - my_size)[my_group]
    partner = their_order.take(np.arange(len(mine)) + ahead, mode="clip")
    close = np.abs(mine["key"][my_order] - theirs["key"][partner]) <= tolerance
    match[my_order] = np.where(same_count & close, partner, NONE)
    return match


def _by_group(side: Rows) -> tuple[Int64s, Int64s]:
    """The order by group, key and tie, and in that order the groups, counted so that NONE is 0."""
    order, group = by_start(side["key"], -side["tie"]), side["group"].astype(np.int64) - NONE
    order = order[by_number(group[order])]
    return order, group[order]


def _fill_nearest(match: Int64s, mine: Rows, theirs: Rows, tolerance: int) -> None:
    """Give the rows that are still unmatched the nearest free task of their group."""
    # Rows that want the same task get it one round at a time; a few streams can start at the same instant.
    for _round in range(8):
        free = np.ones(len(theirs), bool)
        free[match[match != NONE]] = False
        if not free.any() or (match != NONE).all():
            return
        rows, tasks = mine[match == NONE], theirs[free]
        nearest = _nearest(rows, tasks, tolerance)
        rows, tasks = rows[nearest != NONE], tasks[nearest[nearest != NONE]]
        if rows.empty:
            return
        best = Groups(tasks.numbers).largest(-np.abs(rows["tie"] - tasks["tie"]))
        match[rows.numbers[best]] = tasks.numbers[best]


def _nearest(rows: Rows, tasks: Rows, tolerance: int) -> Int64s:
    """For each row, the position of the task of its group whose key is nearest, or NONE."""
    sides = [
        last_up_to(tasks["group"], sign * tasks["key"], rows["group"], sign * rows["key"]) for sign in (1, -1)
    ]
    before, after = (
        np.where(side == NONE, tolerance + 1, np.abs(tasks["key"][side] - rows["key"])) for side in sides
    )
    return np.where(np.minimum(before, after) > tolerance, NONE, np.where(before <= after, *sides))
