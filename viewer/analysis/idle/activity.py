"""When the device computed, communicated and stood idle, by the vendor's rules."""

from viewer.analysis.lookup import time_of
from viewer.analysis.profile import Activity
from viewer.model.arrays import Span
from viewer.model.intervals import Intervals
from viewer.model.rank import Rank
from viewer.model.slices import OVERLAP_COMMUNICATION, OVERLAP_COMPUTING, LaneKind
from viewer.model.tasks import TaskRole


def find_activity(rank: Rank) -> Activity | None:
    computing, communication, window = _from_vendor_lanes(rank) or _from_tasks(rank)
    if not len(window):
        return None
    span = Span(int(window.start[0]), int(window.end[-1]))
    idle = Intervals.of_span(span).minus(computing.union(communication))
    return Activity(span, computing, communication, communication.minus(computing), idle)


def time_in_role(rank: Rank, role: TaskRole) -> Intervals:
    return time_of(rank.slices, rank.tasks.slice[rank.tasks.role == role])


def _from_tasks(rank: Rank) -> tuple[Intervals, Intervals, Intervals]:
    computing = time_in_role(rank, TaskRole.COMPUTE)
    communication = time_in_role(rank, TaskRole.COMMUNICATION)
    return computing, communication, computing.union(communication)


def _from_vendor_lanes(rank: Rank) -> tuple[Intervals, Intervals, Intervals] | None:
    slices = rank.slices
    computing, communication, everything = (
        time_of(slices, slices.select(slices.names_where(test, LaneKind.OVERLAP), LaneKind.OVERLAP))
        for test in (OVERLAP_COMPUTING.__eq__, OVERLAP_COMMUNICATION.__eq__, bool)
    )
    if rank.info.cut_short or not (len(computing) or len(communication)):
        return None
    return computing, communication, everything
