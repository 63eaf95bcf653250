"""The page that asks which of a folder's runs to open."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from viewer.support.i18n import _, ngettext
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, centred, column, holding, row
from viewer.ui.widgets.text import Label, plain_tooltip
from viewer.ui.widgets.theme import GAP

if TYPE_CHECKING:
    from viewer.readers.source import Run


class RunChoice(QWidget):
    chosen = Signal(object)  # a Run
    cancelled = Signal()

    def __init__(self, runs: list[Run]) -> None:
        super().__init__()
        self.runs = runs
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels([_("Run"), _("Ranks"), _("Format")])
        self.list.setMinimumHeight(260)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for run in runs:
            item = QTreeWidgetItem(self.list, [run.label, str(len(run.ranks)), run.ranks[0].format.label])
            item.setToolTip(0, plain_tooltip(str(run.path)))
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self.list.itemActivated.connect(self._choose)
        title = ngettext("This folder holds {count} run", "This folder holds {count} runs", len(runs))
        content = column(
            Label(title.format(count=len(runs)), "title"),
            Label(_("They were profiled separately. Choose the one to open."), "muted", wrap=True),
            self.list,
            row(
                STRETCH, Button(_("Cancel"), self.cancelled.emit), Button(_("Open"), self._choose, "primary")
            ),
            spacing=GAP,
        )
        self.setLayout(column(centred(holding(content), 760, middle=True)))
        self.setFocusProxy(self.list)

    def _choose(self) -> None:
        self.chosen.emit(self.runs[self.list.currentIndex().row()])
