"""The table of steps."""

import numpy as np
import pandas as pd

from viewer.analysis.idle.chains import replay_times
from viewer.analysis.lookup import first_from, kernel_rows, last_before, named, positions
from viewer.analysis.profile import Activity, Chains
from viewer.analysis.steps import kinds
from viewer.analysis.steps.bounds import StepBounds
from viewer.analysis.steps.phases import time_in_phase
from viewer.model.arrays import NONE, Bools, Int64s, take
from viewer.model.causes import ExecutionMode, Phase, StepKind
from viewer.model.rank import Rank
from viewer.model.slices import LaneKind
from viewer.releases import vocabulary
from viewer.support.i18n import N_
from viewer.support.units import MS

EVIDENCE_LABELS = {
    "marks": N_("the profiler's step marks"),
    "annotations": N_("vLLM's step annotations"),
    "scopes": N_("vLLM's profiling scopes"),
    "frames": N_("Python frames"),
    "kernels": N_("the kernel sequence (inferred)"),
}
# The engine looks at its queue between any two steps; only a longer stay there ends a step.
_SHORTEST_PAUSE = 5 * MS
_FEWEST_STEPS_TO_GUESS = 3


def kernel_issue_times(rank: Rank, chains: Chains) -> Int64s:
    """For each kernel row, when the host issued it; where that is unknown, when it started."""
    issued = take(chains.issued, positions(rank.tasks.slice, rank.kernels["slice"].to_numpy()))
    return np.where(issued != NONE, issued, rank.kernels["start_ns"].to_numpy())


def build_steps(
    rank: Rank,
    activity: Activity | None,
    chains: Chains,
    issued: Int64s,
    bounds: StepBounds,
    phases: pd.DataFrame,
    thread: int,
) -> tuple[pd.DataFrame, bool]:
    """The steps, and whether some of their kinds are guesses."""
    waits = time_in_phase(phases, Phase.WAITING_FOR_WORK)
    pauses = waits.where(waits.end - waits.start > _SHORTEST_PAUSE)
    dummies = named(rank.slices, vocabulary.DUMMY_BATCH, LaneKind.PYTHON, thread=thread)
    host_end = _host_ends(bounds, phases, np.union1d(pauses.start, rank.slices.start[dummies]))
    start, end = bounds.start, host_end
    if activity:
        start, end = _once_device_is_done(rank, issued, np.stack([start, end])).clip(*activity.window)
    kernel_start = rank.kernels["start_ns"].to_numpy()
    contents = kinds.StepContents(
        np.searchsorted(kernel_start, start), np.searchsorted(kernel_start, end), bounds.start, host_end
    )
    unknown = np.full(len(start), NONE, np.int64)
    device, idle, wall = unknown, unknown, end - start - waits.covered(start, end)
    if activity:
        idle = activity.idle.minus(waits).covered(start, end)
        device = end - start - activity.idle.covered(start, end)
        wall = device + idle

    replays = contents.count_on_host(replay_times(rank))
    mode = kinds.find_modes(rank, contents, _replayed_kernels(rank, chains), replays)
    kind, tokens, requests = np.full(len(start), str(StepKind.OTHER), object), unknown, unknown
    guessed = False
    if len(start) and bounds.evidence != "marks":
        kind, tokens, requests = kinds.read_annotations(rank, bounds) or kinds.read_kernels(
            rank, contents, mode, thread
        )
        untold = _worth_guessing(rank, contents, kind, requests)
        if guessed := bool(untold.any()):
            starts_request = time_in_phase(phases, Phase.ENCODER).covered(bounds.start, host_end) > MS
            starts_request |= last_before(pauses.end, bounds.start + 1) > np.append(0, bounds.start[:-1])
            work = tokens if (tokens != NONE).all() else device if activity else wall
            kind = np.where(untold, kinds.guess_kinds(work, starts_request), kind)

    table = pd.DataFrame(
        {
            "start_ns": start,
            "end_ns": end,
            "wall_ns": wall,
            "device_ns": device,
            "idle_ns": idle,
            "kind": pd.Categorical(kind, [str(k) for k in StepKind]),
            "tokens": tokens,
            "requests": requests,
            "mode": pd.Categorical(mode, [str(m) for m in ExecutionMode]),
            "kernels": contents.stop - contents.first if activity else unknown,
            "replays": replays,
        }
    )
    return table[end > start].reset_index(drop=True), guessed


def overall_mode(rank: Rank, chains: Chains, steps: pd.DataFrame) -> ExecutionMode:
    """The commonest mode of the decode steps, else of all steps, else that of the capture as a whole."""
    decode = steps[steps["kind"] == StepKind.DECODE]
    if len(steps):
        return ExecutionMode((decode if len(decode) else steps)["mode"].mode().iloc[0])
    replayed = _replayed_kernels(rank, chains)
    return ExecutionMode.EAGER if replayed is not None and not replayed.any() else ExecutionMode.UNKNOWN


def _worth_guessing(rank: Rank, steps: kinds.StepContents, kind: np.ndarray, requests: Int64s) -> Bools:
    """The steps that sample and have no kind. Where shapes tell the rest, one or two stay untold."""
    untold: Bools = kind == StepKind.OTHER
    if len(rank.kernels):
        untold &= steps.count(kernel_rows(rank, vocabulary.SAMPLER)) > 0
    no_shapes = len(kind) > 1 and (requests == NONE).all()
    return untold & bool(no_shapes or untold.sum() >= _FEWEST_STEPS_TO_GUESS)


def _host_ends(bounds: StepBounds, phases: pd.DataFrame, out_of_work: Int64s) -> Int64s:
    """A step lasts until the next one starts or the engine runs out of work."""
    if bounds.evidence == "marks" or not len(bounds.start):
        return bounds.done
    worked = phases.loc[phases["phase"].isin([Phase.SAMPLE, Phase.DRAFT, Phase.OUTPUT]), "end_ns"]
    end = np.append(
        bounds.start[1:], max(bounds.done[-1], bounds.last_sampled, worked.to_numpy().max(initial=0))
    )
    pause = first_from(out_of_work, bounds.done)
    return np.where(pause != NONE, np.minimum(end, pause), end)


def _once_device_is_done(rank: Rank, issued: Int64s, times: Int64s) -> Int64s:
    """The host can run ahead. A step's edge is put where the device finishes what was issued before it."""
    order = np.argsort(issued, kind="stable")
    ends = (rank.kernels["start_ns"] + rank.kernels["duration_ns"]).to_numpy()
    finished = take(np.maximum.accumulate(ends[order]), np.searchsorted(issued[order], times) - 1)
    return np.asarray(np.maximum(times, finished))


def _replayed_kernels(rank: Rank, chains: Chains) -> Bools | None:
    if (chains.issued != NONE).any():
        return take(chains.replayed, positions(rank.tasks.slice, rank.kernels["slice"].to_numpy()), False)
    return rank.kernels["in_graph"].to_numpy(bool) if "in_graph" in rank.kernels else None
