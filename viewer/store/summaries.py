"""What `summary` has printed, kept so that it can be printed again without loading NumPy.

Finding a capture's files already needs both. So the key goes by every file that could be among them.
"""

import json
import os
import time
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from viewer.store import cache
from viewer.store.chips import choices_path
from viewer.support.i18n import language
from viewer.support.resources import resource_path
from viewer.support.units import SECOND

SMALLEST_BYTES = 32_000_000
# FAT keeps times to two seconds, so a younger file could change again and look the same.
SETTLED_NS = 2 * SECOND
_MOST_ENTRIES = 10_000
_READ_FROM_ABOVE = ("capture_record.json", "profiler_*.json*")


class Printed(NamedTuple):
    text: str
    warnings: list[str]


def key_of(path: Path, options: object) -> str | None:
    """None where a change might go unnoticed, and for a small capture, which is soon read again."""
    try:
        path = path.expanduser().absolute()
        folder = path if path.is_dir() else path.parent
        inside = list(islice(_entries_under(folder), _MOST_ENTRIES))
        above = chain(folder.parents, folder.resolve().parents)
        outside = [file for parent in above for name in _READ_FROM_ABOVE for file in parent.glob(name)]
        if len(inside) == _MOST_ENTRIES or any(entry.is_symlink() for entry in inside):
            return None
        states = {entry.path: entry.stat() for entry in inside} | {str(file): file.stat() for file in outside}
    except (OSError, RuntimeError):
        return None  # opening it will say why
    files = {
        name: (status.st_size, status.st_mtime_ns, status.st_ctime_ns) for name, status in states.items()
    }
    if sum(size for size, *_times in files.values()) < SMALLEST_BYTES:
        return None
    if any(abs(time.time_ns() - changed) < SETTLED_NS for _size, changed, _status in files.values()):
        return None
    further = [choices_path(), *sorted(resource_path("locale").rglob("*.mo"))]
    return cache.cache_key(further, repr((path, path.resolve(), options, language(), sorted(files.items()))))


def recall(key: str | None) -> Printed | None:
    return Printed(*json.loads(text)) if key and (text := cache.load_text(key)) else None


def remember(key: str | None, printed: Printed) -> None:
    """Take the key before reading: if the capture changes meanwhile, it is never asked for again."""
    if key:
        cache.store_text(key, json.dumps(printed))


def _entries_under(folder: Path) -> Iterator[os.DirEntry[str]]:
    waiting = [os.fspath(folder)]
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
