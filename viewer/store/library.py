"""The list of pulled captures. It only points at them: removing an entry deletes no capture."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from viewer.store.documents import change_document, read_document
from viewer.store.folders import data_folder

_VERSION = 1


@dataclass(frozen=True)
class LibraryEntry:
    """The figures are the first rank's, and None where the capture does not tell."""

    path: str
    label: str = ""
    model: str | None = None
    created: str = ""  # ISO 8601, with the offset
    server: str = ""
    rank_count: int | None = None
    window_ns: int | None = None
    operator_share: float | None = None
    tokens_per_second: float | None = None
    simulated: bool = False

    @property
    def exists(self) -> bool:
        return Path(self.path).exists()


@dataclass(frozen=True)
class _Library:
    entries: tuple[LibraryEntry, ...] = ()


def library_entries() -> list[LibraryEntry]:
    """The most recently added first."""
    library = read_document(_path(), _Library, _VERSION)
    return list(library.entries) if library else []


def add_to_library(entry: LibraryEntry) -> None:
    """Add it, or replace the entry for the same path."""
    _change(lambda entries: (entry, *(other for other in entries if other.path != entry.path)))


def remove_from_library(path: str) -> None:
    _change(lambda entries: tuple(entry for entry in entries if entry.path != path))


def new_capture_folder(label: str = "", parent: Path | None = None) -> Path:
    """An unused place for a capture. The folder is not made."""
    parent = parent or data_folder() / "captures"
    words = re.findall(r"\w+", label)
    name = "-".join([datetime.now().strftime("%Y%m%d-%H%M%S"), *words])[:60]
    folder, number = parent / name, 1
    while folder.exists():
        number += 1
        folder = parent / f"{name}-{number}"
    return folder


def _change(change: Callable[[tuple[LibraryEntry, ...]], tuple[LibraryEntry, ...]]) -> None:
    change_document(_path(), _Library(), _VERSION, lambda library: _Library(change(library.entries)))


def _path() -> Path:
    return data_folder() / "library.json"
