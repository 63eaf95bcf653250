"""Closing the Python frames whose return the tracer missed (pytorch/pytorch, pull request 190950).

Such a frame outlives its caller, so every later call would seem to be made from it.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from viewer.model.arrays import NONE, Int64s
from viewer.model.nesting import by_number, by_start, stack_depths
from viewer.model.rank import Rank
from viewer.model.slices import Lane, LaneKind, Slices
from viewer.releases.vocabulary import short_function
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.units import MS

# Frames and their callers are stamped apart, so an overlap below this is only noise.
LEAST_OVERRUN = 1 * MS

_CLOSED = N_(
    "The profiler missed the return of some calls ({count:,}, the first being {function}). Each now ends "
    "with its caller, so that no later time is charged to it."
)


def with_frames_closed(rank: Rank) -> Rank:
    slices = rank.slices
    # Threads without operators may share one lane, where frames of different threads overlap for good reason.
    working = {lane.thread for lane in slices.lanes_of(LaneKind.FRAMEWORK, LaneKind.RUNTIME, LaneKind.QUEUE)}
    lanes = slices.lanes_of(LaneKind.PYTHON)
    damaged = [lane for lane in lanes if lane.thread in working and _has_overrun(slices, lane)]
    if not damaged:
        return rank
    columns = {name: getattr(slices, name).copy() for name in ("start", "end", "name", "origin")}
    mended, names = {}, []
    for lane in damaged:
        mended[lane], closed = _restack(slices, lane, columns)
        names += closed
    if not names:
        return rank
    slices = replace(slices, lanes=tuple(mended.get(lane, lane) for lane in slices.lanes), **columns)
    notice = Notice(_CLOSED, count=len(names), function=short_function(names[0]))
    return replace(rank, slices=slices, notices=(*rank.notices, notice))


def _has_overrun(slices: Slices, lane: Lane) -> bool:
    for above, row in pairwise(lane.rows):
        long = row.start + np.flatnonzero(slices.end[row] - slices.start[row] > LEAST_OVERRUN)
        caller = slices.covering(above, slices.start[long])
        if ((caller != NONE) & (slices.end[long] - slices.end[caller] > LEAST_OVERRUN)).any():
            return True
    return False


def _restack(slices: Slices, lane: Lane, columns: dict[str, Any]) -> tuple[Lane, list[str]]:
    """Rewrite the lane's part of `columns`. Nothing links to a Python frame, so frames may change places."""
    part = lane.indexes
    order = part.start + by_start(slices.start[part], slices.end[part])
    end = _within_callers(slices.start[order], slices.end[order])
    closed = [slices.name_of(index) for index in order[end != slices.end[order]]]
    depth = stack_depths(slices.start[order], end)
    by_row = by_number(depth)
    for column in columns.values():
        column[part] = column[order[by_row]]
    columns["end"][part] = end[by_row]
    sizes = np.bincount(depth)
    bounds = part.start + np.cumsum([0, *sizes[sizes > 0]])
    return replace(lane, row_bounds=tuple(bounds.tolist())), closed


def _within_callers(start: Int64s, end: Int64s) -> Int64s:
    """One open frame hides the next from any test on columns, so a damaged lane is walked through."""
    ends: list[int] = []
    callers: list[int] = []
    for begins, returns in zip(start.tolist(), end.tolist(), strict=True):
        while callers and callers[-1] <= begins:
            callers.pop()
        ends.append(callers[-1] if callers and returns - callers[-1] > LEAST_OVERRUN else returns)
        callers.append(min(returns, callers[-1]) if callers else returns)
    return np.array(ends, np.int64)
