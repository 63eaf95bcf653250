"""Statistics of many groups of durations at once."""

import numpy as np

from viewer.model.arrays import NONE, Floats, Int64s, Ints
from viewer.model.groups import sum_per_group
from viewer.model.rows import Rows

_SPREAD_BINS = 30
_NARROWEST_SPREAD = 1.1


def duration_statistics(group: Ints, duration_ns: Int64s, example: Ints) -> Rows:
    """Numbered by each group that occurs: count, mean_ns, min_ns, max_ns, p50_ns, p99_ns and slice.

    `slice` is the `example` of the group's longest member. Percentiles interpolate, as NumPy's do.
    """
    counts = np.bincount(group)
    present = np.flatnonzero(counts)
    count = counts[present]
    first = np.cumsum(count) - count
    ordered = _sorted_within_groups(group, duration_ns, counts)

    def percentile(share: float) -> Floats:
        place = (count - 1) * share
        low, high = ordered[first + place.astype(np.int64)], ordered[first + np.ceil(place).astype(np.int64)]
        return np.asarray(low + (high - low) * (place % 1), np.float64).round()

    longest = np.zeros(len(counts), np.int64)
    longest[present] = ordered[first + count - 1]
    slices = np.full(len(counts), NONE, np.int64)
    holders = np.flatnonzero(duration_ns == longest[group])[::-1]
    slices[group[holders]] = example[holders]
    columns = {
        "count": count,
        "mean_ns": np.round(np.add.reduceat(ordered, first) / count),
        "min_ns": ordered[first],
        "max_ns": longest[present],
        "p50_ns": percentile(0.5),
        "p99_ns": percentile(0.99),
        "slice": slices[present],
    }
    return Rows(columns, present)


def spread(duration_ns: Int64s) -> Rows:
    """Like `gaps.histogram`, with bins fitted to the data: one kernel's durations lie close together."""
    low, high = max(int(duration_ns.min()), 1), max(int(duration_ns.max()), 1) + 1
    if high < low * _NARROWEST_SPREAD:
        low, high = max(int(low / _NARROWEST_SPREAD), 1), int(high * _NARROWEST_SPREAD) + 1
    edges = np.unique(np.geomspace(low, high, _SPREAD_BINS + 1).round().astype(np.int64))
    number = (np.searchsorted(edges, duration_ns, side="right") - 1).clip(0, len(edges) - 2)
    columns = {
        "low_ns": edges[:-1],
        "high_ns": edges[1:],
        "count": np.bincount(number, minlength=len(edges) - 1),
        "total_ns": sum_per_group(number, duration_ns, len(edges) - 1),
    }
    return Rows(columns)


def shares_of(values: Ints) -> Floats:
    return np.asarray(values / max(int(values.sum()), 1), np.float64)


def _sorted_within_groups(group: Ints, duration_ns: Int64s, counts: Int64s) -> Int64s:
    bits = int(duration_ns.max(initial=0)).bit_length()
    if bits + len(counts).bit_length() > 63 or duration_ns.min(initial=0) < 0:
        return duration_ns[np.lexsort((duration_ns, group))]
    # Sorting one packed key is ten times quicker than an indirect sort by two.
    packed = group.astype(np.int64) << bits
    packed |= duration_ns
    packed.sort()
    packed &= (1 << bits) - 1
    return packed
