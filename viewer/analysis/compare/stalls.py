"""Stalls are kept out of the steady figures, and compared by themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from viewer.analysis.compare.noise import FLOOR
from viewer.analysis.profile import Profile
from viewer.analysis.steps.statistics import measured
from viewer.model.causes import StepKind
from viewer.model.intervals import Intervals
from viewer.support.i18n import _, ngettext
from viewer.support.units import MS, format_duration

_RECURRING = 3
_SHORTEST_STALL = 2 * MS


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
    times = [stalled_time(profile) for profile in profiles]
    lengths = np.concatenate([each.end - each.start for each in times])
    spans = [each.activity.window if each.activity else each.rank.slices.extent for each in profiles]
    share = fmean(
        each.total / max(span.length, 1) if span else 0 for each, span in zip(times, spans, strict=True)
    )
    return Stalls(len(lengths), int(lengths.sum()), int(lengths.max(initial=0)), share)


def stalls_differ(before: Stalls, after: Stalls) -> bool:
    least, most = sorted((before.share, after.share))
    return most - least > FLOOR and most > 2 * least


def stalled_time(profile: Profile) -> Intervals:
    """What a few decode steps took beyond twice the typical one is a stall at their end."""
    steps = measured(profile.steps[profile.steps["kind"] == StepKind.DECODE])
    if len(steps) <= _RECURRING:
        return Intervals.empty()
    wall, end = steps["wall_ns"].to_numpy(), steps["end_ns"].to_numpy()
    typical, high = np.quantile(wall, [0.5, 0.75], method="lower")
    stalled = wall > 2 * high + _SHORTEST_STALL
    return Intervals.merged((end - wall + typical)[stalled], end[stalled])
