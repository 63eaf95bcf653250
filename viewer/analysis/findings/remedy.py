"""A row of the remedy tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from viewer.analysis.findings.server import Server
from viewer.releases.edits import Edit

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Remedy:
    """It suits a server when all its conditions hold, and its edit is possible and changes the line."""

    text: str
    command: str = ""  # something to copy that is no part of the launch line
    when: Callable[[Server], object] = lambda _server: True
    needs: tuple[str, ...] = ()  # values of the finding that must be true
    edit: Edit | Callable[[Server, Values], Edit] | None = None
    goes_on: bool = False  # the next row that suits is added to it
