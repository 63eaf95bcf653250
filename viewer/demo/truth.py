"""What the simulator knows that it did, against which an analysis of its files can be checked."""

from dataclasses import dataclass
from pathlib import Path

from viewer.model.causes import Cause, ExecutionMode, Phase, StepKind
from viewer.model.record import CaptureRecord


@dataclass(frozen=True)
class StepTruth:
    kind: StepKind
    tokens: int
    padded_tokens: int  # what the kernels' shapes show
    requests: int
    mode: ExecutionMode
    start_ns: int  # on the first rank's host, scheduling included where that thread does it
    end_ns: int


@dataclass(frozen=True)
class RankTruth:
    rank: int
    path: Path  # the *_ascend_pt folder
    slice_count: int
    window_start_ns: int
    window_ns: int
    computing_ns: int
    communication_ns: int
    communication_exposed_ns: int
    idle_ns: int
    gap_count: int
    idle_causes_ns: dict[Cause, int]  # also where the profiler's settings hide the cause
    phase_host_ns: dict[Phase, int]  # the main thread, over the whole trace
    phase_idle_ns: dict[Phase, int]  # all idle time, by the phase that the next task's thread was in
    phase_unissued_ns: dict[Phase, int]  # the part of that with the cause host, sync, gc or waiting_for_work
    operators: dict[str, tuple[int, int]]  # count and total time, by the type of computing kernel

    @property
    def operator_share(self) -> float:
        return self.computing_ns / self.window_ns


@dataclass(frozen=True)
class Truth:
    folder: Path
    ranks: tuple[RankTruth, ...]
    steps: tuple[StepTruth, ...]
    mode: ExecutionMode  # of most decode steps
    planted_ns: dict[str, int]  # time added to a rank; a busy device can hide some of it
    record: CaptureRecord

    def step_count(self, kind: StepKind) -> int:
        return sum(step.kind is kind for step in self.steps)
