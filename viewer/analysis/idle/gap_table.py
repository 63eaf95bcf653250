"""The table of gaps."""

import numpy as np

from viewer.analysis.idle.causes import GapSides
from viewer.analysis.idle.host import by_thread, sync_calls
from viewer.analysis.lookup import texts
from viewer.analysis.profile import Chains, IdlePieces
from viewer.model.arrays import NONE, Int8s, Int64s, positions, rows_by, take
from viewer.model.causes import CAUSES, PHASES
from viewer.model.groups import sum_per_group
from viewer.model.intervals import Intervals
from viewer.model.rank import Rank
from viewer.model.rows import Rows
from viewer.model.texts import Texts


def build_gap_table(
    rank: Rank,
    gaps: Intervals,
    chains: Chains,
    sides: GapSides,
    pieces: IdlePieces,
    culprit: Int64s,
    steps: Rows,
    skew: int,
) -> Rows:
    slices = rank.slices
    previous, following = take(rank.tasks.slice, sides.previous), take(rank.tasks.slice, sides.next)
    sync = _opening_syncs(rank, gaps, chains, sides, skew)
    middle = gaps.start + (gaps.end - gaps.start) // 2
    step = np.searchsorted(steps["start_ns"], middle, side="right") - 1
    cause = _largest_part(pieces, pieces.cause, len(CAUSES), len(gaps))
    inferred = np.zeros(len(gaps), bool)
    inferred[pieces.gap[pieces.inferred & (pieces.cause == cause[pieces.gap])]] = True
    return Rows(
        {
            "start_ns": gaps.start,
            "end_ns": gaps.end,
            "duration_ns": gaps.end - gaps.start,
            "previous": _kernel_types(rank, previous),
            "next": _kernel_types(rank, following),
            "previous_slice": previous,
            "next_slice": following,
            "cause": Texts(cause, [*map(str, CAUSES)]),
            "phase": Texts(_largest_part(pieces, pieces.phase, len(PHASES), len(gaps)), [*map(str, PHASES)]),
            "culprit": texts(slices.names, culprit),
            "sync": texts(slices.names, take(slices.name, sync)),
            "sync_slice": sync.astype(np.int32),
            "thread": sides.thread,
            "step": np.where(take(steps["end_ns"], step) > middle, step, NONE).astype(np.int32),
            "inferred": inferred,
        }
    )


def _largest_part(pieces: IdlePieces, codes: Int8s, kinds: int, gaps: int) -> Int8s:
    cell = pieces.gap.astype(np.int64) * kinds + codes
    parts = sum_per_group(cell, pieces.time.end - pieces.time.start, gaps * kinds)
    return np.asarray(parts.reshape(gaps, kinds).argmax(axis=1), np.int8)


def _kernel_types(rank: Rank, task_slices: np.ndarray) -> Texts:
    """The type of each task's kernel; for a task without one, its name."""
    types = rank.kernels.texts("type")
    known = types.names
    code = take(types.codes, positions(rank.kernels["slice"], task_slices))
    typed = take(np.array([bool(name) for name in known], bool), code, False)
    by_name = np.where(task_slices != NONE, take(rank.slices.name, task_slices) + len(known), NONE)
    return texts(known + rank.slices.names, np.where(typed, code, by_name))


def _opening_syncs(rank: Rank, gaps: Intervals, chains: Chains, sides: GapSides, skew: int) -> Int64s:
    """The call in which the host waited for the device to run dry, and so could not issue the next task."""
    slices = rank.slices
    opener = np.full(len(gaps), NONE, np.int64)
    issued = np.where(sides.next != NONE, take(chains.issued, sides.next), gaps.end)
    gaps_of = rows_by(sides.thread, sides.thread != NONE)
    for thread, calls in by_thread(slices, sync_calls(slices)).items():
        if (mine := gaps_of.get(thread)) is None:
            continue
        call = take(calls, np.searchsorted(slices.start[calls], gaps.start[mine] + skew, side="right") - 1)
        returned = take(slices.end, call)
        opener[mine] = np.where((returned >= gaps.start[mine]) & (returned <= issued[mine]), call, NONE)
    return opener
