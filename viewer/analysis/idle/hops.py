"""Following one launch from the Python stack to the device, and back."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Int32s
from viewer.model.slices import LaneKind
from viewer.model.tasks import TaskRole
from viewer.releases.vocabulary import is_own_code
from viewer.support.i18n import _


@dataclass(frozen=True)
class Hop:
    label: str
    slice: int
    time_ns: int
    delay_ns: int | None  # since the hop before; negative where the clocks differ
    inferred: bool


def chain_of(profile: Profile, index: int) -> list[Hop]:
    """The chain of a device task, or of the first task that a call, queue entry or operator launched."""
    slices, chains, tasks = profile.rank.slices, profile.chains, profile.rank.tasks
    links = (tasks.slice, chains.launch, chains.dequeue, chains.enqueue, chains.operator)
    rows = next((found for column in links if len(found := np.flatnonzero(column == index))), None)
    if index == NONE or rows is None:
        return []
    row = rows[np.argmax(tasks.role[rows] <= TaskRole.COMMUNICATION)]
    stops = [
        (_("Python function"), _calling_frame(profile, int(chains.thread[row]), int(chains.issued[row]))),
        (_("Framework operator"), int(chains.operator[row])),
        (_("Enqueue"), int(chains.enqueue[row])),
        (_("Dequeue"), int(chains.dequeue[row])),
        (_("Graph replay") if chains.replayed[row] else _("Launch call"), int(chains.launch[row])),
        (_("Device task"), int(tasks.slice[row])),
    ]
    hops: list[Hop] = []
    for label, stop in stops:
        if stop != NONE:
            time = int(slices.start[stop])
            inferred = bool(chains.inferred[row]) and stop == tasks.slice[row]
            hops.append(Hop(label, stop, time, time - hops[-1].time_ns if hops else None, inferred))
    return hops


def tasks_under(profile: Profile, index: int) -> Int32s:
    """The device slices that were issued or launched while a host slice ran on its thread."""
    slices, chains, tasks = profile.rank.slices, profile.chains, profile.rank.tasks
    lane, span = slices.lane_of(index), slices.span_of(index)
    if lane.kind not in (LaneKind.PYTHON, LaneKind.FRAMEWORK, LaneKind.QUEUE, LaneKind.RUNTIME):
        return tasks.slice[:0]
    issued = (chains.thread == lane.thread) & (chains.issued >= span.start) & (chains.issued < span.end)
    launched = (chains.launch_thread == lane.thread) & (chains.launched > span.start)
    return tasks.slice[np.flatnonzero(issued | (launched & (chains.launched <= span.end)))]


def _calling_frame(profile: Profile, thread: int, time: int) -> int:
    slices = profile.rank.slices
    lanes = slices.lanes_of(LaneKind.PYTHON, thread=thread)
    stack = [frame for lane in lanes for frame in slices.stack_at(lane, time)]
    own = [frame for frame in stack if is_own_code(slices.name_of(frame))]
    return (own or stack or [NONE])[-1]
