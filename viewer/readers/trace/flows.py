"""The arrows that a trace draws between its events."""

from dataclasses import dataclass

import numpy as np

from viewer.model.arrays import NONE, Bools, Int64s, Ints, search_from, take
from viewer.model.groups import last_up_to
from viewer.readers.trace.lanes import thread_of
from viewer.readers.trace.table import FLOW_CATEGORIES, Codes, EventTable, Flow
from viewer.support.units import US

# Real kernels start up to 80 us before their launch call.
CLOCK_SKEW_NS = 100 * US


@dataclass(frozen=True)
class Arrows:
    """One row for each end of a flow. The start's time and thread are NONE where it has no start."""

    start_time: Int64s
    start_thread: Int64s
    end_time: Int64s
    end_thread: Int64s
    end_place: Int64s


class Flows:
    """A place is a number for one thread of one process."""

    def __init__(self, table: EventTable) -> None:
        tracks = list(table.tracks)
        places = Codes[object]()
        self.place_of_track = places.of(track[:3] for track in tracks).astype(np.int64)
        self._thread_of_track = np.array([thread_of(track) for track in tracks], np.int64)
        self._tracks = tracks
        self._flows = table.flows

    def arrows(self, flow: Flow) -> Arrows:
        track, time, key = self._flows["track"], self._flows["time"], self._flows["key"]
        starts, ends = (np.flatnonzero(self._tracks_of(flow, phase).take(track)) for phase in "sf")
        if flow is Flow.OPERATOR:
            # The id is the task's start, which streams can share; but a start is written before its end.
            found = match_latest(key[starts], starts, key[ends], ends)
        else:
            found = match_latest(key[starts], time[starts], key[ends], time[ends] + CLOCK_SKEW_NS)
        return Arrows(
            take(time[starts], found),
            take(self._thread_of_track[track[starts]], found),
            time[ends],
            self._thread_of_track[track[ends]],
            self.place_of_track[track[ends]],
        )

    def _tracks_of(self, flow: Flow, phase: str) -> Bools:
        wanted = (
            t.phase == phase and FLOW_CATEGORIES.get(t.category) is flow and not t.frontend
            for t in self._tracks
        )
        return np.fromiter(wanted, bool)


def match_latest(keys: Ints, order: Ints, wanted: Ints, wanted_order: Ints) -> Int64s:
    """For each wanted key, the row that has it, or NONE. Among several, the last that is not after it."""
    if not len(keys):
        return np.full(len(wanted), NONE, np.int64)
    by_key = np.argsort(keys, kind="stable")
    sorted_keys = keys[by_key]
    first = np.searchsorted(sorted_keys, wanted, "left")
    counts = search_from(sorted_keys, wanted, first, "right") - first
    found = np.where(counts == 1, by_key[np.minimum(first, len(keys) - 1)], NONE)
    if (doubtful := np.flatnonzero(counts > 1)).size:
        rows = np.flatnonzero(np.isin(keys, wanted[doubtful]))
        latest = last_up_to(keys[rows], order[rows], wanted[doubtful], wanted_order[doubtful])
        found[doubtful] = take(rows, latest)
    return found
