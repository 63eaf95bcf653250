"""What the host's threads were blocked in or busy with, as sets of time."""

import numpy as np

from viewer.analysis.lookup import commonest, kernel_rows, named, time_of
from viewer.analysis.profile import Activity, Chains
from viewer.model.arrays import NONE, Int64s, rows_by
from viewer.model.intervals import Intervals
from viewer.model.rank import Rank
from viewer.model.slices import LaneKind, Slices
from viewer.releases import vocabulary
from viewer.support.units import MS, US

LONGEST_WARM_COMPILE = 1 * MS
# A call that only queues a copy returns within some tens of microseconds.
LONGEST_ASYNC_CALL = 100 * US


def is_from_vllm(rank: Rank) -> bool:
    return bool(
        "vllm" in rank.info.versions
        or rank.slices.names_where(vocabulary.VLLM_NAME.search, LaneKind.PYTHON, LaneKind.FRAMEWORK).any()
        or (len(kernel_rows(rank, vocabulary.KV_WRITE)) and len(kernel_rows(rank, vocabulary.ATTENTION)))
    )


def find_main_thread(rank: Rank, chains: Chains) -> int:
    """The thread that runs the steps, else the one that issues the most, else the one with most operators."""
    slices = rank.slices
    for pattern in (vocabulary.STEP_ANNOTATION, vocabulary.STEP_SCOPE, vocabulary.STEP_FRAME):
        if len(found := named(slices, pattern, LaneKind.FRAMEWORK, LaneKind.PYTHON)):
            return commonest(slices.threads_of(found))
    if (thread := commonest(chains.thread)) != NONE:
        return thread
    lanes = slices.lanes_of(LaneKind.FRAMEWORK) or slices.lanes_of(LaneKind.PYTHON)
    return max(lanes, key=lambda lane: lane.indexes.stop - lane.indexes.start).thread if lanes else NONE


def by_thread(slices: Slices, calls: Int64s) -> dict[int, Int64s]:
    return {thread: calls[rows] for thread, rows in rows_by(slices.threads_of(calls)).items()}


def sync_calls(slices: Slices, thread: int | None = None) -> Int64s:
    """The blocking calls of one thread or all, by start. Without runtime calls, the frames that imply one."""
    if not slices.has_lane(LaneKind.RUNTIME):
        return named(slices, vocabulary.IMPLIED_SYNC, LaneKind.FRAMEWORK, LaneKind.PYTHON, thread=thread)
    always = named(slices, vocabulary.SYNC_CALL, LaneKind.RUNTIME, LaneKind.FRAMEWORK, thread=thread)
    copies = named(slices, vocabulary.MAY_BLOCK, LaneKind.RUNTIME, thread=thread)
    calls = np.union1d(always, copies[slices.end[copies] - slices.start[copies] > LONGEST_ASYNC_CALL])
    return calls[np.argsort(slices.start[calls], kind="stable")]


def blocked(slices: Slices, thread: int) -> Intervals:
    return time_of(slices, sync_calls(slices, thread))


def compile_calls(slices: Slices) -> Int64s:
    calls = named(slices, vocabulary.OPERATOR_COMPILE, LaneKind.RUNTIME)
    slow = calls[slices.end[calls] - slices.start[calls] > LONGEST_WARM_COMPILE]
    builds = named(slices, vocabulary.BUILD, LaneKind.PYTHON, LaneKind.FRAMEWORK)
    return np.concatenate([slow, builds])


def collecting_garbage(slices: Slices) -> Intervals:
    return time_of(slices, slices.select(slices.names_where(bool, LaneKind.GC), LaneKind.GC))


def quiet_time(rank: Rank, thread: int, activity: Activity | None) -> Intervals:
    """The stretches outside the thread's operators, scopes and calls; without any, the device's gaps."""
    slices = rank.slices
    is_work = ~slices.names_where(vocabulary.STEP_MARK.search, LaneKind.FRAMEWORK)
    indexes = [
        np.flatnonzero(is_work[slices.name[row]]) + row.start
        for lane in slices.lanes_of(LaneKind.FRAMEWORK, LaneKind.QUEUE, LaneKind.RUNTIME, thread=thread)
        for row in lane.rows[:2]
    ]
    if not indexes or (extent := slices.extent) is None:
        return activity.idle if activity else Intervals.empty()
    return Intervals.of_span(extent).minus(time_of(slices, np.concatenate(indexes)))
