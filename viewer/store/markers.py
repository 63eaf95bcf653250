"""The markers that a user puts on a timeline. They are kept in the data folder, never in the capture.

Version 2 ties them to the capture's content: a file lists the keys of the ranks that it belongs to. Version 1
tied them to a path. Its files are read and never changed, so the release that wrote them can still use them.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from viewer.model.markers import Marker, RankPaths
from viewer.model.rank import Rank
from viewer.store.documents import locked, read_document, write_document
from viewer.store.folders import data_folder
from viewer.store.identity import file_key, rank_key
from viewer.support.errors import ViewerError
from viewer.support.units import SECOND

MARKERS_VERSION = 2
# A marker may have been put on another rank, which started a little earlier or ended later.
_OTHER_RANKS_NS = 5 * SECOND


@dataclass(frozen=True)
class _MarkerFile:
    capture: str  # where the first rank lay
    markers: tuple[Marker, ...]
    keys: tuple[str, ...] = ()
    inherited: tuple[Marker, ...] = ()  # taken over from version 1 already, and perhaps changed since


class CaptureMarkers:
    """The markers of the capture that has these ranks, of which `rank` is one that has been read."""

    def __init__(self, rank: Rank, ranks: Sequence[RankPaths]) -> None:
        self._ranks = ranks
        self._extent = rank.slices.extent
        self._name = str(ranks[0].path if ranks else rank.source)
        keys = [*(file_key(each.main_file) for each in ranks), rank_key(rank)]
        self._keys = list(dict.fromkeys(key for key in keys if key))

    def read(self) -> list[Marker]:
        """In time order. Those of version 1 are taken over, so that they follow the capture from now on."""
        files = self._files()
        inherited = self._to_inherit(files)
        if inherited and self._keys:
            with suppress(ViewerError):  # a data folder that cannot be written still shows them
                return self.change()
        return _in_order([*(marker for file in files.values() for marker in file.markers), *inherited])

    def change(self, *, add: Sequence[Marker] = (), remove: Sequence[Marker] = ()) -> list[Marker]:
        """Apply a change to what is stored, which another window may have added to, and return the result."""
        with locked(_folder()):
            files = self._files()
            inherited = self._to_inherit(files)
            stored = [*(marker for file in files.values() for marker in file.markers), *inherited]
            markers = _in_order([*(marker for marker in stored if marker not in remove), *add])
            keys = [*self._keys, *(key for file in files.values() for key in file.keys)]
            inherited += [marker for file in files.values() for marker in file.inherited]
            # Ranks that were marked apart have a file each. Opened together, they get one.
            path, *merged = files or [_folder() / f"{keys[0]}.json"]
            file = _MarkerFile(self._name, tuple(markers), tuple(dict.fromkeys(keys)), tuple(inherited))
            write_document(path, file, MARKERS_VERSION)
            for path in merged:
                path.unlink()
        return markers

    def _files(self) -> dict[Path, _MarkerFile]:
        found = {path: _read(path, path.stem in self._keys) for path in sorted(_folder().glob("*.json"))}
        return {path: file for path, file in found.items() if file and set(file.keys) & set(self._keys)}

    def _to_inherit(self, files: dict[Path, _MarkerFile]) -> list[Marker]:
        own = {version_1_path(rank.path) for rank in self._ranks}
        markers: list[Marker] = []
        for path in sorted(_folder().parent.glob("*.json")):
            file = _read(path, path in own)
            if file and (path in own or self._was_at(file)):
                markers += file.markers
        taken = {marker for file in files.values() for marker in file.inherited}
        return [marker for marker in markers if marker not in taken]

    def _was_at(self, file: _MarkerFile) -> bool:
        """Whether this capture was moved or copied from a path that version 1 knows."""
        extent, old = self._extent, Path(file.capture)
        if extent is None or not all(
            extent.start - _OTHER_RANKS_NS <= marker.start_ns <= extent.end + _OTHER_RANKS_NS
            for marker in file.markers
        ):
            return False
        # Times count from the epoch, so they alone tell whose markers were left behind.
        return not os.path.exists(old) or any(  # noqa: PTH110 - this one never raises
            file_key(old / rank.main_file.relative_to(rank.path)) in self._keys
            for rank in self._ranks
            if rank.main_file.is_relative_to(rank.path)
        )


def version_1_path(first_rank: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(os.path.normcase(first_rank.resolve()))).hexdigest()
    return _folder().parent / f"{digest[:32]}.json"


def _folder() -> Path:
    return data_folder() / "markers" / "by-content"


def _read(path: Path, is_own: bool) -> _MarkerFile | None:
    """Another capture's damaged file does not stand in the way."""
    try:
        return read_document(path, _MarkerFile, MARKERS_VERSION)
    except ViewerError:
        if is_own:
            raise
        return None


def _in_order(markers: list[Marker]) -> list[Marker]:
    return sorted(dict.fromkeys(markers), key=lambda marker: marker.start_ns)
