"""Comparing two sides."""

from collections import Counter
from dataclasses import dataclass

from viewer.analysis.compare.breakdown import Breakdown, Per, breakdowns, common_kinds
from viewer.analysis.compare.figure import Figure, Outcome
from viewer.analysis.compare.score import Score, keep_score
from viewer.analysis.compare.serving import (
    Serving,
    Source,
    available_serving,
    choose_serving,
    serving_figures,
)
from viewer.analysis.compare.settings import Difference, differences, fairness_warnings, flags_are_known
from viewer.analysis.compare.side import Side
from viewer.analysis.compare.stalls import stalls_of
from viewer.analysis.compare.trace_figures import trace_figures, trace_measures
from viewer.analysis.compare.verdict import Circumstances, changed_options, verdict
from viewer.analysis.findings.finding import Finding
from viewer.analysis.steps.statistics import step_span, typical_and_slowest
from viewer.analysis.verdict import Diagnosis
from viewer.model.arrays import Span
from viewer.model.causes import StepKind
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.prose import join_sentences


@dataclass(frozen=True)
class FindingChanges:
    resolved: list[Finding]
    new: list[Finding]
    remaining: list[Finding]  # as the second side words them
    borderline: list[Finding]  # raised on one side only, though nothing changed beyond noise


@dataclass(frozen=True)
class Comparison:
    before: Side
    after: Side
    outcome: Outcome
    speed: str  # the verdict without the options that changed
    figures: dict[str, Figure]
    serving: tuple[Serving, Serving]
    breakdowns: list[Breakdown]
    findings: FindingChanges | None  # None where one side lacks the device data to have any
    differences: list[Difference]
    flags_known: bool
    warnings: list[str]  # what makes the comparison unfair
    notices: list[str]  # what the captures warn of by themselves
    aligned: tuple[Span, Span] | None  # a typical step of each side, of the same kind
    circumstances: Circumstances
    score: Score | None  # None if nothing changed that can be replayed
    asked_per: Per | None = None  # what `compare` was given

    @property
    def verdict(self) -> str:
        return join_sentences([self.speed, changed_options(self.differences)])


def compare(
    before: Side, after: Side, per: Per | None = None, progress: Progress | None = None
) -> Comparison:
    progress = progress or Progress()
    progress.report(_("Comparing"), 0)
    first, second = choose_serving(
        [available_serving(side.records, side.results) for side in (before, after)]
    )
    serving, traces = (first, second), (trace_measures(before.profiles), trace_measures(after.profiles))
    listed = [*serving_figures(*serving), *trace_figures(*traces)]
    figures = {figure.key: figure for figure in listed}
    parts = breakdowns(before.profiles, after.profiles, per)
    circumstances = Circumstances(
        (traces[0].work[StepKind.DECODE], traces[1].work[StepKind.DECODE]),
        (stalls_of(before.profiles), stalls_of(after.profiles)),
        Source.PROFILED in (first.source, second.source),
    )
    outcome, sentence = verdict(figures, parts, circumstances)
    progress.report(_("Comparing"), 0.5)
    alarms = _alarms(before, progress)
    return Comparison(
        before,
        after,
        outcome,
        sentence,
        figures,
        serving,
        parts,
        _finding_changes(before, after, alarms, outcome, progress),
        differences(before.profile, after.profile),
        flags_are_known(before.profile, after.profile),
        fairness_warnings(before, after, serving),
        _notices(before, after),
        _typical_steps(before, after),
        circumstances,
        keep_score(before, after, [*alarms.values()]),
        asked_per=per,
    )


def _finding_changes(
    before: Side, after: Side, old: dict[str, Finding], outcome: Outcome, progress: Progress
) -> FindingChanges | None:
    if len({profile.activity is None for profile in (*before.profiles, *after.profiles)}) > 1:
        return None
    new = _alarms(after, progress)
    gone = [finding for key, finding in old.items() if key not in new]
    fresh = [finding for key, finding in new.items() if key not in old]
    remaining = [finding for key, finding in new.items() if key in old]
    if outcome is Outcome.SAME:
        return FindingChanges([], [], remaining, gone + fresh)
    return FindingChanges(gone, fresh, remaining, [])


def _alarms(side: Side, progress: Progress) -> dict[str, Finding]:
    """Those that at least half of the side's captures raise, on the compared rank or across the ranks."""
    first: dict[str, Finding] = {}
    raised: Counter[str] = Counter()
    for ranks, profile in zip(side.captures, side.profiles, strict=True):
        progress.check()
        job, index = Diagnosis(ranks), [each is profile for each in ranks].index(True)
        alarms = {
            finding.id: finding for finding in (*job.across_ranks, *job.findings(index)) if finding.alarm
        }
        first |= {key: finding for key, finding in alarms.items() if key not in first}
        raised.update(alarms.keys())
    return {key: finding for key, finding in first.items() if 2 * raised[key] >= len(side.captures)}


def _notices(before: Side, after: Side) -> list[str]:
    first, second = (
        dict.fromkeys(
            map(str, [*side.notices, *(notice for each in side.profiles for notice in each.notices)])
        )
        for side in (before, after)
    )
    one_sided = _("{side}: {warning}")
    return [
        *(text if text in second else one_sided.format(side=_("Before"), warning=text) for text in first),
        *(one_sided.format(side=_("After"), warning=text) for text in second if text not in first),
    ]


def _typical_steps(before: Side, after: Side) -> tuple[Span, Span] | None:
    kind = next(iter(common_kinds([before.profile, after.profile])), None)
    first, second = (typical_and_slowest(side.profile, kind) for side in (before, after))
    if first is None or second is None:
        return None
    return step_span(before.profile, first[0]), step_span(after.profile, second[0])
