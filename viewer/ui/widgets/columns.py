"""How a table's columns are shown, sorted and searched in the window."""

import math
import re
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from viewer.model.arrays import NONE, Bools, Int64s, Ints
from viewer.model.rows import Rows
from viewer.present.sheet import MISSING, Column, Kind
from viewer.support.arrow import from_arrow, texts_to_arrow
from viewer.support.i18n import _
from viewer.support.units import US, not_recorded

_NUMBER = re.compile(r"(#)?([0-9][0-9,]{0,17})")


class TextCells:
    """Works on the distinct values, which are few even where the rows are many."""

    def __init__(self, column: Column, rows: Rows) -> None:
        self.column = column
        self._rows = rows

    @cached_property
    def _coded(self) -> tuple[Ints, list[Any]]:
        """Guesses have codes of their own."""
        key, guessed = self.column.key, self.column.inferred_by
        if self.column.kind is Kind.FLAG:
            return self._rows[key].astype(np.int8), [False, True]
        texts = self._rows.texts(key)
        if guessed in self._rows:
            return texts.codes + len(texts.names) * self._rows[guessed], texts.names * 2
        return texts.codes, texts.names

    @cached_property
    def _labels(self) -> list[str]:
        column, values = self.column, self._coded[1]
        if column.kind is Kind.TEXT and not (column.label or column.inferred_by):
            return values
        labels = [column.text(value) for value in values]
        if column.inferred_by in self._rows:
            guesses = slice(len(labels) // 2, None)
            labels[guesses] = [_("{cause} (inferred)").format(cause=label) for label in labels[guesses]]
        return labels

    @cached_property
    def _folded(self) -> pa.Array:
        return pc.utf8_lower(texts_to_arrow(self._labels))

    def text(self, row: int) -> str:
        return self._labels[self._code(row)]

    def tooltip(self, row: int) -> str:
        return self.text(row)

    def colour(self, row: int) -> str | None:
        return self.column.colours.get(self._coded[1][self._code(row)]) if self.column.colours else None

    def matches(self, word: str) -> Bools:
        found = from_arrow(pc.match_substring(self._folded, word))
        return found[self._coded[0]] if found.any() else np.zeros(len(self._rows), bool)

    def order(self, descending: bool) -> Int64s:
        ranks = np.empty(len(self._folded), np.int64)
        ranks[from_arrow(pc.sort_indices(self._folded))] = np.arange(len(ranks))
        blank = from_arrow(pc.binary_length(self._folded)) == 0
        return _order(ranks[self._coded[0]], blank[self._coded[0]], descending)

    def _code(self, row: int) -> int:
        return self._coded[0].item(row)


class NumberCells:
    def __init__(self, column: Column, values: NDArray[Any], origin_ns: int) -> None:
        self.column = column
        self._origin = column.zero(origin_ns)
        self._whole = values.dtype.kind in "iub"
        self._values = values.astype(np.int64 if self._whole else float, copy=False)

    def value(self, row: int) -> float | None:
        value: float = self._values.item(row)
        return None if (value == NONE if self._whole else math.isnan(value)) else value - self._origin

    def text(self, row: int) -> str:
        value = self.value(row)
        return MISSING if value is None else self.column.text(value)

    def tooltip(self, row: int) -> str:
        value = self.value(row)
        if value is None:
            return not_recorded()
        return f"{value / US:,.3f} µs" if self.column.kind in (Kind.DURATION, Kind.TIME) else ""

    def matches(self, word: str) -> Bools:
        """A count or a step that is the word, with or without commas. `#12` is only a step."""
        number = _NUMBER.fullmatch(word)
        kinds = (Kind.STEP,) if number and number[1] else (Kind.STEP, Kind.COUNT)
        if not (number and self.column.kind in kinds and (self.column.visible or number[1])):
            return np.zeros(len(self._values), bool)
        wanted = int(number[2].replace(",", "")) + self._origin
        return np.asarray((self._values == wanted) & (wanted != NONE))

    def order(self, descending: bool) -> Int64s:
        return _order(self._values, self._missing(self._values), descending)

    def _missing(self, values: NDArray[Any]) -> Bools:
        return np.asarray(values == NONE if self._whole else np.isnan(values))


Cells = TextCells | NumberCells


def cells_of(column: Column, frame: Rows, origin_ns: int) -> Cells:
    return NumberCells(column, frame[column.key], origin_ns) if column.numeric else TextCells(column, frame)


def _order(values: NDArray[Any], missing: Bools, descending: bool) -> Int64s:
    """Row numbers by value; missing values come last either way."""
    rows = np.flatnonzero(~missing)
    keys = -values[rows] if descending else values[rows]
    bits = len(values).bit_length()
    if len(rows) and keys.dtype.kind == "i" and (int(keys.max()) - int(keys.min())) >> (63 - bits) == 0:
        # With the row number in the low bits, NumPy's vectorised sort is stable and several times faster.
        rows = np.sort((keys - keys.min()) << bits | rows) & ((1 << bits) - 1)
    else:
        rows = rows[np.argsort(keys)]
    return np.concatenate([rows, np.flatnonzero(missing)])
