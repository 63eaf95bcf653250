"""One NPU: streams that run their tasks in order, graph replays and collectives."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from viewer.demo.ledger import Ledger, Origin
from viewer.demo.tables import KernelRow
from viewer.demo.tasks import Role, Task, control
from viewer.demo.trace_file import NO_MODEL, TraceFile

MAIN_STREAM = 47
SAMPLING_STREAM = 46
TRANSFER_STREAM = 45
UPDATE_STREAM = 44
UNRECORDED_STREAM = 43

_FIRST_GRAPH_STREAM = 72
_FIRST_GRAPH_CONNECTION = 1000
_START_DELAY_NS = 4500  # from the end of a launch call
_TASK_SPACING_NS = 350
_TASK_IDS = 1 << 16
_MODEL_EXECUTE = control("MODEL_EXECUTE", 6000)
_GRAPH_WAIT = control("NOTIFY_WAIT")
_UPDATE_WAIT = control("EVENT_WAIT")


class Link(NamedTuple):
    """What the profiler writes down to tie a task to the host."""

    connection: int
    flow: int | None = None
    operator: tuple[int, int] | None = None  # thread and start


@dataclass
class _Replay:
    stream: int
    model: int
    link: Link
    call: Link
    origin: Origin


class Device:
    """Times are by the host's clock until they are written."""

    def __init__(self, trace: TraceFile, ledger: Ledger, noise: Iterator[float], skew_ns: int) -> None:
        self.free: defaultdict[int, int] = defaultdict(int)  # when each stream has run all that it was given
        self._trace, self._ledger, self._noise, self._skew = trace, ledger, noise, skew_ns
        self._task_numbers: defaultdict[int, int] = defaultdict(int)
        self._graphs: dict[object, int] = {}
        self._replay: _Replay
        self._joined: tuple[Task, int, int, int, Link, Origin]
        self._collectives = 0

    def run(self, task: Task, stream: int, link: Link, origin: Origin, model: int = NO_MODEL) -> None:
        """A collective only starts here: `end_collective` follows once every rank has joined it."""
        start = max(self.free[stream] + _TASK_SPACING_NS, origin.launched + _START_DELAY_NS)
        if task.role is Role.COLLECTIVE:
            self._joined = (task, stream, start, model, link, origin)
        else:
            self._record(task, stream, start, start + round(task.ns * next(self._noise)), model, link, origin)

    @property
    def joined_at(self) -> int:
        return self._joined[2]

    def end_collective(self, last_joined_at: int) -> None:
        task, stream, start, model, link, origin = self._joined
        self._record(task, stream, start, last_joined_at + task.ns, model, link, origin)

    def begin_replay(self, graph: object, call: Link, origin: Origin) -> None:
        index = self._graphs.setdefault(graph, len(self._graphs))
        stream, connection = _FIRST_GRAPH_STREAM + index, _FIRST_GRAPH_CONNECTION + index
        self._replay = _Replay(stream, index + 1, Link(connection, connection << 32), call, origin)
        self.run(_MODEL_EXECUTE, MAIN_STREAM, call, origin)
        self.free[stream] = self.free[MAIN_STREAM] - _MODEL_EXECUTE.ns // 2
        self._task_numbers[stream] = 0

    def run_in_graph(self, task: Task) -> None:
        replay = self._replay
        self.run(task, replay.stream, replay.link, replay.origin, replay.model)

    def run_after_update(self, task: Task, updated: int) -> None:
        replay = self._replay
        start = self.free[replay.stream] + _TASK_SPACING_NS
        end = max(start + _UPDATE_WAIT.ns, self.free[UPDATE_STREAM])
        self._record(_UPDATE_WAIT, replay.stream, start, end, replay.model, replay.link, replay.origin)
        self.run(task, replay.stream, replay.link, replay.origin._replace(updated=updated), replay.model)

    def end_replay(self) -> None:
        replay = self._replay
        start, end = self.free[MAIN_STREAM] + _TASK_SPACING_NS, self.free[replay.stream] + 1500
        self._record(_GRAPH_WAIT, MAIN_STREAM, start, max(start, end), NO_MODEL, replay.call, replay.origin)

    def _record(
        self, task: Task, stream: int, start: int, end: int, model: int, link: Link, origin: Origin
    ) -> None:
        self.free[stream] = end
        start, end = start - self._skew, end - self._skew
        number = self._task_numbers[stream]
        self._task_numbers[stream] = (number + 1) % _TASK_IDS
        self._trace.task(task, stream, start, end, number, model, link.connection)
        name, process, lane = task.name, "Ascend Hardware", stream
        if task.role is Role.COLLECTIVE:
            name, process, lane = f"{task.name}_503_{self._collectives}_1", "Communication", 0
            self._collectives += 1
            self._trace.collective(name, prod(task.output), start, end, model, link.connection)
        if link.flow:
            self._trace.launch_flow_end(link.flow, process, lane, start)
        if link.operator:
            self._trace.operator_flow(*link.operator, process, lane, start)
        if task.role is Role.COPY:
            self._ledger.copying.note(start, True)
            self._ledger.copying.note(end, False)
        elif task.role is not Role.CONTROL:
            self._ledger.add(KernelRow(task, name, start, end, stream, number, model), origin)
