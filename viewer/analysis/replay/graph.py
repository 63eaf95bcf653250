"""A step as activities, and what each must wait for. Times are nanoseconds from the step's start."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import Enum, IntEnum, auto
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from viewer.analysis.lookup import totals_by
from viewer.model.arrays import Bools, Floats, Int8s, Int64s, Span
from viewer.model.groups import Groups
from viewer.model.intervals import Intervals
from viewer.model.texts import Texts

NEVER = -np.inf


class Work(IntEnum):
    HOST = 0  # a stretch of host code, up to the next issue, wait or phase
    SYNC = 1  # what a blocking call still takes once the device is done
    LAUNCH = 2  # one entry of the task queue, on the launch thread
    KERNEL = 3
    COLLECTIVE = 4  # any task that waits for other ranks
    COPY = 5


class EngineWait(Enum):
    """A worker in a process of its own spends the scheduling phase waiting for the engine."""

    ABSENT = auto()  # the thread schedules the step itself
    RECORDED = auto()
    INFERRED = auto()  # without stacks, that phase also holds some of the worker's own code


@dataclass(frozen=True)
class Edges:
    """The target starts no sooner than `lag` after the source has ended."""

    source: Int64s
    target: Int64s
    lag: Floats
    back: Int64s  # the source belongs to so many steps before
    outside_end: Floats  # for those, when it ended in the capture; NEVER if that is not recorded
    guessed: Bools  # the capture neither shows nor rules out this dependency

    @classmethod
    def of(
        cls,
        source: ArrayLike,
        target: ArrayLike,
        lag: ArrayLike = 0,
        back: ArrayLike = 0,
        outside_end: ArrayLike = NEVER,
        guessed: bool = False,
    ) -> "Edges":
        given = np.broadcast_arrays(source, np.atleast_1d(target), lag, back, outside_end, guessed)
        types = (np.int64, np.int64, float, np.int64, float, bool)
        columns: list[NDArray[Any]] = [column.astype(kind) for column, kind in zip(given, types, strict=True)]
        return cls(*columns)

    @classmethod
    def joined(cls, parts: Sequence["Edges"]) -> "Edges":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def where(self, chosen: Bools | Int64s) -> "Edges":
        return Edges(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True)
class Network:
    """All that decides when each activity runs. Edits change this, and nothing else."""

    duration: Floats
    hold: Floats  # how long it stays waiting, for no recorded reason, after all that it depends on
    edges: Edges


@dataclass(frozen=True)
class Frames:
    """The calls that the issuing threads were in during the step, cut to it."""

    name: NDArray[np.object_]
    depth: Int64s
    start: Int64s
    end: Int64s
    own_code: Bools  # outside torch and Python's library

    def time_in(self, function: str, with_callees: bool = True) -> Intervals:
        calls = self.name == function
        time = Intervals.merged(self.start[calls], self.end[calls])
        if with_callees or not calls.any():
            return time
        inside = time.covered(self.start, self.end) == self.end - self.start
        callees = inside & self.own_code & ~calls & (self.depth > self.depth[calls].min())
        return time.minus(Intervals.merged(self.start[callees], self.end[callees]))

    def time_by_name(self, within: Intervals) -> dict[str, int]:
        """Longest first. A call inside another of the same name counts once."""
        order = np.argsort(self.start, kind="stable")
        names, start, end = Texts.of(self.name[order]), self.start[order], self.end[order]
        start = np.maximum(start, Groups(names).reach(end, int(start.min(initial=0))))
        return totals_by(names, within.covered(start, np.maximum(end, start)))


@dataclass(frozen=True)
class StepGraph:
    """A column for each fact about the activities. The host's come first, in their order."""

    span: Span
    work: Int8s
    chain: Int64s  # activities of one chain run one after another: the host, a launch thread, a stream
    order: Int64s  # a position in which each comes after all that it depends on
    start: Floats  # as measured. Edits find their place by it; no run reads it
    phase: Int8s  # the host's, when it issued the activity
    slice: Int64s  # of a task or a blocking call; NONE for the rest
    operator: NDArray[np.object_]  # a kernel's type, or ""
    issuer: Int64s  # for a task, the host's activity at whose end it is issued
    attention: Bools
    replayed: Bools
    peer_wait: Floats  # the part of a collective's duration in which it waited for other ranks
    network: Network
    frames: Frames
    usual_lag: Floats  # for each edge, the lag of its sort in this step: not fitted to that edge
    is_npu: bool
    is_vllm: bool
    reads_output_late: bool  # the server schedules asynchronously
    engine_wait: EngineWait

    @property
    def on_host(self) -> Bools:
        return self.work <= Work.SYNC

    @property
    def on_device(self) -> Bools:
        return self.work >= Work.KERNEL

    @property
    def host_code(self) -> Intervals:
        """When the host worked, and did not wait for the device."""
        start, end = (
            times[self.work == Work.HOST] for times in (self.start, self.start + self.network.duration)
        )
        return Intervals.merged(start.astype(np.int64), end.astype(np.int64))
