"""Every timed event of a rank, in lanes of rows."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewer.model.arrays import NONE, Bools, Int32s, Int64s, Ints, Span, counting_from, rows_by, search_from
from viewer.model.nesting import by_number, by_start, stack_depths

_THREADS = 2


class LaneKind(StrEnum):
    """In the order that a launch passes through them, which is the order on the timeline."""

    PYTHON = "python"  # Python frames
    FRAMEWORK = "framework"  # torch operators, scopes and step marks
    GC = "gc"
    QUEUE = "queue"  # Enqueue and Dequeue
    RUNTIME = "runtime"  # CANN calls, or CUDA's
    DEVICE = "device"  # one stream
    COMMUNICATION = "communication"  # whole collectives
    COMMUNICATION_PLANE = "communication_plane"  # their sub-tasks, which repeat device slices
    OVERLAP = "overlap"  # the vendor's Overlap Analysis; slices bear the four names below
    FRONTEND = "frontend"  # vLLM's API server process
    OTHER = "other"


OVERLAP_COMPUTING = "Computing"
OVERLAP_COMMUNICATION = "Communication"
OVERLAP_EXPOSED = "Communication(Not Overlapped)"
OVERLAP_FREE = "Free"


@dataclass(frozen=True)
class Lane:
    kind: LaneKind
    name: str  # as in the trace: "Thread 59186", "Stream 46"
    thread: int = NONE  # the OS thread id of a host lane, or a stream's number
    row_bounds: tuple[int, ...] = ()  # row d holds the slices from row_bounds[d] up to row_bounds[d + 1]

    @property
    def indexes(self) -> slice:
        return slice(self.row_bounds[0], self.row_bounds[-1])

    @cached_property
    def rows(self) -> list[slice]:
        return [slice(first, stop) for first, stop in pairwise(self.row_bounds)]


@dataclass(frozen=True)
class Slices:
    """Columns sorted by lane, row and start. Slices in a row never overlap, so its ends are sorted too.

    A slice is known everywhere by its index here.
    """

    start: Int64s  # nanoseconds since the epoch
    end: Int64s
    name: Int32s  # index into `names`
    origin: Int64s  # where its reader finds the slice's arguments (a byte offset, a row id), or NONE
    names: list[str]  # distinct, with object addresses stripped
    lanes: tuple[Lane, ...]

    def __len__(self) -> int:
        return len(self.start)

    def name_of(self, index: int) -> str:
        return self.names[int(self.name[index])]

    def span_of(self, index: int) -> Span:
        return Span(int(self.start[index]), int(self.end[index]))

    def lanes_of(self, *kinds: LaneKind, thread: int | None = None) -> list[Lane]:
        return self.lanes_of_threads([thread], *kinds)

    def lanes_of_threads(self, threads: Iterable[int | None], *kinds: LaneKind) -> list[Lane]:
        numbers = {number for key in product(kinds, threads) for number in self._lane_index.get(key, ())}
        return [self.lanes[number] for number in sorted(numbers)]

    def has_lane(self, kind: LaneKind, thread: int | None = None) -> bool:
        return (kind, thread) in self._lane_index

    @cached_property
    def _lane_index(self) -> dict[tuple[LaneKind, int | None], list[int]]:
        """The lanes' numbers by kind and thread, and by kind and None."""
        index: dict[tuple[LaneKind, int | None], list[int]] = {}
        for number, lane in enumerate(self.lanes):
            for thread in (None, lane.thread):
                index.setdefault((lane.kind, thread), []).append(number)
        return index

    @cached_property
    def _first_of_lane(self) -> Int64s:
        return np.array([lane.row_bounds[0] for lane in self.lanes], np.int64)

    @cached_property
    def _thread_of_lane(self) -> Int64s:
        return np.array([*(lane.thread for lane in self.lanes), NONE], np.int64)

    def lane_numbers(self, indexes: Ints) -> Int64s:
        return np.searchsorted(self._first_of_lane, indexes, side="right") - 1

    def lane_of(self, index: int) -> Lane:
        return self.lanes[int(self.lane_numbers(np.array([index]))[0])]

    def threads_of(self, indexes: Ints) -> Int64s:
        """The thread of each slice; NONE for the index NONE."""
        return self._thread_of_lane[self.lane_numbers(indexes)]

    def names_where(self, test: Callable[[str], object], *kinds: LaneKind) -> Bools:
        """For each distinct name, whether it passes and, if kinds are given, occurs on such a lane.

        Every collective has a name of its own, so naming the kinds can spare a hundred thousand tests.
        """
        numbers = [self._names_by_kind[kind] for kind in kinds] or [range(len(self.names))]
        passes = np.zeros(len(self.names), bool)
        passes[[number for part in numbers for number in part if test(self.names[number])]] = True
        return passes

    @cached_property
    def _names_by_kind(self) -> dict[LaneKind, Sequence[int]]:
        used = {kind: np.zeros(len(self.names), bool) for kind in LaneKind}
        for lane in self.lanes:
            used[lane.kind][self.name[lane.indexes]] = True
        return {kind: np.flatnonzero(mask).tolist() for kind, mask in used.items()}

    def select(self, wanted_names: Bools, *kinds: LaneKind, thread: int | None = None) -> Int64s:
        """The slices with a wanted name on such lanes, by start."""
        found = [np.empty(0, np.int64)]
        if wanted_names.any():
            found += [
                np.flatnonzero(wanted_names.take(self.name[lane.indexes])) + lane.indexes.start
                for lane in self.lanes_of(*kinds, thread=thread)
            ]
        indexes = np.concatenate(found)
        return indexes[np.argsort(self.start[indexes], kind="stable")]

    def within(self, row: slice, span: Span) -> slice:
        """The part of a row that overlaps the span."""
        first = row.start + int(np.searchsorted(self.end[row], span.start, side="right"))
        stop = row.start + int(np.searchsorted(self.start[row], span.end, side="left"))
        return slice(first, max(first, stop))

    def covering(self, row: slice, times: Int64s) -> Int64s:
        """For each time, the slice of the row that runs then, or NONE."""
        index = row.start + np.searchsorted(self.start[row], times, side="right") - 1
        return np.where((index >= row.start) & (self.end[index] > times), index, NONE)

    def innermost(self, lane: Lane, times: Int64s) -> Int64s:
        """For each time, the deepest slice of the lane that runs then, or NONE."""
        order = np.argsort(times, kind="stable")
        ordered, found = times[order], np.full(len(times), NONE, np.int64)
        for row in lane.rows:
            if row.stop - row.start > len(times) // 2:
                np.maximum(found, self.covering(row, ordered), out=found)
                continue
            # Searching for the few among the many is the quicker way round.
            first = ordered.searchsorted(self.start[row])
            counts = search_from(ordered, self.end[row], first, "left") - first
            found[counting_from(first, counts)] = np.repeat(np.arange(row.start, row.stop), counts)
        found[order] = found.copy()
        return found

    def innermost_on(self, kind: LaneKind, threads: Int64s, times: Int64s) -> Int64s:
        """For each pair of thread and time, the deepest slice on that thread's lane of this kind, or NONE."""
        found = np.full(len(times), NONE, np.int64)
        for thread, asked in rows_by(threads, times != NONE).items():
            for lane in self.lanes_of(kind, thread=thread):
                asked = asked[found[asked] == NONE]
                found[asked] = self.innermost(lane, times[asked])
        return found

    def stack_at(self, lane: Lane, time: int) -> list[int]:
        """The slices of the lane that run at a time, outermost first."""
        found = (int(self.covering(row, np.array([time]))[0]) for row in lane.rows)
        return [index for index in found if index != NONE]

    def parents(self, lane: Lane) -> Int32s:
        """For each slice of the lane, the one in the row above in which it starts, or NONE."""
        rows = lane.rows
        parents = [np.full(rows[0].stop - rows[0].start, NONE, np.int32)]
        parents += [self.covering(above, self.start[row]).astype(np.int32) for above, row in pairwise(rows)]
        return np.concatenate(parents)

    @cached_property
    def extent(self) -> Span | None:
        rows = [row for lane in self.lanes for row in lane.rows]
        if not rows:
            return None
        return Span(
            min(int(self.start[row.start]) for row in rows), max(int(self.end[row.stop - 1]) for row in rows)
        )


