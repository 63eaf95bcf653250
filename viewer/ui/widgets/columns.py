"""How the columns of a DataFrame are shown, sorted, searched and exported."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from viewer.model.arrays import NONE, Bools, Int64s, Ints
from viewer.support.units import MS, SECOND, US, format_duration, format_share, format_size, not_recorded

MISSING = "–"


class Kind(StrEnum):
    TEXT = "text"
    COUNT = "count"
    NUMBER = "number"
    DURATION = "duration"  # nanoseconds
    TIME = "time"  # nanoseconds since the epoch, shown from the table's origin
    SHARE = "share"  # 0 to 1, drawn with a bar
    SIZE = "size"  # bytes


@dataclass(frozen=True)
class Column:
    """NaN, and NONE in a column of integers, read as not recorded."""

    key: str
    title: str
    kind: Kind = Kind.TEXT
    tooltip: str = ""
    visible: bool = True
    label: Callable[[str], str] | None = None  # for text: what to show for a stored value other than ""
    colours: Mapping[str, str] | None = None  # for text: a swatch for each stored value


def format_time(ns: float) -> str:
    """A place in a capture, to the microsecond."""
    return f"{ns / SECOND:,.6f} s" if abs(ns) >= SECOND else f"{ns / MS:.3f} ms"


_FORMATS: dict[Kind, Callable[[Any], str]] = {
    Kind.COUNT: "{:,.0f}".format,
    Kind.NUMBER: lambda value: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}",
    Kind.DURATION: format_duration,
    Kind.TIME: format_time,
    Kind.SHARE: format_share,
    Kind.SIZE: format_size,
}
_EXPORT_UNITS = {
    Kind.DURATION: ("µs", US),
    Kind.TIME: ("µs", US),
    Kind.SHARE: ("%", 0.01),
    Kind.SIZE: ("B", 1),
}


class TextCells:
    """Works on the distinct values, which are few even where the rows are many."""

    def __init__(self, column: Column, series: pd.Series) -> None:
        self.column = column
        self._series = series
        self._shown: dict[int, tuple[str, str | None]] = {}  # by code: a look-up in an Index is slow

    @cached_property
    def _coded(self) -> tuple[Ints, pd.Index]:
        """A missing value has the code -1, which picks the "" at the end."""
        values = pd.Categorical(self._series)
        return values.codes, values.categories.astype(str).append(pd.Index([""]))

    @cached_property
    def _labels(self) -> pd.Index:
        label = self.column.label
        return pd.Index([value and label(value) for value in self._coded[1]]) if label else self._coded[1]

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

    def exported(self, rows: Int64s) -> pd.Series:
        return pd.Series(self._labels.take(self._coded[0][rows]), name=self.column.title)

    def _look(self, row: int) -> tuple[str, str | None]:
        code, colours = self._coded[0].item(row), self.column.colours
        if code not in self._shown:
            colour = colours.get(self._coded[1][code]) if colours else None
            self._shown[code] = (str(self._labels[code]), colour)
        return self._shown[code]


class NumberCells:
    def __init__(self, column: Column, series: pd.Series, origin_ns: int) -> None:
        self.column = column
        self._origin = origin_ns if column.kind == Kind.TIME else 0
        self._whole = isinstance(series.dtype, np.dtype) and series.dtype.kind in "iub"
        self._values = series.to_numpy(np.int64) if self._whole else series.to_numpy(float, na_value=np.nan)

    def value(self, row: int) -> float | None:
        value: float = self._values.item(row)
        return None if (value == NONE if self._whole else math.isnan(value)) else value - self._origin

    def text(self, row: int) -> str:
        value = self.value(row)
        return MISSING if value is None else _FORMATS[self.column.kind](value)

    def tooltip(self, row: int) -> str:
        value = self.value(row)
        if value is None:
            return not_recorded()
        return f"{value / US:,.3f} µs" if self.column.kind in (Kind.DURATION, Kind.TIME) else ""

    def order(self, descending: bool) -> Int64s:
        return _order(self._values, self._missing(self._values), descending)

    def exported(self, rows: Int64s) -> pd.Series:
        unit, size = _EXPORT_UNITS.get(self.column.kind, ("", 1))
        values = self._values[rows]
        series = pd.Series(values - self._origin, dtype="Int64" if self._whole and size == 1 else float)
        series = series if size == 1 else (series / size).round(6)
        title = f"{self.column.title} ({unit})" if unit else self.column.title
        return series.mask(self._missing(values)).rename(title)

    def _missing(self, values: NDArray[Any]) -> Bools:
        return np.asarray(values == NONE if self._whole else np.isnan(values))


Cells = TextCells | NumberCells


def cells_of(column: Column, frame: pd.DataFrame, origin_ns: int) -> Cells:
    series = frame[column.key]
    return TextCells(column, series) if column.kind == Kind.TEXT else NumberCells(column, series, origin_ns)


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
