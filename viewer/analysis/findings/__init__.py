"""What is wrong with a capture and what to change, costliest first."""

from viewer.analysis.findings import device, host_bound, load, stalls
from viewer.analysis.findings.case import Case
from viewer.analysis.findings.finding import Finding
from viewer.analysis.profile import Profile
from viewer.analysis.totals import totals
from viewer.model.arrays import Span

__all__ = ["Finding", "find"]


def find(profile: Profile, span: Span | None = None) -> list[Finding]:
    if profile.activity is None:
        return load.host_only_findings(profile, span)
    if (split := totals(profile, span)) is None:
        return []
    case = Case(profile, span, split)
    found = (rule(case) for module in (load, stalls, host_bound, device) for rule in module.RULES)
    return sorted((f for f in found if f), key=lambda finding: (not finding.alarm, -finding.cost_ns))
