"""The headline figures that come from the traces: operator share and step times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from viewer.analysis.compare.figure import Figure
from viewer.analysis.compare.noise import Estimate, change, median, over_runs, rate
from viewer.analysis.compare.samples import Samples, idle_time
from viewer.analysis.compare.work import Work, same_work, work_of
from viewer.analysis.profile import Profile
from viewer.analysis.totals import totals
from viewer.model.causes import Cause, StepKind

STEP_KEYS = {StepKind.DECODE: "decode_step", StepKind.PREFILL: "prefill_step", StepKind.OTHER: "step"}
TOKEN_KEYS = {StepKind.DECODE: "decode_token", StepKind.PREFILL: "prefill_token"}
SHARE_KEYS = ("operator_share", "serving_share")


@dataclass(frozen=True)
class TraceMeasures:
    """What the traces of one set-up measure."""

    estimates: dict[str, Estimate | None]  # by the keys of the figures
    work: dict[StepKind, Work]
    time_per_kernel: Estimate | None


def trace_measures(profiles: Sequence[Profile]) -> TraceMeasures:
    """Every figure, whether or not the captures record it."""

    def mean(measure: Callable[[Profile], Estimate | None]) -> Estimate | None:
        return over_runs([*map(measure, profiles)])

    work = {kind: work_of(profiles, kind) for kind in STEP_KEYS}
    estimates = {key: mean(partial(_share, serving=key == "serving_share")) for key in SHARE_KEYS}
    for kind, key in STEP_KEYS.items():
        estimates[key] = mean(partial(_typical_step, kind=kind))
        if kind in TOKEN_KEYS:
            per_token = mean(partial(_time_per_token, kind=kind)) if work[kind].tokens else None
            estimates[TOKEN_KEYS[kind]] = per_token
    return TraceMeasures(estimates, work, mean(_time_per_kernel))


def trace_figures(before: TraceMeasures, after: TraceMeasures) -> list[Figure]:
    unlike = {key for kind, key in STEP_KEYS.items() if not same_work(before.work[kind], after.work[kind])}
    figures = [
        Figure(key, change(estimate, after.estimates[key]), key not in unlike)
        for key, estimate in before.estimates.items()
    ]
    shares, times = figures[: len(SHARE_KEYS)], figures[len(SHARE_KEYS) :]
    recorded = [figure for figure in times if figure.change.difference is not None]
    paces = [figure.change for figure in recorded if figure.judged and figure.change.is_real]
    if not recorded:
        paces = [change(before.time_per_kernel, after.time_per_kernel)]
    # Slower kernels raise the share too, so it is good or bad only where the speed moved with it.
    pace = paces[0] if paces and paces[0].is_real else None
    return [
        *(replace(each, judged=bool(pace and pace.direction != each.change.direction)) for each in shares),
        *times,
    ]


def _typical_step(profile: Profile, kind: StepKind) -> Estimate | None:
    return median(Samples.of_steps(profile, kind).wall)


def _time_per_token(profile: Profile, kind: StepKind) -> Estimate | None:
    samples = Samples.of_steps(profile, kind, per_token=True)
    return samples.per_unit(samples.wall)


def _time_per_kernel(profile: Profile) -> Estimate | None:
    samples = Samples.of_kernels(profile)
    return samples.per_unit(samples.wall)


def _share(profile: Profile, serving: bool) -> Estimate | None:
    """The value is that of `summary`; its error comes from how the share varies along the capture."""
    whole = totals(profile, None)
    value = None if whole is None else whole.serving_share if serving else whole.operator_share
    if value is None or profile.activity is None:
        return None
    window = profile.activity.window
    cuts = profile.steps["start_ns"][1:] if len(profile.steps) else Samples.of_kernels(profile).start
    edges = np.unique(np.clip([window.start, *cuts, window.end], window.start, window.end))
    lengths = np.diff(edges)
    if serving:
        waiting = idle_time(profile, Cause.WAITING_FOR_WORK)
        lengths = lengths - waiting.covered(edges[:-1], edges[1:])
    computing = profile.activity.computing.covered(edges[:-1], edges[1:])
    varying = rate(computing.astype(float), lengths.astype(float))
    return replace(varying, value=value, spread=None) if varying else Estimate(value)
