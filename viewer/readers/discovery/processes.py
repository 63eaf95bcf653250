"""Gathering the files of each folder into the profiles of single processes, each in its fullest form."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from viewer.model.arrays import Span
from viewer.readers.csv.table import read_table
from viewer.readers.discovery import folders
from viewer.readers.discovery.contents import Contents
from viewer.readers.discovery.families import Family, families_of, has_vendor_name, missing_slices
from viewer.readers.discovery.recognition import MAX_DEVICES, Recognised
from viewer.readers.sidecars import settings
from viewer.readers.source import COMPANIONS, FORMAT_OF, FileKind, Format, unused
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.progress import Progress

_SAME_CAPTURE_NS = 600 * 10**9
_RANK_IN_NAME = re.compile(r"(?<![a-z])(?:rank[-_]?|profiler_info_|ascend_pytorch_profiler_)(\d{1,6})(?!\d)")
_STAMP = re.compile(r"_(\d{14})\d{3}_")
_REPLICA = re.compile(r"(?<![a-z])dp(\d{1,6})_")
# Smallest first: one of them is enough to tell.
_TABLES_OF_DEVICES = (FileKind.STEP_TOTALS, FileKind.OPERATOR_TOTALS, FileKind.KERNELS)
_TEXT_CHOSEN = N_("Both a text export and a database are here. {text} is read, as {database} holds no more.")
_DATABASE_CHOSEN = N_(
    "Both a text export and a database are here. {database} is read, as it holds more than {text}."
)


@dataclass(frozen=True, eq=False)
class Process:
    """One process's profile, before it is known which others ran with it."""

    path: Path
    place: Path  # the folder or file that bears its name; those of its run usually lie beside it
    files: tuple[Recognised, ...]  # the main one first
    notices: tuple[Notice, ...] = ()
    devices: tuple[int, ...] = ()  # empty where the files do not say

    @property
    def is_frontend(self) -> bool:
        return self.files[0].kind == FileKind.FRONTEND_TRACE

    @property
    def format(self) -> Format:
        return self.files[0].format

    @cached_property
    def facts(self) -> dict[str, Any]:
        return {key: value for file in self.files for key, value in file.facts.items()}

    @cached_property
    def number(self) -> int | None:
        recorded = settings.rank_number(self.facts)
        names = [self.place.name, *(file.path.name for file in self.files)]
        named = (int(match[1]) for name in names if (match := _RANK_IN_NAME.search(name.lower())))
        return next(named, None) if recorded is None else recorded

    @cached_property
    def replica(self) -> int | None:
        """Each data-parallel engine of a dense model numbers its ranks from 0."""
        match = _REPLICA.search(self.place.name)
        return int(match[1]) if match else None

    @cached_property
    def period(self) -> Span | None:
        moment = next((file.moment for file in self.files if file.moment), None)
        return settings.profiled_period(self.facts) or (Span(moment, moment) if moment else None)

    @cached_property
    def stamp(self) -> datetime | None:
        """When the profile began, by the folder's name."""
        with suppress(ValueError, IndexError):
            return datetime.strptime(_STAMP.findall(self.place.name)[0], "%Y%m%d%H%M%S")
        return None


def find_processes(contents: Contents) -> list[Process]:
    found = [one for home in sorted(contents.files) for one in _Home(contents, home).processes()]
    chosen = contents.chosen
    if chosen is None:
        # msprof's files inside a worker's folder are a poorer account of the same run.
        best = {one.path for one in found if one.format != Format.OPERATOR_TABLE}
        around = [folders.worker_around(one.path) for one in found]
        found = [one for one, home in zip(found, around, strict=True) if home == one.path or home not in best]
    elif chosen.kind in FORMAT_OF:
        found = [one for one in found if chosen in one.files][:1]
    else:
        text = N_("{file} holds no kernels or timeline, so its capture is opened.")
        found = [
            replace(one, notices=(*one.notices, Notice(text, file=chosen.path.name)))
            for one in found
            if one.path == one.place and one.path.is_dir()
        ]
    return [replace(one, devices=_devices(one, contents.progress)) for one in found]


