"""Everything that is said about idle time in one range."""

import re
from dataclasses import dataclass

import numpy as np

from viewer.analysis.idle.gaps import cause_totals, gaps_in, histogram, pieces_in, recurring
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.totals import Totals, totals
from viewer.model.arrays import Span
from viewer.model.causes import CAUSES, Cause
from viewer.model.groups import sum_per_group
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.support.i18n import _
from viewer.support.units import format_count, format_duration

_PYTHON_FRAME = re.compile(r"(?P<file>.*)\((?P<line>\d+)\): (?P<function>.+)")


@dataclass(frozen=True)
class IdleOverview:
    totals: Totals | None
    causes: dict[Cause, int]
    inferred: dict[Cause, int]  # the part of each cause that rests on a guess
    phases: Rows  # `phases.phase_table`
    gaps: Rows  # `gaps.gaps_in`
    bins: Rows
    recurring: Rows  # `described_recurring`


def idle_overview(profile: Profile, span: Span | None = None) -> IdleOverview:
    gaps, pieces = gaps_in(profile, span), pieces_in(profile, span)
    guessed = (pieces.time.end - pieces.time.start)[pieces.inferred]
    inferred = sum_per_group(pieces.cause[pieces.inferred], guessed, len(CAUSES))
    return IdleOverview(
        totals=totals(profile, span),
        causes=cause_totals(profile, span) or {},
        inferred=dict(zip(CAUSES, inferred.tolist(), strict=True)),
        phases=phase_table(profile, span),
        gaps=gaps,
        bins=histogram(gaps["duration_ns"]),
        recurring=described_recurring(profile, span),
    )


def described_recurring(profile: Profile, span: Span | None = None) -> Rows:
    """`gaps.recurring`, with a `sentence` and a `share` of idle time."""
    repeats = recurring(profile, span)
    parts = repeats.tuples("previous", "next", "culprit", "count", "mean_ns")
    return repeats.assign(
        sentence=Texts.of([recurring_sentence(*part) for part in parts]),
        share=repeats["total_ns"] / np.maximum(gaps_in(profile, span)["duration_ns"].sum(), 1),
    )


def recurring_sentence(previous: str, following: str, culprit: str, count: int, mean_ns: float) -> str:
    if culprit:
        sentence = _("Between {previous} and {next}, {count} times, {mean} each, in {function}")
    else:
        sentence = _("Between {previous} and {next}, {count} times, {mean} each")
    return sentence.format(
        previous=previous or _("the start"),
        next=following or _("the end"),
        count=format_count(count),
        mean=format_duration(mean_ns),
        function=split_frame(culprit)[0],
    )


def split_frame(name: str) -> tuple[str, str]:
    """ "pkg/a.py(7): run" is "run" at "pkg/a.py:7". Any other name has no place."""
    frame = _PYTHON_FRAME.fullmatch(name)
    return (frame["function"], f"{frame['file']}:{frame['line']}") if frame else (name, "")
