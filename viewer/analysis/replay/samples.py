"""The few steps that stand for many. Their graphs are built once, and kept as long as the profile lives."""

import weakref
from typing import NamedTuple

import numpy as np

from viewer.analysis.profile import Profile
from viewer.analysis.replay.building import GraphBuilder
from viewer.analysis.replay.graph import StepGraph
from viewer.analysis.replay.schedule import run_steadily
from viewer.analysis.steps.statistics import step_span
from viewer.model.arrays import median
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows

MOST_TASKS = 20_000  # in a step
_MOST_STEPS, _TASKS_IN_ALL = 3, 2_000
_MOST_TRIES = 5
# A step that comes out further than this from its measured length, when it is repeated, is not a steady one.
_STEADY_WITHIN = 0.1
_MOST_KEPT = 8  # choices of steps, for a profile


class Sample(NamedTuple):
    graph: StepGraph
    period_ns: float  # when it is repeated unchanged


_kept: dict[int, dict[bytes, list[Sample]]] = {}  # by the profile's id, since a profile has no hash


def samples_of(profile: Profile, steps: Rows) -> list[Sample]:
    """Nearest the median first."""
    if profile.activity is None or not len(steps):
        return []
    if id(profile) not in _kept:
        weakref.finalize(profile, _kept.pop, id(profile), None)
    kept, key = _kept.setdefault(id(profile), {}), steps.numbers.tobytes()
    if (samples := kept.get(key)) is None:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        samples = kept[key] = _build(profile, steps)
    return samples


def _build(profile: Profile, steps: Rows) -> list[Sample]:
    builder = GraphBuilder(profile, Intervals.merged(steps["start_ns"], steps["end_ns"]))
    # The capture's edges can cut the first and the last step.
    whole = steps[(steps.numbers > 0) & (steps.numbers < len(profile.steps) - 1)] or steps
    distance = np.abs(whole["wall_ns"] - median(steps["wall_ns"]))
    samples, tasks = list[Sample](), 0
    for row in whole.numbers[np.argsort(distance, kind="stable")[:_MOST_TRIES]].tolist():
        span = step_span(profile, row)
        tasks += (count := builder.timeline.count(span))
        if len(samples) == _MOST_STEPS or count > MOST_TASKS or (samples and tasks > _TASKS_IN_ALL):
            break
        if graph := builder.build(span):
            period = run_steadily(graph, graph.network).period_ns
            if abs(period / span.length - 1) <= _STEADY_WITHIN:
                samples.append(Sample(graph, period))
    return samples
