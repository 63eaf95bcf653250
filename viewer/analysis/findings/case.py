"""The ledger as the rules read it. A rule claims rows, and no later rule can have their time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from viewer.analysis.findings.finding import Advice, Finding, Pattern
from viewer.analysis.findings.hidden_waits import hidden_waits
from viewer.analysis.findings.remedies import choose_remedy
from viewer.analysis.findings.server import Server
from viewer.analysis.idle.stacks import idle_stacks
from viewer.analysis.ledger.rows import among, clipped, entries_of, rows_in, stretches
from viewer.analysis.lookup import longest_of
from viewer.analysis.profile import Ledger, Profile
from viewer.analysis.roofline.chip import Hardware, find_hardware
from viewer.analysis.roofline.floor import MeasuredStep, measure_step, step_kinds
from viewer.analysis.steps.statistics import step_span, steps_in, typical_row
from viewer.model.accounts import Account, Entry
from viewer.model.arrays import NONE, Bools, Span
from viewer.model.causes import Cause, ExecutionMode, Phase, StepKind
from viewer.model.groups import sum_per_group
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows
from viewer.model.slices import LaneKind
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import MS, format_duration, format_share

# Shares of the steady time. Some host and communication time is normal; other costs are not.
USUAL_COST = 0.10
UNUSUAL_COST = 0.05
# Where stalls or the profiler take most of a capture, a steady cost must be this large to be worth telling.
LARGE_COST = 0.30
MOSTLY_WAITING = 0.5
BUSY_SHARE = 0.7
FEWEST_STEPS_TO_GENERALISE = 3
LONGEST_EXCERPT = 20 * MS

_WITHOUT_A_REQUEST = (Entry.NO_REQUEST, Entry.FRONTEND, Entry.KV_TRANSFER, Entry.DUMMY_BATCH)
_NOT_BELIEVED = (Entry.LOST_KERNELS, Entry.IMPOSSIBLE_DURATION)


@dataclass(frozen=True)
class Claim:
    """`share` of the time that is left in some rows of the ledger."""

    rows: Bools
    ns: int
    pattern: Pattern = Pattern.STEADY
    share: float = 1.0


class Case:
    """A profile within a span. Masks are over the rows of `ledger`."""

    def __init__(self, profile: Profile, ledger: Ledger, span: Span | None) -> None:
        self.profile = profile
        self.ledger = ledger
        self.span = span
        self.server = Server.of(profile)
        self.device = profile.rank.info.device_kind
        self.steps = steps_in(profile, span)
        self.lengths = np.diff(ledger.edges)
        self._left = self.lengths.copy()
        self._entered: dict[tuple[Entry, ...], Bools] = {}
        self.window_ns = ledger.window_ns
        serving = ~self.entered(*_WITHOUT_A_REQUEST, *_NOT_BELIEVED)
        self.serving_ns = max(self.left(serving), 1)
        self.tracing_ns = 0
        # What the typical steps take, without the profiler's part once that is known.
        self.steady_ns = max(self.left(serving & ~ledger.stall), 1)
        waiting = self.left(self.entered(Entry.NO_REQUEST, Entry.FRONTEND))
        self.mostly_waiting = waiting >= MOSTLY_WAITING * self.window_ns
        # A few layers tell nothing of a whole step, so no speed-up is derived from them.
        self.is_excerpt = len(profile.steps) < FEWEST_STEPS_TO_GENERALISE and self.window_ns < LONGEST_EXCERPT

    @classmethod
    def of(cls, profile: Profile, span: Span | None) -> "Case | None":
        """None for a capture without times, and for a span outside its window."""
        ledger = clipped(profile.ledger, span)
        return cls(profile, ledger, span) if ledger else None

    def entered(self, *entries: Entry) -> Bools:
        if entries not in self._entered:
            self._entered[entries] = among(self.ledger.entry, entries)
        return self._entered[entries].copy()

    def in_account(self, *accounts: Account) -> Bools:
        return self.entered(*entries_of(*accounts))

    def caused_by(self, *causes: Cause) -> Bools:
        """Idle rows of which nothing is known beyond their cause."""
        return among(self.ledger.cause, [cause.code for cause in causes]) & self._only_idle

    def in_phase(self, *phases: Phase) -> Bools:
        return among(self.ledger.phase, [phase.code for phase in phases])

    def in_steps(self, steps: Rows) -> Bools:
        return self.during(Intervals.merged(steps["start_ns"], steps["end_ns"]))

    def during(self, time: Intervals) -> Bools:
        return rows_in(self.ledger, time)

    def steps_of(self, kind: StepKind, mode: ExecutionMode | None = None) -> Rows:
        return self.steps.having(kind=kind) if mode is None else self.steps.having(kind=kind, mode=mode)

    def left(self, rows: Bools) -> int:
        """The time in these rows that no finding has claimed yet."""
        return int(np.einsum("i,i", self._left, rows)) if rows.any() else 0  # quicker than a masked sum

    def matters(self, cost_ns: float, threshold: float) -> bool:
        noticeable = min(threshold * self.serving_ns / 2, LARGE_COST * self.steady_ns)
        return cost_ns > 0 and cost_ns >= max(threshold * self.steady_ns, noticeable)

    def claim(self, rows: Bools, pattern: Pattern = Pattern.STEADY, share: float = 1.0) -> Claim:
        rows = rows & (self._left > 0)
        cost = self.left(rows) if share == 1 else int((self._left[rows] * share).astype(np.int64).sum())
        return Claim(rows, cost, pattern, share)

    def steady(self, rows: Bools, threshold: float) -> Claim | None:
        """What the typical steps lose in these rows, if that reaches the threshold."""
        rows = rows & self._is_steady
        return self.claim(rows) if rows.any() and self.matters(self.left(rows), threshold) else None

    def steady_or_stall(self, rows: Bools, threshold: float) -> Claim | None:
        """The larger of the two parts, if it matters. Unclaimed stalls get a finding of their own."""
        if not rows.any():
            return None
        stalled = self.left(rows & self.ledger.stall)
        if stalled >= UNUSUAL_COST * self.serving_ns and stalled > self.left(rows & self._is_steady):
            return self.claim(rows & self.ledger.stall, Pattern.STALL)
        return self.steady(rows, threshold)

    def leave_out_tracing(self, ns: int) -> None:
        self.tracing_ns = ns
        self.steady_ns, self.serving_ns = max(self.steady_ns - ns, 1), max(self.serving_ns - ns, 1)

    def take(self, claim: Claim) -> None:
        left = self._left[claim.rows]
        self._left[claim.rows] = 0 if claim.share == 1 else left - (left * claim.share).astype(np.int64)

    def time(self, rows: Bools) -> Intervals:
        return stretches(self.ledger, rows)

    def place(self, rows: Bools) -> tuple[Span, int]:
        """The gap with the most of these rows and the task after it; for busy rows, their longest stretch."""
        if (gap := self.largest_gap(rows)) == NONE:
            return longest_of(self.time(rows)), NONE
        gaps = self.profile.gaps
        span = Span(int(gaps["start_ns"][gap]), int(gaps["end_ns"][gap]))
        return span, int(gaps["next_slice"][gap])

    def largest_gap(self, rows: Bools) -> int:
        """NONE if most of these rows lie in no gap."""
        gap, length = self.ledger.gap[rows], self.lengths[rows]
        if 2 * length[gap != NONE].sum() <= length.sum():
            return NONE
        return int(sum_per_group(gap[gap != NONE], length[gap != NONE], len(self.profile.gaps)).argmax())

    def claimed_gaps(self) -> Bools:
        """Whether each gap is mostly another finding's, and so has that finding's culprit."""
        taken = np.flatnonzero((self._left == 0) & (self.ledger.gap != NONE))
        gaps = self.profile.gaps["duration_ns"]
        return np.asarray(2 * sum_per_group(self.ledger.gap[taken], self.lengths[taken], len(gaps)) > gaps)

    def typical_span(self, steps: Rows) -> Span | None:
        return step_span(self.profile, typical_row(steps)) if len(steps) else None

    @cached_property
    def kernels(self) -> Rows:
        """The kernels that overlap the span, with their durations cut to it."""
        kernels = self.profile.rank.kernels.only("slice", "name", "type", "core", "start_ns", "duration_ns")
        if self.span is None:
            return kernels
        start, duration = kernels["start_ns"], kernels["duration_ns"]
        start, end = np.maximum(start, self.span.start), np.minimum(start + duration, self.span.end)
        inside: Bools = end > start
        return kernels.assign(start_ns=start, duration_ns=end - start)[inside]

    @cached_property
    def steady_idle(self) -> tuple[dict[Cause, int], int]:
        """While requests were served, claimed or not: the time of which only the cause is known, and all."""
        rows = (
            self.in_account(Account.IDLE) & self._is_steady & ~self.entered(Entry.NO_REQUEST, Entry.FRONTEND)
        )
        plain = np.flatnonzero(rows & self._only_idle & (self.ledger.cause != NONE))
        times = sum_per_group(self.ledger.cause[plain], self.lengths[plain], len(Cause))
        return {cause: int(times[cause.code]) for cause in Cause}, int(np.einsum("i,i", self.lengths, rows))

    @cached_property
    def functions(self) -> Rows:
        """The host's functions by the idle time directly beneath them: name and idle_ns, largest first."""
        return idle_stacks(self.profile, self.span).functions

    @cached_property
    def hidden_waits(self) -> Bools:
        """Waits in collectives that would be idle time without the wait, and so are the host's."""
        return hidden_waits(self.profile, self.ledger)

    @property
    def has_stacks(self) -> bool:
        """A lone table of kernels has none, whatever the profiler recorded."""
        return self.profile.rank.slices.has_lane(LaneKind.PYTHON)

    @cached_property
    def working(self) -> Intervals:
        """When kernels ran that neither wait for another rank nor stall."""
        rows = self.in_account(Account.USEFUL) | self.entered(Entry.CONVERSION, Entry.AI_CPU, Entry.EXCHANGE)
        return self.time(rows & self._is_steady)

    @property
    def is_busy(self) -> bool:
        return not self.mostly_waiting and self.working.total >= BUSY_SHARE * (
            self.steady_ns + self.tracing_ns
        )

    @cached_property
    def typical_step(self) -> MeasuredStep:
        """Of the kind that takes the most time."""
        return measure_step(self.profile, step_kinds(self.profile, self.span)[0], self.span)

    @cached_property
    def hardware(self) -> Hardware:
        return find_hardware(self.profile)

    def finding(
        self,
        finding_id: str,
        title: str,
        evidence: list[str],
        claim: Claim | None,
        span: Span | None = None,
        *,
        index: int = NONE,
        alarm: bool = True,
        gain: str | None = None,
        remedy: str = "",
        function: str = "",
        **remedy_values: Any,
    ) -> Finding:
        """Takes the claim's time. Without a `remedy`, one that suits the server is looked up by the id."""
        advice = (
            Advice(remedy)
            if remedy
            else choose_remedy(finding_id, self.server, function=function, **remedy_values)
        )
        alarm = alarm and claim is not None and claim.ns > 0
        if claim is not None:
            if span is None and claim.rows.any():
                span, index = self.place(claim.rows)
            gain = self._gain(claim) if gain is None else gain
            self.take(claim)
        return Finding(
            finding_id,
            title.replace("{device}", self.device),
            join_sentences(evidence),
            (gain or "") if alarm else "",
            advice.text,
            advice.command,
            claim.ns if claim else 0,
            span,
            index,
            alarm,
            advice.edits,
            claim.pattern if claim else Pattern.STEADY,
            function,
            instead=advice.instead,
        )

    def _gain(self, claim: Claim) -> str:
        if claim.pattern is Pattern.STALL or self.is_excerpt:
            has_typical = (
                claim.pattern is Pattern.STALL and len(self.profile.steps) >= FEWEST_STEPS_TO_GENERALISE
            )
            unchanged = _("The typical step would be no faster.") if has_typical else ""
            return join_sentences([bare_gain(claim.ns, self.window_ns), unchanged])
        if 2 * self.left(claim.rows & self.entered(Entry.NO_REQUEST, Entry.DUMMY_BATCH)) > claim.ns:
            room = _("No request would be faster, but that time is free for more of them.")
            return join_sentences([bare_gain(claim.ns, self.window_ns), room])
        if 2 * self.left(claim.rows & self.entered(*_WITHOUT_A_REQUEST)) > claim.ns:
            return gain_sentence(claim.ns, self.window_ns)
        return gain_sentence(claim.ns, self.steady_ns, self.steady_ns < (1 - UNUSUAL_COST) * self.window_ns)

    @cached_property
    def _only_idle(self) -> Bools:
        return self.entered(Entry.IDLE)

    @cached_property
    def _is_steady(self) -> Bools:
        return ~self.ledger.stall


def bare_gain(cost_ns: float, whole_ns: int) -> str:
    return _("At most {time}, which is {share} of the time.").format(
        time=format_duration(cost_ns), share=format_share(min(cost_ns / whole_ns, 1))
    )


def gain_sentence(cost_ns: float, whole_ns: int, of_steady_time: bool = False) -> str:
    if (share := cost_ns / whole_ns) > 0.99:
        return bare_gain(cost_ns, whole_ns)
    if of_steady_time:
        text = _("At most {time}, which is {share} of the time in steady serving: up to {factor}× as fast.")
    else:
        text = _("At most {time}, which is {share} of the time: up to {factor}× as fast.")
    factor = f"{1 / (1 - share):.{1 if share >= 0.5 else 2}f}"
    return text.format(time=format_duration(cost_ns), share=format_share(share), factor=factor)
