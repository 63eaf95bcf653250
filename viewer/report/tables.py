"""Tables ready to show. HTML, Markdown, the terminal and the window all present these."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from viewer.model.arrays import NONE, Span
from viewer.support.units import format_count, format_duration, format_share, not_recorded


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # what the text stands for, and what it sorts by
    detail: str = ""  # small print below the text
    tone: str = ""  # "better", "worse" or "muted"
    colour: str = ""  # of a swatch before the text, or of the bar
    bar: float | None = None  # a share, drawn beside the text
    span: Span | None = None  # where it opens on the timeline, counted from the rank's first event


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool = False


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    columns: list[Column]
    rows: list[list[Cell]]
    note: str = ""  # shown below the rows, or in place of them
    searchable: bool = False


@dataclass(frozen=True)
class Segment:
    """A part of a stacked bar."""

    title: str
    share: float  # of the bar's full length
    colour: str


def text_columns(*titles: str) -> list[Column]:
    return [Column(title) for title in titles]


def number_columns(*titles: str) -> list[Column]:
    return [Column(title, numeric=True) for title in titles]


def text_cell(text: object) -> Cell:
    return Cell(str(text)) if text else Cell("–", tone="muted")


def duration_cell(ns: Any) -> Cell:
    return _number_cell(None if ns == NONE else ns, format_duration)


def count_cell(count: Any) -> Cell:
    return _number_cell(count, lambda value: format_count(int(value)))


def share_cell(share: Any, colour: str = "") -> Cell:
    cell = _number_cell(share, format_share)
    return cell if cell.value is None else Cell(cell.text, cell.value, colour=colour, bar=cell.value)


def missing_cell() -> Cell:
    return Cell(not_recorded(), tone="muted")


def _number_cell(value: Any, formatter: Callable[[float], str]) -> Cell:
    if value is None or math.isnan(value):
        return missing_cell()
    return Cell(formatter(value), int(value) if value == int(value) else round(float(value), 6))
