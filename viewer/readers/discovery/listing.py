"""Listing the files under a folder that could belong to a capture. None of them is opened."""

import re
from collections import defaultdict
from pathlib import Path

from viewer.readers.archives.shelf import shelf_folder
from viewer.readers.discovery import folders
from viewer.readers.text_files import unreadable
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice
from viewer.support.progress import Progress

MAX_DEPTH = 24
MAX_ENTRIES = 100_000

_NEVER_PROFILES = re.compile(
    r"\..*|__MACOSX|__pycache__|node_modules|site-packages|.*\.(py|pyc|so|dll|png|jpg|md)"
)


class Listing:
    """Visits each folder once. The limits hold for all that is listed on behalf of `path`."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self.path = path
        self.progress = progress
        self.captures: list[Path] = []  # the profilers' folders, usable or not
        self.faults: dict[Path, list[ViewerError]] = defaultdict(list)  # by `folders.home_of`
        self.notices: list[Notice] = []
        self.entry_count = 0
        self._counted = 0
        self._shelf = shelf_folder()
        self._visited: set[Path] = set()

    def files_under(self, folder: Path, depth: int = 0) -> list[Path]:
        if depth > MAX_DEPTH:
            text = N_("Folders more than {limit} levels deep were not searched.")
            self.notices.append(Notice(text, limit=MAX_DEPTH))
            return []
        if (real := folder.resolve()) in self._visited:
            return []
        self._visited.add(real)
        self.progress.report(_("Looking for captures in {folder}").format(folder=folder.name))
        entries, files = self.entries(folder), []
        if folders.is_msprof(folder) or folders.is_worker(folder):
            self.captures.append(folder)
        for entry in entries:
            try:
                if entry.is_file():
                    files.append(entry)
                elif entry.is_dir() and not folders.is_raw_data(entry):
                    files += self.files_under(entry, depth + 1)
            except OSError as error:
                self.faults[folders.home_of(folder)].append(unreadable(entry, error))
        return files

    def entries(self, folder: Path) -> list[Path]:
        entries = list(folder.iterdir())
        self.entry_count += len(entries)
        if not folder.is_relative_to(self._shelf):  # an archive has met its own limit before being unpacked
            self._counted += len(entries)
        if self._counted > MAX_ENTRIES:
            raise ViewerError(
                self.path,
                _("It holds more than the limit of {limit:,} files and folders.").format(limit=MAX_ENTRIES),
                _("Open a folder nearer to the capture."),
            )
        return sorted(entry for entry in entries if not _NEVER_PROFILES.fullmatch(entry.name))
