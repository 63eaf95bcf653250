"""CSV files that open rightly in Excel, and rows to paste into it."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.support.files import replacing

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_ROWS_AT_ONCE = 20_000


def write_csv(tables: Sequence[Rows], path: Path) -> None:
    """One below the other, in UTF-8 with a byte-order mark, without which Excel garbles Chinese."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(_lines(tables))


def tab_separated(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(_lines([rows]))
    return text.getvalue()


def as_cell_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return "'" + text if text.lstrip(" ").startswith(_FORMULA_START) else text


def _lines(tables: Sequence[Rows]) -> Iterator[Sequence[Any]]:
    names = list(dict.fromkeys(name for table in tables for name in table))
    yield [*map(as_cell_text, names)]
    for table in map(Rows.renumbered, tables):
        for first in range(0, len(table), _ROWS_AT_ONCE):
            part = table[first : first + _ROWS_AT_ONCE]
            yield from zip(*(_cells(part, name) for name in names), strict=True)


def _cells(rows: Rows, name: str) -> list[Any]:
    """None is written as an empty cell. A masked number reads None."""
    if (values := rows.columns.get(name)) is None:
        return [None] * len(rows)
    if isinstance(values, Texts):
        return list(values.converted(as_cell_text))
    cells: list[Any] = values.tolist()
    if values.dtype != object:
        return cells
    return [as_cell_text(cell) if isinstance(cell, str) else cell for cell in cells]
