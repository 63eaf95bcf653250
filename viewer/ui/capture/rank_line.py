"""A field for rank numbers."""

from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from viewer.remote.options import parse_ranks
from viewer.support.i18n import _
from viewer.ui.capture.fields import Line
from viewer.ui.widgets.layout import column
from viewer.ui.widgets.text import Label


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
