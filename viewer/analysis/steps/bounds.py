"""Where each step begins on the host, from the best evidence there is, and the waits between steps."""

from dataclasses import dataclass, replace

import numpy as np

from viewer.analysis.idle.chains import CLOCK_SKEW_ALLOWANCE
from viewer.analysis.lookup import count_between, first_from, named, time_of
from viewer.analysis.profile import Activity
from viewer.analysis.steps.annotations import runs_model
from viewer.analysis.steps.kernel_sequence import Landmarks
from viewer.model.arrays import NONE, Bools, Int64s
from viewer.model.groups import Groups
from viewer.model.intervals import Intervals
from viewer.model.slices import LaneKind, Slices
from viewer.releases import vocabulary
from viewer.support.units import MS

SHORTEST_INFERRED_WAIT = 100 * MS
SHORTEST_INFERRED_WAIT_IN_STEPS = 5

_CALLS = {
    "annotations": (vocabulary.STEP_ANNOTATION, LaneKind.FRAMEWORK),
    "scopes": (vocabulary.STEP_SCOPE, LaneKind.FRAMEWORK),
    "frames": (vocabulary.STEP_FRAME, LaneKind.PYTHON),
}


@dataclass(frozen=True)
class StepBounds:
    evidence: str
    start: Int64s
    done: Int64s  # the end of the evidence itself; sampling and scheduling may follow
    annotation: Int64s  # the slice that tells each step's requests and tokens, or NONE
    dummy: Bools
    last_sampled: int = NONE  # when the last step issued its last sampling kernel

    @classmethod
    def of(cls, evidence: str, start: Int64s, done: Int64s, annotation: Int64s | None = None) -> "StepBounds":
        slices = np.full(len(start), NONE, np.int64) if annotation is None else annotation
        return cls(evidence, start, done, slices, np.zeros(len(start), bool))


def find_step_bounds(
    slices: Slices, thread: int, landmarks: Landmarks | None, issued: Int64s, is_vllm: bool
) -> StepBounds:
    """`issued` is the host's time for each kernel row."""
    if is_vllm and (found := _vllm_steps(slices, thread, landmarks, issued)):
        if landmarks:
            return replace(found, last_sampled=int(first_from(landmarks.output, found.start[-1:])[0]))
        return found
    marks = _outermost(slices, named(slices, vocabulary.STEP_MARK, LaneKind.FRAMEWORK))[0]
    return StepBounds.of("marks" if len(marks) else "", slices.start[marks], slices.end[marks])


def call_starts(slices: Slices, thread: int, evidence: str) -> Int64s:
    """When the engine called the worker for a step, whether or not the model then ran."""
    if evidence not in _CALLS:
        return np.empty(0, np.int64)
    return slices.start[_outermost(slices, named(slices, *_CALLS[evidence], thread=thread))[0]]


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


def _vllm_steps(
    slices: Slices, thread: int, landmarks: Landmarks | None, issued: Int64s
) -> StepBounds | None:
    found = (
        _from_annotations(slices, thread)
        or _from_scopes(slices, thread)
        or _from_frames(slices, thread, landmarks, issued)
    )
    frames, end = _outermost(slices, named(slices, vocabulary.DUMMY_BATCH, LaneKind.PYTHON, thread=thread))
    if len(frames):
        nothing = StepBounds.of("frames", end[:0], end[:0])
        steps = found or (landmarks and StepBounds.of("kernels", landmarks.forward, landmarks.output))
        return _with_dummies(steps or nothing, slices.start[frames], end)
    if not landmarks:
        return found
    if not found:
        # On a rank that never samples, such as an early pipeline stage, a run without sampling is a step.
        dummy = landmarks.unsampled & landmarks.samples
        return replace(StepBounds.of("kernels", landmarks.start, landmarks.output), dummy=dummy)
    # A dummy batch opens no scope, and the step before it ends after its sampling, before the next run.
    step = np.searchsorted(found.start, landmarks.forward, side="right") - 1
    outside = (step == NONE) | (landmarks.forward > found.done[step] + CLOCK_SKEW_ALLOWANCE)
    # Where kernels have no link to the host, a step's own run can seem to begin after its scope.
    outside &= (step == NONE) | (np.diff(step, prepend=NONE) == 0)
    dummy = outside & landmarks.unsampled
    dummy[0] &= bool(landmarks.samples or dummy[1:2].any())
    start = np.maximum(landmarks.start, np.where(step == NONE, 0, found.done[step]))
    return _with_dummies(found, start[dummy], np.maximum(start, landmarks.output)[dummy], overrides=False)


