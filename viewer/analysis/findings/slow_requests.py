"""The finding that ties the slowest requests to the stalls and steps that they lived through.

It claims no time: what a stall cost the device is another finding's.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from viewer.analysis.findings import sentences
from viewer.analysis.findings.case import Case
from viewer.analysis.findings.finding import Finding, Pattern
from viewer.analysis.lookup import longest_of
from viewer.analysis.requests.life import stall_at, steps_during
from viewer.analysis.requests.table import request_table, shares_clock, stalls_of
from viewer.model.arrays import NONE, Bools, Int64s, Span
from viewer.model.causes import StepKind
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows
from viewer.support.i18n import _
from viewer.support.units import MS, format_count, format_duration

FEWEST_TO_RANK = 10  # requests, below which none stands out from the rest
LEAST_DELAY = 10 * MS
WORTH_TELLING = 1.25  # times the p99 that there would be without the stalls


@dataclass(frozen=True)
class _Waits:
    """One latency of each request, as the stretch of time that it stands for."""

    name: str
    number: Int64s
    start: Int64s
    end: Int64s
    is_cut: bool  # some had not ended

    @property
    def length(self) -> Int64s:
        return self.end - self.start

    @property
    def excess(self) -> Int64s:
        return self.length - int(np.median(self.length))

    @property
    def outliers(self) -> Bools:
        """The few that took at least twice the usual time."""
        slow = self.excess >= max(np.median(self.length), LEAST_DELAY)
        return slow & (len(slow) >= FEWEST_TO_RANK and 3 * slow.sum() <= len(slow))

    def span_of(self, index: int) -> Span:
        return Span(int(self.start[index]), int(self.end[index]))


def slow_requests(case: Case) -> Finding | None:
    if not shares_clock(case.profile):
        return None
    table = request_table(case.profile)
    table = table[table["outcome"] != "failed"]
    if case.span:
        table = table[(table["end_ns"] > case.span.start) & (table["start_ns"] < case.span.end)]
    streams = (table["first_token_ns"] != NONE) | (table["outcome"] != "ok")
    first_token = _waits(_("time to first token"), table[streams], "first_token_ns")
    whole = _waits(_("end-to-end latency"), table, "end_ns")
    for waits in (first_token, whole):
        if len(waits.start) and (found := _held_by_stalls(case, waits)):
            return found
    return _behind_other_steps(case, first_token) if len(first_token.start) else None


def _waits(name: str, rows: Rows, end: str) -> _Waits:
    number, start, ended = (rows[key] for key in ("request", "start_ns", end))
    is_cut = (ended == NONE) if end == "first_token_ns" else rows["outcome"] != "ok"
    return _Waits(name, number, start, np.where(ended == NONE, rows["end_ns"], ended), bool(is_cut.any()))


def _time(ns: float, waits: _Waits) -> str:
    return _("at least {time}").format(time=format_duration(ns)) if waits.is_cut else format_duration(ns)


def _pauses(case: Case, waits: _Waits) -> Intervals:
    """The stalls, and any one gap that makes up most of what an outlier lost, whatever its account."""
    stalls, activity, slow = stalls_of(case.profile), case.profile.activity, waits.outliers
    if not activity or not slow.any():
        return stalls
    gaps = activity.idle.intersection(Intervals.merged(waits.start[slow], waits.end[slow]))
    least = max(waits.excess[slow].max() / 2, np.median(waits.length))
    return stalls.union(gaps.where(gaps.end - gaps.start >= least))


def _held_by_stalls(case: Case, waits: _Waits) -> Finding | None:
    pauses = _pauses(case, waits)
    lost = pauses.covered(waits.start, waits.end)
    now, without = np.percentile(waits.length, 99), np.percentile(waits.length - lost, 99)
    if now < WORTH_TELLING * without or now - without < LEAST_DELAY:
        return None
    worst, hit = int(lost.argmax()), int((lost >= LEAST_DELAY).sum())
    stall = stall_at(case.profile, longest_of(pauses.clipped(waits.span_of(worst))))
    title = _("Stalled time held up {hit} of {count} requests")
    evidence = [
        _("The p99 of the {latency} is {now}. Without the stalled time it would be about {without}.").format(
            latency=waits.name, now=_time(now, waits), without=format_duration(without)
        ),
        _("Request {number} lived through a stall of {time}, {when}.").format(
            number=waits.number[worst] + 1,
            time=format_duration(stall.span.length),
            when=sentences.when(case, stall.span),
        ),
        _("Cause: {cause}.").format(cause=stall.reason),
        sentences.culprit(stall.culprit),
    ]
    finding = _finding(
        case,
        title.format(hit=format_count(hit), count=format_count(len(lost))),
        evidence,
        request_table(case.profile).row(waits.number[worst]),
        _("Averages hide this. Show the request on the timeline, and follow its stall to the cause."),
    )
    return replace(finding, pattern=Pattern.STALL)


def _behind_other_steps(case: Case, waits: _Waits) -> Finding | None:
    if not waits.outliers.any():
        return None
    worst = int(waits.excess.argmax())
    request = request_table(case.profile).row(waits.number[worst])
    if request["first_token_ns"] == NONE:
        return None
    own_turn = waits.end[worst] if request["prefill_ns"] == NONE else request["prefill_ns"]
    waiting = Span(int(waits.start[worst]), int(own_turn))
    steps = steps_during(case.profile, waiting)
    time = steps["end_ns"].clip(*waiting) - steps["start_ns"].clip(*waiting)
    if 2 * time.sum() < waits.excess[worst]:
        return None
    is_prefill = steps["kind"] == StepKind.PREFILL
    evidence = _(
        "Request {number} got its first token after {time}, where {usual} is usual. Before its own turn, "
        "prefill steps ran for {prefill} and other steps for {other}."
    ).format(
        number=waits.number[worst] + 1,
        time=format_duration(waits.length[worst]),
        usual=format_duration(float(np.median(waits.length))),
        prefill=format_duration(time[is_prefill].sum()),
        other=format_duration(time[~is_prefill].sum()),
    )
    title = _("{hit} of {count} requests waited unusually long behind other steps").format(
        hit=format_count(int(waits.outliers.sum())), count=format_count(len(waits.start))
    )
    return _finding(
        case, title, [evidence], request, _("A load sweep shows which limit makes requests wait.")
    )


def _finding(case: Case, title: str, evidence: list[str], request: dict[str, Any], remedy: str) -> Finding:
    span = Span(int(request["start_ns"]), int(request["end_ns"]))
    return case.finding("slow_requests", title, evidence, None, span, alarm=False, remedy=remedy)
