"""The form of what the drawer shows."""

from dataclasses import dataclass
from typing import NamedTuple

from viewer.model.arrays import NONE
from viewer.ui.views.timeline.items import Source

MOST_ROWS = 200


class Fact(NamedTuple):
    cells: tuple[str, ...]
    slice: int = NONE  # where a click leads
    colour: str = ""
    source: Source | None = None  # of the slice, if that is not the rank that is described


@dataclass(frozen=True)
class Section:
    headings: tuple[str, ...]
    facts: list[Fact]
    empty_text: str = ""
    wide_column: int = 1