class _Home:
    """A profiler's own folder holds one process. Any other may hold the files of several, under any names."""

    def __init__(self, contents: Contents, home: Path) -> None:
        self._contents = contents
        self._chosen = contents.chosen
        self._home = home
        self._files = sorted(contents.files[home], key=lambda file: file.path)
        self._is_profilers = any(folders.is_output(file.path.parent) for file in self._files)

    def processes(self) -> Iterator[Process]:
        for file in self._files:
            if file.kind in FORMAT_OF and file.kind not in COMPANIONS:
                yield Process(file.path, file.path, (file,))
        together: dict[FileKind, Family] = {}
        alone: list[Family] = []
        for kind in COMPANIONS:
            families = self._families(kind)
            named = [family for family in families if has_vendor_name(family)] or families
            if len(named) == 1 and self._belongs(named[0], together, alone):
                together[kind] = named[0]
            alone += [family for family in families if family is not together.get(kind)]
        if together:
            yield self._process(together, whole_folder=True)
        for family in alone:
            if not (together and self._is_profilers) or has_vendor_name(family) or self._chosen in family:
                yield self._process({family[0].kind: family}, whole_folder=False)

    def _families(self, kind: FileKind) -> list[Family]:
        families, chosen = families_of([file for file in self._files if file.kind == kind]), self._chosen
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

    def _process(self, mains: dict[FileKind, Family], whole_folder: bool) -> Process:
        chosen = self._chosen
        is_chosen = chosen in mains.get(chosen.kind, ()) if chosen else False
        kind, notices = (chosen.kind, []) if chosen and is_chosen else _fullest(mains)
        files = list(mains[kind])
        for companion in COMPANIONS[kind] if whole_folder else ():
            files += mains.get(companion, []) if companion in COMPANIONS else self._only(companion)
        for family in mains.values():
            if family[0] in files and (lacking := missing_slices(family)):
                text = N_("{file} is one of several slices, and these are missing: {numbers}.")
                notices.append(Notice(text, file=family[0].path.name, numbers=", ".join(map(str, lacking))))
        worker = folders.worker_around(self._home)
        if whole_folder or self._is_profilers:
            files += self._only(FileKind.SETTINGS, worker) + self._only(FileKind.METADATA, worker)
        if whole_folder and (self._is_profilers or worker or not chosen):
            notices += map(unused, self._contents.faults.get(self._home, ()))
        is_folder = whole_folder and (self._is_profilers or worker is not None or len(files) > 1)
        path = self._home if is_folder else files[0].path
        place = path.parent if is_folder and folders.is_output(path) else path
        return Process(path, place, tuple(files), tuple(notices))

    def _only(self, kind: FileKind, folder: Path | None = None) -> list[Recognised]:
        """The folder's file of this kind; none if there are several to choose from."""
        files = self._contents.files.get(folder or self._home, ())
        families = families_of([file for file in files if file.kind == kind])
        if self._is_profilers:
            return min(families, key=lambda family: len(family[0].path.name), default=[])[:1]
        return families[0][:1] if len(families) == 1 else []


def _fullest(mains: dict[FileKind, Family]) -> tuple[FileKind, list[Notice]]:
    """The most complete of the forms in which the profile was exported."""
    texts = mains.get(FileKind.ASCEND_TRACE) or mains.get(FileKind.KERNELS)
    if not texts or FileKind.DATABASE not in mains:
        return next(iter(mains)), []
    text, database = texts[-1], mains[FileKind.DATABASE][0]
    holds = text.holds._replace(kernels=text.holds.kernels or FileKind.KERNELS in mains)
    # On a tie the text wins: it has the vendor's Overlap Analysis lanes.
    best, said = (text, _TEXT_CHOSEN) if holds >= database.holds else (database, _DATABASE_CHOSEN)
    return best.kind, [Notice(said, text=text.path.name, database=database.path.name)]


def _devices(process: Process, progress: Progress) -> tuple[int, ...]:
    """What is wrong with a file is reported when the rank is read."""
    main, path = process.files[0], process.path
    found = set(main.devices)
    if main.kind != FileKind.DATABASE:
        with suppress(OSError):
            found = _devices_in_tables(process, progress) or folders.device_numbers(path)
    return tuple(sorted(device for device in found if 0 <= device < MAX_DEVICES))


def _devices_in_tables(process: Process, progress: Progress) -> set[int]:
    # A worker nearly always has one device, which is not worth reading its largest table for.
    for kind in _TABLES_OF_DEVICES[:-1] if process.format == Format.ASCEND_TEXT else _TABLES_OF_DEVICES:
        found: set[int] = set()
        for file in process.files:
            if file.kind == kind and file.names_devices:
                with suppress(ViewerError):
                    frame = read_table(file.path, kind, progress, only=["device"]).frame
                    found.update(np.unique(frame["device"]).tolist())
        # A table without a trace may be an excerpt, with fewer devices than its neighbours tell of.
        if len(found) == 1 or (found and process.files[0].kind in (kind, FileKind.ASCEND_TRACE)):
            return found
    return set()
