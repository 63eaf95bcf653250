"""Which processes were profiled together. In doubt they stay apart: a false run gives false findings."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from viewer.model.arrays import Span
from viewer.model.record import CaptureRecord
from viewer.readers.discovery.processes import Process
from viewer.readers.source import Format

# For the clocks of different machines, and for workers that start their profilers one after another.
_SLACK_NS = 5 * 10**9
_STAMP_SLACK = timedelta(minutes=2)
_FRONTEND_SLACK_NS = 600 * 10**9


@dataclass
class Group:
    members: list[Process]
    frontends: list[Process] = field(default_factory=list)
    recorded_in: Path | None = None  # the folder of the capture record that names the members
    label: str = ""

    @cached_property
    def seats(self) -> set[object]:
        return _seats(*self.members)

    def take_in(self, other: "Group") -> None:
        self.seats.update(other.seats)
        self.members += other.members


def group_processes(processes: list[Process], records: dict[Path, CaptureRecord]) -> list[Group]:
    """Those that a capture record names are one run, wherever they lie."""
    unnamed, groups = {place: one for place, one in enumerate(processes) if not one.is_frontend}, []
    within: dict[Path, list[int]] = defaultdict(list)
    for place, one in unnamed.items():
        for folder in (one.files[0].path, *one.files[0].path.parents):
            within[folder].append(place)
    for folder in sorted(records, reverse=True):
        inside = {place for output in records[folder].outputs for place in within.get(folder / output, ())}
        if named := [unnamed.pop(place) for place in sorted(inside) if place in unnamed]:
            groups.append(Group(named, recorded_in=folder, label=records[folder].label))
    groups += _by_time([*unnamed.values()])
    return groups + [Group([one]) for one in processes if one.is_frontend and not _attached(one, groups)]


def _by_time(workers: list[Process]) -> list[Group]:
    by_folder: dict[Path, list[Group]] = defaultdict(list)
    for worker in sorted(workers, key=lambda one: (one.period or Span(0, 0), one.place)):
        neighbours = by_folder[worker.place.parent]
        if not _absorbed(Group([worker]), neighbours, same_folder=True):
            neighbours.append(Group([worker]))
    # The ranks of one run on several machines are usually copied into a folder for each.
    groups: list[Group] = []
    for folder in sorted(by_folder):
        groups += [group for group in by_folder[folder] if not _absorbed(group, groups, same_folder=False)]
    return groups


def _attached(frontend: Process, groups: list[Group]) -> bool:
    """Give a frontend's trace to the run beside it that is nearest in time, if there is just one."""
    distances = [
        (_distance(frontend.period, member.period) or 0, number)
        for number, group in enumerate(groups)
        for member in group.members
        if member.place.is_relative_to(frontend.place.parent)
    ]
    distance, number = min(distances, default=(_FRONTEND_SLACK_NS, 0))
    if distance >= _FRONTEND_SLACK_NS or len({other for apart, other in distances if apart == distance}) > 1:
        return False
    groups[number].frontends.append(frontend)
    return True


def _absorbed(group: Group, groups: list[Group], same_folder: bool) -> bool:
    """Add the group's members to the one of `groups` that they ran with, if there is one."""
    one = group.members[0]
    for other in reversed(groups):
        alike = _alike(one, other.members[0]) and _simultaneous(one, other.members[0], same_folder)
        if alike and group.seats.isdisjoint(other.seats):
            other.take_in(group)
            return True
    return False


def _seats(*processes: Process) -> set[object]:
    """What no two processes of one run can share: a rank or, failing that, a device."""
    ranks = [(one.replica, one.number) for one in processes if one.number is not None]
    return {*ranks, *(device for one in processes if one.number is None for device in one.devices)}


def _alike(one: Process, other: Process) -> bool:
    traits = [(each.number is None, each.format == Format.PYTORCH_TRACE) for each in (one, other)]
    return bool(_seats(one) and _seats(other)) and traits[0] == traits[1]


def _simultaneous(one: Process, other: Process, same_folder: bool) -> bool:
    if same_folder and one.stamp and other.stamp and abs(one.stamp - other.stamp) > _STAMP_SLACK:
        return False
    distance = _distance(one.period, other.period)
    if distance is None:
        return same_folder and one.number is not None
    return distance <= _SLACK_NS


def _distance(first: Span | None, second: Span | None) -> int | None:
    if first is None or second is None:
        return None
    return max(first.start - second.end, second.start - first.end, 0)
