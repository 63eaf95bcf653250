"""The ranks of one run: their order, labels and files, and those that are missing."""

from collections import Counter
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from viewer.model.arrays import NONE
from viewer.readers.database.connection import logs_of
from viewer.readers.search.candidates import Candidate
from viewer.readers.search.grouping import Group, Member
from viewer.readers.search.scan import Scan
from viewer.readers.source import FileKind, Format, RankSource
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice


def rank_sources(scan: Scan, group: Group) -> tuple[RankSource, ...]:
    numbers = [member.number for member in group.members if member.number is not None]
    repeated = len(set(numbers)) < len(numbers)

    def instance(member: Member) -> tuple[str, int]:
        """What tells apart ranks that bear the same number: their instance's folder, or their replica."""
        folder = member.candidate.place.parent
        name = folder.name if group.recorded_in not in (None, folder) else ""
        return (name, NONE if member.replica is None else member.replica) if repeated else ("", NONE)

    sources = []
    for member in sorted(
        group.members, key=lambda m: (instance(m), m.number is None, m.number or 0, m.devices)
    ):
        name, replica = instance(member)
        for device in member.devices if len(member.devices) > 1 else (None,):
            words = [
                name,
                f"dp{replica}" * (replica != NONE),
                _rank_label(scan, member, device, len(group.members) > 1),
            ]
            sources.append(
                _source(member, " ".join(filter(None, words)), device, _frontends_of(member, group.frontends))
            )
    labels = numbered([source.label for source in sources])
    return tuple(replace(source, label=label) for source, label in zip(sources, labels, strict=True))


def numbered(labels: list[str]) -> list[str]:
    """Labels that would be equal get a number each."""
    counts, seen = Counter(labels), Counter[str]()
    distinct = []
    for label in labels:
        seen[label] += 1
        distinct.append(f"{label} ({seen[label]})" if counts[label] > 1 else label)
    return distinct


def _frontends_of(member: Member, frontends: list[Candidate]) -> list[Path]:
    """With several instances, each has its own frontend in its own folder."""
    place = member.candidate.place
    if member.candidate.format == Format.OPERATOR_TABLE:
        return []
    return [one.path for one in frontends if place.is_relative_to(one.path.parent)]


def _rank_label(scan: Scan, member: Member, device: int | None, among_others: bool) -> str:
    if member.number is not None:
        text = _("Rank {rank}") if device is None else _("Rank {rank}, device {device}")
        return text.format(rank=member.number, device=device)
    if device is not None or (among_others and member.devices):
        return _("Device {device}").format(device=member.devices[0] if device is None else device)
    return scan.shown(member.candidate.place).name


def _source(member: Member, label: str, device: int | None, frontends: list[Path]) -> RankSource:
    candidate = member.candidate
    files = [(file.path, file.kind) for file in candidate.files]
    if candidate.is_frontend:
        files = [(candidate.path, FileKind.PYTORCH_TRACE)]
    if candidate.format == Format.ASCEND_DATABASE:
        files += [(log, FileKind.DATABASE_LOG) for log in logs_of(files[0][0])]
    files += [(path, FileKind.FRONTEND_TRACE) for path in frontends]
    paths, kinds = zip(*files, strict=True)
    return RankSource(
        member.number, label, candidate.path, candidate.format, paths, kinds, device, candidate.notices
    )


def missing_ranks(group: Group) -> list[Notice]:
    present = {member.number for member in group.members if member.number is not None}
    size = group.world_size
    if not present or (size is None and len(present) == 1):
        return []
    missing = [number for number in range(max(size or 0, max(present) + 1)) if number not in present]
    if not missing:
        return []
    if size is None or size <= max(present):
        return [Notice(N_("Ranks missing from this capture: {ranks}."), ranks=_as_ranges(missing))]
    text = N_("The run had {count} ranks. Missing from this capture: {ranks}.")
    return [Notice(text, count=size, ranks=_as_ranges(missing))]


def _as_ranges(numbers: list[int]) -> str:
    """1, 2, 3, 7 reads "1-3, 7"."""
    stretches = [
        [at[1] for at in run] for _offset, run in groupby(enumerate(numbers), lambda at: at[1] - at[0])
    ]
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in stretches)
