"""The part of vLLM's step that the host was in at each instant."""

import re

import numpy as np

from viewer.analysis.profile import Profile
from viewer.analysis.steps.bounds import StepBounds
from viewer.analysis.steps.kernel_sequence import Landmarks
from viewer.model.arrays import NONE, Int8s, Int64s, Span, take, union
from viewer.model.causes import PHASES, Phase
from viewer.model.groups import sum_per_group
from viewer.model.intervals import Intervals
from viewer.model.nesting import stack_depths
from viewer.model.rows import Rows
from viewer.model.slices import LaneKind, Slices
from viewer.model.texts import Texts
from viewer.releases import vocabulary

_Layer = tuple[Intervals, Int8s]


def find_phases(
    slices: Slices,
    thread: int,
    landmarks: Landmarks | None,
    steps: StepBounds,
    waits: Intervals,
    extent: Span,
) -> tuple[Rows, bool]:
    """The thread's phases over the extent, without holes, and whether they rest on the kernel sequence."""
    frames, frame_phase = _marked(slices, vocabulary.PHASE_FRAMES, LaneKind.PYTHON, thread)
    scopes, scope_phase = _marked(slices, vocabulary.PHASE_SCOPES, LaneKind.FRAMEWORK, thread)
    layers = _nested_layers(slices, np.append(frames, scopes), np.append(frame_phase, scope_phase))
    in_frames, in_scopes = Phase.FORWARD.code in frame_phase, Phase.FORWARD.code in scope_phase
    inferred = landmarks is not None and not (in_frames or in_scopes)
    if landmarks and not in_frames:
        # No scope marks the encoder: it hides inside "prepare input".
        encoder = _layer(landmarks.encoder, landmarks.forward, Phase.ENCODER)
        layers = [*_landmark_layers(landmarks), *layers, encoder]
    elif not (in_frames or in_scopes):
        # Whatever else a model execution does has a frame of its own.
        layers.insert(0, _layer(steps.start, steps.done, Phase.FORWARD))
    layers.append(_layer(waits.start, waits.end, Phase.WAITING_FOR_WORK))
    return _flatten(layers, extent), inferred


def no_phases() -> Rows:
    return _table(np.empty(0, np.int64), np.empty(0, np.int8))


def phase_times(phases: Rows) -> _Layer:
    times = Intervals(phases["start_ns"], phases["end_ns"])
    return times, np.asarray(phases.texts("phase").codes, np.int8)


def time_in_phase(phases: Rows, phase: Phase) -> Intervals:
    times, codes = phase_times(phases)
    return times.where(codes == phase.code)


def phase_table(profile: Profile, span: Span | None = None) -> Rows:
    """Host time and device idle time for each phase that has any. Idle is NaN on a host-only trace."""
    times, codes = phase_times(profile.phases)
    span = span or (Span(int(times.start[0]), int(times.end[-1])) if len(times) else Span(0, 0))
    host = _time_per_phase(times, codes, span)
    idle = _time_per_phase(profile.pieces.time, profile.pieces.phase, span)
    table = Rows(
        {"phase": [str(p) for p in PHASES], "host_ns": host, "idle_ns": idle if profile.activity else np.nan}
    )[host > 0]
    steps = _steps_covered(profile.steps, span) or np.nan
    per_step = {f"{name}_per_step": table[name] / steps for name in ("host_ns", "idle_ns")}
    return table.assign(**per_step).renumbered()


def _steps_covered(steps: Rows, span: Span) -> float:
    """A step that the span cuts counts in part, but less than one step is not scaled up."""
    start, end = steps["start_ns"], steps["end_ns"]
    inside = (np.minimum(end, span.end) - np.maximum(start, span.start)).clip(0)
    return max(float((inside / (end - start)).sum()), 1.0) if inside.any() else 0.0


def _time_per_phase(times: Intervals, codes: Int8s, span: Span) -> Int64s:
    inside = times.clipped(span)
    return sum_per_group(codes[times.touching(span)], inside.end - inside.start, len(PHASES))


def _marked(
    slices: Slices, patterns: dict[Phase, re.Pattern[str]], kind: LaneKind, thread: int
) -> tuple[Int64s, Int8s]:
    phase_of_name = np.full(len(slices.names), NONE, np.int8)
    for phase, pattern in patterns.items():
        phase_of_name[slices.names_where(pattern.search, kind)] = phase.code
    found = slices.select(phase_of_name != NONE, kind, thread=thread)
    return found, phase_of_name[slices.name[found]]


def _nested_layers(slices: Slices, marked: Int64s, codes: Int8s) -> list[_Layer]:
    order = np.lexsort((-slices.end[marked], slices.start[marked]))
    start, end, codes = slices.start[marked[order]], slices.end[marked[order]], codes[order]
    depth = stack_depths(start, end)
    rows = ((depth == level) & (end > start) for level in np.unique(depth))
    return [(Intervals(start[row], end[row]), codes[row]) for row in rows]


def _landmark_layers(marks: Landmarks) -> list[_Layer]:
    return [
        _layer(marks.start, marks.forward, Phase.PREPARE_INPUT),
        _layer(marks.forward, marks.sample, Phase.FORWARD),
        _layer(marks.sample, marks.draft, Phase.SAMPLE),
        _layer(marks.draft, marks.output, Phase.DRAFT),
        _layer(marks.output, marks.schedule, Phase.OUTPUT),
        _layer(marks.schedule[:-1], marks.start[1:], Phase.SCHEDULE),
    ]


def _layer(start: Int64s, end: Int64s, phase: Phase) -> _Layer:
    times = Intervals.merged(start, end)
    return times, np.full(len(times), phase.code, np.int8)


def _flatten(layers: list[_Layer], extent: Span) -> Rows:
    """Each layer paints over those before it."""
    edges = np.concatenate([extent, *(edge for times, _codes in layers for edge in (times.start, times.end))])
    edges = union(edges.clip(extent.start, extent.end))
    phase = np.full(len(edges) - 1, Phase.OTHER.code, np.int8)
    for times, codes in layers:
        inside = times.contains(edges[:-1])
        phase[inside] = take(codes, np.searchsorted(times.start, edges[:-1][inside], side="right") - 1)
    changes = np.flatnonzero(np.diff(phase, prepend=np.int8(NONE)))
    return _table(np.append(edges[changes], edges[-1]), phase[changes])


def _table(edges: Int64s, codes: Int8s) -> Rows:
    return Rows({"start_ns": edges[:-1], "end_ns": edges[1:], "phase": Texts(codes, [*map(str, PHASES)])})
