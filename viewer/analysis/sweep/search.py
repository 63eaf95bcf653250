"""Which level is best so far, and which load to try next."""

import math
from collections.abc import Sequence

from viewer.analysis.sweep.queues import falls_behind, slots
from viewer.analysis.sweep.slo import meets_slo
from viewer.model.sweep import Level, Objective

MOST_LEVELS = 20
_LOWEST_RATE = 0.25
_GAIN_OF_A_DOUBLING = 0.05  # less is taken for noise
_LEAST_GAIN = 0.02
_GAIN_WORTH_A_QUEUE = 0.5
_PRECISION = 0.1


def throughput(level: Level) -> float:
    """Tokens a second, or requests where the answers have no tokens."""
    return level.serving.tokens_per_second or level.serving.requests_per_second or 0.0


def best_level(levels: Sequence[Level], slo: Sequence[Objective]) -> Level | None:
    """Of those that meet the SLO, the lowest beyond which throughput does not grow."""
    passing = [level for level in levels if meets_slo(level, slo)]
    if not passing:
        return None
    best, limit = passing[0], _slots(levels)
    for level in passing[1:]:
        if limit and best.load >= limit:
            needed = _GAIN_WORTH_A_QUEUE
        elif level.load == limit:
            needed = 0.0
        else:
            needed = max(_GAIN_OF_A_DOUBLING * math.log2(level.load / best.load), _LEAST_GAIN)
        if throughput(level) > (1 + needed) * throughput(best) and not falls_behind(level):
            best = level
    return best


def level_after(levels: Sequence[Level], best: Level | None) -> Level | None:
    return next((level for level in levels if best is None or level.load > best.load), None)


def next_load(levels: Sequence[Level], slo: Sequence[Objective], most: float) -> float | None:
    """Doubles until throughput stops growing or the SLO breaks, then narrows in. None when that is done."""
    if not levels:
        return min(1, most)
    if len(levels) >= MOST_LEVELS:
        return None
    best, limit, lowest = best_level(levels, slo), _slots(levels), levels[0]
    if best is None or falls_behind(best):
        return lowest.load / 2 if lowest.rate and lowest.load > _LOWEST_RATE else None
    above = level_after(levels, best)
    if limit and limit <= (above or best).load and all(level.load != limit for level in levels):
        return limit
    if above is None:
        return min(2 * best.load, most) if best.load < most else None
    if limit and best.load >= limit:
        return None
    if not meets_slo(above, slo) or falls_behind(above):
        return _between(best, above)
    # Throughput is flat from here on, and may have been so since some way below.
    below = next((level for level in reversed(levels) if level.load < best.load), None)
    if below is None or throughput(best) * below.load >= 0.9 * throughput(below) * best.load:
        return None
    return _between(below, best)


def _slots(levels: Sequence[Level]) -> int | None:
    """A limit that a higher level went past was none."""
    limit = max((slots(level) or 0 for level in levels if level.concurrency), default=0)
    return limit if limit and all((level.engine.running_peak or 0) <= limit for level in levels) else None


def _between(low: Level, high: Level) -> float | None:
    if high.load - low.load <= max(_PRECISION * high.load, 0 if low.rate else 1):
        return None
    middle = (low.load + high.load) / 2
    return float(f"{middle:.3g}") if low.rate else int(middle)
