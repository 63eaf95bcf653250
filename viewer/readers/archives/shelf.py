"""The folder of unpacked files: filled atomically, reused while the originals are unchanged, and pruned."""

import hashlib
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from viewer.store.documents import locked, read_document, write_document
from viewer.store.folders import cache_folder
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.scratch import remove_abandoned, scratch_path

_DAY = 24 * 3600
KEEP_SECONDS = 14 * _DAY
KEEP_BYTES = 20 * 10**9
# Whatever was used this recently may still be open in a window, so it stays even above KEEP_BYTES.
_IN_USE_SECONDS = _DAY
_MANIFEST = "manifest.json"
_CONTENT = "content"
_VERSION = 2


@dataclass(frozen=True)
class Outcome:
    refused: int = 0  # members that are links or devices, or that point outside the folder
    size: int = 0
    entries: int = 0
    damaged: tuple[str, ...] = ()  # members of which only a part, or nothing, could be unpacked
    ends_after: str | None = None  # the last member, if the rest of the archive is lost
    index_lost: bool = False


@dataclass(frozen=True)
class _Manifest:
    sizes: dict[str, int]
    outcome: Outcome


def shelf_folder() -> Path:
    return cache_folder() / "unpacked"


def remove_abandoned_drafts() -> None:
    """Those of unpackings that were killed."""
    remove_abandoned(shelf_folder())


def shelved(originals: Sequence[Path], fill: Callable[[Path], Outcome]) -> tuple[Path, Outcome]:
    """The folder that `fill` makes from the originals, made only if it is not there intact."""
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in originals]
    entry = shelf_folder() / hashlib.sha256(ascii((_VERSION, stamps)).encode()).hexdigest()[:16]
    try:
        manifest = _intact(entry) or _make(entry, fill)
        (entry / _MANIFEST).touch()
    except OSError as error:
        raise ViewerError(
            originals[0],
            _("It could not be unpacked into {folder}: {reason}.").format(
                folder=entry.parent, reason=error.strerror or error
            ),
            _("Free some space there, or set ASCEND_VIEWER_CACHE_DIR to a folder on another disk."),
        ) from error
    return entry / _CONTENT, manifest.outcome


def _intact(entry: Path) -> _Manifest | None:
    with suppress(OSError, ViewerError):
        manifest = read_document(entry / _MANIFEST, _Manifest, _VERSION)
        if manifest and manifest.sizes == _sizes(entry / _CONTENT):
            return manifest
    return None


def _make(entry: Path, fill: Callable[[Path], Outcome]) -> _Manifest:
    entry.parent.mkdir(parents=True, exist_ok=True)
    with scratch_path(entry.parent) as draft:
        (draft / _CONTENT).mkdir(parents=True)
        _prune(entry.parent)
        outcome = fill(draft / _CONTENT)
        manifest = _Manifest(_sizes(draft / _CONTENT), outcome)
        write_document(draft / _MANIFEST, manifest, _VERSION)
        with locked(entry.parent / "shelf"):
            # Another process may have finished the same work meanwhile, and be reading its result.
            if not _intact(entry):
                shutil.rmtree(entry, ignore_errors=True)
                draft.rename(entry)
        return manifest


def _sizes(folder: Path) -> dict[str, int]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {ascii(path.relative_to(folder).as_posix()): path.stat().st_size for path in files}


def _prune(shelf: Path) -> None:
    entries: list[tuple[float, int, Path]] = []
    for entry in shelf.iterdir():
        with suppress(OSError):
            if entry.is_dir():
                used = entry / _MANIFEST if (entry / _MANIFEST).exists() else entry
                entries.append((time.time() - used.stat().st_mtime, sum(_sizes(entry).values()), entry))
    total = 0
    for age, size, entry in sorted(entries):
        total += size
        is_spare = total > KEEP_BYTES or entry.suffix == ".tmp"  # earlier releases' drafts have no lock
        if age > KEEP_SECONDS or (is_spare and age > _IN_USE_SECONDS):
            shutil.rmtree(entry, ignore_errors=True)
