"""What a path holds: its files, listed and recognised, or those of its archives if it has no others."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from viewer.model.record import CaptureRecord
from viewer.readers.archives import Allowance, is_archive, unpack
from viewer.readers.discovery import folders
from viewer.readers.discovery.listing import MAX_DEPTH, Listing
from viewer.readers.discovery.recognition import (
    WORKBOOK_SUFFIXES,
    Recognised,
    late_header,
    recognise,
    why_unrecognised,
)
from viewer.readers.source import FORMAT_OF, unused
from viewer.readers.text_files import unreadable
from viewer.store.records import RECORD_NAME, read_record
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.progress import Progress

MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVES = 1024

# A file with such a name that cannot be used is worth a word.
_EXPECTED = re.compile(
    r"(trace_view|kernel_details|op_summary|op_statistic|msprof_(slice_)?\d|ascend_pytorch_profiler|profiler_"
    r"|communication\.|memory_record|operator_memory|analysis\.|.*\.pt\.trace).*\.?(json|csv|db)(\.gz)?",
    re.IGNORECASE,
)
_ARCHIVE_NAME = re.compile(r".*\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))", re.IGNORECASE)


class Contents(Listing):
    """Complete once it is made. The later steps only read it."""

    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(path, progress)
        self.root = path if path.is_dir() else path.parent  # for an archive, where it was unpacked
        self.chosen: Recognised | None = None  # the file that was asked for
        self.files: dict[Path, list[Recognised]] = defaultdict(list)  # by `folders.home_of`
        self.records: dict[Path, CaptureRecord] = {}  # by folder
        self.unpacked: dict[Path, Path] = {}  # folder to archive
        self.losses: list[Notice] = []  # those of the notices that tell of a damaged archive
        if not path.exists():
            raise ViewerError(path, _("There is no such file or folder."), _("Check the path."))
        if path.is_dir():
            self._add_folder(path, 0, None)
        elif not path.is_file():
            raise ViewerError(
                path, _("This is not a regular file."), _("Save the data to a file and open that.")
            )
        elif is_archive(path) and path.suffix.lower() not in WORKBOOK_SUFFIXES:
            self.root = self._add_archive(path, 1, Allowance(path))
            return
        else:
            self._add_chosen(path)
        if (worker := folders.worker_around(self.root)) and worker != self.root:
            self.captures.append(worker)
            self._add_files(sorted(worker.glob("profiler_*.json")))

    def shown(self, path: Path) -> Path:
        """The path as the user knows it: inside its archive, not in the cache."""
        for folder, archive in self.unpacked.items():
            if path.is_relative_to(folder):
                return self.shown(archive) / path.relative_to(folder)
        return path

    def _add_chosen(self, path: Path) -> None:
        """A file is read with those that lie beside it, but opens without them."""
        self.chosen = recognise(path, self.progress)
        if self.chosen is None:
            raise why_unrecognised(path)
        self.files[folders.home_of(self.root)].append(self.chosen)
        with suppress(OSError, ViewerError):
            self._add_files([entry for entry in self.entries(self.root) if entry != path and entry.is_file()])
            if self.chosen.kind not in FORMAT_OF and (self.root / folders.OUTPUT).is_dir():
                self._add_files(self.files_under(self.root / folders.OUTPUT, MAX_DEPTH))

    def _add_folder(self, folder: Path, nesting: int, allowance: Allowance | None) -> None:
        """Archives are unpacked only if they are all there is: they often lie beside their content."""
        files = self.files_under(folder)
        opens = any(file.kind in FORMAT_OF for file in self._add_files(files))
        archives = [file for file in files if _ARCHIVE_NAME.fullmatch(file.name) and is_archive(file)]
        if archives and (opens or len(archives) > MAX_ARCHIVES):
            text = N_(
                "Archives in the folder that were not opened: {count:,}, such as {file}. Open one by itself."
            )
            self.notices.append(Notice(text, count=len(archives), file=archives[0].name))
            return
        for archive in archives:
            try:
                self._add_archive(archive, nesting + 1, allowance or Allowance(archive))
            except ViewerError as error:
                if nesting:
                    raise
                self.faults[archive.parent].append(error)

    def _add_archive(self, archive: Path, nesting: int, allowance: Allowance) -> Path:
        if nesting > MAX_ARCHIVE_DEPTH or len(self.unpacked) >= MAX_ARCHIVES:
            cause = _("Archives are nested past the limit of {depth} deep and {count:,} in all.")
            raise allowance.exceeded(cause.format(depth=MAX_ARCHIVE_DEPTH, count=MAX_ARCHIVES))
        folder, losses, notices = unpack(archive, allowance, self.progress)
        self.unpacked[folder] = archive
        self.losses += losses
        self.notices += [*losses, *notices]
        self._add_folder(folder, nesting, allowance)
        return folder

    def _add_files(self, paths: list[Path]) -> list[Recognised]:
        added = []
        for path in paths:
            self.progress.check()
            if path.name == RECORD_NAME:
                self._add_record(path.parent)
            elif not _ARCHIVE_NAME.fullmatch(path.name) and (found := self._recognised(path)):
                self.files[folders.home_of(path.parent)].append(found)
                added.append(found)
        return added

    def _add_record(self, folder: Path) -> None:
        try:
            if record := read_record(folder):
                self.records[folder] = record
        except ViewerError as error:
            self.notices.append(unused(error))

    def _recognised(self, path: Path) -> Recognised | None:
        expected = _EXPECTED.fullmatch(path.name)
        try:
            found = recognise(path, self.progress)
            if not found and path.suffix.lower() == ".csv" and (late := late_header(path)):
                self.faults[folders.home_of(path.parent)].append(late)
                return None
            if found or not expected or path.name.lower().startswith("analysis"):
                return found
            fault = why_unrecognised(path)
        except (OSError, ViewerError) as error:
            fault = unreadable(path, error) if isinstance(error, OSError) else error
        if expected:
            self.faults[folders.home_of(path.parent)].append(fault)
        return None
