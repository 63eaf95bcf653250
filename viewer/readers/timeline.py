"""Putting a rank's timeline together from more than one file."""

from dataclasses import dataclass, fields, replace

import numpy as np

from viewer.model.arrays import NONE, Bools, Int8s, Int32s, Int64s, take
from viewer.model.slices import LaneKind, Slices
from viewer.model.tasks import QueueLinks, Tasks
from viewer.readers.trace.cleaning import is_tame, plausible_times

_TASK_LINKS = ("slice", "launch", "operator")


@dataclass(frozen=True)
class Timeline:
    slices: Slices
    tasks: Tasks
    queue: QueueLinks

    @classmethod
    def empty(cls) -> "Timeline":
        times, indexes = np.empty(0, np.int64), np.empty(0, np.int32)
        return cls.unlinked(Slices(times, times, indexes, times, [], ()), indexes, np.empty(0, np.int8))

    @classmethod
    def unlinked(cls, slices: Slices, tasks: Int32s, roles: Int8s) -> "Timeline":
        """A timeline in which nothing ties the device to the host."""
        order = np.argsort(slices.start[tasks], kind="stable")
        no_slice, no_time = np.full(len(tasks), NONE, np.int32), np.full(len(tasks), NONE, np.int64)
        return cls(
            slices,
            Tasks(tasks[order], roles[order], no_slice, no_time, no_time, no_slice),
            QueueLinks(no_slice[:0], no_slice[:0]),
        )


def plausible(start: Int64s, end: Int64s) -> Bools:
    """False for the odd wild time, which would ruin the axis and every total."""
    if len(start) == 0:
        return np.ones(0, bool)
    return is_tame(start, end, plausible_times(start)) & (end >= start)


def side_by_side(first: Timeline, second: Timeline) -> tuple[Timeline, Int32s, Int32s]:
    """One timeline with the lanes of both, and the index that each one's slices got in it."""
    slices, moves = _spliced(first.slices, second.slices)
    parts = list(zip((first, second), moves, strict=True))

    def task_column(name: str) -> np.ndarray:
        columns = [(getattr(part.tasks, name), moved) for part, moved in parts]
        return np.concatenate([take(moved, old) if name in _TASK_LINKS else old for old, moved in columns])

    order = np.argsort(slices.start[task_column("slice")], kind="stable")
    tasks = Tasks(**{field.name: task_column(field.name)[order] for field in fields(Tasks)})
    queue = QueueLinks(
        np.concatenate([take(moved, part.queue.enqueue) for part, moved in parts]),
        np.concatenate([take(moved, part.queue.dequeue) for part, moved in parts]),
    )
    return Timeline(slices, tasks, queue), moves[0], moves[1]


def _spliced(first: Slices, second: Slices) -> tuple[Slices, list[Int32s]]:
    kinds = list(LaneKind)
    moves = [np.empty(len(part), np.int32) for part in (first, second)]
    owned = [(lane, moved) for part, moved in zip((first, second), moves, strict=True) for lane in part.lanes]
    lanes, filled = [], 0
    for lane, moved in sorted(owned, key=lambda pair: (kinds.index(pair[0].kind), pair[0].thread)):
        bounds = tuple(bound - lane.row_bounds[0] + filled for bound in lane.row_bounds)
        moved[lane.indexes] = np.arange(filled, bounds[-1])
        lanes.append(replace(lane, row_bounds=bounds))
        filled = bounds[-1]

    def column(of_first: np.ndarray, of_second: np.ndarray) -> np.ndarray:
        whole = np.empty(filled, of_first.dtype)
        whole[moves[0]], whole[moves[1]] = of_first, of_second
        return whole

    codes = {name: code for code, name in enumerate(first.names)}
    recoded = np.array([codes.setdefault(name, len(codes)) for name in second.names], np.int32)
    slices = Slices(
        column(first.start, second.start),
        column(first.end, second.end),
        column(first.name, recoded[second.name]),
        column(first.origin, second.origin),
        list(codes),
        tuple(lanes),
    )
    return slices, moves
