"""Figures over the steps."""

import numpy as np
import pandas as pd

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Int64s, Span
from viewer.model.causes import StepKind

_MEASURES = ("wall", "device", "idle")
_PERCENTILES = (50, 99)
_FEWEST_FOR_A_TYPICAL_STEP = 3


def steps_in(profile: Profile, span: Span | None = None) -> pd.DataFrame:
    """The steps whose middle lies in the span, under their row numbers."""
    steps = profile.steps
    if span is None:
        return steps
    start, end = steps["start_ns"].to_numpy(), steps["end_ns"].to_numpy()
    middle: Int64s = start + (end - start) // 2
    return steps[(middle >= span.start) & (middle < span.end)]


def measured(steps: pd.DataFrame) -> pd.DataFrame:
    """Without the steps whose times cannot be trusted, unless that leaves none."""
    return steps[steps["measured"]] if steps["measured"].any() else steps


def served(steps: pd.DataFrame) -> pd.DataFrame:
    """Without dummy batches, unless that leaves none."""
    real = steps["kind"] != StepKind.DUMMY
    return steps[real] if real.any() else steps


def step_span(profile: Profile, row: int) -> Span:
    return Span(int(profile.steps["start_ns"].iloc[row]), int(profile.steps["end_ns"].iloc[row]))


def step_statistics(profile: Profile, span: Span | None = None) -> pd.DataFrame:
    """A row for each kind of step. Device and idle time are NaN on a host-only trace."""
    rows = [
        [kind, len(steps)]
        + [
            np.nan if times.iloc[0] == NONE else np.percentile(times, percentile)
            for times in (measured(steps)[f"{measure}_ns"] for measure in _MEASURES)
            for percentile in _PERCENTILES
        ]
        for kind, steps in steps_in(profile, span).groupby("kind", observed=True)
    ]
    columns = [f"{measure}_p{percentile}_ns" for measure in _MEASURES for percentile in _PERCENTILES]
    return pd.DataFrame(rows, columns=["kind", "count", *columns])


def typical_and_slowest(
    profile: Profile, kind: StepKind | None = None, span: Span | None = None
) -> tuple[int, int] | None:
    """The rows of the median and the longest step of a kind; by default, of the commonest kind."""
    steps = steps_in(profile, span)
    if len(steps):
        steps = measured(steps[steps["kind"] == (kind or served(steps)["kind"].mode().iloc[-1])])
    if not len(steps):
        return None
    return typical_row(steps), int(steps.index[int(steps["wall_ns"].argmax())])


def slowest_beside_typical(
    profile: Profile, kind: StepKind | None = None, span: Span | None = None
) -> tuple[int, int] | None:
    """The rows of a typical step and of the longest step of all, or of one kind.

    The typical step is of the slowest one's kind, or of the commonest where that kind has too few to tell.
    """
    if kind or not len(steps := measured(served(steps_in(profile, span)))):
        return typical_and_slowest(profile, kind, span)
    slowest = int(steps.index[int(steps["wall_ns"].argmax())])
    alike = steps[steps["kind"] == steps["kind"][slowest]]
    if len(alike) < _FEWEST_FOR_A_TYPICAL_STEP:
        alike = steps[steps["kind"] == steps["kind"].mode().iloc[-1]]
    return typical_row(alike), slowest


def typical_row(steps: pd.DataFrame) -> int:
    steps = measured(steps)
    return int(steps["wall_ns"].sort_values(kind="stable").index[(len(steps) - 1) // 2])
