"""One rank: its threads, its device and its files."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from random import Random

from viewer.demo import engine
from viewer.demo.descriptions import rank_folder_name, write_profiler_notes
from viewer.demo.device import Device
from viewer.demo.host import Process, Thread
from viewer.demo.ledger import Ledger
from viewer.demo.scenario import Scenario
from viewer.demo.tables import Tables
from viewer.demo.trace_file import TraceFile
from viewer.demo.truth import RankTruth
from viewer.model.causes import Phase

_FIRST_PID = 4210
_NOISE_LENGTH = 4099  # a prime, so that the noise does not repeat with the step
_TRANSFER_DELAY_NS = 2_500_000


class Worker:
    def __init__(self, folder: Path, scenario: Scenario, rank: int, start: int, files: ExitStack) -> None:
        pid = _FIRST_PID + 100 * rank
        self.path = folder / rank_folder_name(scenario, rank, pid, start)
        self._output = self.path / "ASCEND_PROFILER_OUTPUT"
        self._output.mkdir(parents=True, exist_ok=True)
        self._scenario, self._rank, self._start = scenario, rank, start
        self._random = Random(f"{scenario.seed}/{rank}")
        self._skew = round(scenario.clock_skew_us * 1000)
        self.trace = TraceFile(self._output / "trace_view.json", scenario, pid, rank, files)
        self._tables = Tables(self._output, scenario, rank, files)
        self._ledger = Ledger(self.trace, self._tables)
        device = Device(self.trace, self._ledger, self._noise(0.025), self._skew)
        self._process = Process(rank, self.trace, self._ledger, device, self._noise(0.14))
        self._threads: list[Thread] = []
        self.main = self._start_thread(engine.main_stack(scenario), pid, pid + 53)
        self._transfer = (
            self._start_thread(engine.TRANSFER_THREAD, pid + 61, pid + 62) if scenario.second_thread else None
        )
        self._transfer_program = engine.transfer_program(scenario)
        if scenario.helper_threads and scenario.records_stacks:
            for number, stack in enumerate(engine.helper_stacks(scenario)):
                self._start_thread(stack, pid + 71 + number)

    def begin_step(self) -> None:
        self._process.pace = self._random.lognormvariate(0, 0.025)
        if self._transfer:
            self._transfer.resume_at = self.main.now + _TRANSFER_DELAY_NS
            self._transfer_program.run([self._transfer])

    def end_step(self) -> None:
        self._ledger.settle(self.main.now - self._skew)
        self.trace.flush()

    def finish(self, end: int) -> RankTruth:
        self.main.set_phase(Phase.OTHER)
        for thread in self._threads:
            thread.now = max(thread.now, self.main.now)
            thread.leave_frames()
        ledger = self._ledger
        ledger.settle()
        self.trace.finish()
        self._tables.finish(ledger.lane_totals, ledger.window_start - self.trace.first_operator_ns)
        (self._output / "analyse.done").touch()
        write_profiler_notes(self.path, self._scenario, self._rank, self._start, end)
        communication, exposed, computing, idle = ledger.lane_totals
        return RankTruth(
            rank=self._rank,
            path=self.path,
            slice_count=self.trace.slice_count,
            window_start_ns=ledger.window_start,
            window_ns=computing + exposed + idle,
            computing_ns=computing,
            communication_ns=communication,
            communication_exposed_ns=exposed,
            idle_ns=idle,
            gap_count=ledger.gap_count,
            idle_causes_ns=ledger.idle_by_cause,
            phase_host_ns=self.main.phase_ns,
            phase_idle_ns=ledger.idle_by_phase,
            phase_unissued_ns=ledger.unissued_by_phase,
            operators=self._tables.operators,
        )

    def _noise(self, spread: float) -> Iterator[float]:
        """Factors with a mean of 1."""
        return cycle(
            [self._random.lognormvariate(-(spread**2) / 2, spread) for _draw in range(_NOISE_LENGTH)]
        )

    def _start_thread(self, stack: tuple[str, ...], tid: int, launch_tid: int | None = None) -> Thread:
        thread = Thread(self._process, tid, self._start, launch_tid)
        if self._scenario.records_stacks:
            thread.enter_frames(stack)
        self._threads.append(thread)
        return thread
