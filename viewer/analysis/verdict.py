"""One answer for the whole job. Blame follows the wait, from rank to rank and from instance to instance."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from viewer.analysis.findings import Finding, costliest_first, find
from viewer.analysis.findings.finding import Pattern
from viewer.analysis.findings.gains import with_gains, with_rank_on_time
from viewer.analysis.findings.line_gain import LineGain, predict_line
from viewer.analysis.ledger.rows import account_totals, among, clipped
from viewer.analysis.profile import Ledger, Profile
from viewer.analysis.ranks.collectives import match_collectives
from viewer.analysis.ranks.comparison import RankComparison, compare_ranks
from viewer.analysis.ranks.late_rank import is_table_only
from viewer.analysis.ranks.outliers import typical_and_differing
from viewer.analysis.ranks.waits import (
    behind_a_stalled_rank,
    held_by_a_late_rank,
    late_on_the_host,
    with_measured_waits,
)
from viewer.model.accounts import Account, Entry
from viewer.model.arrays import NONE, Span
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.prose import join_sentences
from viewer.support.workers import WorkerLost, map_in_workers, workers_for

# What a rank finds on its own when it waits for others. A finding across the ranks explains these.
_WAITS = ("exposed_communication", "moe_wait", "rank_agreement", "pipeline_wait", "kv_transfer")
_EXPLAINS = 0.5
# These say only that the host is slow, which the comparison with the other ranks has told more exactly.
_UNSPECIFIC = ("between_steps", "graph_update", "host_bound", "slow_launch", "unexplained")
_GOOD_NEWS = ("device_busy", "queue", "device_data_missing")
_RANKS_WORTH_A_WORKER = 8
_SEARCHES_WORTH_A_WORKER = 32  # finding takes a quarter as long as predicting gains
_MOST_SLICES_SENT = 200_000  # copying a larger rank to a worker costs more than its findings

T = TypeVar("T")
Accounts = dict[Account, int] | None
RankFunction = Callable[[Profile, Accounts, list[Finding]], T]


@dataclass(frozen=True)
class Verdict:
    title: str
    finding: Finding | None = None
    scene: int = 0  # the profile on whose timeline the evidence lies
    blamed: int | None = None  # the profile that it is about; None if that is all of several


class Diagnosis:
    """Some ranks, within one range. The range is by the clock of the profile `clock_of`."""

    def __init__(self, profiles: Sequence[Profile], span: Span | None = None, clock_of: int = 0) -> None:
        self.profiles, self._first = profiles, clock_of
        self.spans = [span] * len(profiles)
        self.ranks: RankComparison | None = None
        self._findings: dict[int, list[Finding]] = {}
        self._with_gains: dict[int, list[Finding]] = {}
        self._settled = list(profiles)
        self._across: list[Finding] = []
        if len(profiles) > 1:
            collectives = match_collectives(profiles)
            self.ranks = compare_ranks(profiles, collectives, span, clock_of)
            offsets = (collectives.clock_offsets_ns - collectives.clock_offsets_ns[clock_of]).tolist()
            self.spans = [span and Span(span.start + offset, span.end + offset) for offset in offsets]
            self._follow_the_waits(self.ranks, offsets)

    @property
    def is_provisional(self) -> bool:
        """Whether files that could change the verdict are still on the server."""
        return any(profile.record and profile.record.unfetched for profile in self.profiles)

    def ledger(self, index: int) -> Ledger | None:
        """A rank's ledger within the range, with what the other ranks tell about its waits."""
        return clipped(self._settled[index].ledger, self.spans[index])

    def accounts(self, index: int) -> Accounts:
        """None without device times."""
        ledger = self.ledger(index)
        return account_totals(ledger) if ledger and self.profiles[index].activity else None

    def findings(self, index: int) -> list[Finding]:
        """With their predicted gains, which the verdict does not need of every rank."""
        if index not in self._with_gains:
            self._with_gains[index] = with_gains(self.profiles[index], self._found(index), self.spans[index])
        return self._with_gains[index]

    def of_each(self, function: RankFunction[T], indexes: Sequence[int]) -> list[T]:
        """A module-level function of each rank's profile, accounts and findings. Many go to all cores."""
        self._find_on_all_cores(indexes)
        if workers := self._workers_for(indexes, _RANKS_WORTH_A_WORKER):
            tasks = (
                (function, self.profiles[i], self.accounts(i), self._found(i), self.spans[i]) for i in indexes
            )
            with suppress(WorkerLost):
                return [result for _task, result in map_in_workers(_apply_with_gains, tasks, workers)]
        return [function(self.profiles[i], self.accounts(i), self.findings(i)) for i in indexes]

    def unlike_ranks(self) -> tuple[int, list[int]]:
        """Of several ranks, a typical one and those that differ from it."""
        assert self.ranks
        named = [self.verdict.blamed, *(finding.rank for finding in self.across_ranks if finding.alarm)]
        alarms = [frozenset(f.id for f in self._found(i) if f.alarm) for i in range(len(self.profiles))]
        blamed = [index for index in named if index is not None and index != NONE]
        return typical_and_differing(self.ranks.table, alarms, blamed)

    @cached_property
    def across_ranks(self) -> list[Finding]:
        """The findings that take several ranks to see."""
        on_time = partial(with_rank_on_time, self.profiles, self.ranks)
        return costliest_first(
            [on_time(self._followed(f)) if f.id == "late_rank" else f for f in self._across]
        )

    @cached_property
    def verdict(self) -> Verdict:
        """The alarm that costs the ranks most, on average. Without one, the best that can be said."""
        indexes = range(len(self.profiles))
        self._find_on_all_cores(indexes)
        windows = [ledger.window_ns if (ledger := self.ledger(i)) else 0 for i in indexes]
        counted = max(sum(map(bool, windows)), 1)
        shares: dict[str, float] = defaultdict(float)
        for index in indexes:
            for finding in filter(lambda finding: finding.alarm, self._found(index)):
                shares[finding.id] += finding.cost_ns / windows[index] / counted
        if across := next((finding for finding in self.across_ranks if finding.alarm), None):
            share = across.cost_ns * counted / max(sum(windows), 1)
            rivals = (cost * (_EXPLAINS if name in _WAITS else 1) for name, cost in shares.items())
            if share >= max(rivals, default=0):
                blamed = None if across.rank == NONE else across.rank
                return Verdict(across.title, across, self._first if blamed is None else blamed, blamed)
        for name in (*sorted(shares, key=shares.__getitem__)[-1:], *_GOOD_NEWS):
            if verdict := self._of_the_ranks(name):
                return verdict
        return Verdict(self._nothing_found(any(windows)), scene=self._first)

    @cached_property
    def line_gain(self) -> LineGain | None:
        """What the recommended launch line gains, replayed on the rank that the verdict is about."""
        scene = self.verdict.scene
        findings = costliest_first([*self.across_ranks, *self.findings(scene)])
        return predict_line(self.profiles[scene], findings, self.spans[scene])

    def _found(self, index: int) -> list[Finding]:
        if index not in self._findings:
            self._findings[index] = find(self._settled[index], self.spans[index])
        return self._findings[index]

    def _find_on_all_cores(self, indexes: Sequence[int]) -> None:
        """Whatever this leaves undone, `_found` does here."""
        wanted = [index for index in indexes if index not in self._findings]
        if workers := self._workers_for(wanted, _SEARCHES_WORTH_A_WORKER):
            tasks = ((index, self._settled[index], self.spans[index]) for index in wanted)
            with suppress(WorkerLost):
                for (index, _profile, _span), found in map_in_workers(_find, tasks, workers):
                    self._findings[index] = found

    def _workers_for(self, indexes: Sequence[int], worth_a_start: int) -> int:
        small = all(len(self.profiles[index].rank.slices) <= _MOST_SLICES_SENT for index in indexes)
        return workers_for(len(indexes), worth_a_start) if small else 0

    def _follow_the_waits(self, ranks: RankComparison, offsets: list[int]) -> None:
        self._settled = [with_measured_waits(each, index, ranks) for index, each in enumerate(self.profiles)]
        self._across = list(ranks.findings)
        in_collectives = max((f.cost_ns for f in self._across if f.id == "late_rank"), default=0)
        if (late := late_on_the_host(self._settled, self.spans)) and late.cost_ns > in_collectives:
            self._across = [late, *(finding for finding in self._across if finding.id != late.id)]
            self._settled = [
                each if index == late.rank else held_by_a_late_rank(each)
                for index, each in enumerate(self._settled)
            ]
        elif stalled := behind_a_stalled_rank(self._settled, offsets, self.spans):
            settled, late = stalled
            if late.cost_ns > in_collectives:
                self._across = [late, *(finding for finding in self._across if finding.id != late.id)]
                self._settled = settled

    def _of_the_ranks(self, name: str) -> Verdict | None:
        having = {i: f for i in range(len(self.profiles)) for f in self._found(i) if f.id == name}
        if not having:
            return None
        worst = max(having, key=lambda index: (having[index].cost_ns, index == self._first))
        on_all = len(having) == len(self.profiles) > 1
        scene = self._first if on_all and 2 * having[self._first].cost_ns >= having[worst].cost_ns else worst
        finding = self.findings(scene)[self._found(scene).index(having[scene])]
        return Verdict(finding.title, finding, scene, None if on_all else worst)

    def _followed(self, late: Finding) -> Finding:
        """With the late rank's own finding as the reason, where that costs it much more than the others."""
        group = self.ranks and self.ranks.late
        are_late = group.ranks if group and group.rank == late.rank else [late.rank]
        others = [index for index in range(len(self.profiles)) if index not in are_late]
        self._find_on_all_cores(others)
        late = replace(late, pattern=self._pattern_of_waits(others))
        # A table alone yields no findings about the host, so only ranks of the same kind compare.
        alike = [
            i for i in others if is_table_only(self.profiles[i]) == is_table_only(self.profiles[late.rank])
        ]
        costs = [{finding.id: finding.cost_ns for finding in self._found(index)} for index in alike]
        for own in self._found(late.rank) if alike else ():
            extra = own.cost_ns - np.median([cost.get(own.id, 0) for cost in costs])
            is_its_own = own.alarm and own.id not in _WAITS
            is_specific = not own.id.startswith(_UNSPECIFIC) or not late.remedy
            if is_its_own and is_specific and extra >= _EXPLAINS * late.cost_ns:
                reason = _("On that rank: {title}.").format(title=own.title)
                evidence = join_sentences([late.evidence, reason, own.evidence])
                return replace(
                    own,
                    id=late.id,
                    title=late.title,
                    evidence=evidence,
                    gain=late.gain,
                    cost_ns=late.cost_ns,
                    alarm=late.alarm,
                    rank=late.rank,
                    speedup=None,
                )
        if late.pattern is Pattern.STALL or not late.remedy:
            remedy = _("Open that rank's timeline where the others wait, and compare it with one of theirs.")
            return Finding(
                late.id,
                late.title,
                late.evidence,
                late.gain,
                remedy,
                "",
                late.cost_ns,
                late.span,
                alarm=late.alarm,
                pattern=late.pattern,
                rank=late.rank,
            )
        return late

    def _pattern_of_waits(self, indexes: list[int]) -> Pattern:
        stalled = waited = 0
        for ledger in filter(None, map(self.ledger, indexes)):
            time = np.diff(ledger.edges) * among(
                ledger.entry, (Entry.LATE_RANK, Entry.AGREEMENT, Entry.PIPELINE)
            )
            stalled, waited = stalled + int(time[ledger.stall].sum()), waited + int(time.sum())
        return Pattern.STALL if 2 * stalled > waited else Pattern.STEADY

    def _nothing_found(self, has_times: bool) -> str:
        if has_times:
            return _("No known cause of lost time stands out")
        if any(profile.ledger for profile in self.profiles):
            return _("The selected range lies outside the capture")
        return _("The capture has no times, so nothing can be said about lost time")


def _find(task: tuple[int, Profile, Span | None], progress: Progress) -> list[Finding]:
    return find(task[1], task[2])


def _apply_with_gains(
    task: tuple[RankFunction[T], Profile, Accounts, list[Finding], Span | None], progress: Progress
) -> T:
    function, profile, accounts, findings, span = task
    return function(profile, accounts, with_gains(profile, findings, span))
