"""Stalls are kept out of the steady figures, and compared by themselves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer.analysis.compare.noise import FLOOR
from viewer.analysis.ledger.rows import among, stretches
from viewer.analysis.ledger.stalls import SHORTEST_STALL, stall_times
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import time_in_phase
from viewer.model.accounts import Entry
from viewer.model.arrays import Int64s
from viewer.model.causes import Phase
from viewer.model.groups import sum_per_group
from viewer.model.intervals import Intervals
from viewer.support.i18n import _, ngettext
from viewer.support.units import format_duration

_RECURRING = 3
_WITHOUT_A_REQUEST = (Entry.NO_REQUEST, Entry.FRONTEND, Entry.KV_TRANSFER)


@dataclass(frozen=True)
class Stalls:
    """Of one side. With repeats, `count` and `total_ns` are sums."""

    count: int
    total_ns: int
    longest_ns: int
    share: float  # of the captured time

    @property
    def is_one_off(self) -> bool:
        """Whether they bend the capture's throughput, though a longer run might not see them again."""
        return self.count < _RECURRING and self.share > FLOOR

    @property
    def text(self) -> str:
        text = ngettext("{count} stall of {time}", "{count} stalls of {time} in all", self.count)
        return (
            text.format(count=self.count, time=format_duration(self.total_ns))
            if self.count
            else _("no stall")
        )


def stalls_of(profiles: Sequence[Profile]) -> Stalls:
    lengths = np.concatenate([*map(_lengths, profiles)])
    captured = sum(profile.ledger.window_ns for profile in profiles if profile.ledger)
    total = int(lengths.sum())
    return Stalls(len(lengths), total, int(lengths.max(initial=0)), total / max(captured, 1))


def stalls_differ(before: Stalls, after: Stalls) -> bool:
    """The same stall is a larger share of a shorter capture, and a longer capture holds more stalls."""
    least, most = sorted((before, after), key=lambda side: side.share)
    return (
        most.share - least.share > FLOOR
        and most.share > 2 * least.share
        and most.total_ns > 2 * least.total_ns
    )


def unsteady_time(profile: Profile) -> Intervals:
    """Stalls, and pauses without a request that are too short to have ended their step."""
    if (ledger := profile.ledger) is None:
        return Intervals.empty()
    time = stretches(ledger, ledger.stall | among(ledger.entry, _WITHOUT_A_REQUEST))
    return time.minus(time_in_phase(profile.phases, Phase.WAITING_FOR_WORK))


def _lengths(profile: Profile) -> Int64s:
    """All that one step lost is one stall."""
    time = stall_times(profile.ledger) if profile.ledger else Intervals.empty()
    lost, ends = time.end - time.start, profile.steps["end_ns"]
    if len(ends) > 1:
        lost = sum_per_group(np.searchsorted(ends, time.start, side="right"), lost, len(ends) + 1)
    return lost[lost >= SHORTEST_STALL]
