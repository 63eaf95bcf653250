"""How the columns of a DataFrame are shown, sorted and searched in the window."""

import math
import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from viewer.model.arrays import NONE, Bools, Int64s, Ints
from viewer.present.sheet import MISSING, Column, Kind
from viewer.support.i18n import _
from viewer.support.units import US, not_recorded

_NUMBER = re.compile(r"(#)?([0-9][0-9,]{0,17})")


class TextCells:
    """Works on the distinct values, which are few even where the rows are many."""

    def __init__(self, column: Column, series: pd.Series, guessed: pd.Series | None) -> None:
        self.column = column
        self._series, self._guessed = series, guessed
        self._shown: dict[int, tuple[str, str | None]] = {}  # by code: a look-up in an Index is slow

    @cached_property
    def _coded(self) -> tuple[Ints, pd.Index]:
        """A missing value has the code -1, which picks the "" at the end. Guesses have codes of their own."""
        values = pd.Categorical(self._series)
        codes, names = (
            values.codes,
            values.categories.astype(str if self.column.kind is Kind.TEXT else object),
        )
        if self._guessed is not None:
            guessed = self._guessed.to_numpy(bool) & (codes >= 0)
            codes, names = codes + len(names) * guessed, names.append(names)
        return codes, names.append(pd.Index([""]))

    @cached_property
    def _labels(self) -> pd.Index:
        column, values = self.column, self._coded[1]
        if column.kind is Kind.TEXT and not (column.label or column.inferred_by):
            return values
        labels = [column.text(value) for value in values]
        if self._guessed is not None:
            guesses = slice(len(labels) // 2, -1)
            labels[guesses] = [_("{cause} (inferred)").format(cause=label) for label in labels[guesses]]
        return pd.Index(labels)

    @cached_property
    def _folded(self) -> pd.Index:
        return self._labels.str.lower()

    def text(self, row: int) -> str:
        return self._look(row)[0]

    def tooltip(self, row: int) -> str:
        return self.text(row)

    def colour(self, row: int) -> str | None:
        return self._look(row)[1]

    def matches(self, word: str) -> Bools:
        found = np.asarray(self._folded.str.contains(word, regex=False), bool)
        return found[self._coded[0]] if found.any() else np.zeros(len(self._series), bool)

    def order(self, descending: bool) -> Int64s:
        ranks = np.empty(len(self._folded), np.int64)
        ranks[self._folded.argsort()] = np.arange(len(ranks))
        return _order(ranks[self._coded[0]], np.asarray(self._folded == "")[self._coded[0]], descending)

    def _look(self, row: int) -> tuple[str, str | None]:
        code, colours = self._coded[0].item(row), self.column.colours
        if code not in self._shown:
            colour = colours.get(self._coded[1][code]) if colours else None
            self._shown[code] = (str(self._labels[code]), colour)
        return self._shown[code]


class NumberCells:
    def __init__(self, column: Column, series: pd.Series, origin_ns: int) -> None:
        self.column = column
        self._origin = column.zero(origin_ns)
        self._whole = isinstance(series.dtype, np.dtype) and series.dtype.kind in "iub"
        self._values = series.to_numpy(np.int64) if self._whole else series.to_numpy(float, na_value=np.nan)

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


def cells_of(column: Column, frame: pd.DataFrame, origin_ns: int) -> Cells:
    series = frame[column.key]
    if column.numeric:
        return NumberCells(column, series, origin_ns)
    return TextCells(column, series, frame.get(column.inferred_by))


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
