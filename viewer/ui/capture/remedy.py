"""A remedy, with each command in it set apart to be copied."""

import re

from PySide6.QtWidgets import QWidget

from viewer.ui.capture.option_names import with_field_names
from viewer.ui.widgets.controls import CommandLine
from viewer.ui.widgets.layout import column, holding
from viewer.ui.widgets.text import Label

# A command follows a colon and runs to the end of its line, in any language.
_COMMAND = re.compile(
    r"(?<=[:：])\s*((?:(?:[A-Z_]+=\S+ )*vllm serve|ssh-keygen|ascend-viewer) .*)$", re.MULTILINE
)


def has_command(remedy: str) -> bool:
    return bool(_COMMAND.search(remedy))


def remedy_view(remedy: str) -> QWidget:
    parts = [
        CommandLine(part) if place % 2 else Label(with_field_names(part.strip()), wrap=True, selectable=True)
        for place, part in enumerate(_COMMAND.split(remedy))
        if part.strip()
    ]
    return holding(column(*parts, spacing=4))