def _with_dummies(steps: StepBounds, start: Int64s, end: Int64s, overrides: bool = True) -> StepBounds:
    """Runner v2 runs a dummy batch through execute_model, and an empty step can run one inside it."""
    kept = np.ones(len(steps.start), bool)
    if overrides:
        kept = Intervals.merged(start, end).covered(steps.start, steps.done) == 0
    added = replace(StepBounds.of("", start, end), dummy=np.ones(len(start), bool))
    order = np.argsort(np.append(steps.start[kept], start), kind="stable")
    start, done, annotation, dummy = (
        np.append(getattr(steps, name)[kept], getattr(added, name))[order]
        for name in ("start", "done", "annotation", "dummy")
    )
    return StepBounds(steps.evidence, start, done, annotation, dummy)


def _from_annotations(slices: Slices, thread: int) -> StepBounds | None:
    names = slices.names_where(runs_model, LaneKind.FRAMEWORK)
    found, end = _outermost(slices, slices.select(names, LaneKind.FRAMEWORK, thread=thread))
    return StepBounds.of("annotations", slices.start[found], end, found) if len(found) else None


def _from_scopes(slices: Slices, thread: int) -> StepBounds | None:
    start = call_starts(slices, thread, "scopes")
    runs = named(slices, vocabulary.MODEL_RUN, LaneKind.FRAMEWORK, thread=thread)
    # A scope with no forward pass after it belongs to an empty step.
    number = np.searchsorted(start, slices.start[runs], side="right") - 1
    steps, firsts = np.unique(number[number >= 0], return_index=True)
    done = slices.end[runs[number >= 0][firsts]]
    return StepBounds.of("scopes", start[steps], done) if len(steps) else None


def _from_frames(
    slices: Slices, thread: int, landmarks: Landmarks | None, issued: Int64s
) -> StepBounds | None:
    """The frames that ran the model. Any sign of that tells them from empty steps."""
    frames, end = _outermost(slices, named(slices, vocabulary.STEP_FRAME, LaneKind.PYTHON, thread=thread))
    if not len(frames):
        return None
    signs = [
        slices.start[named(slices, pattern, LaneKind.PYTHON, thread=thread)]
        for pattern in (vocabulary.MODEL_RUN, vocabulary.INPUTS_FRAME, vocabulary.REPLAY_FRAME)
    ]
    if not len(signs[1]):
        signs.append(landmarks.forward if landmarks else issued)
    ran = count_between(np.sort(np.concatenate(signs)), slices.start[frames], end) > 0
    return StepBounds.of("frames", slices.start[frames[ran]], end[ran]) if ran.any() else None


def _outermost(slices: Slices, by_start: Int64s) -> tuple[Int64s, Int64s]:
    """The slices that lie in no other of them, and their ends."""
    end = _true_ends(slices, by_start)
    inside = np.zeros(len(by_start), bool)
    inside[1:] = slices.start[by_start[1:]] < np.maximum.accumulate(end[:-1])
    return by_start[~inside], end[~inside]


def _true_ends(slices: Slices, by_start: Int64s) -> Int64s:
    """A frame whose return the tracer missed covers later calls of itself. It gets their usual length."""
    start, end = slices.start[by_start], slices.end[by_start]
    alike = Groups(slices.name[by_start])
    order, second_next = np.argsort(alike.number, kind="stable"), np.full(len(start), NONE)
    second_next[order[:-2]] = np.where(alike.number[order[2:]] == alike.number[order[:-2]], order[2:], NONE)
    stale = (second_next != NONE) & (start[second_next] < end)
    return np.where(stale, start + alike.quantile(end - start, 0.5).astype(np.int64)[alike.number], end)
