"""Findings about what the device did while it was not idle."""

import numpy as np
import pandas as pd

from viewer.analysis.findings.case import UNUSUAL_COST, USUAL_COST, Case
from viewer.analysis.findings.finding import Finding
from viewer.analysis.lookup import matching
from viewer.analysis.operators.pipes import bound_of
from viewer.model.rank import COMMUNICATION_CORE
from viewer.releases import vocabulary
from viewer.support.i18n import _
from viewer.support.units import US, format_count, format_duration, format_share

BUSY_SHARE = 0.7
# An exchange of tokens between experts takes tens of microseconds once every rank has arrived.
LONGEST_MOE_EXCHANGE = 500 * US
_TOP = 3


def ai_cpu(case: Case) -> Finding | None:
    kernels = case.kernels[case.kernels["core"] == vocabulary.AI_CPU_CORE]
    return _costly_kernels(
        case, "ai_cpu", _("Some operators run on the slow AI CPU, not on the AI Core"), kernels
    )


def format_conversion(case: Case) -> Finding | None:
    kernels = case.kernels[matching(case.kernels["type"], vocabulary.FORMAT_CONVERSION)]
    return _costly_kernels(
        case, "format_conversion", _("Time goes into converting formats and types"), kernels
    )


def exposed_communication(case: Case) -> Finding | None:
    exposed = case.totals.communication_exposed_ns
    collectives = case.kernels[case.kernels["core"] == COMMUNICATION_CORE]
    if not case.matters(exposed, USUAL_COST) or not len(collectives):
        return None
    evidence = _("For {time} ({share} of the window) a collective ran and nothing was computed.").format(
        time=format_duration(exposed), share=format_share(exposed / case.totals.window_ns)
    )
    in_all = _("Counting the part that computing hides: {operators}.").format(
        operators=_largest_types(collectives)
    )
    title = _("The {device} waits in communication that no computing hides").format(device=case.device)
    return _at_longest(case, "exposed_communication", title, [evidence, in_all], exposed, collectives)


def moe_wait(case: Case) -> Finding | None:
    kernels, waited = _waiting_exchanges(case)
    if not case.matters(waited, UNUSUAL_COST):
        return None
    evidence = _(
        "The vendor counts these kernels as computing, but {time} of the {computing} is beyond what an "
        "exchange takes, and most likely waiting (inferred)."
    ).format(time=format_duration(waited), computing=format_duration(case.totals.computing_ns))
    title = _("The {device} waits for other ranks inside fused MoE kernels").format(device=case.device)
    return _at_longest(case, "moe_wait", title, [evidence, _largest(kernels)], waited, kernels)


def busy(case: Case) -> Finding | None:
    working = case.totals.computing_ns - _waiting_exchanges(case)[1]
    kernels = case.kernels[case.kernels["core"] != COMMUNICATION_CORE]
    if case.mostly_waiting or not case.matters(working, BUSY_SHARE) or not len(kernels):
        return None
    times = _time_by_type(kernels)
    evidence = []
    for name, time in times.head(_TOP).items():
        bound = bound_of(case.profile.rank.kernels.loc[kernels.index[kernels["type"] == name]])
        sentence = (
            _("{type} takes {share} of the operator time and is bound by {bound}.")
            if bound
            else _("{type} takes {share} of the operator time.")
        )
        evidence.append(sentence.format(type=name, share=format_share(time / times.sum()), bound=bound))
    title = _("The {device} is busy: operators run for {share} of the time").format(
        device=case.device, share=format_share(min(working / case.serving_ns, 1))
    )
    top = kernels[kernels["type"] == times.index[0]]
    return _at_longest(case, "device_busy", title, evidence, int(times.iloc[0]), top, alarm=False)


RULES = (ai_cpu, format_conversion, exposed_communication, moe_wait, busy)


def _waiting_exchanges(case: Case) -> tuple[pd.DataFrame, int]:
    """The MoE exchanges that outlast any real one, and their time beyond a usual one."""
    kernels = case.kernels[matching(case.kernels["type"], vocabulary.MOE_EXCHANGE)]
    slow = kernels["duration_ns"] > LONGEST_MOE_EXCHANGE
    usual = LONGEST_MOE_EXCHANGE if slow.all() else np.median(kernels.loc[~slow, "duration_ns"])
    return kernels[slow], int((kernels.loc[slow, "duration_ns"] - usual).sum())


def _time_by_type(kernels: pd.DataFrame) -> "pd.Series[int]":
    return kernels.groupby("type", observed=True)["duration_ns"].sum().sort_values(ascending=False)


def _largest_types(kernels: pd.DataFrame) -> str:
    largest = _time_by_type(kernels).head(_TOP)
    return _(", ").join(f"{name} {format_duration(time)}" for name, time in largest.items())


def _largest(kernels: pd.DataFrame) -> str:
    return _("The largest: {operators}.").format(operators=_largest_types(kernels))


def _costly_kernels(case: Case, finding_id: str, title: str, kernels: pd.DataFrame) -> Finding | None:
    cost = int(kernels["duration_ns"].sum())
    if not case.matters(cost, UNUSUAL_COST):
        return None
    evidence = _("These kernels take {time} in all; their count is {count}.").format(
        time=format_duration(cost), count=format_count(len(kernels))
    )
    return _at_longest(case, finding_id, title, [evidence, _largest(kernels)], cost, kernels)


def _at_longest(
    case: Case,
    finding_id: str,
    title: str,
    evidence: list[str],
    cost_ns: int,
    kernels: pd.DataFrame,
    alarm: bool = True,
) -> Finding:
    index = int(kernels["slice"].to_numpy()[kernels["duration_ns"].to_numpy().argmax()])
    span = case.profile.rank.slices.span_of(index)
    return case.finding(finding_id, title, evidence, cost_ns, span, index=index, alarm=alarm)
