"""A field for rank numbers."""

import re
from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from viewer.support.i18n import _
from viewer.ui.capture.fields import Line
from viewer.ui.widgets.layout import column
from viewer.ui.widgets.text import Label

_RANGE = re.compile(r"([0-9]{1,4})(?:-([0-9]{1,4}))?")


class RankLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.line = Line(_("All. To analyse and pull only some, list them: 0, 4-7"))
        self._complaint = Label(_("These are not rank numbers. Write them like 0, 4-7."), "danger", wrap=True)
        self.setLayout(column(self.line, self._complaint, spacing=3))
        self.setFocusProxy(self.line)
        self._complaint.hide()
        self.line.textChanged.connect(self._complaint.hide)

    def set_ranks(self, ranks: Iterable[int]) -> None:
        self.line.setText(", ".join(map(str, ranks)))

    def read(self) -> tuple[int, ...] | None:
        """None after complaining."""
        ranks = parse_ranks(self.line.text())
        self._complaint.setVisible(ranks is None)
        return ranks


def parse_ranks(text: str) -> tuple[int, ...] | None:
    """From "0, 4-7". Empty stands for all, and None for a text that is no such list."""
    ranks: set[int] = set()
    for part in filter(None, re.split(r"[\s,，、]+", re.sub(r"\s*-\s*", "-", text))):
        match = _RANGE.fullmatch(part)
        if not match or not (numbers := range(int(match[1]), int(match[2] or match[1]) + 1)):
            return None
        ranks.update(numbers)
    return tuple(sorted(ranks))
