"""Device tasks, and the recorded links from them and from the task queue to the host."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from viewer.model.arrays import NONE, Bools, Int8s, Int32s, Int64s, first_of_run, take
from viewer.model.groups import factorise
from viewer.model.slices import LaneKind, Slices
from viewer.model.tasks import QueueLinks, TaskRole, Tasks
from viewer.readers.task_roles import GPU_CATEGORIES, gpu_task_role, shared_by_replays, task_role
from viewer.readers.trace.flows import CLOCK_SKEW_NS, Arrows, Flows, match_latest
from viewer.readers.trace.table import EventTable, Flow

_KERNEL_LAUNCH = "Node@launch"


@dataclass(frozen=True)
class Linked:
    """The slices that can carry an id: all but Python frames and framework operators."""

    slice: Int32s
    track: Int32s
    link: Int64s
    task_type: Int32s


class Linker:
    def __init__(self, table: EventTable, slices: Slices, linked: Linked) -> None:
        self._slices = slices
        self._linked = linked
        self._flows = Flows(table)
        self._categories = [track.category for track in table.tracks]
        self._type_names = list(table.task_types)
        self._lane = slices.lane_numbers(linked.slice)

    def tasks(self) -> tuple[Tasks, Int32s, bool]:
        """The tasks, the code of each one's type, and whether they ran on a GPU."""
        slices, linked = self._slices, self._linked
        rows = np.flatnonzero(self._on(LaneKind.DEVICE, LaneKind.COMMUNICATION))
        rows = rows[np.lexsort((linked.slice[rows], slices.start[linked.slice[rows]]))]
        index, track, link = linked.slice[rows], linked.track[rows], linked.link[rows]
        role = self._roles(rows)
        on_gpu = np.array([category in GPU_CATEGORIES for category in self._categories], bool)[track]

        with ThreadPoolExecutor(1) as pool:
            operators = pool.submit(self._operators, index, track, role)
            launch, mark, thread = self._launches(index, track, link, role, on_gpu)
        tasks = Tasks(index, role, launch, mark, thread, operators.result())
        return tasks, linked.task_type[rows], bool(on_gpu.any())

    def _launches(
        self, index: Int32s, track: Int32s, link: Int64s, role: Int8s, on_gpu: Bools
    ) -> tuple[Int32s, Int64s, Int64s]:
        """For each task its launch call, and the time and thread at which its arrow starts."""
        slices, launches = self._slices, self._flows.arrows(Flow.LAUNCH)
        arrow = self._arrows_to(launches, index, track, role)
        mark, thread = take(launches.start_time, arrow), take(launches.start_thread, arrow)
        launch = self._calls(link, slices.start[index])
        # A replayed kernel's flow has no start, and its id is as old as its graph.
        startless = (arrow != NONE) & (mark == NONE)
        is_kernel_launch = take(slices.names_where(_KERNEL_LAUNCH.__eq__), take(slices.name, launch), False)
        launch[(shared_by_replays(link, role) | (startless & ~is_kernel_launch)) & ~on_gpu] = NONE
        unlinked = launch == NONE
        launch[unlinked] = self._running(LaneKind.RUNTIME, thread[unlinked], mark[unlinked])
        return launch, mark, thread

    def _operators(self, index: Int32s, track: Int32s, role: Int8s) -> Int32s:
        operators = self._flows.arrows(Flow.OPERATOR)
        arrow = self._arrows_to(operators, index, track, role)
        return self._running(
            LaneKind.FRAMEWORK, take(operators.start_thread, arrow), take(operators.start_time, arrow)
        )

    def queue(self) -> QueueLinks:
        linked, start = self._linked, self._slices.start
        enqueues, dequeues = (
            np.flatnonzero(np.array([c == category for c in self._categories], bool)[linked.track])
            for category in ("enqueue", "dequeue")
        )
        enqueues = enqueues[linked.link[enqueues] != NONE]
        if len(enqueues):
            enqueue, dequeue = linked.slice[enqueues], linked.slice[dequeues]
            found = match_latest(linked.link[enqueues], start[enqueue], linked.link[dequeues], start[dequeue])
            enqueue = take(enqueue, found)
        else:
            arrows = self._flows.arrows(Flow.QUEUE)
            enqueue = self._running(LaneKind.QUEUE, arrows.start_thread, arrows.start_time)
            dequeue = self._running(LaneKind.QUEUE, arrows.end_thread, arrows.end_time)
        paired = np.flatnonzero((enqueue != NONE) & (dequeue != NONE))
        paired = paired[np.argsort(start[enqueue[paired]], kind="stable")]
        return QueueLinks(enqueue[paired], dequeue[paired])

    def _on(self, *kinds: LaneKind) -> Bools:
        return np.array([lane.kind in kinds for lane in self._slices.lanes], bool)[self._lane]

    def _roles(self, rows: Int64s) -> Int8s:
        linked, slices = self._linked, self._slices
        sizes = (len(slices.names), len(self._type_names), len(self._categories))
        codes = (slices.name[linked.slice[rows]], linked.task_type[rows], linked.track[rows])
        if not len(rows):
            return np.empty(0, np.int8)
        inverse, distinct = factorise(np.ravel_multi_index(codes, sizes))
        roles = [
            gpu_task_role(slices.names[name], self._categories[track])
            if self._categories[track] in GPU_CATEGORIES
            else task_role(slices.names[name], self._type_names[task_type])
            for name, task_type, track in zip(*np.unravel_index(distinct, sizes), strict=True)
        ]
        role: Int8s = np.array(roles, np.int8)[inverse]
        role[self._on(LaneKind.COMMUNICATION)[rows]] = TaskRole.COMMUNICATION
        return role

    def _calls(self, link: Int64s, start: Int64s) -> Int32s:
        linked = self._linked
        rows = np.flatnonzero(self._on(LaneKind.RUNTIME) & (linked.link != NONE))
        calls = linked.slice[rows]
        return take(
            calls, match_latest(linked.link[rows], self._slices.start[calls], link, start + CLOCK_SKEW_NS)
        )

    def _arrows_to(self, arrows: Arrows, index: Int32s, track: Int32s, role: Int8s) -> Int64s:
        """For each task, the arrow that ends at its start on its stream, or NONE."""
        start = self._slices.start[index]
        if not len(index):
            return np.empty(0, np.int64)
        # The tasks are sorted by start, so a position among them stands for a time.
        moment = np.minimum(np.searchsorted(start, arrows.end_time), len(start) - 1)
        ends = np.where(start[moment] == arrows.end_time, arrows.end_place * len(start) + moment, NONE)
        keys = self._flows.place_of_track[track] * len(start) + first_of_run(start)
        # An empty wait or record can start with the kernel after it. The arrow is the kernel's.
        task = match_latest(keys, -role, ends, np.zeros(len(ends), np.int8))
        found = np.full(len(index), NONE, np.int64)
        found[task[task != NONE]] = np.flatnonzero(task != NONE)
        return found

    def _running(self, kind: LaneKind, threads: Int64s, times: Int64s) -> Int32s:
        """The innermost slice on each thread's lane at each time."""
        return self._slices.innermost_on(kind, threads, times).astype(np.int32)
