"""The simulator's book-keeping: when the device worked, and what held up each task that it waited for.

It is settled step by step and then forgets, so that its memory does not grow with the trace.
"""

import heapq
from bisect import bisect_left, bisect_right
from itertools import count, pairwise
from typing import Generic, NamedTuple, TypeVar

from viewer.demo.tables import KernelRow, Tables
from viewer.demo.tasks import Role
from viewer.demo.trace_file import OVERLAP_LANES, TraceFile
from viewer.model.causes import CAUSES, PHASES, Cause, Phase

T = TypeVar("T")

_FREE = OVERLAP_LANES.index("Free")
_UNISSUED = (Cause.HOST, Cause.SYNC, Cause.GC, Cause.WAITING_FOR_WORK)


class Diary(Generic[T]):
    """A value that changes with time. Changes are noted in order."""

    def __init__(self, first: T) -> None:
        self._times, self._values = [0], [first]

    def note(self, time: int, value: T) -> None:
        self._times.append(time)
        self._values.append(value)

    def at(self, time: int) -> T:
        return self._values[bisect_right(self._times, time) - 1]

    def changes(self, start: int, end: int) -> list[int]:
        return self._times[bisect_right(self._times, start) : bisect_left(self._times, end)]

    def forget_before(self, time: int) -> None:
        old = bisect_right(self._times, time) - 1
        del self._times[:old], self._values[:old]


class ThreadDiaries(NamedTuple):
    doing: Diary[tuple[Cause, Phase]]
    compiling: Diary[bool]  # its launch thread


class Origin(NamedTuple):
    """How a task came from the host."""

    thread: ThreadDiaries
    issued: int
    launched: int
    updated: int = 0  # a graph's attention cannot start before the host has updated its parameters
    recorded: bool = True  # False when the profiler lost the host's side


class Ledger:
    def __init__(self, trace: TraceFile, tables: Tables) -> None:
        self.copying = Diary(False)
        self.window_start = 0
        self.gap_count = 0
        self.lane_totals = [0] * len(OVERLAP_LANES)
        self.idle_by_cause = dict.fromkeys(CAUSES, 0)
        self.idle_by_phase = dict.fromkeys(PHASES, 0)
        self.unissued_by_phase = dict.fromkeys(PHASES, 0)
        self._trace, self._tables = trace, tables
        self._threads: list[ThreadDiaries] = []
        self._edges: list[tuple[int, bool, int, KernelRow, Origin]] = []
        self._order = count()
        self._running = {Role.COMPUTE: 0, Role.COLLECTIVE: 0}
        self._lane_since = [0] * len(OVERLAP_LANES)  # 0 while a lane is empty

    def add_thread(self) -> ThreadDiaries:
        self._threads.append(ThreadDiaries(Diary((Cause.HOST, Phase.OTHER)), Diary(False)))
        return self._threads[-1]

    def add(self, row: KernelRow, origin: Origin) -> None:
        # Starts sort before ends, so that tasks that touch leave no gap.
        heapq.heappush(self._edges, (row.start, False, next(self._order), row, origin))
        heapq.heappush(self._edges, (row.end, True, next(self._order), row, origin))

    def settle(self, until: int | None = None) -> None:
        """Account for the time before `until`, in which no further task may start; or for all of it."""
        edges, running, since = self._edges, self._running, self._lane_since
        while edges and (until is None or edges[0][0] < until):
            time, ends, _order, row, origin = heapq.heappop(edges)
            running[row.task.role] += -1 if ends else 1
            if not ends:
                self.window_start = self.window_start or time
                self._tables.add(row)
                if since[_FREE]:
                    self._explain(since[_FREE], time, origin)
            computing, communicating = running.values()
            filled = (
                communicating,
                communicating and not computing,
                computing,
                not (computing or communicating),
            )
            for lane, now_filled in enumerate(filled):
                if now_filled:
                    since[lane] = since[lane] or time
                elif since[lane]:
                    self._close_lane(lane, time)
        if until:
            needed_from = since[_FREE] or until
            for diary in (self.copying, *(diary for thread in self._threads for diary in thread)):
                diary.forget_before(needed_from)

    def _close_lane(self, lane: int, end: int) -> None:
        start, self._lane_since[lane] = self._lane_since[lane], 0
        if end > start:
            self.lane_totals[lane] += end - start
            self._trace.overlap(lane, start, end)

    def _explain(self, start: int, end: int, origin: Origin) -> None:
        self.gap_count += 1
        cuts = [time for time in (origin.issued, origin.launched, origin.updated) if start < time < end]
        for diary in (self.copying, *origin.thread):
            cuts += diary.changes(start, end)
        for time, following in pairwise([start, *sorted(cuts), end]):
            doing, phase = origin.thread.doing.at(time)
            cause = self._cause_outside_thread(time, origin) or doing
            self.idle_by_cause[cause] += following - time
            self.idle_by_phase[phase] += following - time
            if cause in _UNISSUED:
                self.unissued_by_phase[phase] += following - time

    def _cause_outside_thread(self, time: int, origin: Origin) -> Cause | None:
        if self.copying.at(time):
            return Cause.COPY
        if not origin.recorded:
            return Cause.UNKNOWN
        if time >= origin.launched:
            return Cause.HOST if time < origin.updated else Cause.DEVICE_WAIT
        if origin.thread.compiling.at(time):
            return Cause.COMPILE
        return Cause.LAUNCH if time >= origin.issued else None
