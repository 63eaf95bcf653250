"""A filled table: its rows, and what its columns mean."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from viewer.model.rows import Rows
from viewer.support.i18n import _
from viewer.support.prose import shortened
from viewer.support.units import MS, SECOND, format_duration, format_share, format_size

MISSING = "–"

_LONGEST_CELL = 10_000  # the names of templated C++ kernels reach thousands, and are copied from here


class Kind(StrEnum):
    """A column's unit."""

    TEXT = "text"
    FLAG = "flag"  # true or false
    COUNT = "count"
    STEP = "step"  # a row of `Profile.steps`. People count steps from 1, and so does the CSV
    NUMBER = "number"
    DURATION = "duration"  # nanoseconds
    TIME = "time"  # nanoseconds since the epoch, shown from the sheet's origin
    SHARE = "share"  # 0 to 1, drawn with a bar
    SIZE = "size"  # bytes


@dataclass(frozen=True)
class Column:
    """NaN, and NONE in a column of integers, read as not recorded."""

    key: str
    title: str
    kind: Kind = Kind.TEXT
    tooltip: str = ""
    visible: bool = True  # at first in the window, and in reports. The CSV has every column
    label: Callable[[str], str] | None = None  # for text: what to show for a stored value other than ""
    colours: Mapping[str, str] | None = None  # for text: a swatch for each stored value
    inferred_by: str = ""  # for text: the key of a column of flags, set where this value is a guess
    csv_name: str = ""  # where that is not the key

    @property
    def numeric(self) -> bool:
        return self.kind not in (Kind.TEXT, Kind.FLAG)

    def zero(self, origin_ns: int) -> int:
        """The stored value that people see as 0."""
        return {Kind.TIME: origin_ns, Kind.STEP: -1}.get(self.kind, 0)

    def text(self, value: Any) -> str:
        """A number must count from `zero` already."""
        if self.kind is Kind.TEXT:
            return shortened(str(self.label(value) if self.label and value else value), _LONGEST_CELL)
        return _FORMATS[self.kind](value)


@dataclass(frozen=True)
class Sheet:
    """Python gets `rows` as they are. Every other surface shows those of `columns` that the rows have."""

    rows: Rows
    columns: Sequence[Column]
    origin_ns: int = 0  # the zero of its TIME columns, usually `profile.origin_ns`
    missing: str | None = None  # why the capture cannot fill it, and the setting that records it
    notes: Sequence[str] = ()  # what to bear in mind when reading it
    empty: str = ""  # what it means that there is no row

    @property
    def telling_columns(self) -> list[Column]:
        """Without those that the capture never fills, which would be blank stripes. The notes say why."""
        rows = self.rows
        blank = [key for key, texts in rows.coded_texts.items() if len(rows) and (texts == "").all()]
        return [column for column in self.columns if column.key in rows and column.key not in blank]


def format_time(ns: float) -> str:
    """A place in a capture, to the microsecond."""
    return f"{ns / SECOND:,.6f} s" if abs(ns) >= SECOND else f"{ns / MS:.3f} ms"


_FORMATS: dict[Kind, Callable[[Any], str]] = {
    Kind.FLAG: lambda value: _("Yes") if value else "",
    Kind.COUNT: "{:,.0f}".format,
    Kind.STEP: "{:,.0f}".format,
    Kind.NUMBER: lambda value: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}",
    Kind.DURATION: format_duration,
    Kind.TIME: format_time,
    Kind.SHARE: format_share,
    Kind.SIZE: format_size,
}
