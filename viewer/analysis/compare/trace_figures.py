"""The headline figures that come from the traces: operator share and step times."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from viewer.analysis.compare.breakdown import sizes_differ, tokens_per_step
from viewer.analysis.compare.figure import Figure
from viewer.analysis.compare.noise import Change, Estimate, change, median, over_runs, rate
from viewer.analysis.compare.samples import Samples, idle_time
from viewer.analysis.profile import Profile
from viewer.analysis.totals import totals
from viewer.model.causes import Cause, StepKind

STEP_KEYS = {StepKind.DECODE: "decode_step", StepKind.PREFILL: "prefill_step", StepKind.OTHER: "step"}
TOKEN_KEYS = {StepKind.DECODE: "decode_token", StepKind.PREFILL: "prefill_token"}


def trace_figures(before: Sequence[Profile], after: Sequence[Profile]) -> list[Figure]:
    """Every figure, whether or not the captures record it."""

    def compared(measure: Callable[[Profile], Estimate | None]) -> Change:
        return change(over_runs([*map(measure, before)]), over_runs([*map(measure, after)]))

    figures = [
        Figure("operator_share", compared(partial(_share, serving=False))),
        Figure("serving_share", compared(partial(_share, serving=True))),
    ]
    for kind, key in STEP_KEYS.items():
        same_work = not sizes_differ(tokens_per_step(before, kind), tokens_per_step(after, kind))
        figures.append(Figure(key, compared(partial(_typical_step, kind=kind)), same_work))
        if kind in TOKEN_KEYS:
            figures.append(Figure(TOKEN_KEYS[kind], compared(partial(_time_per_token, kind=kind))))
    return figures


def _typical_step(profile: Profile, kind: StepKind) -> Estimate | None:
    """The median, which one cold start or collection does not move."""
    return median(Samples.of_steps(profile, kind).wall)


def _time_per_token(profile: Profile, kind: StepKind) -> Estimate | None:
    if tokens_per_step([profile], kind) is None:
        return None
    samples = Samples.of_steps(profile, kind, per_token=True)
    return samples.per_unit(samples.wall)


def _share(profile: Profile, serving: bool) -> Estimate | None:
    """The value is that of `summary`; its error comes from how the share varies along the capture."""
    whole = totals(profile, None)
    value = None if whole is None else whole.serving_share if serving else whole.operator_share
    if value is None or profile.activity is None:
        return None
    window = profile.activity.window
    cuts = (
        profile.steps["start_ns"].to_numpy()[1:] if len(profile.steps) else Samples.of_kernels(profile).start
    )
    edges = np.unique(np.clip([window.start, *cuts, window.end], window.start, window.end))
    lengths = np.diff(edges)
    if serving:
        waiting = idle_time(profile, Cause.WAITING_FOR_WORK)
        lengths = lengths - waiting.covered(edges[:-1], edges[1:])
    computing = profile.activity.computing.covered(edges[:-1], edges[1:])
    varying = rate(computing.astype(float), lengths.astype(float))
    return replace(varying, value=value, spread=None) if varying else Estimate(value)
