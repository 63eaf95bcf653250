"""Reading a database without writing a byte beside it, and by whole columns."""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from viewer.model.arrays import NONE, Int64s, Ints
from viewer.readers.archives import uncompressed
from viewer.readers.archives.shelf import Outcome, shelved
from viewer.readers.csv.cells import categories_of, clean_text
from viewer.readers.text_files import damaged
from viewer.support.i18n import _
from viewer.support.progress import Progress

MAGIC = b"SQLite format 3\0"
_LOG_SUFFIXES = ("-wal", "-journal")
_ROWS_AT_ONCE = 200_000
_STEPS_BETWEEN_CHECKS = 200_000


class Database:
    """Tables and columns differ between releases, so one that is missing reads as empty or as NONE.

    The names given to these methods are the code's own; nothing from the file is put into a statement.
    """

    def __init__(self, connection: sqlite3.Connection, progress: Progress) -> None:
        self._connection = connection
        self.progress = progress
        # Views and virtual tables could run without end.
        listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        self._tables = {str(name).lower() for (name,) in connection.execute(listing)}

    def has(self, table: str) -> bool:
        return table.lower() in self._tables

    def columns(self, table: str) -> set[str]:
        listing = self._connection.execute(f"PRAGMA table_info({table})") if self.has(table) else ()
        return {str(row[1]).lower() for row in listing}

    def rows(
        self, table: str, *columns: str, distinct: bool = False, limit: int = -1
    ) -> list[tuple[Any, ...]]:
        if not self.has(table):
            return []
        chosen = ", ".join(self._or_null(table, columns))
        return self._connection.execute(
            f"SELECT {'DISTINCT' * distinct} {chosen} FROM {table} LIMIT {limit}"
        ).fetchall()

    def rows_where(self, table: str, column: str, value: object) -> list[dict[str, Any]]:
        if value is None or not self.has(table) or column.lower() not in {"rowid", *self.columns(table)}:
            return []
        cursor = self._connection.execute(f"SELECT * FROM {table} WHERE {column} = ? LIMIT 1000", (value,))
        return [dict(zip((entry[0] for entry in cursor.description), row, strict=True)) for row in cursor]

    def numbers(self, table: str, *columns: str, millionths: str = "") -> pd.DataFrame:
        """`rowid` and the columns as int64, with NONE for NULL. One column may be read in millionths."""
        parts: dict[str, list[Int64s]] = {name: [np.empty(0, np.int64)] for name in ("rowid", *columns)}
        for batch in self._batches(table, columns, millionths) if self.has(table) else ():
            for part, values in zip(parts.values(), batch, strict=True):
                part.append(values)
        return pd.DataFrame({name: np.concatenate(parts.pop(name)) for name in list(parts)}, copy=False)

    def texts(self, ids: Ints) -> pd.Categorical:
        """The strings with these ids, and "" for N/A or an unknown id."""
        codes, used = pd.factorize(ids)
        return categories_of([clean_text(self.strings.get(number, "")) for number in used.tolist()], codes)

    def facts(self) -> dict[str, Any]:
        """What the database says of its process, in the shape of profiler_info.json."""
        facts = {str(name): value for name, value in self.rows("META_DATA", "name", "value", limit=1000)}
        ranks = self.rows("RANK_DEVICE_MAP", "rankId", distinct=True, limit=2)
        if len(ranks) == 1:
            facts["rank_id"] = ranks[0][0]
        for (host,) in self.rows("HOST_INFO", "hostName", limit=1):
            facts["host_name"] = host
        return facts

    @cached_property
    def strings(self) -> dict[int, str]:
        return {
            number: str(text) for number, text in self.rows("STRING_IDS", "id", "value") if text is not None
        }

    def _or_null(self, table: str, columns: tuple[str, ...]) -> list[str]:
        """Some releases spell a column `total_allocated` and others `totalAllocated`."""
        present = self.columns(table)
        spellings = [(name.lower(), re.sub("(?=[A-Z])", "_", name).lower()) for name in columns]
        return [next((f"[{one}]" for one in pair if one in present), "NULL") for pair in spellings]

    def _batches(self, table: str, columns: tuple[str, ...], millionths: str) -> Iterator[list[Int64s]]:
        """SQLite joins whole numbers into one text several times faster than Python can fetch their rows."""
        joined = [
            f"group_concat(ifnull(CAST({column}{' * 1e6' * (name == millionths)} AS INTEGER), {NONE}))"
            for name, column in zip(columns, self._or_null(table, columns), strict=True)
        ]
        following = f"SELECT min(rowid) FROM {table} WHERE rowid > ?"
        batch = f"SELECT group_concat(rowid), {', '.join(joined)} FROM {table} WHERE rowid BETWEEN ? AND ?"
        last = -1
        while (first := self._connection.execute(following, (last,)).fetchone()[0]) is not None:
            self.progress.check()
            if first <= last:
                raise sqlite3.DatabaseError(_("its rows are out of order"))
            last = min(first + _ROWS_AT_ONCE, np.iinfo(np.int64).max)
            texts = self._connection.execute(batch, (first, last)).fetchone()
            yield [np.fromstring(text or "", np.int64, sep=",") for text in texts]


def logs_of(path: Path) -> list[Path]:
    """The files with changes that are not in the database yet."""
    logs = (path.with_name(path.name + suffix) for suffix in _LOG_SUFFIXES)
    return [log for log in logs if log.is_file() and log.stat().st_size]


@contextmanager
def open_database(path: Path, progress: Progress, with_log: bool = True) -> Iterator[Database]:
    try:
        # Read-only mode would still create -wal and -shm files; an immutable database needs none.
        address = (
            _file_address(_settled(path, logs_of(path) if with_log else [], progress))
            + "?mode=ro&immutable=1"
        )
        with closing(sqlite3.connect(address, uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.set_progress_handler(lambda: progress.cancelled, _STEPS_BETWEEN_CHECKS)
            yield Database(connection, progress)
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
        return uncompressed(path, progress)

    def merge(folder: Path) -> Outcome:
        progress.report(_("Copying {file}").format(file=path.name))
        for file in (path, *logs):
            shutil.copyfile(file, folder / ("data" + file.name.removeprefix(path.name)))
        with closing(sqlite3.connect(folder / "data")) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")
        return Outcome()

    return shelved([path, *logs], merge)[0] / "data"
