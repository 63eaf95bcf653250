"""The step's tasks: when the host let each go, and which other tasks it follows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from viewer.analysis.lookup import matching
from viewer.analysis.operators.names import without_suffix
from viewer.analysis.profile import Profile
from viewer.analysis.replay.excerpt import Excerpt
from viewer.analysis.replay.graph import NEVER, Edges, Work
from viewer.analysis.replay.waits import WAKE_NS, Waits, slices_in
from viewer.model.arrays import NONE, Bools, Int8s, Int64s, positions, take
from viewer.model.groups import Groups
from viewer.model.slices import LaneKind
from viewer.model.tasks import TaskRole
from viewer.model.texts import Texts
from viewer.releases import vocabulary
from viewer.support.units import US

# Kernels of one stream that wait for nothing else follow one another within this time.
BACK_TO_BACK_NS = 5 * US
_USUAL_SPACING_NS = 1 * US
_FEWEST_SAMPLES = 5
# The profiler rounds, so a task can seem to start before the one that it waited for has ended.
_ROUNDING_NS = 1 * US
_SHORTEST_UPDATE_STALL_NS = 20 * US


@dataclass(frozen=True)
class StepTasks:
    """By start. Times are since the epoch."""

    slice: Int64s
    work: Int8s
    stream: Int64s
    operator: NDArray[np.object_]
    start: Int64s
    end: Int64s
    attention: Bools
    replayed: Bools
    released: Int64s  # when the host let it go; NONE if it only follows other tasks
    updated: Bools  # that was by updating its parameters in a graph, and not by issuing it
    turn: Int64s  # the host's time by which it and all before it in its stream had been released

    def __len__(self) -> int:
        return len(self.slice)

    @property
    def spacing_ns(self) -> float:
        before = previous_in(self.stream)
        gaps = (self.start - take(self.end, before))[before != NONE]
        close = gaps[(gaps >= 0) & (gaps < BACK_TO_BACK_NS)]
        return float(np.median(close)) if len(close) >= _FEWEST_SAMPLES else _USUAL_SPACING_NS


def previous_in(chain: Int64s) -> Int64s:
    """For each member of some chains, the one before it in its own, or NONE."""
    order, before = np.argsort(chain, kind="stable"), np.full(len(chain), NONE, np.int64)
    before[order[1:]] = np.where(chain[order[1:]] == chain[order[:-1]], order[:-1], NONE)
    return before


def last_in(chain: Int64s, wanted: Int64s) -> Int64s:
    """The last member of each wanted chain."""
    return len(chain) - 1 - positions(chain[::-1], wanted)


def step_tasks(profile: Profile, excerpt: Excerpt, waits: Waits, kernel_row: Int64s) -> StepTasks:
    """`kernel_row` is each task's row of `rank.kernels`."""
    rank, rows = profile.rank, excerpt.rows
    slices, index = rank.slices, rank.tasks.slice[rows].astype(np.int64)
    start, end, stream = slices.start[index], slices.end[index], slices.lane_numbers(index)
    names, name = np.unique(slices.name[index], return_inverse=True)
    texts = np.array([slices.names[number] for number in names], object)[name]
    operator = texts.copy()
    types = rank.kernels.texts("type")[kernel_row[kernel_row != NONE]]
    operator[kernel_row != NONE] = without_suffix(types).spelled_out()
    role = rank.tasks.role[rows]
    operators = Texts.of(operator)
    among_ranks = (role == TaskRole.COMMUNICATION) | matching(operators, vocabulary.MOE_EXCHANGE)
    work = np.select([role == TaskRole.COPY, among_ranks], [Work.COPY, Work.COLLECTIVE], Work.KERNEL)
    attention = matching(operators, vocabulary.ATTENTION) | matching(Texts.of(texts), vocabulary.ATTENTION)

    issued = profile.chains.issued[rows]
    again = Groups(issued).place > 0
    replayed = profile.chains.replayed[rows]
    released = np.where(replayed & again, NONE, issued)
    updates = np.full(len(rows), NONE, np.int64)
    if rank.info.device_kind == "NPU" and (waiting := np.flatnonzero(replayed & attention)).size:
        idle = start - np.append(start[0], np.maximum.accumulate(end)[:-1])
        updates[waiting] = _updates(profile, excerpt, waits, start[waiting], idle[waiting])
    updated = updates > issued
    released = np.where(updated, updates, released)
    together = Groups(np.where(replayed, issued, NONE - np.arange(len(rows))))
    turn = together.running_max(np.maximum(released, issued))
    # A task without a link takes its turn after all that started before it.
    latest = np.maximum(np.maximum.accumulate(turn), excerpt.host.start)
    turn = Groups(stream).running_max(np.where(issued != NONE, turn, latest))
    return StepTasks(
        index,
        work.astype(np.int8),
        stream,
        operator,
        start,
        end,
        attention,
        replayed,
        released,
        updated,
        turn,
    )


