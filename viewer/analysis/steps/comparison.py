"""What sets one step apart from another."""

import numpy as np

from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.operators.table import Grouping, operator_table
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.steps.statistics import step_span
from viewer.model.causes import Cause, Phase
from viewer.model.rows import Rows


def step_differences(profile: Profile, typical: int, slowest: int) -> Rows:
    """split, name, typical_ns, slowest_ns and extra_ns, the largest extra first. Takes rows of `steps`.

    Splits: "phase" and "cause" (idle time), and "operator" (device time); on a host-only trace, "host"
    (by phase). Where a device runs, host time that it hides costs nothing. Names are translated.
    Waiting for requests is no part of a step.
    """
    usual, slow = _times(profile, typical), _times(profile, slowest)
    keys = list(usual | slow)
    typical_ns, slowest_ns = (
        np.array([step.get(key, 0) for key in keys], np.int64) for step in (usual, slow)
    )
    table = Rows({"split": [split for split, _name in keys], "name": [name for _split, name in keys]})
    table = table.assign(typical_ns=typical_ns, slowest_ns=slowest_ns, extra_ns=slowest_ns - typical_ns)
    return table.sorted_by("-extra_ns")


def _times(profile: Profile, row: int) -> dict[tuple[str, str], int]:
    span, times = step_span(profile, row), {}
    split, measure = ("phase", "idle_ns") if profile.activity else ("host", "host_ns")
    for phase, time in phase_table(profile, span).tuples("phase", measure):
        if phase != Phase.WAITING_FOR_WORK:
            times[split, Phase(phase).label] = int(time)
    for cause, idle_ns in (cause_totals(profile, span) or {}).items():
        if idle_ns and cause != Cause.WAITING_FOR_WORK:
            times["cause", cause.label] = idle_ns
    for grouping in (Grouping.TYPE, Grouping.COLLECTIVE):
        for name, total_ns in operator_table(profile, grouping, span).tuples("type", "total_ns"):
            times["operator", name] = times.get(("operator", name), 0) + int(total_ns)
    return times
