"""Figures with their spread, and the test that tells a change from noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

import numpy as np

from viewer.model.arrays import Floats

# Two runs of one server differ by a few per cent however steady each is, and one capture cannot show that.
FLOOR = 0.03
FLOOR_WITH_REPEATS = 0.01
FLOOR_WITH_FEW_SAMPLES = 0.10
ENOUGH_SAMPLES = 4
ENOUGH_REPEATS = 3
SPREAD = (0.1, 0.9)

# Student's t for 99% on both sides. It stops rising below three degrees of freedom, where it would let a
# second capture hide a fivefold change.
_FREEDOM = (3, 4, 5, 7, 10, 15, 30, 120)
_T_99 = (5.84, 4.60, 4.03, 3.50, 3.17, 2.95, 2.75, 2.62)
# Among dozens of parts one would pass at 99% by chance. This takes the test to about 99.9%.
_AMONG_MANY = 1.3
_BLOCKS = 10


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float | None = None  # the standard error within a capture; None where there is one sample
    samples: int = 1
    spread: tuple[float, float] | None = None  # two percentiles of the samples
    runs: tuple[float, ...] = ()  # the value of each capture, where there are several
    percentiles: tuple[int, int] = (10, 90)  # those of `spread`
    at_least: bool = False  # only a lower bound, since requests failed or did not finish
    too_few: bool = False  # a percentile that there were too few requests to tell


class Direction(StrEnum):
    UP = "up"
    DOWN = "down"
    SAME = "same"  # within noise
    UNKNOWN = "unknown"  # a side did not record it, or only a bound that settles nothing


@dataclass(frozen=True)
class Change:
    before: Estimate | None
    after: Estimate | None
    noise: float | None = None  # the largest difference that the measured spread explains
    margin: float | None = None  # the same with the floors: a larger difference is a change

    @property
    def difference(self) -> float | None:
        return self.after.value - self.before.value if self.before and self.after else None

    @property
    def relative(self) -> float | None:
        if self.before and self.after and self.before.value:
            return self.after.value / self.before.value - 1
        return None

    @property
    def direction(self) -> Direction:
        if not self.before or not self.after or self.margin is None:
            return Direction.UNKNOWN
        difference = self.after.value - self.before.value
        if abs(difference) <= self.margin:
            return Direction.UNKNOWN if self.before.at_least or self.after.at_least else Direction.SAME
        if difference > 0:
            return Direction.UNKNOWN if self.before.at_least else Direction.UP
        return Direction.UNKNOWN if self.after.at_least else Direction.DOWN

    @property
    def is_real(self) -> bool:
        return self.direction in (Direction.UP, Direction.DOWN)


def rate(amounts: Floats, weights: Floats) -> Estimate | None:
    """The sum of the amounts over the sum of the weights, as in time per step or per token."""
    total = float(weights.sum())
    if total <= 0:
        return None
    value = float(amounts.sum()) / total
    if len(amounts) < 2:
        return Estimate(value)
    residuals = amounts - value * weights
    groupings = (residuals, np.array([block.sum() for block in blocks(residuals)]))
    error = max(float(group.std(ddof=1)) * math.sqrt(len(group)) for group in groupings if len(group)) / total
    return Estimate(value, error, len(amounts), _spread(amounts[weights > 0] / weights[weights > 0]))


def median(values: Floats) -> Estimate | None:
    count = len(values)
    if count < 2:
        return Estimate(float(values[0])) if count else None
    if count < 5:
        error = float(values.std(ddof=1)) / math.sqrt(count)
    else:
        # The ranks within two standard errors of the middle; this assumes no shape of distribution.
        low, high = np.quantile(values, [0.5 - count**-0.5, 0.5 + count**-0.5])
        error = float(high - low) / 4
    if parts := blocks(values):
        error = max(error, float(np.std([np.median(b) for b in parts], ddof=1)) / math.sqrt(len(parts)))
    return Estimate(float(np.median(values)), error, count, _spread(values))


def over_runs(estimates: Sequence[Estimate | None]) -> Estimate | None:
    """The mean of repeated captures, each counting once whatever its length."""
    known = [estimate for estimate in estimates if estimate]
    if len(known) < 2:
        return known[0] if known else None
    errors = [estimate.error for estimate in known if estimate.error is not None]
    spreads = [estimate.spread for estimate in known if estimate.spread]
    return Estimate(
        fmean(estimate.value for estimate in known),
        math.sqrt(fmean(error**2 for error in errors) / len(known)) if errors else None,
        sum(estimate.samples for estimate in known),
        (min(low for low, _high in spreads), max(high for _low, high in spreads)) if spreads else None,
        tuple(estimate.value for estimate in known),
        known[0].percentiles,
        any(estimate.at_least for estimate in known),
        any(estimate.too_few for estimate in known),
    )


def change(before: Estimate | None, after: Estimate | None, whole: float | None = None) -> Change:
    """`whole` is given for one of many parts: the size below which the floor stops shrinking with it."""
    if not before or not after:
        return Change(before, after)
    noises = [n for n in (_noise_within(before, after), _noise_between(before, after)) if n is not None]
    if not noises or min(before.samples, after.samples) < ENOUGH_SAMPLES:
        floor = FLOOR_WITH_FEW_SAMPLES
    else:
        floor = FLOOR
    if min(len(before.runs), len(after.runs)) >= ENOUGH_REPEATS:
        floor = FLOOR_WITH_REPEATS
    noise = max(noises) * (1 if whole is None else _AMONG_MANY) if noises else None
    return Change(before, after, noise, max(noise or 0, floor * max(abs(before.value), whole or 0)))


def _noise_within(before: Estimate, after: Estimate) -> float | None:
    """Welch's test. A side with one sample is taken to scatter as much, for its size, as the other."""
    measured = [(side.error, side) for side in (before, after) if side.error is not None]
    if not measured:
        return None
    if len(measured) == 1:
        error, side = measured[0]
        single = after if side is before else before
        scale = abs(single.value / side.value) if side.value else 1.0
        return _t(side.samples - 1) * math.hypot(error, error * math.sqrt(side.samples) * scale)
    variance = sum(error**2 for error, _side in measured)
    if not variance:
        return 0.0
    freedom = 1 / sum((error**2 / variance) ** 2 / max(side.samples - 1, 1) for error, side in measured)
    return _t(freedom) * math.sqrt(variance)


def _noise_between(before: Estimate, after: Estimate) -> float | None:
    sides = [np.array(side.runs or (side.value,)) for side in (before, after)]
    freedom = len(sides[0]) + len(sides[1]) - 2
    if not freedom:
        return None
    variance = sum(float(((runs - runs.mean()) ** 2).sum()) for runs in sides) / freedom
    return _t(freedom) * math.sqrt(variance * (1 / len(sides[0]) + 1 / len(sides[1])))


def _t(freedom: float) -> float:
    return float(np.interp(freedom, _FREEDOM, _T_99))


def blocks(values: Floats) -> list[Floats]:
    """Neighbouring steps resemble each other, so runs of them are the fairer samples."""
    return np.array_split(values, _BLOCKS) if len(values) >= 2 * _BLOCKS else []


def _spread(values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, SPREAD)
    return float(low), float(high)
