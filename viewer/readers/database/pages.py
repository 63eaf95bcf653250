"""Whole numbers straight from a table's pages, several times faster than SQLite hands them over.

Only the plain rows that the profiler writes are decoded. Anything else, damage included, is left to SQLite.
The layout is that of https://www.sqlite.org/fileformat2.html, "B-tree Pages" and "Record Format".
"""

from collections.abc import Iterator, Sequence
from io import RawIOBase
from itertools import pairwise

import numpy as np

from viewer.model.arrays import NONE, Int64s
from viewer.support.progress import Progress
from viewer.support.workers import core_count, map_in_threads

ROWID = -1  # in place of a column's number

_INTERIOR, _LEAF = 5, 13
_HEADER_BYTES = {_INTERIOR: 12, _LEAF: 8}
_BYTES_AT_ONCE = 1 << 21
_MOST_THREADS = 4
_MOST_LEVELS = 20
# A row with more than a page's usable size less this goes on in other pages.
_OVERFLOW_MARGIN = 35
_MOST_VARINT_BYTES = 8

# By serial type. Each value is the top of eight bytes, shifted down, or else a constant.
_NULL, _REAL, _ONE, _TIME_TEXT = 0, 7, 9, 51
_TIME_DIGITS = 19
_UNREADABLE = 1 << 20  # larger than any row
_SIZE = np.array([0, 1, 2, 3, 4, 6, 8, 8, 0, 0, _UNREADABLE, _UNREADABLE, *(np.arange(244) // 2)])
_SIZE[128:] = _UNREADABLE  # these types go on in a second byte
_SHIFT = 64 - 8 * _SIZE[: _ONE + 1].clip(1)
_CONSTANT = np.array([NONE, 0, 0, 0, 0, 0, 0, 0, 0, 1])


class UnusualRows(Exception):
    """The table is for SQLite to read."""


def read_columns(
    file: RawIOBase, root: int, count: int, columns: Sequence[int], millionths: int | None, progress: Progress
) -> list[Int64s]:
    """These columns of a table with `count` rows, as SQLite would cast them, and with NONE for NULL."""
    whole = [np.empty(count, np.int64) for _column in columns]
    done, last, threads = 0, -1, min(core_count(), _MOST_THREADS)

    def decoded(pages: "_Pages", running: Progress) -> dict[int, Int64s]:
        return pages.records(columns, millionths)

    try:
        for _pages, values in map_in_threads(decoded, _Tree(file, root).leaves(), threads):
            progress.check()
            rowid = values[ROWID]
            _require(done + len(rowid) <= count and rowid[0] > last and (rowid[1:] > rowid[:-1]).all())
            for target, column in zip(whole, columns, strict=True):
                target[done : done + len(rowid)] = values[column]
            done, last = done + len(rowid), rowid[-1]
    except (IndexError, OSError) as error:
        raise UnusualRows from error
    _require(done == count)
    return whole


class _Tree:
    def __init__(self, file: RawIOBase, root: int) -> None:
        self._file, self._root = file, root
        file.seek(0)
        header = file.read(21) or b""
        size = int.from_bytes(header[16:18])
        self._size = size if size > 1 else 1 << 16
        self._usable = self._size - header[20]
        self._page_count = file.seek(0, 2) // self._size

    def leaves(self) -> Iterator["_Pages"]:
        level = np.array([self._root])
        for _depth in range(_MOST_LEVELS):
            _require(len(level) <= self._page_count and level.min() > 1 and level.max() <= self._page_count)
            count = _BYTES_AT_ONCE // self._size
            runs = (self._read(level[first : first + count]) for first in range(0, len(level), count))
            if self._read(level[:1]).bytes[0] == _LEAF:
                yield from runs
                return
            level = np.concatenate([pages.children() for pages in runs])
        raise UnusualRows

    def _read(self, numbers: Int64s) -> "_Pages":
        data = np.empty(len(numbers) * self._size + 8, np.uint8)  # the last value is read as eight bytes
        breaks = np.flatnonzero(np.diff(numbers) != 1) + 1
        for first, stop in pairwise([0, *breaks.tolist(), len(numbers)]):
            self._file.seek((int(numbers[first]) - 1) * self._size)
            run = data[first * self._size : stop * self._size].data
            _require(self._file.readinto(run) == len(run))
        return _Pages(data, np.arange(len(numbers)) * self._size, self._usable)


class _Pages:
    def __init__(self, data: np.ndarray, starts: Int64s, usable: int) -> None:
        self.bytes, self._starts, self._usable = data, starts, usable

    def children(self) -> Int64s:
        cells, counts = self._cells(_INTERIOR)
        rightmost = self._at(self._starts + 8, ">u4")
        return np.insert(self._at(cells, ">u4"), np.cumsum(counts), rightmost)

    def records(self, columns: Sequence[int], millionths: int | None) -> dict[int, Int64s]:
        cells, counts = self._cells(_LEAF)
        length, at = self._varints(cells)
        rowid, start = self._varints(at)
        end = start + length
        _require(length.max() <= self._usable - _OVERFLOW_MARGIN)
        _require((end <= np.repeat(self._starts + self._usable, counts)).all())
        header = self.bytes[start]
        needed = max(columns, default=ROWID) + 1
        # A row from before a column was added lacks it, and has a default that only the schema knows.
        _require(needed < header.min() and header.max() < 0x80)
        values, at = {ROWID: rowid}, start + header
        for column in range(needed):
            kind = self.bytes[column + 1 :].take(start)
            if column in columns:
                values[column] = self._values(at, kind, 1e6 if column == millionths else None)
            at += _SIZE.take(kind)
        _require(np.where(header == needed + 1, at == end, at <= end).all())
        return values

    def _cells(self, kind: int) -> tuple[Int64s, Int64s]:
        """Where each cell starts, and how many each page has."""
        counts = self._at(self._starts + 3, ">u2")
        lowest = _HEADER_BYTES[kind] + 2 * counts
        _require(((self.bytes[self._starts] == kind) & (counts > 0) & (lowest < self._usable)).all())
        firsts = np.cumsum(counts) - counts
        slots = np.repeat((self._starts + _HEADER_BYTES[kind]) // 2 - firsts, counts) + np.arange(
            counts.sum()
        )
        offsets = self.bytes.view(">u2").take(slots).astype(np.int64)
        _require((np.minimum.reduceat(offsets, firsts) >= lowest).all() and offsets.max() <= self._usable - 4)
        return np.repeat(self._starts, counts) + offsets, counts

    def _varints(self, at: Int64s) -> tuple[Int64s, Int64s]:
        """The numbers that start here, and where each ends."""
        byte = self.bytes.take(at)
        value, at = (byte & 0x7F).astype(np.int64), at + 1
        going_on = byte >= 0x80
        for _byte in range(_MOST_VARINT_BYTES):
            if not going_on.any():
                return value, at
            byte = self.bytes.take(at)
            longer = value << 7 | byte & 0x7F
            value = longer if going_on.all() else np.where(going_on, longer, value)
            at += going_on
            going_on &= byte >= 0x80
        raise UnusualRows

    def _values(self, at: Int64s, kind: np.ndarray, factor: float | None) -> Int64s:
        lowest, highest = kind.min(), kind.max()
        if highest > _ONE:
            _require(factor is None and (kind == _TIME_TEXT).all())
            return self._times(at)
        whole = self._at(at, ">i8")
        whole >>= _SHIFT[lowest] if lowest == highest else _SHIFT.take(kind)
        if lowest == _NULL or highest > _REAL:
            without_bytes = np.flatnonzero((kind == _NULL) | (kind > _REAL))
            whole[without_bytes] = _CONSTANT.take(kind[without_bytes])
        is_real = kind == _REAL
        if factor is None and not is_real.any():
            return whole
        with np.errstate(over="ignore", invalid="ignore"):
            real = np.where(is_real, whole.view(np.float64), whole) * (factor or 1)
        _require((np.abs(real) < 2**63).all())
        return np.where(is_real if factor is None else kind != _NULL, real.astype(np.int64), whole)

    def _times(self, at: Int64s) -> Int64s:
        """The framework's times are texts, of nanoseconds since 1970."""
        digits = self._windows(f"V{_TIME_DIGITS}")[at].view(np.uint8).reshape(-1, _TIME_DIGITS) - ord("0")
        _require(digits.max() <= 9 and digits[:, 0].max() < 9)
        times: Int64s = np.einsum("ij,j", digits, 10 ** np.arange(_TIME_DIGITS)[::-1])
        return times

    def _at(self, places: Int64s, dtype: str) -> Int64s:
        return self._windows(dtype)[places].astype(np.int64)

    def _windows(self, dtype: str) -> np.ndarray:
        """A value of this type at every byte."""
        return np.ndarray(len(self.bytes) - np.dtype(dtype).itemsize + 1, dtype, self.bytes, strides=(1,))


def _require(condition: bool | np.bool_) -> None:
    if not condition:
        raise UnusualRows
