"""A capture cut into samples (its steps of one kind, or equal runs of kernels), and what each one held."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.compare.noise import Estimate, rate
from viewer.analysis.compare.output import output_tokens
from viewer.analysis.compare.sparse import sparse_rates
from viewer.analysis.compare.stalls import unsteady_time
from viewer.analysis.ledger.stalls import SHORTEST_STALL
from viewer.analysis.operators.names import without_suffix
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import time_in_phase
from viewer.analysis.steps.statistics import measured
from viewer.model.arrays import NONE, Floats, Int64s
from viewer.model.causes import Cause, Phase, StepKind
from viewer.model.intervals import Intervals

_RUNS_OF_KERNELS = 16


@dataclass(frozen=True)
class Samples:
    """Every method gives one amount a sample; `per_unit` turns amounts into a figure with its spread."""

    profile: Profile
    start: Int64s
    end: Int64s
    wall: Floats  # without waiting for requests
    units: Floats  # steps, tokens or kernels
    stalls: Intervals  # left out of every time

    @classmethod
    def of_steps(cls, profile: Profile, kind: StepKind, per_token: bool = False) -> "Samples":
        steps = measured(profile.steps.having(kind=kind))
        units = output_tokens(profile, steps) if per_token else np.ones(len(steps))
        steps, units = steps[units > 0], units[units > 0]
        start, end = steps["start_ns"], steps["end_ns"]
        return cls._steady(profile, start, end, steps["wall_ns"].astype(float), units)

    @classmethod
    def of_kernels(cls, profile: Profile) -> "Samples":
        """The whole window, for a capture without steps. Empty without device times."""
        starts = profile.rank.kernels["start_ns"]
        if profile.activity is None or not len(starts):
            return cls(profile, starts[:0], starts[:0], np.empty(0), np.empty(0), Intervals.empty())
        window = profile.activity.window
        cuts = starts[np.arange(1, _RUNS_OF_KERNELS) * len(starts) // _RUNS_OF_KERNELS]
        edges = np.unique(np.clip([window.start, *cuts, window.end], window.start, window.end))
        start, end = edges[:-1], edges[1:]
        wall = end - start - idle_time(profile, Cause.WAITING_FOR_WORK).covered(start, end)
        return cls._steady(profile, start, end, wall * 1.0, np.diff(np.searchsorted(starts, edges)) * 1.0)

    @classmethod
    def _steady(cls, profile: Profile, start: Int64s, end: Int64s, wall: Floats, units: Floats) -> "Samples":
        """Without the samples that stall; if all do, without their stalls."""
        stalls = unsteady_time(profile)
        stalled = stalls.covered(start, end)
        if (kept := stalled < SHORTEST_STALL).any():
            return cls(profile, start[kept], end[kept], wall[kept], units[kept], Intervals.empty())
        return cls(profile, start, end, wall - stalled, units, stalls)

    def per_unit(self, amounts: Floats | None) -> Estimate | None:
        return None if amounts is None else rate(amounts, self.units)

    def computing(self) -> Floats | None:
        return self._covered(self.profile.activity.computing) if self.profile.activity else None

    def communication(self) -> Floats | None:
        return self._covered(self.profile.activity.exposed) if self.profile.activity else None

    def idle(self, cause: Cause) -> Floats | None:
        if self.profile.activity is None or cause in self.profile.causes_not_recorded:
            return None
        return self._covered(idle_time(self.profile, cause))

    def host_in(self, phase: Phase) -> Floats | None:
        if self.profile.phases.empty:
            return None
        return self._covered(time_in_phase(self.profile.phases, phase))

    def idle_in(self, phase: Phase) -> Floats | None:
        if self.profile.activity is None or self.profile.phases.empty:
            return None
        pieces = self.profile.pieces
        return self._covered(pieces.time.where(pieces.phase == phase.code))

    def operators(self) -> dict[str, tuple[Estimate, float]]:
        """By operator type, its time and its calls per unit."""
        kernels = self.profile.rank.kernels
        starts = kernels["start_ns"]
        sample = np.searchsorted(self.start, starts, side="right") - 1
        inside = (sample >= 0) & (starts != NONE)
        inside[inside] = starts[inside] < self.end[sample[inside]]
        types = without_suffix(kernels.texts("type")[inside])
        codes, size = types.codes.astype(np.int64), len(types.names)
        times = sparse_rates(codes, sample[inside], kernels["duration_ns"][inside] * 1.0, self.units, size)
        calls = np.bincount(codes, minlength=size) / self.units.sum()
        return dict(zip(types.names, zip(times, calls.tolist(), strict=True), strict=True))

    def _covered(self, time: Intervals) -> Floats:
        time = time.minus(self.stalls) if len(self.stalls) else time
        return time.covered(self.start, self.end).astype(float)


def idle_time(profile: Profile, cause: Cause) -> Intervals:
    return profile.pieces.time.where(profile.pieces.cause == cause.code)
