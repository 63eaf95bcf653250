"""A capture cut into samples (its steps of one kind, or equal runs of kernels), and what each one held."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from viewer.analysis.compare.noise import Estimate, rate
from viewer.analysis.operators.names import without_suffix
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import time_in_phase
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

    @classmethod
    def of_steps(cls, profile: Profile, kind: StepKind, per_token: bool = False) -> "Samples":
        steps = profile.steps[profile.steps["kind"] == kind]
        if per_token:
            steps = steps[steps["tokens"] > 0]
        units = steps["tokens"].to_numpy(float) if per_token else np.ones(len(steps))
        start, end = steps["start_ns"].to_numpy(np.int64), steps["end_ns"].to_numpy(np.int64)
        return cls(profile, start, end, steps["wall_ns"].to_numpy(float), units)

    @classmethod
    def of_kernels(cls, profile: Profile) -> "Samples":
        """The whole window, for a capture without steps. Empty without device times."""
        starts = profile.rank.kernels["start_ns"].to_numpy(np.int64)
        if profile.activity is None or not len(starts):
            return cls(profile, starts[:0], starts[:0], np.empty(0), np.empty(0))
        window = profile.activity.window
        cuts = starts[np.arange(1, _RUNS_OF_KERNELS) * len(starts) // _RUNS_OF_KERNELS]
        edges = np.unique(np.clip([window.start, *cuts, window.end], window.start, window.end))
        start, end = edges[:-1], edges[1:]
        wall = end - start - idle_time(profile, Cause.WAITING_FOR_WORK).covered(start, end)
        return cls(profile, start, end, wall.astype(float), np.diff(np.searchsorted(starts, edges)) * 1.0)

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

    def operators(self) -> dict[str, tuple[Floats, Floats]]:
        """By operator type, the time and the number of calls in each sample."""
        kernels = self.profile.rank.kernels
        starts = kernels["start_ns"].to_numpy(np.int64)
        sample = np.searchsorted(self.start, starts, side="right") - 1
        inside = (sample >= 0) & (starts != NONE)
        inside[inside] = starts[inside] < self.end[sample[inside]]
        codes, types = pd.factorize(without_suffix(kernels["type"])[inside])
        cell, shape = codes * len(self.start) + sample[inside], (len(types), len(self.start))
        durations = kernels["duration_ns"].to_numpy(float)[inside]
        times = np.bincount(cell, durations, shape[0] * shape[1]).reshape(shape).astype(float)
        calls = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape).astype(float)
        return {str(name): (times[row], calls[row]) for row, name in enumerate(types)}

    def _covered(self, time: Intervals) -> Floats:
        return time.covered(self.start, self.end).astype(float)


def idle_time(profile: Profile, cause: Cause) -> Intervals:
    return profile.pieces.time.where(profile.pieces.cause == cause.code)
