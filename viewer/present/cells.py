"""Tables ready to show. HTML, Markdown, the terminal and the window all present these."""

from dataclasses import dataclass

from viewer.model.arrays import Span
from viewer.support.units import not_recorded


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # what the text stands for, and what it sorts by
    detail: str = ""  # small print below the text
    tone: str = ""  # "better", "worse", "late" or "muted"
    colour: str = ""  # of a swatch before the text, or of the bar
    bar: float | None = None  # a share, drawn beside the text
    span: Span | None = None  # where it opens on the timeline, counted from the rank's first event
    address: str = ""  # where it leads in the HTML report


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool = False
    tooltip: str = ""


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    columns: list[Column]
    rows: list[list[Cell]]
    note: str = ""  # shown below the rows, or in place of them
    searchable: bool = False
    sortable: bool = True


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


def missing_cell() -> Cell:
    return Cell(not_recorded(), tone="muted")


def facts_table(key: str, title: str, facts: list[tuple[str, str]], note: str = "") -> Table:
    rows = [[Cell(name, tone="muted"), Cell(value) if value else missing_cell()] for name, value in facts]
    return Table(key, title, [], rows, note)
