"""Opening a database, whole or cut, without writing a byte beside it."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from viewer.readers.archives import uncompressed
from viewer.readers.archives.shelf import Outcome, shelved
from viewer.readers.database.tables import Database
from viewer.readers.text_files import damaged, read_head, read_tail
from viewer.support.i18n import _
from viewer.support.progress import Progress

MAGIC = b"SQLite format 3\0"
_LOG_SUFFIXES = ("-wal", "-journal")
_STEPS_BETWEEN_CHECKS = 200_000
_BLOCK_BYTES = 1 << 20


def logs_of(path: Path) -> list[Path]:
    """The files with changes that are not in the database yet."""
    logs = (path.with_name(path.name + suffix) for suffix in _LOG_SUFFIXES)
    return [log for log in logs if log.is_file() and log.stat().st_size]


@contextmanager
def open_database(path: Path, progress: Progress, may_copy: bool = True) -> Iterator[Database]:
    """Without `may_copy`, a log is ignored, and the rows next to a cut are not to be trusted."""
    try:
        file = _settled(path, logs_of(path) if may_copy else [], progress)
        whole_pages = _size_if_cut(file)
        if may_copy and whole_pages not in (None, file.stat().st_size):
            file = _trimmed(file, whole_pages or 0, progress)
        # Read-only mode would still create -wal and -shm files; an immutable database needs none.
        with closing(sqlite3.connect(_file_address(file) + "?mode=ro&immutable=1", uri=True)) as connection:
            if whole_pages is not None:
                # Without this, SQLite refuses a file that is shorter than its header says.
                connection.execute("PRAGMA writable_schema = ON")
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.set_progress_handler(lambda: progress.cancelled, _STEPS_BETWEEN_CHECKS)
            yield Database(connection, file, progress, whole_pages is not None)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        progress.check()
        raise damaged(path, error) from error


def _file_address(path: Path) -> str:
    """SQLite refuses a server's name as the authority, which is where Python puts that of a network share."""
    address = path.absolute().as_uri()
    return address if address.startswith("file:///") else address.replace("file://", "file:////", 1)


def _settled(path: Path, logs: list[Path], progress: Progress) -> Path:
    """The database or, if it has a log, a copy with the log merged in."""
    if not logs:
        return uncompressed(path, progress)[0]

    def merge(folder: Path) -> Outcome:
        progress.report(_("Copying {file}").format(file=path.name))
        for file in (path, *logs):
            shutil.copyfile(file, folder / ("data" + file.name.removeprefix(path.name)))
        with closing(sqlite3.connect(folder / "data")) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")
        return Outcome()

    return shelved([path, *logs], merge)[0] / "data"


def _size_if_cut(path: Path) -> int | None:
    """The size of the whole pages, in a file that has fewer than its header counts.

    A download that was cut off may have left zeros in place of the rest. Only a free page is all zeros.
    """
    header, size = read_head(path, 100), path.stat().st_size
    page, count, free = (int.from_bytes(header[start:end]) for start, end in ((16, 18), (28, 32), (36, 40)))
    page = page if page > 1 else 1 << 16
    if not free and not read_tail(path, page).strip(b"\0"):
        size = _size_before_zeros(path)
    return size - size % page if size < page * count else None


def _size_before_zeros(path: Path) -> int:
    with path.open("rb") as file:
        for start in reversed(range(0, path.stat().st_size, _BLOCK_BYTES)):
            file.seek(start)
            if kept := len(file.read(_BLOCK_BYTES).rstrip(b"\0")):
                return start + kept
    return 0


def _trimmed(path: Path, size: int, progress: Progress) -> Path:
    """SQLite would fill up a cut page with zeros, and read rows from it."""

    def trim(folder: Path) -> Outcome:
        progress.report(_("Copying {file}").format(file=path.name))
        os.truncate(shutil.copyfile(path, folder / "data"), size)
        return Outcome()

    return shelved([path], trim)[0] / "data"
