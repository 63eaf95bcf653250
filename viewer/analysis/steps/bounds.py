"""Where each step begins on the host, from the best evidence there is, and the waits between steps."""

from dataclasses import dataclass, replace

import numpy as np

from viewer.analysis.lookup import count_between, first_from, named, time_of
from viewer.analysis.profile import Activity
from viewer.analysis.steps.kernel_sequence import Landmarks
from viewer.model.arrays import NONE, Int64s
from viewer.model.intervals import Intervals
from viewer.model.slices import LaneKind, Slices
from viewer.releases import vocabulary
from viewer.support.units import MS

SHORTEST_INFERRED_WAIT = 100 * MS
SHORTEST_INFERRED_WAIT_IN_STEPS = 5


@dataclass(frozen=True)
class StepBounds:
    evidence: str
    start: Int64s
    done: Int64s  # the end of the evidence itself; sampling and scheduling may follow
    annotation: Int64s | None = None  # the slices that tell each step's requests and tokens
    last_sampled: int = NONE  # when the last step issued its last sampling kernel


def find_step_bounds(
    slices: Slices, thread: int, landmarks: Landmarks | None, issued: Int64s, is_vllm: bool
) -> StepBounds:
    """`issued` is the host's time for each kernel row."""
    if is_vllm:
        found = (
            _from_annotations(slices, thread)
            or _from_scopes(slices, thread)
            or _from_frames(slices, thread, landmarks.forward if landmarks else issued)
            or (landmarks and StepBounds("kernels", landmarks.start, landmarks.output))
        )
        if found and landmarks:
            return replace(found, last_sampled=int(first_from(landmarks.output, found.start[-1:])[0]))
        if found:
            return found
    marks = _outermost(slices, named(slices, vocabulary.STEP_MARK, LaneKind.FRAMEWORK))
    return StepBounds("marks" if len(marks) else "", slices.start[marks], slices.end[marks])


def find_waits(
    slices: Slices, thread: int, steps: StepBounds, quiet: Intervals, activity: Activity | None
) -> tuple[Intervals, bool]:
    """When the engine waited for requests, and whether that is inferred."""
    if len(frames := named(slices, vocabulary.ENGINE_WAIT, LaneKind.PYTHON, thread=thread)):
        return time_of(slices, frames), False
    if len(frames := named(slices, vocabulary.WORKER_WAIT, LaneKind.PYTHON, thread=thread)):
        quiet = time_of(slices, frames)
    else:
        quiet = quiet.minus(
            time_of(slices, named(slices, vocabulary.WORK_FRAME, LaneKind.PYTHON, thread=thread))
        )
    pauses = quiet.minus(Intervals.merged(steps.start, steps.done))
    if activity:
        pauses = pauses.minus(activity.computing).minus(activity.communication)
    pauses = pauses.where(pauses.end - pauses.start > SHORTEST_INFERRED_WAIT)
    if not len(steps.start):
        return pauses, True
    end = np.append(steps.start[1:], steps.done[-1])
    typical = np.median(end - steps.start - pauses.covered(steps.start, end))
    return pauses.where(pauses.end - pauses.start > SHORTEST_INFERRED_WAIT_IN_STEPS * typical), True


def _from_annotations(slices: Slices, thread: int) -> StepBounds | None:
    def runs_model(name: str) -> bool:
        match = vocabulary.STEP_ANNOTATION.match(name)
        return bool(match and any(map(int, match.groups())))

    found = _outermost(
        slices,
        slices.select(slices.names_where(runs_model, LaneKind.FRAMEWORK), LaneKind.FRAMEWORK, thread=thread),
    )
    return StepBounds("annotations", slices.start[found], slices.end[found], found) if len(found) else None


def _from_scopes(slices: Slices, thread: int) -> StepBounds | None:
    start = slices.start[named(slices, vocabulary.STEP_SCOPE, LaneKind.FRAMEWORK, thread=thread)]
    runs = named(slices, vocabulary.MODEL_RUN, LaneKind.FRAMEWORK, thread=thread)
    # A scope with no forward pass after it belongs to an empty step.
    number = np.searchsorted(start, slices.start[runs], side="right") - 1
    steps, firsts = np.unique(number[number >= 0], return_index=True)
    return StepBounds("scopes", start[steps], slices.end[runs[number >= 0][firsts]]) if len(steps) else None


def _from_frames(slices: Slices, thread: int, issued: Int64s) -> StepBounds | None:
    """The frames that ran the model. The best sign of that in the trace tells them from empty steps."""
    frames = _outermost(slices, named(slices, vocabulary.STEP_FRAME, LaneKind.PYTHON, thread=thread))
    if not len(frames):
        return None
    signs = (
        slices.start[named(slices, pattern, LaneKind.PYTHON, thread=thread)]
        for pattern in (vocabulary.MODEL_RUN, vocabulary.INPUTS_FRAME)
    )
    runs = np.sort(next(filter(len, signs), issued))
    frames = frames[count_between(runs, slices.start[frames], slices.end[frames]) > 0]
    return StepBounds("frames", slices.start[frames], slices.end[frames]) if len(frames) else None


def _outermost(slices: Slices, by_start: Int64s) -> Int64s:
    inside = np.zeros(len(by_start), bool)
    inside[1:] = slices.end[by_start[1:]] <= np.maximum.accumulate(slices.end[by_start[:-1]])
    return by_start[~inside]
