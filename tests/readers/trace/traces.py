"""Small traces built by hand, and a readable dump of what was read from them."""

import json

from viewer.model.arrays import NONE
from viewer.readers.trace import read_trace
from viewer.support.progress import Progress

EPOCH_US = 1_736_408_883_000_000
PYTHON, CANN, HARDWARE, HCCL, OVERLAP = 10, 3170820320, 3170820512, 3170820576, 3170820832
PROCESS_NAMES = {
    PYTHON: "Python",
    CANN: "CANN",
    HARDWARE: "Ascend Hardware",
    HCCL: "HCCL",
    OVERLAP: "Overlap Analysis",
}


def ns(microseconds):
    return (EPOCH_US + microseconds) * 1000


def label(pid, text, kind="process_name", tid=0):
    return {"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": text, "labels": text}}


def labels():
    return [label(pid, name) for pid, name in PROCESS_NAMES.items()]


def span(name, start, length, pid=PYTHON, tid=1, **fields):
    ts = f"{EPOCH_US + start}.000"
    return {"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": length, **fields}


def op(name, start, length, **fields):
    return span(name, start, length, cat="cpu_op", **fields)


def call(name, start, length, connection, tid=1):
    return span(name, start, length, CANN, tid, args={"connection_id": connection})


def task(name, start, length, connection=-1, stream=2, task_type="AI_CORE", pid=HARDWARE):
    return span(name, start, length, pid, stream, args={"Task Type": task_type, "connection_id": connection})


def flow(phase, category, number, time, pid, tid):
    return {"ph": phase, "cat": category, "id": number, "pid": pid, "tid": tid, "ts": f"{EPOCH_US + time}"}


def save(folder, content, name="trace.json"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def read(folder, content, **options):
    return read_trace([save(folder, content)], Progress(), **options)


def dump(content):
    slices = content.slices
    return sorted(
        (lane.kind.value, lane.name, slices.name_of(index), *slices.span_of(index))
        for lane in slices.lanes
        for index in range(lane.indexes.start, lane.indexes.stop)
    )


def linked(content, column):
    """For each task in time order, the name of the slice that a column of `tasks` points to."""
    return [None if i == NONE else content.slices.name_of(i) for i in getattr(content.tasks, column)]
