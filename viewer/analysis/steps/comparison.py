"""What sets one step apart from another."""

import pandas as pd

from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.operators.table import Grouping, operator_table
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.steps.statistics import step_span
from viewer.model.causes import Cause, Phase


def step_differences(profile: Profile, typical: int, slowest: int) -> pd.DataFrame:
    """split, name, typical_ns, slowest_ns and extra_ns, the largest extra first. Takes rows of `steps`.

    Splits: "phase" and "cause" (idle time), and "operator" (device time); on a host-only trace, "host"
    (by phase). Where a device runs, host time that it hides costs nothing. Names are translated.
    Waiting for requests is no part of a step.
    """
    times = {"typical_ns": _times(profile, typical), "slowest_ns": _times(profile, slowest)}
    keys = list(dict.fromkeys(key for step in times.values() for key in step))
    table = pd.DataFrame(keys, columns=["split", "name"])
    for name, step in times.items():
        table[name] = pd.Series([step.get(key, 0) for key in keys], dtype="int64")
    table["extra_ns"] = table["slowest_ns"] - table["typical_ns"]
    return table.sort_values("extra_ns", ascending=False, kind="stable", ignore_index=True)


def _times(profile: Profile, row: int) -> dict[tuple[str, str], int]:
    span, times = step_span(profile, row), {}
    split, measure = ("phase", "idle_ns") if profile.activity else ("host", "host_ns")
    for phase, time in phase_table(profile, span)[["phase", measure]].itertuples(index=False):
        if phase != Phase.WAITING_FOR_WORK:
            times[split, Phase(phase).label] = int(time)
    for cause, idle_ns in (cause_totals(profile, span) or {}).items():
        if idle_ns and cause != Cause.WAITING_FOR_WORK:
            times["cause", cause.label] = idle_ns
    for grouping in (Grouping.TYPE, Grouping.COLLECTIVE):
        for name, total_ns in operator_table(profile, grouping, span)[["type", "total_ns"]].itertuples(
            index=False
        ):
            times["operator", name] = times.get(("operator", name), 0) + int(total_ns)
    return times
