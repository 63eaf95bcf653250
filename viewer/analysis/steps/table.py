"""The table of steps."""

import numpy as np

from viewer.analysis.idle.chains import replay_times
from viewer.analysis.lookup import first_from, last_before
from viewer.analysis.profile import Activity, Chains
from viewer.analysis.steps.bounds import StepBounds, call_starts
from viewer.analysis.steps.contents import StepContents, find_modes
from viewer.analysis.steps.description import Clues, Described, describe
from viewer.analysis.steps.losses import find_losses
from viewer.analysis.steps.phases import time_in_phase
from viewer.model.arrays import NONE, Bools, Int64s, positions, take
from viewer.model.causes import ExecutionMode, Phase, StepKind
from viewer.model.rank import Rank
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.support.i18n import N_
from viewer.support.units import MS

EVIDENCE_LABELS = {
    "marks": N_("the profiler's step marks"),
    "annotations": N_("vLLM's step annotations"),
    "scopes": N_("vLLM's profiling scopes"),
    "frames": N_("Python frames"),
    "kernels": N_("the kernel sequence (inferred)"),
}
KINDS_GUESSED = N_(
    "Prefill and decode are inferred from the length of each step, because shapes are not recorded. "
    "Level1 records them."
)
# The engine looks at its queue between any two steps; only a longer stay there ends a step.
_SHORTEST_PAUSE = 5 * MS


def kernel_issue_times(rank: Rank, chains: Chains) -> Int64s:
    """For each kernel row, when the host issued it; where that is unknown, when it started."""
    issued = take(chains.issued, positions(rank.tasks.slice, rank.kernels["slice"]))
    return np.where(issued != NONE, issued, rank.kernels["start_ns"])


def kernel_replays(rank: Rank, chains: Chains) -> Int64s:
    """For each kernel row, the call that replayed its graph, or NONE."""
    call = np.where(chains.replayed, chains.launch, NONE).astype(np.int64)
    return take(call, positions(rank.tasks.slice, rank.kernels["slice"]))


def build_steps(
    rank: Rank,
    activity: Activity | None,
    chains: Chains,
    issued: Int64s,
    bounds: StepBounds,
    phases: Rows,
    thread: int,
) -> tuple[Rows, bool]:
    """The steps, and whether some of their kinds are guesses."""
    waits = time_in_phase(phases, Phase.WAITING_FOR_WORK)
    pauses = waits.where(waits.end - waits.start > _SHORTEST_PAUSE)
    calls = call_starts(rank.slices, thread, bounds.evidence)
    host_end = _host_ends(bounds, phases, np.union1d(pauses.start, calls))
    start, end = bounds.start, host_end
    if activity:
        start, end = _once_device_is_done(rank, issued, np.stack([start, end])).clip(*activity.window)
    kernel_start = rank.kernels["start_ns"]
    contents = StepContents(
        np.searchsorted(kernel_start, start), np.searchsorted(kernel_start, end), bounds.start, host_end
    )
    unknown, never = np.full(len(start), NONE, np.int64), np.zeros(len(start), bool)
    device, idle, wall = unknown, unknown, end - start - waits.covered(start, end)
    if activity:
        idle = activity.idle.minus(waits).covered(start, end)
        device = end - start - activity.idle.covered(start, end)
        wall = device + idle

    replays = contents.count_on_host(replay_times(rank))
    mode = find_modes(rank, contents, _replayed_kernels(rank, chains), replays)
    lost, cut, batch = never, never, Described.nothing(len(start))
    if len(start) and bounds.evidence != "marks":
        if activity:
            lost, cut = find_losses(rank, chains, contents, bounds.dummy)
        starts_request = time_in_phase(phases, Phase.ENCODER).covered(bounds.start, host_end) > MS
        starts_request |= last_before(pauses.end, bounds.start + 1) > np.append(0, bounds.start[:-1])
        work = activity.computing.covered(start, end) if activity else wall
        batch = describe(rank, contents, bounds, mode, thread, Clues(work, starts_request, lost))

    table = Rows(
        {
            "start_ns": start,
            "end_ns": end,
            "wall_ns": wall,
            "device_ns": device,
            "idle_ns": idle,
            "kind": Texts.of(batch.kind, StepKind),
            "tokens": batch.tokens,
            "requests": batch.requests,
            "mode": Texts.of(mode, ExecutionMode),
            "kernels": contents.stop - contents.first if activity else unknown,
            "replays": replays,
            "padded_tokens": batch.padded_tokens,
            "drafts": batch.drafts,
            "speculative": batch.speculative,
            "inferred": batch.inferred,
            "lost": lost,
            # A step begins where the device finishes the one before, which a lost step does not show.
            "measured": ~(lost | cut | np.append(False, lost)[:-1]),
        }
    )
    return table[end > start].renumbered(), batch.guessed_from_work


def overall_mode(rank: Rank, chains: Chains, steps: Rows) -> ExecutionMode:
    """The commonest mode of the decode steps, else of all steps, else that of the capture as a whole."""
    decode = steps.having(kind=StepKind.DECODE)
    if len(steps):
        return ExecutionMode((decode or steps).texts("mode").commonest()[0])
    replayed = _replayed_kernels(rank, chains)
    return ExecutionMode.EAGER if replayed is not None and not replayed.any() else ExecutionMode.UNKNOWN


def _host_ends(bounds: StepBounds, phases: Rows, out_of_work: Int64s) -> Int64s:
    """A step lasts until the next one starts, be it an empty one, or the engine runs out of work."""
    if bounds.evidence == "marks" or not len(bounds.start):
        return bounds.done
    worked = phases["end_ns"][phases.texts("phase").isin([Phase.SAMPLE, Phase.DRAFT, Phase.OUTPUT])]
    end = np.append(bounds.start[1:], max(bounds.done[-1], bounds.last_sampled, worked.max(initial=0)))
    pause = first_from(out_of_work, bounds.done)
    return np.where(pause != NONE, np.minimum(end, pause), end)


def _once_device_is_done(rank: Rank, issued: Int64s, times: Int64s) -> Int64s:
    """The host can run ahead. A step's edge is put where the device finishes what was issued before it."""
    order = np.argsort(issued, kind="stable")
    ends = rank.kernels["start_ns"] + rank.kernels["duration_ns"]
    finished = take(np.maximum.accumulate(ends[order]), np.searchsorted(issued[order], times) - 1)
    return np.asarray(np.maximum(times, finished))


def _replayed_kernels(rank: Rank, chains: Chains) -> Bools | None:
    if (chains.issued != NONE).any():
        return take(chains.replayed, positions(rank.tasks.slice, rank.kernels["slice"]), False)
    return rank.kernels["in_graph"] if "in_graph" in rank.kernels.columns else None
