"""Results that took long to work out, kept until their files or this code change.

An entry appears whole, by a rename, and is never written again, so processes share the folder without locks.
"""

import gzip
import hashlib
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, TypeVar

from viewer import __version__
from viewer.store.folders import cache_folder
from viewer.support.errors import ViewerError
from viewer.support.files import replacing

T = TypeVar("T")

LIMIT_VARIABLE = "ASCEND_VIEWER_CACHE_LIMIT_MB"
_DEFAULT_LIMIT_MB = 5000
_SUFFIX = ".columns"
_ABANDONED_SECONDS = 3600
_SAMPLE_BYTES = 1 << 20
_PACKAGES_THAT_COMPUTE = ("support", "model", "releases", "store", "readers", "analysis", "api")
_PACKAGES_THAT_PRINT = ("present", "report", "cli")
_LOOKS_TO_FILL = 100  # other processes write too, so the room that was seen is trusted only a little way

_room: dict[tuple[Path, int], int] = {}  # by folder and limit: what may be written before the next look


def cache_key(files: Iterable[Path], description: str) -> str:
    """Changes with the code, the description, and each file's place, size, times and first and last bytes."""
    digest = hashlib.sha256(_code_identity() + ascii(description).encode())
    for path in files:
        digest.update(_file_identity(path))
    return digest.hexdigest()[:40]


def load(key: str, kind: type[T], verify: bool = True) -> T | None:
    """None if there is no sound entry. Verifying reads the file once, which a fresh entry can go without."""
    from viewer.store.packing import Damaged, unpack  # late, as a text is loaded without NumPy

    path = _entry(key)
    try:
        value = unpack(path, verify)
    except (OSError, Damaged):
        return None
    _mark_as_used(path)
    return value if isinstance(value, kind) else None


def store(key: str, value: object) -> bool:
    """False when the entry could not be written, which costs only time."""
    from viewer.store.packing import pack

    return _write(key, lambda stream: pack(value, stream))


def load_text(key: str) -> str | None:
    try:
        text = gzip.decompress(_entry(key).read_bytes()).decode()
    except (OSError, EOFError, zlib.error):
        return None
    _mark_as_used(_entry(key))
    return text or None


def store_text(key: str, text: str) -> bool:
    """gzip is there for its checksum."""
    return _write(key, lambda stream: stream.write(gzip.compress(text.encode(), 1)))


def _mark_as_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)  # the least recently used go first


def _write(key: str, write: Callable[[BinaryIO], object]) -> bool:
    try:
        with replacing(_entry(key), read_meanwhile=True) as temporary, temporary.open("wb") as stream:
            write(stream)
        size = _entry(key).stat().st_size
    except (ViewerError, OSError):
        return False
    # Listing the folder after each of many small ranks would take quadratic time.
    place = _folder(), _limit_bytes()
    _room[place] = _room.get(place, -1) - size
    if _room[place] < 0:
        kept = _trim(_limit_bytes(), spared=_entry(key))[1]
        _room[place] = min(_limit_bytes() - kept, _limit_bytes() // _LOOKS_TO_FILL)
    return True


def clear_cache() -> int:
    """Returns the bytes freed. Open captures keep working."""
    return _trim(0)[0]


def _folder() -> Path:
    return cache_folder() / "profiles"


def _entry(key: str) -> Path:
    return _folder() / f"{key}{_SUFFIX}"


def _trim(limit: int, spared: Path | None = None) -> tuple[int, int]:
    """Returns the bytes freed and the bytes kept."""
    entries = []
    for path in _folder().glob("*"):
        with suppress(OSError):
            status = path.stat()
            if path.suffix == _SUFFIX:
                entries.append((status.st_mtime_ns, status.st_size, path))
            elif path.suffix == ".tmp" and time.time() - status.st_mtime > _ABANDONED_SECONDS:
                path.unlink()
    total, freed = sum(size for _used, size, _path in entries), 0
    for _used, size, path in sorted(entries):
        if total - freed > limit and path != spared:
            with suppress(OSError):  # Windows keeps a file that is mapped
                path.unlink()
                freed += size
    return freed, total - freed


def _limit_bytes() -> int:
    chosen = os.environ.get(LIMIT_VARIABLE, "")
    return (int(chosen) if chosen.isdecimal() else _DEFAULT_LIMIT_MB) * 10**6


def _file_identity(path: Path) -> bytes:
    """The bytes catch a change within one tick of the clock, and a copy that keeps the old times."""
    try:
        with path.open("rb") as stream:
            status = os.fstat(stream.fileno())
            sample = stream.read(_SAMPLE_BYTES)
            stream.seek(max(len(sample), status.st_size - _SAMPLE_BYTES))
            sample += stream.read(_SAMPLE_BYTES)
    except OSError as error:
        return ascii((path, error.errno)).encode()
    return ascii((path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode() + sample


@cache
def _code_identity() -> bytes:
    digest = hashlib.sha256(__version__.encode())
    if getattr(sys, "frozen", False):
        digest.update(_file_identity(Path(sys.executable)))  # it holds the code
    package = Path(__file__).parent.parent
    for name in (*_PACKAGES_THAT_COMPUTE, *_PACKAGES_THAT_PRINT):
        for source in sorted((package / name).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.digest()
