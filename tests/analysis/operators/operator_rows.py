"""Hand-built ranks whose operator, collective and memory figures can be worked out on paper."""

import numpy as np

from viewer.analysis.pipeline import analyse
from viewer.model.arrays import NONE, Span
from viewer.model.rank import COMMUNICATION_CORE, KERNEL_TEXT_COLUMNS, Rank, RankInfo
from viewer.model.rows import Rows
from viewer.model.slices import Lane, LaneKind, build_slices
from viewer.model.tasks import QueueLinks, TaskRole, Tasks
from viewer.model.texts import Texts
from viewer.support.units import US

EPOCH = 1_736_408_883_000_000_001  # odd, so that any trip through a float shows


def at(time_us):
    return EPOCH + round(time_us * US)


def between(start_us, end_us):
    return Span(at(start_us), at(end_us))


def kernel(kind, start_us, duration_us, **columns):
    row = {"name": kind, "type": kind, "core": "AI_CORE"}
    return row | {"start_ns": at(start_us), "duration_ns": round(duration_us * US)} | columns


def collective(name, start_us, duration_us):
    return kernel(name.partition("__")[0], start_us, duration_us, name=name, core=COMMUNICATION_CORE)


def kernel_frame(rows):
    columns = {name: np.array([row[name] for row in rows], np.int64) for name in ("start_ns", "duration_ns")}
    columns |= {name: Texts.of(row.get(name, "") for row in rows) for name in KERNEL_TEXT_COLUMNS}
    counters = {
        name: [each.get(name, np.nan) for each in rows] for row in rows for name in row if name not in columns
    }
    return Rows(columns | counters).sorted_by("start_ns")


def profile_of(kernels=(), calls=(), number=0, info=None, **more):
    """`calls` are Python frames: (name, start in µs, end in µs), with a thread as a fourth item if not 1."""
    frame = kernel_frame(list(kernels))
    threads = sorted({(*call, 1)[3] for call in calls})
    lanes = [Lane(LaneKind.DEVICE, "Stream 2", 2), *(Lane(LaneKind.PYTHON, "Thread", t) for t in threads)]
    events = [
        (0, name, start, start + time)
        for name, start, time in frame.tuples("name", "start_ns", "duration_ns")
    ]
    events += [(1 + threads.index((*call, 1)[3]), call[0], at(call[1]), at(call[2])) for call in calls]
    names = sorted({event[1] for event in events})
    lane, start, end = (np.array([event[part] for event in events], np.int64) for part in (0, 2, 3))
    name = np.array([names.index(event[1]) for event in events], np.int32)
    columns = {"lane": lane, "start": start, "end": end, "name": name, "origin": np.full(len(events), NONE)}
    slices, position = build_slices(lanes, columns, names)
    frame = frame.assign(slice=position[: len(frame)])
    role = np.where(frame["core"] == COMMUNICATION_CORE, TaskRole.COMMUNICATION, TaskRole.COMPUTE)
    no_slice, no_time = np.full(len(frame), NONE, np.int32), np.full(len(frame), NONE, np.int64)
    tasks = Tasks(position[: len(frame)], role.astype(np.int8), no_slice, no_time, no_time, no_slice)
    queue = QueueLinks(no_slice[:0], no_slice[:0])
    return analyse(Rank(number, f"rank{number}", info or RankInfo(), slices, tasks, queue, frame, **more))
