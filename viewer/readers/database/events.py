"""The timed rows of several tables, gathered to become one set of slices."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from viewer.model.arrays import Int32s, Int64s, Ints
from viewer.model.groups import factorise
from viewer.model.rows import Rows
from viewer.model.slices import Lane, Slices, build_slices
from viewer.model.texts import Texts
from viewer.readers.timeline import plausible
from viewer.readers.trace.names import without_address

_COLUMNS = ("lane", "start", "end", "name", "origin")


class Origin(IntEnum):
    """The table of a slice's row. A slice's origin is `rowid * len(Origin) + table`."""

    PYTORCH_API = 0
    CANN_API = 1
    GC_RECORD = 2
    MSTX_EVENTS = 3
    TASK = 4
    COMMUNICATION_OP = 5


class EventList:
    def __init__(self) -> None:
        self.skipped = 0
        self._lanes: dict[Lane, int] = {}
        self._names: dict[str, int] = {}
        self._columns: list[list[np.ndarray]] = [[] for _name in _COLUMNS]
        self._anchors = np.empty(0, np.int64)
        self._count = 0

    def tame(self, rows: Rows) -> Rows:
        """The rows whose times are sane beside each other and beside the tables read before."""
        start, end = rows["startNs"], rows["endNs"]
        known = len(self._anchors)
        good = plausible(np.concatenate([self._anchors, start]), np.concatenate([self._anchors, end]))[known:]
        good &= (start >= 0) & (end < 2**62)
        self._anchors = np.concatenate([self._anchors, start[good][:: len(start) // 10_000 + 1]])
        self.skipped += int((~good).sum())
        return rows if good.all() else rows[good]

    def lanes_for(self, keys: Ints, lane_of: Callable[[int], Lane]) -> Int32s:
        codes, distinct = factorise(keys)
        numbers = [self._lanes.setdefault(lane_of(key), len(self._lanes)) for key in distinct.tolist()]
        return np.array(numbers, np.int32)[codes]

    def add(self, rows: Rows, lane: Int32s, name: Texts, table: Origin) -> Int64s:
        """Returns the number of each row among all events, which `build` turns into its slice."""
        names = [self._names.setdefault(without_address(text), len(self._names)) for text in name.names]
        values = (
            lane,
            rows["startNs"],
            rows["endNs"],
            np.array(names, np.int32)[name.codes],
            rows["rowid"] * len(Origin) + table,
        )
        for column, part in zip(self._columns, values, strict=True):
            column.append(part)
        self._count += len(rows)
        return np.arange(self._count - len(rows), self._count)

    def mark(self) -> tuple[int, int]:
        return len(self._lanes), len(self._columns[0])

    def go_back(self, mark: tuple[int, int]) -> None:
        """Drop the lanes and events that were added since the mark."""
        lanes, parts = mark
        self._lanes = {lane: number for lane, number in self._lanes.items() if number < lanes}
        self._columns = [column[:parts] for column in self._columns]
        self._count = sum(map(len, self._columns[0]))

    def build(self) -> tuple[Slices, Int32s]:
        columns = {name: np.concatenate(self._columns.pop(0)) for name in _COLUMNS}
        return build_slices(list(self._lanes), columns, list(self._names))