def build_slices(
    lanes: Sequence[Lane], columns: dict[str, NDArray[Any]], names: list[str]
) -> tuple[Slices, Int32s]:
    """Arrange the unsorted `lane`, `start`, `end`, `name` and `origin`. Empty lanes are dropped.

    Each column is taken out of `columns` once it is used, so that they are never all held twice.
    Also returns, for each input row, the index that it got.
    """
    kinds, lane = list(LaneKind), columns.pop("lane")
    counts = np.bincount(lane, minlength=len(lanes))
    members = np.split(by_number(lane).astype(np.int32), np.cumsum(counts)[:-1])
    numbers = sorted(
        np.flatnonzero(counts).tolist(), key=lambda n: (kinds.index(lanes[n].kind), lanes[n].thread)
    )
    built: list[Lane] = []
    filled = 0
    # NumPy sorts and gathers without the interpreter's lock.
    with ThreadPoolExecutor(_THREADS) as threads:
        sizes = threads.map(lambda n: _sort_into_rows(members[n], columns["start"], columns["end"]), numbers)
        for number, row_sizes in zip(numbers, sizes, strict=True):
            bounds = (filled + np.cumsum([0, *row_sizes])).tolist()
            built.append(replace(lanes[number], row_bounds=tuple(bounds)))
            filled = bounds[-1]
        order = np.concatenate([np.empty(0, np.int32), *(members[number] for number in numbers)])
        members.clear()
        start, name, end, origin = threads.map(
            lambda key: columns.pop(key)[order], ("start", "name", "end", "origin")
        )
    position = np.empty(len(order), np.int32)
    position[order] = np.arange(len(order), dtype=np.int32)
    return Slices(start, end, name, origin, names, tuple(built)), position


def _sort_into_rows(members: Int32s, start: Int64s, end: Int64s) -> Int64s:
    """Sort a lane's members in place, by row and start. Returns the size of each row."""
    members[:] = members[by_start(start[members], end[members])]
    depth = stack_depths(start[members], end[members])
    members[:] = members[by_number(depth)]
    sizes = np.bincount(depth)
    return sizes[sizes > 0]
