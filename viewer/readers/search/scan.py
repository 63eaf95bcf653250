"""Walking a folder for the files that hold profile data."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from viewer.readers.archives import Allowance, is_archive, unpack
from viewer.readers.search import folders
from viewer.readers.search.recognition import WORKBOOK_SUFFIXES, Recognised, recognise, why_unrecognised
from viewer.readers.source import FileKind
from viewer.readers.text_files import unreadable
from viewer.store.records import RECORD_NAME
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.progress import Progress

MAX_DEPTH = 24
MAX_ENTRIES = 100_000
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVES = 1024

MAIN_KINDS = (
    FileKind.ASCEND_TRACE,
    FileKind.PYTORCH_TRACE,
    FileKind.FRONTEND_TRACE,
    FileKind.DATABASE,
    FileKind.KERNELS,
    FileKind.OPERATOR_TOTALS,
)
# A file with such a name that cannot be used is worth a word.
_EXPECTED = re.compile(
    r"(trace_view|kernel_details|op_summary|op_statistic|msprof_(slice_)?\d|ascend_pytorch_profiler|profiler_"
    r"|communication\.|memory_record|operator_memory|analysis\.|.*\.pt\.trace).*\.?(json|csv|db)(\.gz)?",
    re.IGNORECASE,
)
_ARCHIVE_NAME = re.compile(r".*\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))", re.IGNORECASE)
_NEVER_PROFILES = re.compile(
    r"\..*|__MACOSX|__pycache__|node_modules|site-packages|.*\.(py|pyc|so|dll|png|jpg|md)"
)


@dataclass
class Scan:
    """What lies under a path. Files are listed by their `folders.home_of`."""

    root: Path  # a folder: the path itself, the one that its file is in, or where it was unpacked
    chosen: Recognised | None = None  # the file that was asked for
    files: dict[Path, list[Recognised]] = field(default_factory=lambda: defaultdict(list))
    faults: dict[Path, list[ViewerError]] = field(default_factory=lambda: defaultdict(list))
    captures: list[Path] = field(default_factory=list)  # the profilers' folders, usable or not
    records: list[Path] = field(default_factory=list)  # folders with a capture record
    unpacked: dict[Path, Path] = field(default_factory=dict)  # folder to archive
    notices: list[Notice] = field(default_factory=list)
    entry_count: int = 0

    def shown(self, path: Path) -> Path:
        """The path as the user knows it: inside its archive, not in the cache."""
        for folder, archive in self.unpacked.items():
            if path.is_relative_to(folder):
                return self.shown(archive) / path.relative_to(folder)
        return path


def scan_path(path: Path, progress: Progress) -> Scan:
    path = Path(os.path.abspath(path))  # noqa: PTH100 - resolving links would rename what the user chose
    try:
        if not path.exists():
            raise ViewerError(path, _("There is no such file or folder."), _("Check the path."))
        return _Scanner(path, progress).run()
    except OSError as error:
        raise unreadable(path, error) from error


class _Scanner:
    def __init__(self, path: Path, progress: Progress) -> None:
        self._path = path
        self._progress = progress
        self._scan = Scan(path if path.is_dir() else path.parent)
        self._visited: set[Path] = set()
        self._archives: list[Path] = []

    def run(self) -> Scan:
        scan, path = self._scan, self._path
        if path.is_dir():
            self._search(path, 0, None)
        elif not path.is_file():
            raise ViewerError(
                path, _("This is not a regular file."), _("Save the data to a file and open that.")
            )
        elif is_archive(path) and path.suffix.lower() not in WORKBOOK_SUFFIXES:
            scan.root = self._unpack(path, 1, Allowance(path))
            return scan
        else:
            self._look_around(path)
        self._add_settings_above(scan.root)
        return scan

    def _look_around(self, path: Path) -> None:
        """A file is read with those that lie beside it."""
        scan = self._scan
        scan.chosen = recognise(path, self._progress)
        if scan.chosen is None:
            raise why_unrecognised(path)
        scan.files[folders.home_of(scan.root)].append(scan.chosen)
        try:
            for entry in self._entries(scan.root):
                if entry != path and entry.is_file():
                    self._add_file(entry, scan.root)
        except (OSError, ViewerError):
            return  # the file opens without its neighbours
        if scan.chosen.kind not in MAIN_KINDS and (scan.root / folders.OUTPUT).is_dir():
            self._walk(scan.root / folders.OUTPUT, MAX_DEPTH)

    def _add_settings_above(self, folder: Path) -> None:
        worker = folders.worker_around(folder)
        if worker is not None and worker != folder:
            self._scan.captures.append(worker)
            for path in sorted(worker.glob("profiler_*.json")):
                self._add_file(path, worker)

    def _search(self, folder: Path, nesting: int, allowance: Allowance | None) -> None:
        """Archives are unpacked only if they are all there is: they often lie beside their content."""
        before = self._main_count()
        self._archives = []
        self._walk(folder, 0)
        archives = self._archives
        if archives and (self._main_count() > before or len(archives) > MAX_ARCHIVES):
            text = N_(
                "Archives in the folder that were not opened: {count:,}, such as {file}. Open one by itself."
            )
            self._scan.notices.append(Notice(text, count=len(archives), file=archives[0].name))
            return
        for archive in archives:
            try:
                self._unpack(archive, nesting + 1, allowance or Allowance(archive))
            except ViewerError as error:
                if nesting:
                    raise
                self._scan.faults[archive.parent].append(error)

    def _unpack(self, archive: Path, nesting: int, allowance: Allowance) -> Path:
        if nesting > MAX_ARCHIVE_DEPTH or len(self._scan.unpacked) >= MAX_ARCHIVES:
            cause = _("Archives are nested past the limit of {depth} deep and {count:,} in all.")
            raise allowance.exceeded(cause.format(depth=MAX_ARCHIVE_DEPTH, count=MAX_ARCHIVES))
        folder, notices = unpack(archive, allowance, self._progress)
        self._scan.unpacked[folder] = archive
        self._scan.notices += notices
        self._search(folder, nesting, allowance)
        return folder

    def _walk(self, folder: Path, depth: int) -> None:
        real = folder.resolve()
        if real in self._visited:
            return
        self._visited.add(real)
        self._progress.report(_("Looking for captures in {folder}").format(folder=folder.name))
        entries = self._entries(folder)
        if folders.is_msprof(folder) or folders.is_worker(folder):
            self._scan.captures.append(folder)
        for entry in entries:
            try:
                if entry.is_file():
                    self._add_file(entry, folder)
                elif entry.is_dir() and not folders.is_raw_data(entry):
                    self._descend(entry, depth + 1)
            except OSError as error:
                self._scan.faults[folders.home_of(folder)].append(unreadable(entry, error))

    def _descend(self, folder: Path, depth: int) -> None:
        notice = Notice(N_("Folders more than {limit} levels deep were not searched."), limit=MAX_DEPTH)
        if depth <= MAX_DEPTH:
            self._walk(folder, depth)
        elif notice not in self._scan.notices:
            self._scan.notices.append(notice)

    def _entries(self, folder: Path) -> list[Path]:
        entries = list(folder.iterdir())
        self._scan.entry_count += len(entries)
        if self._scan.entry_count > MAX_ENTRIES:
            raise ViewerError(
                self._path,
                _("It holds more than the limit of {limit:,} files and folders.").format(limit=MAX_ENTRIES),
                _("Open a folder nearer to the capture."),
            )
        return sorted(entry for entry in entries if not _NEVER_PROFILES.fullmatch(entry.name))

    def _add_file(self, path: Path, folder: Path) -> None:
        self._progress.check()
        expected = _EXPECTED.fullmatch(path.name)
        try:
            if path.name == RECORD_NAME:
                self._scan.records.append(folder)
            elif _ARCHIVE_NAME.fullmatch(path.name):
                self._archives += [path] * is_archive(path)
            elif found := recognise(path, self._progress):
                self._scan.files[folders.home_of(folder)].append(found)
            elif expected and not path.name.lower().startswith("analysis"):
                raise why_unrecognised(path)
        except (OSError, ViewerError) as error:
            if expected:
                fault = unreadable(path, error) if isinstance(error, OSError) else error
                self._scan.faults[folders.home_of(folder)].append(fault)

    def _main_count(self) -> int:
        return sum(file.kind in MAIN_KINDS for files in self._scan.files.values() for file in files)
