"""Figures over the steps."""

import numpy as np
import pandas as pd

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Span
from viewer.model.causes import StepKind

_MEASURES = ("wall", "device", "idle")
_PERCENTILES = (50, 99)


def steps_in(profile: Profile, span: Span | None = None) -> pd.DataFrame:
    """The steps whose middle lies in the span, under their row numbers."""
    steps = profile.steps
    if span is None:
        return steps
    middle = steps["start_ns"] + (steps["end_ns"] - steps["start_ns"]) // 2
    return steps[(middle >= span.start) & (middle < span.end)]


def step_span(profile: Profile, row: int) -> Span:
    return Span(int(profile.steps["start_ns"].iloc[row]), int(profile.steps["end_ns"].iloc[row]))


def step_statistics(profile: Profile, span: Span | None = None) -> pd.DataFrame:
    """A row for each kind of step. Device and idle time are NaN on a host-only trace."""
    rows = [
        [kind, len(steps)]
        + [
            np.nan if (times := steps[f"{measure}_ns"]).iloc[0] == NONE else np.percentile(times, percentile)
            for measure in _MEASURES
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
        steps = steps[steps["kind"] == (kind or steps["kind"].mode().iloc[-1])]
    if not len(steps):
        return None
    return typical_row(steps), int(steps.index[int(steps["wall_ns"].argmax())])


def typical_row(steps: pd.DataFrame) -> int:
    return int(steps["wall_ns"].sort_values(kind="stable").index[(len(steps) - 1) // 2])
