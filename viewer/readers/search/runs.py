"""The runs under a path, each with a name of its own."""

import os
from collections import Counter
from datetime import datetime
from pathlib import Path

from viewer.readers.search.candidates import find_candidates
from viewer.readers.search.devices import devices_of
from viewer.readers.search.folders import is_output
from viewer.readers.search.grouping import Group, Member, attach_frontends, group_members
from viewer.readers.search.ranks import missing_ranks, numbered, rank_sources
from viewer.readers.search.scan import Scan
from viewer.readers.source import Run, unused
from viewer.store.records import read_record
from viewer.support.errors import ViewerError
from viewer.support.progress import Progress

_LAST_SECOND_OF_THE_CALENDAR = 2**33


def runs_in(scan: Scan, progress: Progress) -> list[Run]:
    """By folder, and oldest first within one."""
    candidates = find_candidates(scan, progress)
    members = [Member(one, tuple(devices_of(one, progress))) for one in candidates if not one.is_frontend]
    groups = _recorded_groups(scan, members)
    groups += group_members(members)
    left = attach_frontends([one for one in candidates if one.is_frontend], groups)
    groups += [Group([Member(frontend, ())]) for frontend in left]
    homes = [_common_folder(scan, group) for group in groups]
    labels = _labels(scan, groups, homes)
    return [
        Run(label, _openable(scan, home), rank_sources(scan, group), (*scan.notices, *missing_ranks(group)))
        for group, home, label in sorted(
            zip(groups, homes, labels, strict=True), key=lambda run: _order(*run[:2])
        )
    ]


def _recorded_groups(scan: Scan, members: list[Member]) -> list[Group]:
    """Take out of `members` those that a capture record names: they are one run, wherever they lie."""
    groups = []
    for folder in sorted(scan.records, reverse=True):
        try:
            record = read_record(folder)
        except ViewerError as error:
            scan.notices.append(unused(error))
            continue
        outputs = [folder / output for output in record.outputs] if record else []
        named = [one for one in members if any(map(one.candidate.files[0].path.is_relative_to, outputs))]
        if record and named:
            members[:] = [one for one in members if not any(one is other for other in named)]
            groups.append(Group(named, recorded_in=folder, label=record.label))
    return groups


def _order(group: Group, home: Path) -> tuple[Path, int, Path]:
    period = group.members[0].period
    is_one_rank = len(group.members) == 1 and home == group.members[0].candidate.place
    return home.parent if is_one_rank else home, period.start if period else 0, home


def _common_folder(scan: Scan, group: Group) -> Path:
    if scan.chosen is not None:
        return scan.chosen.path
    if group.recorded_in is not None:
        return scan.shown(group.recorded_in)
    places = [one.place for one in (*(member.candidate for member in group.members), *group.frontends)]
    return Path(os.path.commonpath([scan.shown(place) for place in places]))


def _openable(scan: Scan, home: Path) -> Path:
    """A run inside an archive is opened again through the archive."""
    return next((archive for archive in scan.unpacked.values() if home.is_relative_to(archive)), home)


def _labels(scan: Scan, groups: list[Group], homes: list[Path]) -> list[str]:
    root = scan.shown(scan.root)
    if len(groups) == 1:
        # Every capture has an output folder and a trace_view.json, so those names tell nothing.
        inside = scan.chosen is not None or is_output(root)
        return [groups[0].label or (groups[0].members[0].candidate.place if inside else root).name]
    labels = [
        group.label
        or (home.relative_to(root).as_posix() if home != root and home.is_relative_to(root) else home.name)
        for group, home in zip(groups, homes, strict=True)
    ]
    counts = Counter(labels)
    labels = [
        label + _started(group) * (counts[label] > 1) for label, group in zip(labels, groups, strict=True)
    ]
    return numbered(labels)


def _started(group: Group) -> str:
    member = group.members[0]
    began = member.stamp
    if began is None and member.period and 0 < member.period.start // 10**9 < _LAST_SECOND_OF_THE_CALENDAR:
        began = datetime.fromtimestamp(member.period.start // 10**9)
    return f" {began:%Y-%m-%d %H:%M:%S}" if began else ""
