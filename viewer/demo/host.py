"""A Python thread with its task queue and launch thread. A `Program` is a list of calls to its methods."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from viewer.demo.device import MAIN_STREAM, UNRECORDED_STREAM, UPDATE_STREAM, Device, Link
from viewer.demo.ledger import Ledger, Origin
from viewer.demo.tasks import Role, Task, control
from viewer.demo.trace_file import TraceFile
from viewer.model.causes import PHASES, Cause, Phase

_TRACING_NS = 450  # what recording costs at each end of a frame or a scope
_ENQUEUE_NS = 5200
_WAKE_NS = 4000  # until a sleeping thread runs again
_SPIN_TURN_NS = 400_000
_EVENT_RECORD = control("EVENT_RECORD")
_RUNTIME_CALLS = {Role.COPY: "aclrtMemcpyAsync", Role.CONTROL: "aclrtStreamWaitEvent"}


class Process:
    """What the threads of one rank share."""

    def __init__(
        self, rank: int, trace: TraceFile, ledger: Ledger, device: Device, noise: Iterator[float]
    ) -> None:
        self.rank, self.trace, self.ledger, self.device, self.noise = rank, trace, ledger, device, noise
        self.pace = 1.0  # the host's speed drifts from step to step
        self.frame_numbers = count(1)
        self.correlations = count(1)
        self.connections = count(100_000)


class Issue(NamedTuple):
    task: Task
    stream: int
    operator_ns: int  # in the framework op, on the issuing thread
    launch_ns: int  # on the launch thread
    stall_ns: int = 0  # the launch thread loses this as well
    compile_ns: int = 0
    runs: bool = True  # False when it only updates a graph's copy of the task


class Thread:
    def __init__(self, process: Process, tid: int, now: int, launch_tid: int | None = None) -> None:
        self.now = now
        self.resume_at = now  # the end of the next `wait`
        self.phase_ns = dict.fromkeys(PHASES, 0)
        self.outputs_ready = [0, 0]  # on the device, for the step before and for this one
        self.device = process.device
        self._process, self._trace, self._noise = process, process.trace, process.noise
        self._tid, self._launch_tid = tid, launch_tid or tid
        self._launch_free = 0
        self._diaries = process.ledger.add_thread()
        self._phase, self._phase_since = Phase.OTHER, now
        self._frames: list[tuple[str, int, int]] = []
        self._ranges: list[tuple[str, int]] = []
        for each in (self._tid, self._launch_tid):
            self._trace.add_thread(each, calls_cann=launch_tid is not None)

    def enter_frames(self, names: Sequence[str]) -> None:
        for name in names:
            self._frames.append((name, self.now, next(self._process.frame_numbers)))
            self.now += _TRACING_NS

    def leave_frames(self, depth: int | None = None) -> None:
        """Return from so many frames, or from all."""
        frames = self._frames
        for _level in range(len(frames) if depth is None else depth):
            name, start, number = frames.pop()
            self.now += _TRACING_NS
            self._trace.frame(name, self._tid, start, self.now, number, frames[-1][2] if frames else "null")

    def enter_range(self, name: str) -> None:
        self._ranges.append((name, self.now))
        self.now += _TRACING_NS

    def leave_range(self) -> None:
        name, start = self._ranges.pop()
        self.now += _TRACING_NS
        self._trace.operator(name, self._tid, start, self.now)
        self.now += _TRACING_NS

    def set_phase(self, phase: Phase) -> None:
        self.phase_ns[self._phase] += self.now - self._phase_since
        self._phase, self._phase_since = phase, self.now
        self._note(Cause.WAITING_FOR_WORK if phase is Phase.WAITING_FOR_WORK else Cause.HOST)

    def work(self, ns: int) -> None:
        self.now += round(ns * next(self._noise) * self._process.pace)

    def hold(self, ns: int, rank: int | None = None) -> None:
        """Spend exactly this long, on every rank or on one."""
        if rank in (None, self._process.rank):
            self.now += ns

    def wait(self, spinning_in: Sequence[str]) -> None:
        while spinning_in and self.resume_at - self.now > _SPIN_TURN_NS:
            self.enter_frames(spinning_in)
            self.now += _SPIN_TURN_NS * 9 // 10
            self.leave_frames(len(spinning_in))
            self.now += _SPIN_TURN_NS // 20
        self.now = max(self.now, self.resume_at)

    def collect_garbage(self, ns: int, recorded: bool) -> None:
        if recorded:
            self._trace.collection(self.now, self.now + ns)
        self._note(Cause.GC)
        self.now += ns
        self._note(Cause.HOST)

    def issue(self, issue: Issue) -> None:
        """Run a framework op, which hands its task to the launch thread."""
        task, trace, tid = issue.task, self._trace, self._tid
        share = round(issue.operator_ns * next(self._noise) * self._process.pace / 8)
        start = self.now
        inner_start = start + 4 * share
        enqueued = inner_start + 2 * share
        enqueue_end = enqueued + round(_ENQUEUE_NS * next(self._noise))
        self.now = enqueue_end + 2 * share
        trace.operator(task.operator, tid, start, self.now)
        trace.operator(task.api, tid, inner_start, enqueue_end + share)

        dequeued = max(enqueue_end + _WAKE_NS, self._launch_free + 500)
        launched, connection = self._launch(issue, dequeued)
        dequeue = (self._launch_tid, dequeued, self._launch_free)
        trace.queue(task.api, next(self._process.correlations), (tid, enqueued, enqueue_end), dequeue)
        if issue.runs:
            link = Link(
                connection, connection << 32, None if task.role is Role.CONTROL else (tid, inner_start)
            )
            self.device.run(task, issue.stream, link, Origin(self._diaries, enqueued, launched))

    def issue_unrecorded(self, task: Task) -> None:
        origin = Origin(self._diaries, self.now, self.now, recorded=False)
        self.device.run(task, UNRECORDED_STREAM, Link(next(self._process.connections)), origin)

    def call(self, api: str, ns: int) -> Link:
        """Call CANN on this thread, which first lets the task queue run empty."""
        self.now = max(self.now, self._launch_free)
        start, connection = self.now, next(self._process.connections)
        self.now += ns
        self._trace.call(api, self._tid, start, self.now, connection)
        return Link(connection)

    def block(self, api: str, ns: int, until: int = 0) -> None:
        """Make a call that returns `ns` after `until`."""
        self.now = max(self.now, self._launch_free)
        self._note(Cause.SYNC)
        self.call(api, max(until - self.now, 0) + ns)
        self._note(Cause.HOST)

    def synchronise_stream(self) -> None:
        self.drain("aclrtSynchronizeStreamWithTimeout")

    def drain(self, api: str) -> None:
        self.block(api, 2 * _WAKE_NS, self.device.free[MAIN_STREAM])

    def mark_output(self) -> None:
        self.outputs_ready = [self.outputs_ready[1], self.device.free[MAIN_STREAM]]

    def await_output(self, of_step_before: bool) -> None:
        self.block("aclrtSynchronizeEvent", 2 * _WAKE_NS, self.outputs_ready[0 if of_step_before else 1])

    def begin_replay(self, graph: object) -> None:
        ns = round(24_000 * next(self._noise))
        call = self.call("aclmdlRIExecuteAsync", ns)
        self.device.begin_replay(graph, call, Origin(self._diaries, self.now - ns, self.now))

    def run_in_graph(self, task: Task) -> None:
        self.device.run_in_graph(task)

    def release_in_graph(self, task: Task) -> None:
        """Record the event that a graph's attention waits for."""
        link = self.call("aclrtRecordEvent", 7000)
        self.device.run(_EVENT_RECORD, UPDATE_STREAM, link, Origin(self._diaries, self.now, self.now))
        self.device.run_after_update(task, self.now)

    def end_replay(self) -> None:
        self.device.end_replay()

    def _launch(self, issue: Issue, dequeued: int) -> tuple[int, int]:
        """The launch thread's part. Returns the end of the launch call, and its connection."""
        task, trace, tid, connections = issue.task, self._trace, self._launch_tid, self._process.connections
        share = round(issue.launch_ns * next(self._noise) / 8)
        api, api_start = task.api, dequeued + share
        call_start = api_start + share + issue.stall_ns + issue.compile_ns
        launched = call_start + 4 * share
        self._launch_free = launched + 2 * share
        if issue.compile_ns:
            api, compiled = "aclopCompileAndExecute", api_start + share // 2 + issue.compile_ns
            trace.call("opCompile", tid, compiled - issue.compile_ns, compiled, next(connections))
            self._diaries.compiling.note(compiled - issue.compile_ns, True)
            self._diaries.compiling.note(compiled, False)
        connection = next(connections)
        if task.role in _RUNTIME_CALLS:
            trace.call(_RUNTIME_CALLS[task.role], tid, call_start, launched, connection)
        else:
            trace.call(api, tid, api_start, launched + share, next(connections))
            if issue.runs:
                trace.node_launch(task.name, tid, call_start, launched, connection)
        if issue.runs:
            trace.launch_flow_start(connection << 32, tid, call_start)
        return launched, connection

    def _note(self, cause: Cause) -> None:
        self._diaries.doing.note(self.now, (cause, self._phase))
