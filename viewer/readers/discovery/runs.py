"""Making a run of each group: its label, its ranks in order, and word of those that are missing."""

import os
from collections import Counter
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path

from viewer.model.arrays import NONE
from viewer.readers.database.connection import logs_of
from viewer.readers.discovery.contents import Contents
from viewer.readers.discovery.folders import is_output
from viewer.readers.discovery.grouping import Group
from viewer.readers.discovery.processes import Process
from viewer.readers.sidecars import settings
from viewer.readers.source import FileKind, Format, RankSource, Run
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.text import readable

_LAST_SECOND_OF_THE_CALENDAR = 2**33


def make_runs(contents: Contents, groups: list[Group]) -> list[Run]:
    """By folder, and oldest first within one."""
    homes = [_common_folder(contents, group) for group in groups]
    labelled = zip(groups, homes, _labels(contents, groups, homes), strict=True)
    notices = dict.fromkeys(contents.notices)
    return [
        Run(label, _openable(contents, home), _ranks(contents, group), (*notices, *_missing_ranks(group)))
        for group, home, label in sorted(labelled, key=lambda run: _order(*run[:2]))
    ]


def _order(group: Group, home: Path) -> tuple[Path, int, Path]:
    first = group.members[0]
    is_one_rank = len(group.members) == 1 and home == first.place
    return home.parent if is_one_rank else home, first.period.start if first.period else 0, home


def _common_folder(contents: Contents, group: Group) -> Path:
    if contents.chosen is not None:
        return contents.chosen.path
    if group.recorded_in is not None:
        return contents.shown(group.recorded_in)
    return Path(os.path.commonpath([contents.shown(one.place) for one in group.members + group.frontends]))


def _openable(contents: Contents, home: Path) -> Path:
    """A run inside an archive is opened again through the archive."""
    return next((archive for archive in contents.unpacked.values() if home.is_relative_to(archive)), home)


def _labels(contents: Contents, groups: list[Group], homes: list[Path]) -> list[str]:
    root = contents.shown(contents.root)
    if len(groups) == 1:
        # Every capture has an output folder and a trace_view.json, so those names tell nothing.
        inside = contents.chosen is not None or is_output(root)
        return [readable(groups[0].label or (groups[0].members[0].place if inside else root).name)]
    labels = [
        group.label or (home.relative_to(root).as_posix() if root in home.parents else home.name)
        for group, home in zip(groups, homes, strict=True)
    ]
    counts = Counter(labels)
    starts = (_started(group.members[0]) for group in groups)
    return _numbered([name + start * (counts[name] > 1) for name, start in zip(labels, starts, strict=True)])


def _started(process: Process) -> str:
    began, second = process.stamp, process.period.start // 10**9 if process.period else 0
    if began is None and 0 < second < _LAST_SECOND_OF_THE_CALENDAR:
        began = datetime.fromtimestamp(second)
    return f" {began:%Y-%m-%d %H:%M:%S}" if began else ""


def _numbered(labels: list[str]) -> list[str]:
    """Labels that would be equal get a number each."""
    distinct = []
    labels = [readable(label) for label in labels]
    counts, seen = Counter(labels), Counter[str]()
    for label in labels:
        seen[label] += 1
        distinct.append(f"{label} ({seen[label]})" if counts[label] > 1 else label)
    return distinct


def _ranks(contents: Contents, group: Group) -> tuple[RankSource, ...]:
    numbers = [member.number for member in group.members if member.number is not None]
    repeated = len(set(numbers)) < len(numbers)

    def instance(member: Process) -> tuple[str, int]:
        """What tells apart ranks that bear the same number: their instance's folder, or their replica."""
        folder = member.place.parent
        name = folder.name if group.recorded_in not in (None, folder) else ""
        return (name, NONE if member.replica is None else member.replica) if repeated else ("", NONE)

    sources = []
    for one in sorted(group.members, key=lambda m: (instance(m), m.number is None, m.number or 0, m.devices)):
        name, replica = instance(one)
        paths, kinds = zip(*_files(one, group.frontends), strict=True)
        for device in one.devices if len(one.devices) > 1 else (None,):
            own = _rank_label(one, device, len(group.members) > 1) or contents.shown(one.place).name
            label = " ".join(filter(None, [name, f"dp{replica}" * (replica != NONE), own]))
            sources.append(
                RankSource(one.number, label, one.path, one.format, paths, kinds, device, one.notices)
            )
    labels = _numbered([source.label for source in sources])
    return tuple(replace(source, label=label) for source, label in zip(sources, labels, strict=True))


def _rank_label(process: Process, device: int | None, among_others: bool) -> str | None:
    if process.number is not None:
        text = _("Rank {rank}") if device is None else _("Rank {rank}, device {device}")
        return text.format(rank=process.number, device=device)
    if device is not None or (among_others and process.devices):
        return _("Device {device}").format(device=process.devices[0] if device is None else device)
    return None


def _files(process: Process, frontends: list[Process]) -> list[tuple[Path, FileKind]]:
    if process.is_frontend:
        return [(process.path, FileKind.PYTORCH_TRACE)]
    files = [(file.path, file.kind) for file in process.files]
    if process.format == Format.ASCEND_DATABASE:
        files += [(log, FileKind.DATABASE_LOG) for log in logs_of(process.files[0].path)]
    if process.format != Format.OPERATOR_TABLE:
        # With several instances, each has its own frontend in its own folder.
        near = [one for one in frontends if process.place.is_relative_to(one.path.parent)]
        files += [(one.path, FileKind.FRONTEND_TRACE) for one in near]
    return files


def _missing_ranks(group: Group) -> list[Notice]:
    present = {member.number for member in group.members if member.number is not None}
    size = max(settings.world_size(member.facts) or 0 for member in group.members)
    if not present or (not size and len(present) == 1):
        return []
    missing = [number for number in range(max(size, max(present) + 1)) if number not in present]
    if not missing:
        return []
    if size <= max(present):
        return [Notice(N_("Ranks missing from this capture: {ranks}."), ranks=_as_ranges(missing))]
    text = N_("The run had {count} ranks. Missing from this capture: {ranks}.")
    return [Notice(text, count=size, ranks=_as_ranges(missing))]


def _as_ranges(numbers: list[int]) -> str:
    """1, 2, 3, 7 reads "1-3, 7"."""
    stretches = [
        [at[1] for at in run] for _offset, run in groupby(enumerate(numbers), lambda at: at[1] - at[0])
    ]
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in stretches)
