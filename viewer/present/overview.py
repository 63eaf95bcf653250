"""The overview's content: what the window, the reports and the terminal say first."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from viewer.analysis.findings import Finding, find
from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.operators.table import operator_table
from viewer.analysis.profile import Profile
from viewer.analysis.provenance import capture_facts, serving_facts
from viewer.analysis.ranks.collectives import match_collectives
from viewer.analysis.ranks.comparison import RankComparison, compare_ranks
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.steps.statistics import step_statistics
from viewer.analysis.totals import Totals, headline, totals, usage
from viewer.model.arrays import Span
from viewer.model.causes import Cause
from viewer.present.cells import Table, facts_table
from viewer.present.labels import rank_labels
from viewer.present.shown import as_cells
from viewer.present.tables.ranks import ranks_sheet
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.units import MS, format_duration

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


class Scope:
    """Some ranks, within one range. The range is by the clock of the rank `first`, which leads the report."""

    def __init__(self, profiles: Sequence[Profile], span: Span | None, first: int = 0) -> None:
        self.profiles, self.first = profiles, first
        self.labels = rank_labels(profiles)
        self.spans = [span] * len(profiles)
        self.ranks: RankComparison | None = None
        if len(profiles) > 1:
            collectives = match_collectives(profiles)
            self.ranks = compare_ranks(profiles, collectives, span, first)
            offsets = (collectives.clock_offsets_ns - collectives.clock_offsets_ns[first]).tolist()
            self.spans = [span and Span(span.start + offset, span.end + offset) for offset in offsets]

    def verdict(self, index: int) -> Verdict:
        """The rank's own findings and those about all ranks, costliest first."""
        profile, ranks = self.profiles[index], self.ranks
        across_ranks = ranks.findings if ranks else []
        findings = [*find(profile, self.spans[index]), *across_ranks]
        findings.sort(key=lambda finding: (not finding.alarm, -finding.cost_ns))
        late_rank = self.profiles[ranks.late.rank] if ranks and ranks.late else None
        return Verdict(profile, findings, across_ranks, late_rank)

    def range_text(self) -> str:
        span, origin = self.spans[self.first], self.profiles[self.first].origin_ns
        if span is None:
            return ""
        return _("Only {duration}, from {start} ms to {end} ms").format(
            duration=format_duration(span.length),
            start=f"{(span.start - origin) / MS:,.3f}",
            end=f"{(span.end - origin) / MS:,.3f}",
        )

    def ranks_table(self) -> Table | None:
        if self.ranks is None:
            return None
        sheet = ranks_sheet(self.profiles, self.ranks)
        keys = [column.key for column in sheet.columns if column.visible]
        return as_cells("ranks", _("Ranks"), sheet, only=[*keys, "cause"])


def judge(profile: Profile, span: Span | None, all_ranks: Sequence[Profile], progress: Progress) -> Verdict:
    """`all_ranks` is empty until they have been read."""
    profiles = all_ranks if any(each is profile for each in all_ranks) else [profile]
    own = next(index for index, each in enumerate(profiles) if each is profile)
    scope = Scope(profiles, span, own)
    progress.check()
    return scope.verdict(own)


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


def serving_table(profile: Profile, span: Span | None) -> Table:
    facts = serving_facts(profile.record)
    note = _("These cover the whole load, not the selected range.") if span else ""
    if not facts:
        note = _(
            "Throughput and latency were not recorded. A capture made with ascend-viewer capture has them."
        )
    return facts_table("serving", _("Serving"), facts, note)
