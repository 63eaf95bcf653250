"""Among many ranks: one that stands for most, and those that differ from it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from viewer.model.arrays import median
from viewer.model.rows import Rows

# Of the typical rank's window. Ranks of one job lie within a few per cent of one another.
DIFFERING_SHARE = 0.1

_TIMES = ["computing_ns", "communication_exposed_ns", "idle_ns"]


def typical_and_differing(
    table: Rows, alarms: Sequence[frozenset[str]], blamed: Sequence[int]
) -> tuple[int, list[int]]:
    """`table` is a `RankComparison`'s. The blamed ranks come first, then those furthest from the median."""
    times, window = np.nan_to_num([table[key] for key in _TIMES]), median(np.nan_to_num(table["window_ns"]))
    distance = np.abs(times - np.median(times, axis=1, keepdims=True)).max(axis=0) / max(window, 1)
    usual = Counter(alarms).most_common(1)[0][0]
    typical = min(range(len(table)), key=lambda rank: (rank in blamed, alarms[rank] != usual, distance[rank]))
    furthest_first = np.argsort(-distance, kind="stable").tolist()
    differing = [
        rank for rank in furthest_first if alarms[rank] != alarms[typical] or distance[rank] > DIFFERING_SHARE
    ]
    return typical, [rank for rank in dict.fromkeys([*blamed, *differing]) if rank != typical]
