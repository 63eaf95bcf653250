"""Gathering the files of each folder into the profiles of single processes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from viewer.model.arrays import Span
from viewer.readers.search import folders
from viewer.readers.search.choice import choose_kind, format_of
from viewer.readers.search.families import Family, families_of, has_vendor_name, missing_slices
from viewer.readers.search.recognition import Recognised
from viewer.readers.search.scan import MAIN_KINDS, Scan
from viewer.readers.sidecars import settings
from viewer.readers.source import FileKind, Format, unused
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.progress import Progress

_ASCEND_KINDS = (FileKind.ASCEND_TRACE, FileKind.DATABASE, FileKind.KERNELS, FileKind.OPERATOR_TOTALS)
_SETTINGS_KINDS = (FileKind.SETTINGS, FileKind.METADATA)
_TRANSFER_KINDS = (FileKind.COMMUNICATION, FileKind.ANALYSIS_DATABASE)
_TEXT_COMPANIONS = (
    FileKind.KERNELS,
    FileKind.OPERATOR_TOTALS,
    FileKind.STEP_TOTALS,
    FileKind.MEMORY_RECORD,
    FileKind.ALLOCATIONS,
    *_TRANSFER_KINDS,
)
_COMPANIONS = {
    FileKind.ASCEND_TRACE: _TEXT_COMPANIONS,
    FileKind.KERNELS: _TEXT_COMPANIONS[1:],
    FileKind.DATABASE: _TRANSFER_KINDS,
}
_SAME_CAPTURE_NS = 600 * 10**9
_RANK_IN_NAME = re.compile(r"(?<![a-z])(?:rank[-_]?|profiler_info_|ascend_pytorch_profiler_)(\d{1,6})(?!\d)")


@dataclass(frozen=True)
class Candidate:
    """One process's profile, before it is known which others ran with it."""

    path: Path
    place: Path  # the folder or file that bears its name; those of its run usually lie beside it
    format: Format
    files: tuple[Recognised, ...]  # the main one first
    notices: tuple[Notice, ...]
    facts: dict[str, Any]

    @property
    def is_frontend(self) -> bool:
        return self.files[0].kind == FileKind.FRONTEND_TRACE

    @property
    def number(self) -> int | None:
        recorded = settings.rank_number(self.facts)
        names = [self.place.name, *(file.path.name for file in self.files)]
        named = (int(match[1]) for name in names if (match := _RANK_IN_NAME.search(name.lower())))
        return next(named, None) if recorded is None else recorded

    @property
    def period(self) -> Span | None:
        moment = next((file.moment for file in self.files if file.moment), None)
        return settings.profiled_period(self.facts) or (Span(moment, moment) if moment else None)


def find_candidates(scan: Scan, progress: Progress) -> list[Candidate]:
    found = [one for home in sorted(scan.files) for one in _Home(scan, home, progress).candidates()]
    if scan.chosen is not None:
        return _with_file(found, scan.chosen)
    # msprof's files inside a worker's folder are a poorer account of the same run.
    best = {one.path: one for one in found if one.format != Format.OPERATOR_TABLE}
    return [
        one for one in found if one.path == (worker := folders.worker_around(one.path)) or worker not in best
    ]


def _with_file(found: list[Candidate], chosen: Recognised) -> list[Candidate]:
    if chosen.kind in MAIN_KINDS:
        return [one for one in found if chosen.path in (file.path for file in one.files)][:1]
    notice = Notice(
        N_("{file} holds no kernels or timeline, so its capture is opened."), file=chosen.path.name
    )
    return [
        replace(one, notices=(*one.notices, notice))
        for one in found
        if one.path == one.place and one.path.is_dir()
    ]


class _Home:
    """A profiler's own folder holds one process. Any other may hold the files of several, under any names."""

    def __init__(self, scan: Scan, home: Path, progress: Progress) -> None:
        self._scan = scan
        self._home = home
        self._progress = progress
        self._files = scan.files[home]
        self._is_profilers = any(folders.is_output(file.path.parent) for file in self._files)

    def candidates(self) -> Iterator[Candidate]:
        for file in self._of_kind(FileKind.PYTORCH_TRACE) + self._of_kind(FileKind.FRONTEND_TRACE):
            yield Candidate(file.path, file.path, Format.PYTORCH_TRACE, (file,), (), file.facts)
        together: dict[FileKind, Family] = {}
        alone: list[Family] = []
        for kind in _ASCEND_KINDS:
            families = self._families(kind)
            named = [family for family in families if has_vendor_name(family)] or families
            if len(named) == 1 and self._belongs(named[0], together, alone):
                together[kind] = named[0]
            alone += [family for family in families if family is not together.get(kind)]
        if together:
            yield self._candidate(together, whole_folder=True)
        for family in alone:
            if (
                not (together and self._is_profilers)
                or has_vendor_name(family)
                or self._scan.chosen in family
            ):
                yield self._candidate({family[0].kind: family}, whole_folder=False)

    def _of_kind(self, kind: FileKind) -> list[Recognised]:
        return sorted((file for file in self._files if file.kind == kind), key=lambda file: file.path)

    def _families(self, kind: FileKind) -> list[Family]:
        families, chosen = families_of(self._of_kind(kind)), self._scan.chosen
        if chosen and chosen.kind == kind and not any(chosen in family for family in families):
            return [[chosen]]
        return families

    def _belongs(self, family: Family, together: dict[FileKind, Family], alone: list[Family]) -> bool:
        if self._is_profilers:
            return True
        if family[0].kind == FileKind.OPERATOR_TOTALS:
            return bool(together) or not alone
        moments = [one[0].moment for one in (family, *together.values()) if one[0].moment]
        return not moments or max(moments) - min(moments) < _SAME_CAPTURE_NS

    def _candidate(self, mains: dict[FileKind, Family], whole_folder: bool) -> Candidate:
        chosen = self._scan.chosen
        notices: list[Notice] = []
        if chosen and chosen in mains.get(chosen.kind, ()):
            kind = chosen.kind
        else:
            kind, notices = choose_kind(mains, self._progress)
        files = list(mains[kind])
        for companion in _COMPANIONS.get(kind, ()) if whole_folder else ():
            files += mains.get(companion, []) if companion in _ASCEND_KINDS else self._only(companion)
        for family in mains.values():
            if family[0] in files and (lacking := missing_slices(family)):
                text = N_("{file} is one of several slices, and these are missing: {numbers}.")
                notices.append(Notice(text, file=family[0].path.name, numbers=", ".join(map(str, lacking))))
        worker = folders.worker_around(self._home)
        if whole_folder or self._is_profilers:
            files += [file for wanted in _SETTINGS_KINDS for file in self._only(wanted, worker)]
        if whole_folder and (self._is_profilers or worker or not chosen):
            notices += map(unused, self._scan.faults.get(self._home, ()))
        is_folder = whole_folder and (self._is_profilers or worker is not None or len(files) > 1)
        path = self._home if is_folder else files[0].path
        facts = {key: value for file in files for key, value in file.facts.items()}
        place = path.parent if is_folder and folders.is_output(path) else path
        return Candidate(path, place, format_of(kind, files[0].path), tuple(files), tuple(notices), facts)

    def _only(self, kind: FileKind, folder: Path | None = None) -> list[Recognised]:
        """The folder's file of this kind; none if there are several to choose from."""
        files = [file for file in self._scan.files.get(folder or self._home, ()) if file.kind == kind]
        families = families_of(files)
        if self._is_profilers:
            return min(families, key=lambda family: len(family[0].path.name), default=[])[:1]
        return families[0][:1] if len(families) == 1 else []
