"""Stretches of the trace that cannot be believed: kernels that were lost, and durations that cannot be."""

import numpy as np

from viewer.analysis.ledger.rows import Posting
from viewer.analysis.lookup import count_between, matching, named, time_of
from viewer.analysis.profile import Profile
from viewer.model.accounts import Entry
from viewer.model.arrays import NONE, Bools, Int64s, Ints, positions, take
from viewer.model.intervals import Intervals
from viewer.model.rank import COMMUNICATION_CORE, Rank
from viewer.model.slices import LaneKind
from viewer.model.tasks import TaskRole
from viewer.releases import vocabulary
from viewer.support.units import MS

# A few launches start no kernel even in a sound trace, so it takes a run of them, or a large share of all.
FEWEST_LOST_IN_A_ROW = 8
WIDESPREAD_LOSS = 0.1
SHORTEST_HOLE = 1 * MS
SHORTEST_IMPOSSIBLE = 1 * MS
# Neighbours on a stream can overlap a little, but a task cannot outlast this many of its successors.
_OUTLASTED_ON_A_STREAM = 8
_OUTLASTED_ON_A_COMMUNICATOR = 1


def doubt_postings(profile: Profile) -> list[Posting]:
    kernels = profile.rank.kernels
    start = kernels["start_ns"]
    end = start + kernels["duration_ns"]
    doubted = Intervals.empty()
    if (impossible := has_impossible_duration(profile.rank)).any():
        doubted = Intervals.merged(start[impossible], end[impossible])
        doubted = doubted.minus(Intervals.merged(start[~impossible], end[~impossible]))
    return [
        Posting(Entry.IMPOSSIBLE_DURATION, doubted, (Entry.MODEL, Entry.COLLECTIVE)),
        Posting(Entry.LOST_KERNELS, _holes(profile), (Entry.IDLE, Entry.NO_REQUEST)),
    ]


def has_impossible_duration(rank: Rank) -> Bools:
    """A stream, and a communicator too, runs one task after another. So none can outlast later ones."""
    kernels = rank.kernels
    start, duration = kernels["start_ns"], kernels["duration_ns"]
    long = (duration > SHORTEST_IMPOSSIBLE) & (start != NONE)
    if not long.any():
        return np.zeros(len(kernels), bool)
    collective = kernels.texts("core") == COMMUNICATION_CORE
    lane = rank.slices.lane_numbers(kernels["slice"])
    is_stream = np.array([one.kind is LaneKind.DEVICE and one.thread != NONE for one in rank.slices.lanes])
    on_ai_cpu = kernels.texts("core") == vocabulary.AI_CPU_CORE
    stream = np.where(is_stream[lane] & ~on_ai_cpu, lane, NONE)
    impossible = _outlasts(stream, start + duration, _OUTLASTED_ON_A_STREAM)
    if (long & collective).any():
        ordered = collective & ~matching(kernels.texts("type"), vocabulary.POINT_TO_POINT)
        names = kernels.texts("name")[ordered].converted(_communicator)
        communicator = np.full(len(kernels), NONE, np.int64)
        communicator[ordered] = np.where(names == "", NONE, names.codes)
        impossible |= _outlasts(communicator, start + duration, _OUTLASTED_ON_A_COMMUNICATOR)
    return np.asarray(impossible & long)


def _communicator(collective: str) -> str:
    found = vocabulary.COMMUNICATOR.search(collective)
    return found[1] if found else ""


def launches_without_kernels(profile: Profile) -> tuple[Int64s, Int64s]:
    """When the host launched a kernel, and when it replayed a graph, of which the device shows nothing."""
    rank, chains, slices = profile.rank, profile.chains, profile.rank.slices
    is_work = np.isin(rank.tasks.role, (TaskRole.COMPUTE, TaskRole.COMMUNICATION))
    calls, linked = named(slices, vocabulary.LAUNCH_CALL, LaneKind.RUNTIME), chains.launch
    if not len(calls):
        calls, linked = named(slices, vocabulary.QUEUED_OPERATOR, LaneKind.QUEUE), chains.dequeue
    launches = _unlinked(profile, calls, linked)
    if len(launches) and chains.replayed.any():
        # Updating a graph's parameters issues operators that start no kernel.
        kinds = (LaneKind.PYTHON, LaneKind.FRAMEWORK, LaneKind.QUEUE, LaneKind.RUNTIME)
        launches = launches[
            ~time_of(slices, named(slices, vocabulary.GRAPH_UPDATE, *kinds)).contains(launches)
        ]
    # Where links are missing and not kernels, the device shows tasks that no launch accounts for.
    if 2 * np.count_nonzero(is_work & (linked == NONE) & ~chains.replayed) > len(launches):
        launches = launches[:0]
    replays = named(slices, vocabulary.REPLAY_CALL, LaneKind.RUNTIME)
    return launches, _unlinked(profile, replays, chains.launch[is_work])


def _unlinked(profile: Profile, calls: Int64s, linked: Ints) -> Int64s:
    """The starts of the calls that no task goes back to, of those names that some task does go back to."""
    slices = profile.rank.slices
    has_task = np.zeros(len(slices) + 1, bool)
    has_task[linked] = True
    usual = np.zeros(len(slices.names), bool)
    usual[slices.name[calls[has_task[calls]]]] = True
    return slices.start[calls[~has_task[calls] & usual[slices.name[calls]]]]


def _holes(profile: Profile) -> Intervals:
    launches, replays = launches_without_kernels(profile)
    if profile.activity is None or not len(launches) + len(replays):
        return Intervals.empty()
    gaps, tasks = profile.activity.idle, profile.rank.tasks
    before, after = (
        take(profile.chains.launched, positions(tasks.slice, profile.gaps[side]))
        for side in ("previous_slice", "next_slice")
    )
    before, after = np.where(before != NONE, before, gaps.start), np.where(after != NONE, after, gaps.end)
    lost, long = count_between(launches, before, after), gaps.end - gaps.start >= SHORTEST_HOLE
    scattered = launches[~gaps.where(lost >= FEWEST_LOST_IN_A_ROW).contains(launches)]
    if len(scattered) > WIDESPREAD_LOSS * len(tasks) and not profile.chains.replayed.any():
        return gaps.where(lost > 0)
    return gaps.where(long & ((lost >= FEWEST_LOST_IN_A_ROW) | (count_between(replays, before, after) > 0)))


def _outlasts(queue: Int64s, end: Int64s, successors: int) -> Bools:
    """Whether each row ends well after the row that comes so many places later in its queue."""
    order = np.argsort(queue, kind="stable")
    early, late = order[:-successors], order[successors:]
    # Of two impossible neighbours, the first is given away only by the sound row after both.
    by_queue = np.lexsort((end, queue))
    rank_of_end = np.empty(len(end), np.int64)
    rank_of_end[by_queue] = np.arange(len(end))
    first_to_end = by_queue[np.minimum.accumulate(rank_of_end[order][::-1])[::-1]][successors:]
    found = np.zeros(len(end), bool)
    found[early] = (
        (queue[early] != NONE)
        & (queue[early] == queue[late])
        & (end[early] - end[first_to_end] > SHORTEST_IMPOSSIBLE // 2)
    )
    return found
