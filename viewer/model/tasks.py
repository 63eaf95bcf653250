"""What ran on the device, and the links to the host that the trace records."""

from dataclasses import dataclass
from enum import IntEnum

from viewer.model.arrays import Int8s, Int32s, Int64s


class TaskRole(IntEnum):
    COMPUTE = 0
    COMMUNICATION = 1  # a whole collective
    COMMUNICATION_PART = 2  # a sub-task or AivKernel twin: its collective already counts it
    COPY = 3
    WAIT = 4
    BOOKKEEPING = 5


@dataclass(frozen=True)
class Tasks:
    """One row for each slice on the device and communication lanes, sorted by start.

    Links are only those recorded, NONE otherwise; `analysis.idle.chains` infers the rest.
    """

    slice: Int32s
    role: Int8s  # TaskRole
    launch: Int32s  # the runtime call with the task's connection id, or else its flow's
    launch_mark: Int64s  # when its HostToDevice flow starts: all that Level0 keeps of the call
    launch_thread: Int64s  # the thread of that flow start
    operator: Int32s  # the framework operator that its async_npu flow starts from

    def __len__(self) -> int:
        return len(self.slice)


@dataclass(frozen=True)
class QueueLinks:
    """The Enqueue and Dequeue slices of each task queue entry."""

    enqueue: Int32s
    dequeue: Int32s
