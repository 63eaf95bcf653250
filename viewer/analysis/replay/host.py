"""The host as one chain of stretches and waits, with the launch thread beside it.

Python's threads share one lock, and hand a step on to one another, as autograd's does. So they are one chain.
"""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.launch_line import recorded_line
from viewer.analysis.profile import Profile
from viewer.analysis.replay.device import StepTasks
from viewer.analysis.replay.excerpt import Excerpt
from viewer.analysis.replay.graph import NEVER, Edges, EngineWait, Frames
from viewer.analysis.replay.waits import WAKE_NS, Waits, slices_in
from viewer.model.arrays import NONE, Int64s, take
from viewer.model.slices import LaneKind
from viewer.releases import deployment, vocabulary


@dataclass(frozen=True)
class Stretches:
    start: Int64s
    end: Int64s
    wait: Int64s  # its number among the waits, or NONE for host code

    def __len__(self) -> int:
        return len(self.start)

    def ending_by(self, times: Int64s) -> Int64s:
        return np.maximum(np.searchsorted(self.end, times, side="right") - 1, 0)


def cut_stretches(profile: Profile, excerpt: Excerpt, waits: Waits, releases: Int64s) -> Stretches:
    host, changes = excerpt.host, profile.phases["start_ns"]
    cuts = np.append(releases, changes[slice(*np.searchsorted(changes, host))])
    cuts = cuts[(cuts > host.start) & (cuts < host.end) & ~waits.time.contains(cuts)]
    # The first stretch is one nanosecond long, so that a task issued at the very start has one before it.
    cuts = np.unique(np.concatenate([[host.start - 1, *host], cuts, waits.time.start, waits.time.end]))
    number = np.searchsorted(waits.time.start, cuts[:-1], side="right") - 1
    return Stretches(cuts[:-1], cuts[1:], np.where(waits.time.contains(cuts[:-1]), number, NONE))


def wait_edges(
    profile: Profile, excerpt: Excerpt, waits: Waits, tasks: StepTasks, first: int, reads_output_late: bool
) -> tuple[Edges, Int64s]:
    """What each wait is for, with its number as the target; and when the device let each go."""
    origin, start, end = excerpt.span.start, waits.time.start, waits.time.end
    earlier = np.sort(profile.rank.slices.end[profile.rank.tasks.slice[excerpt.earlier]])
    by_turn, by_end = np.argsort(tasks.turn, kind="stable"), np.argsort(tasks.end, kind="stable")
    ends = tasks.end[by_turn]
    reach = np.maximum.accumulate(ends)
    last_to_end = by_turn[np.maximum.accumulate(np.where(ends == reach, np.arange(len(ends)), 0))]
    issued = np.searchsorted(tasks.turn[by_turn], start, side="right") - 1
    blocked = end - start > WAKE_NS
    drained = take(reach, issued) <= end + np.where(blocked, WAKE_NS // 5, 0)

    # A call that returned with tasks still to run waited for one that had just ended, or for less.
    just_ended = take(by_end, np.searchsorted(tasks.end[by_end], end, side="right") - 1)
    just_ended[take(tasks.turn, just_ended) > start] = NONE
    source = np.where(drained, take(last_to_end, issued), just_ended)
    # The event is the step before's, if nothing of this step held the call up.
    held = take(tasks.end, source) > np.maximum(start, end - 4 * WAKE_NS)
    source[waits.for_event & ~(held & blocked) & (reads_output_late | ~drained)] = NONE

    outside = source == NONE
    finished = np.searchsorted(earlier, end, side="right")
    back, from_last = np.divmod(len(earlier) - finished, len(tasks))
    source_end = np.where(outside, take(earlier, finished - 1), take(tasks.end, source))
    edges = Edges.of(
        first + np.where(outside, by_end[-1 - from_last], source),
        np.arange(len(start)),
        0,
        np.where(outside, back + 1, 0),
        np.where(outside & (source_end != NONE), source_end - origin, NEVER),
    )
    return edges, source_end.clip(start, end)


def step_frames(profile: Profile, excerpt: Excerpt) -> Frames:
    slices, origin = profile.rank.slices, excerpt.span.start
    kinds = (LaneKind.PYTHON, LaneKind.FRAMEWORK)
    lanes = slices.lanes_of_threads(excerpt.threads, *kinds)
    index, depth = slices_in(slices, lanes, excerpt.host)
    names, number = np.unique(slices.name[index], return_inverse=True)
    texts = np.array([slices.names[name] for name in names], object)
    own = np.array([vocabulary.is_own_code(text) for text in texts], bool)
    start, end = (times[index].clip(*excerpt.host) - origin for times in (slices.start, slices.end))
    return Frames(texts[number], depth, start, end, own[number])


def engine_wait(profile: Profile, frames: Frames) -> EngineWait:
    if any(map(vocabulary.WORKER_WAIT.search, set(frames.name))):
        return EngineWait.RECORDED
    line = recorded_line(profile)
    several = (profile.rank.info.world_size or 1) > 1 or bool(profile.rank.number)
    apart = deployment.has_worker_processes(line) if line.known else several
    return EngineWait.INFERRED if apart and not frames.own_code.any() else EngineWait.ABSENT
