"""Reading a database's tables by whole columns."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from viewer.model.arrays import NONE, Int64s, Ints
from viewer.model.groups import factorise
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.readers.csv.cells import clean_text
from viewer.readers.database.pages import ROWID, UnusualRows, read_columns
from viewer.support.i18n import _
from viewer.support.progress import Progress

_ROWS_AT_ONCE = 200_000
SCHEMA = "sqlite_master"
_STRINGS = "STRING_IDS"
# Ids of the strings that say what a row is.
_NAME_COLUMNS = {"name", "taskType", "opName", "message", "component"}


class Database:
    """Tables and columns differ between releases, so one that is missing reads as empty or as NONE.

    So does a table that is not intact, since a part of its rows would give wrong totals. It joins `lost`.
    The names given to these methods are the code's own; nothing from the file is put into a statement.
    """

    def __init__(self, connection: sqlite3.Connection, file: Path, progress: Progress, is_cut: bool) -> None:
        self._connection, self._file = connection, file
        self.progress = progress
        self.is_cut = is_cut
        self.lost: set[str] = set()  # of the tables asked for so far
        # Views and virtual tables could run without end.
        listed = self._rows_up_to_damage(SCHEMA, "name", "WHERE type = 'table' AND rootpage > 0")
        self._tables = {str(name).lower() for (name,) in listed}

    def has(self, table: str) -> bool:
        return table.lower() in self._tables and table not in self.lost

    def is_intact(self, table: str) -> bool:
        """False too for a table that is absent, if the list of tables is itself in part lost."""
        if self.has(table) and self.is_cut:
            with self._losing(table):
                self._connection.execute(f"SELECT count(*) FROM {table} NOT INDEXED").fetchall()
        return self.has(table) or not self.lost & {table, SCHEMA}

    def columns(self, table: str) -> set[str]:
        listing = self._connection.execute(f"PRAGMA table_info({table})") if self.has(table) else ()
        return {str(row[1]).lower() for row in listing}

    def rows(
        self, table: str, *columns: str, distinct: bool = False, limit: int = -1
    ) -> list[tuple[Any, ...]]:
        if not self.has(table):
            return []
        chosen = ", ".join(self._or_null(table, columns))
        with self._losing(table):
            query = f"SELECT {'DISTINCT' * distinct} {chosen} FROM {table} NOT INDEXED LIMIT {limit}"
            return self._connection.execute(query).fetchall()
        return []

    def rows_where(self, table: str, column: str, value: object) -> list[dict[str, Any]]:
        if value is None or not self.has(table) or column.lower() not in {"rowid", *self.columns(table)}:
            return []
        with self._losing(f"{table} {column}"):  # other rows may still be found
            cursor = self._connection.execute(
                f"SELECT * FROM {table} WHERE {column} = ? LIMIT 1000", (value,)
            )
            return [dict(zip((entry[0] for entry in cursor.description), row, strict=True)) for row in cursor]
        return []

    def numbers(self, table: str, *columns: str, millionths: str = "") -> Rows:
        """`rowid` and the columns as int64, with NONE for NULL. One column may be read in millionths."""
        names = ("rowid", *columns)
        values = [np.empty(0, np.int64) for _name in names]
        with self._losing(table):
            if self.has(table):
                try:
                    values = self._from_pages(table, columns, millionths)
                except UnusualRows:
                    values = self._from_queries(table, columns, millionths)
        rows = Rows(dict(zip(names, values, strict=True)))
        if self._names_are_lost(rows):
            self.lost.add(table)
        return rows[:0] if table in self.lost else rows

    def texts(self, ids: Ints) -> Texts:
        """The strings with these ids, and "" for N/A or an unknown id."""
        codes, used = factorise(ids)
        return Texts.picked([clean_text(self.strings.get(number, "")) for number in used.tolist()], codes)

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
        """Of a damaged table those that are left: the device's names come first, and are enough for it."""
        rows = self.rows(_STRINGS, "id", "value")
        if _STRINGS in self.lost:
            rows = self._rows_up_to_damage(_STRINGS, "id, value")
        return {number: str(text) for number, text in rows if text is not None}

    @contextmanager
    def _losing(self, table: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError:
            raise  # a cancel, or a failure of the disk
        except sqlite3.DatabaseError:
            self.lost.add(table)

    def _rows_up_to_damage(self, table: str, columns: str, condition: str = "") -> list[tuple[Any, ...]]:
        """A cursor reads ahead, and so would drop the last sound row."""
        rows: list[tuple[Any, ...]] = []
        self._connection.create_function("keep", -1, lambda *row: rows.append(row))
        with self._losing(table):
            self._connection.execute(f"SELECT count(keep({columns})) FROM {table} {condition}").fetchall()
        return rows

    def _names_are_lost(self, rows: Rows) -> bool:
        strings = self.strings
        if self.has(_STRINGS):
            return False
        used = (np.unique(rows[column]).tolist() for column in _NAME_COLUMNS.intersection(rows))
        return any(number != NONE and number not in strings for numbers in used for number in numbers)

    def _or_null(self, table: str, columns: tuple[str, ...]) -> list[str]:
        """Some releases spell a column `total_allocated` and others `totalAllocated`."""
        present = self.columns(table)
        spellings = [(name.lower(), re.sub("(?=[A-Z])", "_", name).lower()) for name in columns]
        return [next((f"[{one}]" for one in pair if one in present), "NULL") for pair in spellings]

    def _from_pages(self, table: str, columns: tuple[str, ...], millionths: str) -> list[Int64s]:
        if self.is_cut or self.lost:
            raise UnusualRows
        layout = self._layout(table)
        places = dict(zip(columns, map(layout.get, self._or_null(table, columns)), strict=True))
        present = {"rowid": ROWID} | {name: place for name, place in places.items() if place is not None}
        if places.get(millionths) == ROWID:
            raise UnusualRows
        root = f"SELECT rootpage FROM {SCHEMA} WHERE type = 'table' AND name = ? COLLATE NOCASE"
        query = f"SELECT ({root}), (SELECT count(*) FROM {table} NOT INDEXED)"
        page, count = self._connection.execute(query, (table,)).fetchone()
        with self._file.open("rb", buffering=0) as file:
            values = read_columns(
                file, page, count, list(present.values()), places.get(millionths), self.progress
            )
        read = dict(zip(present, values, strict=True))
        return [read[name] if name in read else np.full(count, NONE) for name in ("rowid", *columns)]

    def _layout(self, table: str) -> dict[str, int]:
        """Each column's place in a stored row, by its name in brackets."""
        listing = self._connection.execute(f"PRAGMA table_xinfo({table})").fetchall()
        if not listing or any(row[6] or row[1].lower() == "rowid" for row in listing):
            raise UnusualRows  # generated columns shift the others
        # A primary key that needs no index is the rowid, and is not stored a second time.
        indexed = any(row[3] == "pk" for row in self._connection.execute(f"PRAGMA index_list({table})"))
        return {
            f"[{name.lower()}]": ROWID if is_key and not indexed else place
            for place, name, *_others, is_key, _generated in listing
        }

    def _from_queries(self, table: str, columns: tuple[str, ...], millionths: str) -> list[Int64s]:
        """SQLite joins whole numbers into one text several times faster than Python can fetch their rows."""
        joined = [
            f"group_concat(ifnull(CAST({column}{' * 1e6' * (name == millionths)} AS INTEGER), {NONE}))"
            for name, column in zip(columns, self._or_null(table, columns), strict=True)
        ]
        following = f"SELECT min(rowid) FROM {table} WHERE rowid > ?"
        batch = f"SELECT group_concat(rowid), {', '.join(joined)} FROM {table} WHERE rowid BETWEEN ? AND ?"
        parts = [[np.empty(0, np.int64)] for _column in range(len(columns) + 1)]
        last = -1
        while (first := self._connection.execute(following, (last,)).fetchone()[0]) is not None:
            self.progress.check()
            if first <= last:
                raise sqlite3.DatabaseError(_("its rows are out of order"))
            last = min(first + _ROWS_AT_ONCE, np.iinfo(np.int64).max)
            texts = self._connection.execute(batch, (first, last)).fetchone()
            for part, text in zip(parts, texts, strict=True):
                part.append(np.fromstring(text or "", np.int64, sep=","))
        return [np.concatenate(parts.pop(0)) for _column in range(len(parts))]
