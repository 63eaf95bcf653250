"""Turning the spans of a table into sound slices: pairing begins with ends, and finding wild times."""

from collections import defaultdict

import numpy as np

from viewer.model.arrays import Bools, Int64s, Span
from viewer.readers.trace.table import EventTable
from viewer.support.units import SECOND

_WILD_DISTANCE_NS = 30 * 60 * SECOND
_WILD_DURATION_NS = 6 * 3600 * SECOND
_SPREADS_ALLOWED = 20
_SAMPLE = 100_000


def pair_edges(table: EventTable) -> tuple[Bools, int]:
    """Give each begin event its end. Returns which spans are now whole, and how many edges had no partner."""
    tracks = list(table.tracks)
    track, start, end = table.spans["track"], table.spans["start"], table.spans["end"]
    whole = np.array([t.phase == "X" for t in tracks], bool)[track]
    edges = np.flatnonzero(~whole)
    edges = edges[np.argsort(start[edges], kind="stable")]
    open_rows: defaultdict[object, list[int]] = defaultdict(list)
    begins, ends = [], []
    for row, code in zip(edges.tolist(), track[edges].tolist(), strict=True):
        stack = open_rows[tracks[code][:3]]
        if tracks[code].phase == "B":
            stack.append(row)
        elif stack:
            begins.append(stack.pop())
            ends.append(row)
    end[begins] = start[ends]
    whole[begins] = True
    return whole, len(edges) - 2 * len(begins)


def plausible_times(start: Int64s) -> Span:
    """A wide berth around the middle half of the events."""
    sample = np.sort(start[:: max(1, len(start) // _SAMPLE)])
    quarter = (len(sample) + 1) // 4
    low, high = int(sample[quarter]), int(sample[-1 - quarter])
    margin = max(_WILD_DISTANCE_NS, _SPREADS_ALLOWED * (high - low))
    bounds = np.iinfo(np.int64)
    return Span(max(low - margin, bounds.min), min(high + margin, bounds.max))


def is_tame(start: Int64s, end: Int64s, plausible: Span) -> Bools:
    longest = min(max(_WILD_DURATION_NS, plausible.length), np.iinfo(np.int64).max)
    return (end >= plausible.start) & (start <= plausible.end) & (end - start <= longest)
