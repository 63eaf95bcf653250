"""Tying each device task to its launch call, task queue entry, operator and issuing thread."""

import numpy as np

from viewer.analysis.lookup import commonest, first_from, named
from viewer.analysis.profile import Chains
from viewer.model.arrays import NONE, Bools, Int64s, positions, rows_by, take
from viewer.model.rank import Rank
from viewer.model.slices import LaneKind
from viewer.model.tasks import TaskRole
from viewer.releases import vocabulary
from viewer.support.units import US

# Real kernels start up to this long before their launch call.
CLOCK_SKEW_ALLOWANCE = 100 * US


def find_chains(rank: Rank) -> Chains:
    slices, tasks, queue = rank.slices, rank.tasks, rank.queue
    replay, replay_time = _replays_of_unlinked_tasks(rank)
    launch = np.where(replay != NONE, replay, tasks.launch)
    called = _first_known(take(slices.start, launch), tasks.launch_mark, replay_time)
    launch_thread = _first_known(slices.threads_of(launch), tasks.launch_thread)

    dequeue = slices.innermost_on(LaneKind.QUEUE, launch_thread, called)
    entry = _first_known(positions(queue.dequeue, dequeue), _entry_of_operator(rank, called == NONE))
    enqueue = take(queue.enqueue, entry)
    dequeue = _first_known(take(queue.dequeue, entry), dequeue)
    launch_thread = _first_known(launch_thread, slices.threads_of(dequeue))
    enqueue_lost = (dequeue != NONE) & (enqueue == NONE)

    issued = _first_known(
        take(slices.start, enqueue), take(slices.start, dequeue), called, take(slices.start, tasks.operator)
    )
    launched = _first_known(
        take(slices.end, launch), _end_of_pruned_call(rank, dequeue), called, take(slices.end, tasks.operator)
    )
    thread = _first_known(
        slices.threads_of(enqueue),
        slices.threads_of(tasks.operator),
        np.where(enqueue_lost, NONE, launch_thread),
    )
    thread[(thread == NONE) & (issued != NONE)] = commonest(thread)

    operator = tasks.operator.astype(np.int64)
    lacking = np.flatnonzero(operator == NONE)
    operator[lacking] = slices.innermost_on(LaneKind.FRAMEWORK, thread[lacking], issued[lacking])
    is_replay_call = take(
        slices.names_where(vocabulary.REPLAY_CALL.search, LaneKind.RUNTIME), take(slices.name, launch), False
    )
    return Chains(
        launch=launch.astype(np.int32),
        dequeue=dequeue.astype(np.int32),
        enqueue=enqueue.astype(np.int32),
        operator=operator.astype(np.int32),
        thread=thread,
        launch_thread=launch_thread,
        issued=issued,
        launched=launched,
        replayed=is_replay_call | (replay_time != NONE),
        inferred=(issued != NONE) & ((tasks.launch == NONE) | enqueue_lost),
    )


def clock_skew(rank: Rank) -> int:
    """The most that a task started before its own launch call."""
    linked = (rank.tasks.launch != NONE) & (rank.tasks.role == TaskRole.COMPUTE)
    lead = rank.slices.start[rank.tasks.launch[linked]] - rank.slices.start[rank.tasks.slice[linked]]
    return int(lead.max(initial=0))


def replay_times(rank: Rank) -> Int64s:
    """When each graph replay was issued, sorted."""
    slices = rank.slices
    calls = named(slices, vocabulary.REPLAY_CALL, LaneKind.RUNTIME)
    if not len(calls):
        calls = named(slices, vocabulary.REPLAY_FRAME, LaneKind.PYTHON)
    if not len(calls):
        calls = rank.tasks.slice[_tasks_named(rank, vocabulary.REPLAY_START_TASK)].astype(np.int64)
    return slices.start[calls]


def _first_known(*columns: np.ndarray) -> Int64s:
    known = columns[0].astype(np.int64)
    for column in columns[1:]:
        known = np.where(known == NONE, column, known)
    return known


def _tasks_named(rank: Rank, name: str) -> Int64s:
    return np.flatnonzero(
        rank.slices.names_where(name.__eq__, LaneKind.DEVICE)[rank.slices.name[rank.tasks.slice]]
    )


def _replays_of_unlinked_tasks(rank: Rank) -> tuple[Int64s, Int64s]:
    """Replayed tasks have no link of their own: each goes to the replay that the device began last.

    Returns that replay's call, and its time, which is known even at Level0 where the call is not.
    """
    slices, tasks = rank.slices, rank.tasks
    start = slices.start[tasks.slice]
    opening = _tasks_named(rank, vocabulary.REPLAY_START_TASK)
    if len(opening):
        calls, begins = tasks.launch[opening].astype(np.int64), start[opening]
        closing = _tasks_named(rank, vocabulary.REPLAY_END_TASK)
        ends = take(slices.end[tasks.slice[closing]], positions(tasks.launch[closing], calls))
    else:
        calls = named(slices, vocabulary.REPLAY_CALL, LaneKind.RUNTIME)
        begins, ends = slices.start[calls], np.full(len(calls), NONE)
        if len(calls):
            start = np.minimum(start, _next_launches(rank))
    number = np.searchsorted(begins, start, side="right") - 1
    if len(begins):
        number[(number == NONE) & (start >= begins[0] - CLOCK_SKEW_ALLOWANCE)] = 0
    end = take(ends, number)
    linked = (tasks.launch != NONE) | (tasks.launch_mark != NONE) | (tasks.operator != NONE)
    number[linked | ((end != NONE) & (start > end))] = NONE
    return take(calls, number), take(begins, number)


def _next_launches(rank: Rank) -> Int64s:
    """The host can be replays ahead, but no task was issued after a kernel that runs later was launched."""
    slices, tasks = rank.slices, rank.tasks
    called = _first_known(
        take(slices.start, tasks.launch), tasks.launch_mark, take(slices.end, tasks.operator)
    )
    called[(called == NONE) | (tasks.role != TaskRole.COMPUTE)] = np.iinfo(np.int64).max
    return np.minimum.accumulate(called[::-1])[::-1]


def _entry_of_operator(rank: Rank, wanted: Bools) -> Int64s:
    """For tasks linked only to an operator: the first task queue entry made inside that operator."""
    slices, queue, operator = rank.slices, rank.queue, rank.tasks.operator
    entry = np.full(len(operator), NONE, np.int64)
    operator_thread = np.where(wanted, slices.threads_of(operator), NONE)
    entries_of = rows_by(slices.threads_of(queue.enqueue))
    for thread, mine in rows_by(operator_thread, operator_thread != NONE).items():
        if (entries := entries_of.get(thread)) is None:
            continue
        times = slices.start[queue.enqueue[entries]]
        first = first_from(np.sort(times), slices.start[operator[mine]])
        first[first >= slices.end[operator[mine]]] = NONE
        entry[mine] = take(entries, positions(times, first))
    return entry


def _end_of_pruned_call(rank: Rank, dequeue: Int64s) -> Int64s:
    """Level0 keeps only the start of a launch call. It ends by the next one, and by its Dequeue's end."""
    marks = rank.tasks.launch_mark
    following = first_from(np.sort(marks[marks != NONE]), marks + 1)
    end = take(rank.slices.end, dequeue)
    return np.where((marks != NONE) & (following != NONE), np.minimum(end, following), end)
