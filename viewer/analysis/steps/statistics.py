"""Figures over the steps."""

from itertools import product

import numpy as np

from viewer.analysis.lookup import median_row
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Int64s, Span
from viewer.model.causes import StepKind
from viewer.model.rows import Rows

_MEASURES = ("wall", "device", "idle")
_PERCENTILES = (50, 99)
_FEWEST_FOR_A_TYPICAL_STEP = 3


def steps_in(profile: Profile, span: Span | None = None) -> Rows:
    """The steps whose middle lies in the span, under their row numbers."""
    steps = profile.steps
    if span is None:
        return steps
    start, end = steps["start_ns"], steps["end_ns"]
    middle: Int64s = start + (end - start) // 2
    return steps[(middle >= span.start) & (middle < span.end)]


def measured(steps: Rows) -> Rows:
    """Without the steps whose times cannot be trusted, unless that leaves none."""
    return steps[steps["measured"]] if steps["measured"].any() else steps


def served(steps: Rows) -> Rows:
    """Without dummy batches, unless that leaves none."""
    real = steps["kind"] != StepKind.DUMMY
    return steps[real] if real.any() else steps


def step_span(profile: Profile, row: int) -> Span:
    return Span(int(profile.steps["start_ns"][row]), int(profile.steps["end_ns"][row]))


def step_statistics(profile: Profile, span: Span | None = None) -> Rows:
    """A row for each kind of step. Device and idle time are NaN on a host-only trace."""
    steps = steps_in(profile, span)
    kinds = steps.texts("kind").distinct()
    alike = [steps.having(kind=kind) for kind in kinds]
    columns = {"kind": kinds, "count": np.array([*map(len, alike)], np.int64)}
    for measure, percentile in product(_MEASURES, _PERCENTILES):
        times = (measured(each)[f"{measure}_ns"] for each in alike)
        figures = [np.nan if each[0] == NONE else np.percentile(each, percentile) for each in times]
        columns[f"{measure}_p{percentile}_ns"] = np.array(figures, np.float64)
    return Rows(columns)


def typical_and_slowest(
    profile: Profile, kind: StepKind | None = None, span: Span | None = None
) -> tuple[int, int] | None:
    """The rows of the median and the longest step of a kind; by default, of the commonest kind."""
    steps = steps_in(profile, span)
    if len(steps):
        steps = measured(steps.having(kind=kind or served(steps).texts("kind").commonest()[-1]))
    if not len(steps):
        return None
    return typical_row(steps), int(steps.numbers[int(steps["wall_ns"].argmax())])


def slowest_beside_typical(
    profile: Profile, kind: StepKind | None = None, span: Span | None = None
) -> tuple[int, int] | None:
    """The rows of a typical step and of the longest step of all, or of one kind.

    The typical step is of the slowest one's kind, or of the commonest where that kind has too few to tell.
    """
    if kind or not len(steps := measured(served(steps_in(profile, span)))):
        return typical_and_slowest(profile, kind, span)
    slowest = int(steps.numbers[int(steps["wall_ns"].argmax())])
    alike = steps.having(kind=profile.steps.texts("kind")[slowest])
    if len(alike) < _FEWEST_FOR_A_TYPICAL_STEP:
        alike = steps.having(kind=steps.texts("kind").commonest()[-1])
    return typical_row(alike), slowest


def typical_row(steps: Rows) -> int:
    return median_row(measured(steps), "wall_ns")
