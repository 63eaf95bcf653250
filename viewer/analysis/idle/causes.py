"""Giving every idle nanosecond one cause."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.idle import host
from viewer.analysis.idle.activity import time_in_role
from viewer.analysis.lookup import commonest, named, time_of
from viewer.analysis.profile import Activity, Chains, IdlePieces
from viewer.analysis.steps.phases import phase_times
from viewer.model.arrays import NONE, Bools, Int64s, rows_by, take
from viewer.model.causes import Cause, Phase
from viewer.model.intervals import Intervals
from viewer.model.rank import Rank
from viewer.model.rows import Rows
from viewer.model.slices import LaneKind
from viewer.model.tasks import TaskRole
from viewer.releases import vocabulary
from viewer.support.units import US

# The vendor rounds its lanes and its tasks apart, so their edges can differ by a few nanoseconds.
_EDGE_TOLERANCE = 10
# The kernels of a graph that waits for nothing follow one another within a few microseconds.
SHORTEST_UNTRACED_UPDATE = 20 * US


@dataclass(frozen=True)
class GapSides:
    """For each gap: the tasks before and after it (rows of `rank.tasks`), and the thread that it goes by."""

    previous: Int64s
    next: Int64s
    thread: Int64s


def find_gap_sides(rank: Rank, activity: Activity | None, chains: Chains) -> GapSides:
    gaps = activity.idle if activity else Intervals.empty()
    busy = np.flatnonzero(np.isin(rank.tasks.role, (TaskRole.COMPUTE, TaskRole.COMMUNICATION)))
    start, end = rank.slices.start[rank.tasks.slice[busy]], rank.slices.end[rank.tasks.slice[busy]]
    last_to_end = np.maximum.accumulate(np.where(end == np.maximum.accumulate(end), busy, NONE))
    previous = take(last_to_end, np.searchsorted(start, gaps.start) - 1)
    after = np.searchsorted(start, np.maximum(gaps.end - _EDGE_TOLERANCE, gaps.start))
    at_end = np.append(start, np.iinfo(np.int64).max)[after] <= gaps.end + _EDGE_TOLERANCE
    following = np.where(at_end, np.append(busy, NONE)[after], NONE)
    thread = take(chains.thread, following)
    if activity and len(gaps) and gaps.end[-1] == activity.window.end and len(busy):
        following[-1], thread[-1] = NONE, chains.thread[busy[chains.issued[busy].argmax()]]
    return GapSides(previous, following, thread)


def find_idle_pieces(
    rank: Rank,
    gaps: Intervals,
    chains: Chains,
    sides: GapSides,
    waits: tuple[Intervals, bool],
    phases: Rows,
) -> IdlePieces:
    """`waits` is when the engine waited for requests, and whether that is inferred."""
    slices = rank.slices
    has_next = sides.next != NONE
    tied = np.where(has_next, take(chains.issued, sides.next), sides.thread) != NONE
    issued = np.where(has_next, take(chains.issued, sides.next), gaps.end).clip(gaps.start, gaps.end)
    launched = np.where(has_next, take(chains.launched, sides.next), gaps.end).clip(issued, gaps.end)
    launch_thread = take(chains.launch_thread, sides.next)

    compiles, syncs = host.compile_calls(slices), host.sync_calls(slices)

    def on_own_thread(threads: Int64s, calls: Int64s) -> Intervals:
        gaps_of = rows_by(threads, threads != NONE) if len(calls) else {}
        return Intervals.joined(
            gaps.where(gaps_of[thread]).intersection(time_of(slices, own))
            for thread, own in host.by_thread(slices, calls).items()
            if thread in gaps_of
        )

    claims = [
        (Cause.COPY, time_in_role(rank, TaskRole.COPY), False),
        (Cause.UNKNOWN, gaps.where(~tied), False),
        (Cause.HOST, _awaiting_graph_update(rank, gaps, chains, sides, launched), True),
        (Cause.DEVICE_WAIT, Intervals.merged(launched, gaps.end), False),
        (Cause.COMPILE, on_own_thread(sides.thread, compiles), False),
        (Cause.COMPILE, on_own_thread(launch_thread, compiles), False),
        (Cause.LAUNCH, Intervals.merged(issued, launched), False),
        (Cause.GC, host.collecting_garbage(slices), False),
        (Cause.WAITING_FOR_WORK, *waits),
        (Cause.SYNC, on_own_thread(sides.thread, syncs), not slices.has_lane(LaneKind.RUNTIME)),
        (Cause.HOST, gaps, False),
    ]
    time, claim = _first_claims(gaps, [times for _cause, times, _inferred in claims[:-1]])
    phase = np.full(len(time), Phase.OTHER.code, np.int8)
    if len(phases):
        phase_time, phase_codes = phase_times(phases)
        time, piece, stretch = time.overlaps(phase_time)
        claim, phase = claim[piece], phase_codes[stretch]
    gap = np.searchsorted(gaps.start, time.start, side="right") - 1
    cause = np.array([cause.code for cause, _times, _inferred in claims], np.int8)[claim]
    inferred = np.array([inferred for _cause, _times, inferred in claims])[claim]
    inferred |= take(chains.inferred, sides.next, False)[gap] & (cause != Cause.COPY.code)
    return IdlePieces(time, gap.astype(np.int32), cause, phase, inferred)


def causes_not_recorded(rank: Rank, pieces: IdlePieces, chains: Chains) -> tuple[Cause, ...]:
    """The causes that read 0 only for lack of data."""
    slices = rank.slices
    linked = bool((chains.issued != NONE).any())
    has_calls = linked and slices.has_lane(LaneKind.RUNTIME)
    recorded = {
        Cause.COPY: rank.slice_count is not None or linked,
        Cause.UNKNOWN: True,
        Cause.COMPILE: has_calls,
        Cause.SYNC: has_calls,
        Cause.GC: linked and (bool(rank.info.records_gc) or slices.has_lane(LaneKind.GC)),
    }
    seen = set(np.unique(pieces.cause).tolist())
    return tuple(cause for cause in Cause if not recorded.get(cause, linked) and cause.code not in seen)


def _first_claims(gaps: Intervals, claims: list[Intervals]) -> tuple[Intervals, Int64s]:
    """The gaps cut into pieces, each with the number of the first claim on it, or one past the last."""
    parts, unclaimed = [], gaps
    for claim in claims:
        part, unclaimed = unclaimed.split(claim)
        parts.append(part)
    parts.append(unclaimed)
    start = np.concatenate([part.start for part in parts])
    order = np.argsort(start, kind="stable")
    number = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Intervals(start[order], np.concatenate([part.end for part in parts])[order]), number[order]


def _awaiting_graph_update(
    rank: Rank, gaps: Intervals, chains: Chains, sides: GapSides, launched: Int64s
) -> Intervals:
    """A replayed graph stands before attention until the host has updated that kernel's parameters."""
    slices = rank.slices
    stalled: Bools = take(chains.replayed, sides.next, False)
    if not stalled.any() or rank.info.device_kind != "NPU":
        return Intervals.empty()
    next_name = take(slices.name[rank.tasks.slice], sides.next)
    stalled &= take(slices.names_where(vocabulary.ATTENTION.search, LaneKind.DEVICE), next_name, False)
    kinds = (LaneKind.PYTHON, LaneKind.FRAMEWORK, LaneKind.QUEUE, LaneKind.RUNTIME)
    updating = time_of(slices, named(slices, vocabulary.GRAPH_UPDATE, *kinds))
    end = gaps.end[stalled]
    # Without stacks only the update's calls show, and the Python between them belongs to it too.
    last_update_end = take(updating.end, np.searchsorted(updating.start, end) - 1)
    if (last_update_end > take(chains.issued, sides.next)[stalled]).any():
        return Intervals.merged(launched[stalled], np.minimum(end, last_update_end))
    # The update left no trace. A long stall is still taken for one, unless the host was blocked meanwhile.
    stalls = Intervals.merged(launched[stalled], end)
    blocked = host.blocked(slices, commonest(sides.thread[stalled]))
    return stalls.where(stalls.end - stalls.start > SHORTEST_UNTRACED_UPDATE).minus(blocked)
