"""The overview's content: what the window, the reports and the terminal say first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from viewer.analysis.findings import Finding, costliest_first
from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.ledger.stalls import stall_times
from viewer.analysis.operators.table import operator_table
from viewer.analysis.profile import Profile
from viewer.analysis.provenance import capture_facts, serving_facts
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.steps.statistics import step_statistics
from viewer.analysis.totals import Totals, headline, totals, usage
from viewer.analysis.verdict import Diagnosis
from viewer.model.accounts import Account
from viewer.model.arrays import NONE, Span
from viewer.model.causes import Cause
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows
from viewer.present.cells import Table, facts_table
from viewer.present.labels import rank_labels
from viewer.present.launch_line import NewLine, new_line
from viewer.present.parts import Bar, parts_of_a_busy_step
from viewer.present.shown import as_cells
from viewer.present.tables.ranks import ranks_sheet
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.prose import labelled
from viewer.support.units import MS, format_duration

_USAGE_BINS = 160


@dataclass(frozen=True)
class Content:
    profile: Profile
    span: Span | None
    headline: str
    totals: Totals | None
    accounts: dict[Account, int] | None
    causes: dict[Cause, int] | None
    usage: Rows
    stalls: Intervals
    operators: Rows
    phases: Rows
    steps: Rows
    serving: list[tuple[str, str]]
    provenance: list[tuple[str, str]]
    parts: Bar | None


@dataclass(frozen=True)
class Judgement:
    """The verdict and the findings. They take longer than all the rest, which does not wait for them."""

    profile: Profile
    title: str  # the verdict on the whole job
    findings: list[Finding]  # the verdict's own comes first, even if it is another rank's
    scenes: list[Profile]  # for each, the rank on whose timeline the evidence lies
    accounts: dict[Account, int] | None
    launch: NewLine

    def scene_of(self, finding: Finding) -> Profile:
        return self.scenes[self.findings.index(finding)]


class Scope(Diagnosis):
    """Some ranks, within one range. The range is by the clock of the rank `first`, which leads the report."""

    def __init__(self, profiles: Sequence[Profile], span: Span | None, first: int = 0) -> None:
        super().__init__(profiles, span, first)
        self.first, self.labels = first, rank_labels(profiles)

    @cached_property
    def launch(self) -> NewLine:
        return new_line(self)

    def judgement(self, index: int) -> Judgement:
        """The rank's own findings and those about all ranks, costliest first."""
        verdict = self.verdict
        scenes = dict.fromkeys(self.findings(index), index)
        scenes |= {finding: index if finding.rank == NONE else finding.rank for finding in self.across_ranks}
        findings = costliest_first(list(scenes))
        if lead := verdict.finding:
            same = next((finding for finding in findings if finding.id == lead.id), None)
            if same is None:
                same = replace(lead, title=labelled(self.labels[verdict.scene], lead.title))
                scenes[same] = verdict.scene
            findings = [same, *(finding for finding in findings if finding is not same)]
        homes = [self.profiles[scenes[finding]] for finding in findings]
        return Judgement(
            self.profiles[index], verdict_text(self), findings, homes, self.accounts(index), self.launch
        )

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
        table = as_cells("ranks", _("Ranks"), sheet, only=[*keys, "cause"])
        for row in (table.rows[each.rank] for each in self.across_ranks if each.id == "late_rank"):
            row[0] = replace(row[0], tone="late", detail=_("late: the others wait for it"))
        return table


def verdict_text(diagnosis: Diagnosis) -> str:
    """The verdict's title, with the rank if it holds for only some and does not name one itself."""
    verdict = diagnosis.verdict
    text, names_it = verdict.title, len(diagnosis.profiles) == 1 or verdict.finding in diagnosis.across_ranks
    if verdict.blamed is not None and not names_it:
        text = labelled(rank_labels(diagnosis.profiles)[verdict.blamed], text)
    return _("{verdict} (provisional)").format(verdict=text) if diagnosis.is_provisional else text


def judge(profile: Profile, span: Span | None, all_ranks: Sequence[Profile], progress: Progress) -> Judgement:
    """`all_ranks` is empty until they have been read."""
    profiles = all_ranks if any(each is profile for each in all_ranks) else [profile]
    own = next(index for index, each in enumerate(profiles) if each is profile)
    scope = Scope(profiles, span, own)
    progress.check()
    return scope.judgement(own)


def gather(profile: Profile, span: Span | None) -> Content:
    return Content(
        profile=profile,
        span=span,
        headline=headline(profile, span),
        totals=totals(profile, span),
        accounts=Diagnosis([profile], span).accounts(0),
        causes=cause_totals(profile, span),
        usage=usage(profile, _USAGE_BINS, span),
        stalls=stall_times(profile.ledger) if profile.ledger else Intervals.empty(),
        operators=operator_table(profile, span=span),
        phases=phase_table(profile, span),
        steps=step_statistics(profile, span),
        serving=serving_facts(profile.record),
        provenance=capture_facts(profile),
        parts=parts_of_a_busy_step(profile, span),
    )


def serving_table(profile: Profile, span: Span | None) -> Table:
    facts = serving_facts(profile.record)
    note = _("These cover the whole load, not the selected range.") if span else ""
    if not facts:
        note = _(
            "Throughput and latency were not recorded. A capture made with ascend-viewer capture has them."
        )
    return facts_table("serving", _("Serving"), facts, note)
