"""Runs a scenario step by step, and writes its capture."""

from collections import Counter
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path

from viewer.demo import engine
from viewer.demo.descriptions import capture_record
from viewer.demo.incidents import Place
from viewer.demo.scenario import DEMO, Scenario
from viewer.demo.scheduler import Scheduler
from viewer.demo.truth import StepTruth, Truth
from viewer.demo.worker import Worker
from viewer.model.causes import ExecutionMode, Phase, StepKind
from viewer.store.records import write_record
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress

_START_NS = 1_790_000_000 * 10**9
_STOP_DELAY_NS = 1_000_000
# Where a trace cannot show why a worker waits, only a wait this long counts as waiting for requests.
_LONG_WAIT_NS = 100_000_000
_LONG_WAIT_STEPS = 5


def generate(folder: Path, scenario: Scenario = DEMO, progress: Progress | None = None) -> Truth:
    """Write a simulated capture into `folder`: one *_ascend_pt folder a rank, and the record."""
    try:
        with ExitStack() as files:
            return _Simulation(folder, scenario, files).run(progress or Progress())
    except OSError as error:
        raise ViewerError(
            folder,
            _("The simulated capture could not be written: {reason}.").format(reason=error.strerror or error),
            _("Choose a folder that you can write to and that has free space."),
        ) from error


class _Simulation:
    def __init__(self, folder: Path, scenario: Scenario, files: ExitStack) -> None:
        self._folder, self._scenario = folder, scenario
        self._workers = [Worker(folder, scenario, rank, _START_NS, files) for rank in range(scenario.ranks)]
        self._threads = [worker.main for worker in self._workers]
        self._scheduler = Scheduler(scenario, _START_NS)
        self._step_program = lru_cache(maxsize=16)(partial(engine.step_program, scenario))
        self._steps: list[StepTruth] = []
        self._planted: Counter[str] = Counter()

    def run(self, progress: Progress) -> Truth:
        while self._scheduler.has_work and (done := self._share_done()) < 1:
            progress.report(_("Simulating a vllm-ascend server"), done)
            self._step()
        return self._finish()

    @property
    def _now(self) -> int:
        return max(thread.now for thread in self._threads)

    @property
    def _output_time(self) -> int:
        return max(self._now, self._threads[0].outputs_ready[1])

    def _share_done(self) -> float:
        scenario = self._scenario
        if scenario.size_mb:
            return self._workers[0].trace.size / (scenario.size_mb * 1e6)
        expected = (scenario.steps + 1) * scenario.requests / min(scenario.batch, scenario.max_num_seqs)
        return min(len(self._steps) / expected, 0.99)

    def _step(self) -> None:
        scenario = self._scenario
        planting = scenario.plant_steps is None or len(self._steps) < scenario.plant_steps
        incidents = tuple(each for each in scenario.incidents if each.strikes(len(self._steps)))
        self._wait_for_step(planting, sum(each.ns for each in incidents if each.place is Place.ENGINE))
        batch = self._scheduler.schedule(self._now)
        program = self._step_program(batch, planting, incidents)
        start = self._threads[0].now
        for worker in self._workers:
            worker.begin_step()
        program.run(self._threads)
        for worker in self._workers:
            worker.end_step()
        self._scheduler.complete(self._output_time)
        self._planted += program.planted_ns
        end = self._threads[0].now
        self._steps.append(
            StepTruth(batch.kind, batch.tokens, batch.padded_tokens, batch.requests, batch.mode, start, end)
        )

    def _wait_for_step(self, planting: bool, frozen_ns: int) -> None:
        scenario, now = self._scenario, self._now
        resume = self._scheduler.ready_at(now)
        phase = Phase.WAITING_FOR_WORK if self._shows_as_waiting(resume - now) else Phase.SCHEDULE
        if scenario.separate_worker:
            resume += frozen_ns + engine.engine_turn_ns(
                scenario, self._steps[-1].requests if self._steps else 1
            )
            if planting and (gap := scenario.planted_ns("step_gap")):
                resume += gap
                self._planted["step_gap"] += gap
        if resume > now:
            for thread in self._threads:
                thread.resume_at = resume
            engine.wait_program(scenario, phase).run(self._threads)

    def _shows_as_waiting(self, ns: int) -> bool:
        if self._scenario.records_stacks and not self._scenario.separate_worker:
            return ns > 0
        step_ns = self._steps[-1].end_ns - self._steps[-1].start_ns if self._steps else 0
        return ns > max(_LONG_WAIT_NS, _LONG_WAIT_STEPS * step_ns)

    def _finish(self) -> Truth:
        self._scheduler.stop(self._output_time)
        end = self._output_time + _STOP_DELAY_NS
        ranks = tuple(worker.finish(end) for worker in self._workers)
        record = capture_record(
            self._scenario, self._scheduler, [rank.path.name for rank in ranks], _START_NS, end
        )
        write_record(self._folder, record)
        modes = Counter(step.mode for step in self._steps if step.kind is StepKind.DECODE)
        mode = max(modes, key=modes.__getitem__, default=ExecutionMode.UNKNOWN)
        planted = self._planted + Counter(waiting_for_work=self._scheduler.planted_pause_ns)
        return Truth(self._folder, ranks, tuple(self._steps), mode, dict(planted), record)
