"""Telling stalls from steady cost: what a few steps lose beyond the typical step of their kind."""

from dataclasses import replace

import numpy as np

from viewer.analysis.ledger.rows import among, cut, entries_of, rows_in, stretches
from viewer.analysis.profile import Ledger, Profile
from viewer.model.accounts import Account, Entry
from viewer.model.arrays import NONE, Bools, Int64s, first_of_run, take
from viewer.model.causes import PHASES, StepKind
from viewer.model.groups import Groups, sum_per_group
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows
from viewer.support.units import MS

SHORTEST_STALL = 2 * MS
# A step stalls when it loses this share of a typical step more than is usual, or this long in any case.
STALL_SHARE_OF_STEP = 0.75
ALWAYS_A_STALL = 100 * MS
BEYOND_THE_SPREAD = 5
MOST_STALLED_STEPS = 1 / 3  # what happens more often than this is a steady cost
# Without a like step to compare with, a stall is one of a few stretches that dwarf all the others.
SHORTEST_LONE_STALL = 20 * MS
LONE_STALL_LEAD = 10
MOST_LONE_STALLS = 3
SIDE_WORK = (Entry.SAMPLING, Entry.CONVERSION, Entry.AI_CPU)

_FEWEST_LIKE_STEPS = 3
_BETWEEN_REQUESTS = (Entry.NO_REQUEST, Entry.KV_TRANSFER)
_LOST = tuple(entry for entry in entries_of(Account.WAITING, Account.IDLE) if entry not in _BETWEEN_REQUESTS)
_PLACES = len(PHASES) + 1  # waits inside kernels have no phase


def with_stalls(ledger: Ledger, steps: Rows) -> Ledger:
    lost = among(ledger.entry, _LOST)
    stalls, compared = _beyond_the_typical_step(ledger, lost, steps, steps.groups("kind", "mode").members)
    stalls = stalls.union(_lone_stalls(stretches(ledger, lost).minus(stalls)).minus(compared))
    stalls = stalls.union(_in_kernels(ledger, steps))
    if not len(stalls):
        return ledger
    ledger = cut(ledger, [stalls])
    return replace(ledger, stall=rows_in(ledger, stalls))


def stall_times(ledger: Ledger) -> Intervals:
    return stretches(ledger, ledger.stall)


def stall_per_step(profile: Profile) -> Int64s:
    """What each row of `profile.steps` lost to stalls. A pause between two steps goes to the later."""
    ends = profile.steps["end_ns"]
    if profile.ledger is None or len(ends) < 2:
        return np.zeros(len(ends), np.int64)
    edges = np.append(profile.steps["start_ns"][:1], ends)
    return np.diff(stall_times(profile.ledger).covered_before(edges))


def _in_kernels(ledger: Ledger, steps: Rows) -> Intervals:
    """Side work that only a few decode steps have, or have for so long. Prefills differ anyway."""
    decode = np.flatnonzero(steps.texts("kind") == StepKind.DECODE)
    if len(decode) < _FEWEST_LIKE_STEPS:
        return Intervals.empty()
    groups = Groups(steps.texts("mode")[decode], np.frexp(steps["tokens"][decode])[1])
    alike = [decode[rows] for rows in groups.members]
    return _beyond_the_typical_step(ledger, among(ledger.entry, SIDE_WORK), steps, alike)[0]


def _beyond_the_typical_step(
    ledger: Ledger, lost: Bools, steps: Rows, alike: list[Int64s]
) -> tuple[Intervals, Intervals]:
    """The stalls, and the time of the steps that have others to be compared with: those that are `alike`."""
    start, end = steps["start_ns"], steps["end_ns"]
    if len(start) < 2:
        return Intervals.empty(), Intervals.empty()
    time = ledger.time.where(lost)
    length = time.end - time.start
    middle = time.start + length // 2
    step = np.searchsorted(start, middle, side="right") - 1
    inside = (step != NONE) & (take(end, step) > middle)
    time, length = time.where(inside), length[inside]
    cell = step[inside] * _PLACES + ledger.phase[lost][inside] + 1
    by_place = sum_per_group(cell, length, len(start) * _PLACES).reshape(-1, _PLACES)

    excess, compared = np.zeros_like(by_place), np.zeros(len(start), bool)
    for rows in alike:
        # The last step lacks the pause that follows the others, so it alone is no measure for one.
        if len(rows) > 1 + (rows[-1] == len(start) - 1):
            compared[rows] = True
            excess[rows] = _excess(by_place[rows], steps["wall_ns"][rows])
    return _longest_first(time, cell, excess.ravel()), Intervals.merged(start[compared], end[compared])


def _excess(by_place: Int64s, wall: Int64s) -> Int64s:
    """For like steps: what each lost in each phase beyond the usual, or 0 unless the step stalled."""
    lost = by_place.sum(axis=1)
    usual, usual_wall = _median(lost), _median(wall)
    # A short prompt leaves the device idler than a long one, but its step takes no longer for that.
    beyond = np.minimum(lost - usual, wall - usual_wall)
    least = max(
        SHORTEST_STALL,
        min(STALL_SHARE_OF_STEP * usual_wall, ALWAYS_A_STALL),
        BEYOND_THE_SPREAD * _median(np.abs(lost - usual)),
    )
    stalled = beyond > least
    if stalled.sum() > max(1, MOST_STALLED_STEPS * len(lost)):
        stalled &= beyond > LONE_STALL_LEAD * _median(beyond[stalled])
    return np.asarray(
        (by_place - np.quantile(by_place, 0.5, axis=0, method="lower")).clip(0) * stalled[:, None]
    )


def _median(values: Int64s) -> int:
    return int(np.quantile(values, 0.5, method="lower"))


def _longest_first(time: Intervals, cell: Int64s, excess: Int64s) -> Intervals:
    """Each cell's excess, taken from its longest rows."""
    chosen = np.flatnonzero(excess[cell] > 0)
    length = (time.end - time.start)[chosen]
    order = np.lexsort((-length, cell[chosen]))
    chosen, length = chosen[order], length[order]
    before = np.cumsum(length) - length
    before -= before[first_of_run(cell[chosen])]
    taken = (excess[cell[chosen]] - before).clip(0, length)
    return Intervals.merged(time.start[chosen], time.start[chosen] + taken)


def _lone_stalls(lost: Intervals) -> Intervals:
    length = lost.end - lost.start
    longest = np.append(np.sort(length)[::-1][: MOST_LONE_STALLS + 1], 0)
    for count in range(min(MOST_LONE_STALLS, len(length)), 0, -1):
        least = longest[count - 1]
        # Several of one length are more likely the same cost in each of a few steps.
        alike = count > 1 and 2 * longest[0] < 3 * least
        if least >= max(SHORTEST_LONE_STALL, LONE_STALL_LEAD * longest[count]) and not alike:
            return lost.where(length >= least)
    return Intervals.empty()
