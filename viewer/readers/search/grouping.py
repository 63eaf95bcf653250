"""Which processes were profiled together. In doubt they stay apart: a false run gives false findings."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from viewer.model.arrays import Span
from viewer.readers.search.candidates import Candidate
from viewer.readers.sidecars import settings
from viewer.readers.source import Format

# For the clocks of different machines, and for workers that start their profilers one after another.
_SLACK_NS = 5 * 10**9
_STAMP_SLACK = timedelta(minutes=2)
_FRONTEND_SLACK_NS = 600 * 10**9
_STAMP = re.compile(r"_(\d{14})\d{3}_")
_REPLICA = re.compile(r"(?<![a-z])dp(\d{1,6})_")


@dataclass(frozen=True)
class Member:
    candidate: Candidate
    devices: tuple[int, ...]

    @cached_property
    def number(self) -> int | None:
        return self.candidate.number

    @cached_property
    def period(self) -> Span | None:
        return self.candidate.period

    @cached_property
    def replica(self) -> int | None:
        """Each data-parallel engine of a dense model numbers its ranks from 0."""
        match = _REPLICA.search(self.candidate.place.name)
        return int(match[1]) if match else None

    @cached_property
    def seats(self) -> frozenset[tuple[object, ...]]:
        """What no two processes of one run can share. Empty where nothing tells it from another."""
        if self.number is not None:
            return frozenset([("rank", self.replica, self.number)])
        return frozenset(("device", device) for device in self.devices)

    @cached_property
    def stamp(self) -> datetime | None:
        """When the profile began, by the folder's name."""
        with suppress(ValueError, IndexError):
            return datetime.strptime(_STAMP.findall(self.candidate.place.name)[0], "%Y%m%d%H%M%S")
        return None


@dataclass
class Group:
    members: list[Member]
    frontends: list[Candidate] = field(default_factory=list)
    recorded_in: Path | None = None  # the folder of the capture record that names the members
    label: str = ""

    @property
    def world_size(self) -> int | None:
        return max((settings.world_size(one.candidate.facts) or 0 for one in self.members), default=0) or None


def group_members(members: list[Member]) -> list[Group]:
    by_folder: dict[Path, list[Group]] = defaultdict(list)
    for member in sorted(members, key=lambda one: (one.period or Span(0, 0), one.candidate.place)):
        neighbours = by_folder[member.candidate.place.parent]
        if not _absorbed(Group([member]), neighbours, same_folder=True):
            neighbours.append(Group([member]))
    # The ranks of one run on several machines are usually copied into a folder for each.
    groups: list[Group] = []
    for folder in sorted(by_folder):
        groups += [group for group in by_folder[folder] if not _absorbed(group, groups, same_folder=False)]
    return groups


def attach_frontends(frontends: list[Candidate], groups: list[Group]) -> list[Candidate]:
    """Give each frontend's trace to the run beside it that is nearest in time. Returns those left over."""
    left = []
    for frontend in frontends:
        distances = [
            (_distance(frontend.period, member.period) or 0, number)
            for number, group in enumerate(groups)
            for member in group.members
            if member.candidate.place.is_relative_to(frontend.place.parent)
        ]
        distance, number = min(distances, default=(_FRONTEND_SLACK_NS, 0))
        ambiguous = len({other for apart, other in distances if apart == distance}) > 1
        if distance < _FRONTEND_SLACK_NS and not ambiguous:
            groups[number].frontends.append(frontend)
        else:
            left.append(frontend)
    return left


def _absorbed(group: Group, groups: list[Group], same_folder: bool) -> bool:
    """Add the group's members to the one of `groups` that they ran with, if there is one."""
    one = group.members[0]
    for other in reversed(groups):
        if _alike(one, other.members[0]) and _simultaneous(one, other.members[0], same_folder):
            taken = {seat for member in other.members for seat in member.seats}
            if all(taken.isdisjoint(member.seats) for member in group.members):
                other.members += group.members
                return True
    return False


def _alike(one: Member, other: Member) -> bool:
    traits = [
        (member.number is None, member.candidate.format == Format.PYTORCH_TRACE) for member in (one, other)
    ]
    return bool(one.seats and other.seats) and traits[0] == traits[1]


def _simultaneous(one: Member, other: Member, same_folder: bool) -> bool:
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