def device_edges(profile: Profile, excerpt: Excerpt, tasks: StepTasks, first: int) -> Edges:
    """Stream order, and the order between streams. `first` is the number of the first task's activity."""
    slices, spacing, number = profile.rank.slices, tasks.spacing_ns, np.arange(len(tasks))
    before = previous_in(tasks.stream)
    follows = before != NONE
    by_end = np.argsort(tasks.end, kind="stable")

    # Events between streams are recorded by few formats. So a task is taken to follow the last one that
    # had ended when it began, if that was released before it. Tasks that ran side by side stay free to.
    latest = take(by_end, np.searchsorted(tasks.end[by_end], tasks.start + _ROUNDING_NS, side="right") - 1)
    latest = np.where(latest >= number, take(by_end, _before(tasks.end[by_end], tasks.start)), latest)
    crosses = (latest != NONE) & (take(tasks.stream, latest) != tasks.stream)

    # A task that others hide shows no successor. At the worst, the next one to start needs its result.
    successor = np.searchsorted(tasks.start, tasks.end)
    hidden = (successor < len(tasks)) & ~np.isin(number, latest)

    earlier = profile.rank.tasks.slice[excerpt.earlier]
    ends = (slices.end[earlier] - excerpt.span.start).astype(float)
    heads = number[~follows]
    tails = last_in(tasks.stream, tasks.stream[heads])
    lane_end = np.full(len(slices.lanes), NEVER)
    np.maximum.at(lane_end, slices.lane_numbers(earlier), ends)
    all_ended = float(ends.max(initial=NEVER))
    after_all = heads[tasks.start[heads] - excerpt.span.start + _ROUNDING_NS >= all_ended]
    return Edges.joined(
        [
            Edges.of(first + before[follows], first + number[follows], spacing),
            Edges.of(first + latest[crosses], first + number[crosses], spacing),
            Edges.of(first + number[hidden], first + successor[hidden], 0, guessed=True),
            Edges.of(first + tails, first + heads, spacing, 1, lane_end[tasks.stream[heads]]),
            Edges.of(first + by_end[-1], first + after_all, spacing, 1, all_ended),
        ]
    )


def kernel_rows_of(profile: Profile, excerpt: Excerpt) -> Int64s:
    kernels, index = profile.rank.kernels, profile.rank.tasks.slice[excerpt.rows]
    starts = profile.rank.slices.start[index]
    low, high = np.searchsorted(kernels["start_ns"], [starts[0] - WAKE_NS, starts[-1] + WAKE_NS])
    found = positions(kernels["slice"][low:high], index)
    return np.where(found == NONE, NONE, found + low)


def _before(ordered: Int64s, limits: Int64s) -> Int64s:
    return np.searchsorted(ordered, limits) - 1


def _updates(profile: Profile, excerpt: Excerpt, waits: Waits, start: Int64s, idle: Int64s) -> Int64s:
    """When the host had updated each replayed attention kernel, or NONE."""
    slices = profile.rank.slices
    for kind in (LaneKind.RUNTIME, LaneKind.PYTHON):
        calls, _depths = slices_in(slices, slices.lanes_of(kind), excerpt.host)
        ends = np.sort(
            slices.end[
                calls[slices.names_where(vocabulary.ATTENTION_UPDATED.search, kind)[slices.name[calls]]]
            ]
        )
        if len(ends) == len(start) and (ends < np.minimum(start + WAKE_NS, excerpt.host.end)).all():
            return ends
    # The updates left no trace. A graph that stands still while the host is at work is taken to wait for one.
    time = start - BACK_TO_BACK_NS
    stalled = (idle > _SHORTEST_UPDATE_STALL_NS) & (time < excerpt.host.end) & ~waits.time.contains(time)
    return np.where(stalled, time, NONE)
