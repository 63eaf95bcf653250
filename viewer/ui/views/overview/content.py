"""All that the overview shows, gathered off the UI thread."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from viewer.analysis.findings import Finding, find
from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.operators.table import operator_table
from viewer.analysis.profile import Profile
from viewer.analysis.provenance import capture_facts, serving_facts
from viewer.analysis.ranks.collectives import match_collectives
from viewer.analysis.ranks.comparison import compare_ranks
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.steps.statistics import step_statistics
from viewer.analysis.totals import Totals, headline, totals, usage
from viewer.model.arrays import Span
from viewer.model.causes import Cause
from viewer.support.progress import Progress

_USAGE_BINS = 160


@dataclass(frozen=True)
class Content:
    profile: Profile
    span: Span | None
    headline: str
    totals: Totals | None
    causes: dict[Cause, int] | None
    usage: pd.DataFrame
    operators: pd.DataFrame
    phases: pd.DataFrame
    steps: pd.DataFrame
    serving: list[tuple[str, str]]
    provenance: list[tuple[str, str]]


@dataclass(frozen=True)
class Verdict:
    """The findings. They take longer than all the rest, which does not wait for them."""

    profile: Profile
    findings: list[Finding]
    across_ranks: list[Finding]  # those of `findings` that take several ranks to see
    late_rank: Profile | None

    def scene_of(self, finding: Finding) -> Profile:
        """The rank on whose timeline the evidence lies."""
        return self.late_rank if self.late_rank and finding in self.across_ranks else self.profile


def judge(profile: Profile, span: Span | None, all_ranks: Sequence[Profile], progress: Progress) -> Verdict:
    findings = find(profile, span)
    across_ranks, late_rank = [], None
    progress.check()
    if len(all_ranks) > 1:
        own = next((index for index, each in enumerate(all_ranks) if each is profile), 0)
        ranks = compare_ranks(all_ranks, match_collectives(all_ranks), span, clock_of=own)
        across_ranks, late_rank = ranks.findings, all_ranks[ranks.late.rank] if ranks.late else None
        findings = sorted(findings + across_ranks, key=lambda finding: (not finding.alarm, -finding.cost_ns))
    return Verdict(profile, findings, across_ranks, late_rank)


def gather(profile: Profile, span: Span | None) -> Content:
    return Content(
        profile=profile,
        span=span,
        headline=headline(profile, span),
        totals=totals(profile, span),
        causes=cause_totals(profile, span),
        usage=usage(profile, _USAGE_BINS, span),
        operators=operator_table(profile, span=span),
        phases=phase_table(profile, span),
        steps=step_statistics(profile, span),
        serving=serving_facts(profile.record),
        provenance=capture_facts(profile),
    )
