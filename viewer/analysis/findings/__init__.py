"""What is wrong with a rank and what to change, costliest first."""

from viewer.analysis.findings import (
    busy,
    device,
    doubts,
    engine,
    host_bound,
    host_waits,
    interruptions,
    limits,
    load,
    peers,
    slow_requests,
    stalls,
)
from viewer.analysis.findings.case import Case
from viewer.analysis.findings.finding import Finding
from viewer.analysis.profile import Profile
from viewer.model.arrays import Span

__all__ = ["Finding", "costliest_first", "find"]

# Each rule claims time that no earlier rule has, so the particular ones come before the general.
RULES = (
    *doubts.RULES,
    *engine.RULES,
    *peers.RULES,
    *interruptions.RULES,
    host_bound.encoder,
    stalls.stall,
    doubts.profiler_overhead,
    *host_waits.RULES,
    *host_bound.RULES,
    doubts.unexplained,
    *device.RULES,
    busy.busy,
    *limits.RULES,
    *load.RULES,
    slow_requests.slow_requests,
)


def find(profile: Profile, span: Span | None = None) -> list[Finding]:
    if (case := Case.of(profile, span)) is None:
        return []
    return costliest_first([finding for rule in RULES if (finding := rule(case))])


def costliest_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (not finding.alarm, -finding.cost_ns))
