"""What a thread does in one step, written like the code that it stands for, and run many times."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any, Concatenate, ParamSpec

from viewer.demo.device import MAIN_STREAM, TRANSFER_STREAM
from viewer.demo.host import Issue, Thread
from viewer.demo.incidents import Incident, Place
from viewer.demo.scenario import Scenario
from viewer.demo.tasks import Role, Task
from viewer.model.causes import Phase

P = ParamSpec("P")
Instruction = tuple[Callable[..., object], tuple[Any, ...]]

_OPERATOR_US = 62
_MODULE_CALL = "torch/nn/modules/module.py(1782): _call_impl"


def builtin(name: str, owner: str = "Tensor") -> str:
    return f"<built-in method {name} of {owner} object at 0xfffd3c5e7a10>"


class Program:
    def __init__(
        self, scenario: Scenario, *, planting: bool = False, incidents: tuple[Incident, ...] = ()
    ) -> None:
        self.scenario = scenario
        self.planted_ns: Counter[str] = Counter()
        self._planting, self._incidents = planting, incidents
        # Each but the last ends with a collective, where the ranks meet.
        self._parts: list[list[Instruction]] = [[]]
        self._phase = Phase.OTHER
        self._captured: list[Task] | None = None

    def run(self, threads: Sequence[Thread]) -> None:
        """Run on one thread of each rank."""
        for part in self._parts:
            for thread in threads:
                for method, arguments in part:
                    method(thread, *arguments)
            if part is not self._parts[-1]:
                last = max(thread.device.joined_at for thread in threads)
                for thread in threads:
                    thread.device.end_collective(last)

    def add(
        self, method: Callable[Concatenate[Thread, P], object], *arguments: P.args, **_none: P.kwargs
    ) -> None:
        if self._captured is None:
            self._parts[-1].append((method, arguments))

    def plant(self, name: str, parts: int = 1) -> int:
        """One of so many equal parts of the time to plant in this step, which the caller must then spend."""
        ns = self.scenario.planted_ns(name) // parts if self._planting else 0
        if ns:
            self.planted_ns[name] += ns
        return ns

    def reach(self, place: Place) -> None:
        """Let the incidents of this place happen."""
        for incident in (each for each in self._incidents if each.place is place):
            with (
                self.frames(*incident.frames),
                self.range(incident.operator) if incident.operator else nullcontext(),
            ):
                if incident.blocking_call:
                    self.add(Thread.drain, incident.blocking_call)
                if not incident.on_device:
                    self.add(Thread.hold, incident.ns, incident.rank)
                if name := incident.kernel:
                    task = Task(
                        name,
                        name,
                        incident.core,
                        incident.ns if incident.on_device else 2000,
                        f"npu::{name}",
                        name,
                    )
                    self.launch(task, TRANSFER_STREAM if incident.beside else MAIN_STREAM)

    def hold(self, ns: int) -> None:
        if ns:
            self.add(Thread.hold, ns)

    def work(self, us: float) -> None:
        self.add(Thread.work, self._host_ns(us))

    def enter(self, *names: str) -> None:
        if self.scenario.records_stacks:
            self.add(Thread.enter_frames, names)

    @contextmanager
    def frames(self, *names: str, us: float = 0) -> Iterator[None]:
        """Python calls, each inside the one before. The last works for `us` before it goes on."""
        self.enter(*names)
        if us:
            self.work(us)
        yield
        if self.scenario.records_stacks:
            self.add(Thread.leave_frames, len(names))

    def function(self, *names: str, us: float) -> None:
        with self.frames(*names, us=us):
            pass

    def module(self, name: str, *names: str, us: float) -> AbstractContextManager[None]:
        return self.frames(f"nn.Module: {name}", _MODULE_CALL, *names, us=us)

    @contextmanager
    def range(self, name: str) -> Iterator[None]:
        """A framework op or a named range."""
        self.add(Thread.enter_range, name)
        yield
        self.add(Thread.leave_range)

    def scope(self, name: str) -> AbstractContextManager[None]:
        return self.range(name) if self.scenario.scopes and not self.scenario.v0 else nullcontext()

    @contextmanager
    def phase(self, phase: Phase) -> Iterator[None]:
        outer, self._phase = self._phase, phase
        self.add(Thread.set_phase, phase)
        yield
        self._phase = outer
        self.add(Thread.set_phase, outer)

    def view(self, name: str) -> None:
        """A tensor method that launches nothing."""
        with self.frames(builtin(name), us=3), self.range(f"aten::{name}"):
            self.work(9)

    def launch(
        self,
        task: Task,
        stream: int = MAIN_STREAM,
        *,
        stall_ns: int = 0,
        compile_ns: int = 0,
        runs: bool = True,
    ) -> None:
        if runs and (factor := self.scenario.slow_operators.get(task.type)):
            task = replace(task, ns=round(task.ns * factor))
        if self._captured is not None:
            self._captured.append(task)
            return
        space, _colons, name = task.operator.rpartition("::")
        frames = (
            [builtin(name)]
            if space == "aten"
            else ["torch/_ops.py(1267): __call__", builtin(name, "PyCapsule")]
        )
        launch_ns = round(self.scenario.launch_us * 1000)
        with self.frames(*frames, us=7):
            self.add(
                Thread.issue,
                Issue(task, stream, self._host_ns(_OPERATOR_US), launch_ns, stall_ns, compile_ns, runs),
            )
            self._meet_if_collective(task)

    def read_scalar(self) -> None:
        """`Tensor.item()`, which waits for the device."""
        with self.frames(builtin("item")), self.range("aten::item"), self.range("aten::_local_scalar_dense"):
            self.add(Thread.synchronise_stream)
            self.add(Thread.block, "aclrtMemcpy", 18_000)

    @contextmanager
    def capturing(self) -> Iterator[list[Task]]:
        """Collect the tasks that are launched, as capturing a graph does, and drop the host's work."""
        self._captured = []
        yield self._captured
        self._captured = None

    def run_in_graph(self, tasks: Sequence[Task]) -> None:
        for task in tasks:
            self.add(Thread.run_in_graph, task)
            self._meet_if_collective(task)

    def _meet_if_collective(self, task: Task) -> None:
        if task.role is Role.COLLECTIVE:
            self._parts.append([])

    def _host_ns(self, us: float) -> int:
        return round(us * 1000 * self.scenario.host_scale * self.scenario.slow_phases.get(self._phase, 1.0))
