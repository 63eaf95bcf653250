"""The markers that a user puts on a timeline. They are kept in the data folder, never in the capture."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from viewer.store.documents import change_document, read_document
from viewer.store.folders import data_folder

MARKERS_VERSION = 1


@dataclass(frozen=True)
class Marker:
    """Times are nanoseconds since the epoch, so that a marker holds for every rank. A point has no length."""

    name: str
    start_ns: int
    end_ns: int


@dataclass(frozen=True)
class _MarkerFile:
    capture: str  # only for people who look into the folder
    markers: tuple[Marker, ...]


def markers_path(capture: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(os.path.normcase(capture.resolve()))).hexdigest()
    return data_folder() / "markers" / f"{digest[:32]}.json"


def read_markers(capture: Path) -> list[Marker]:
    stored = read_document(markers_path(capture), _MarkerFile, MARKERS_VERSION)
    return list(stored.markers) if stored else []


def change_markers(
    capture: Path, *, add: Sequence[Marker] = (), remove: Sequence[Marker] = ()
) -> list[Marker]:
    """Apply a change to what is stored, which another window may have added to, and return the result."""
    name = str(capture).encode(errors="replace").decode()

    def change(stored: _MarkerFile) -> _MarkerFile:
        kept = [marker for marker in stored.markers if marker not in remove]
        return _MarkerFile(name, tuple(sorted([*kept, *add], key=lambda marker: marker.start_ns)))

    return list(
        change_document(markers_path(capture), _MarkerFile(name, ()), MARKERS_VERSION, change).markers
    )
