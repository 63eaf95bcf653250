"""What a capture is called, and where it goes."""

import re
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from viewer.store.library import new_capture_folder
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.ui.capture.fields import Form, Line, PathLine
from viewer.ui.widgets.text import set_tooltip

_RANGE = re.compile(r"([0-9]{1,4})(?:-([0-9]{1,4}))?")


class OutputForm(Form):
    def __init__(self) -> None:
        super().__init__()
        self.label = Line(_("Such as: eager, before the change"))
        self.folder = PathLine("folder", str(new_capture_folder().parent))
        self.all_files = QCheckBox(_("Also pull the tables that only other tools read"))
        set_tooltip(self.folder, _("Each capture gets a folder of its own in here."))
        self.add(_("Label"), self.label)
        self.add(_("Save in"), self.folder)
        self.add("", self.all_files)

    def new_destination(self) -> Path:
        return new_capture_folder(self.label.value, next(iter(self.folder.paths), None)).absolute()


def parse_ranks(text: str) -> tuple[int, ...]:
    """From "0, 4-7". Nothing stands for all."""
    ranks: set[int] = set()
    for part in filter(None, re.split(r"[\s,，、]+", re.sub(r"\s*-\s*", "-", text))):
        match = _RANGE.fullmatch(part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise ViewerError(part, _("These are not rank numbers."), _("Write them like 0, 4-7."))
        ranks.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return tuple(sorted(ranks))
