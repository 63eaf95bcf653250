"""Choosing the captures and sweeps to set side by side."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from viewer.support.i18n import _
from viewer.ui.compare.request import Candidate, candidates_in
from viewer.ui.compare.side_picker import disk_menu
from viewer.ui.runtime.jobs import Job
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Button, IconButton
from viewer.ui.widgets.layout import STRETCH, row
from viewer.ui.widgets.text import Label


class RunsPicker(Card):
    changed = Signal()
    failed = Signal(object)  # a ViewerError

    def __init__(self, candidates: list[Candidate]) -> None:
        super().__init__(_("Captures and sweeps"))
        self.job = Job(self)
        self.list = QListWidget()
        self.list.setAccessibleName(_("Captures and sweeps"))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._candidates: list[Candidate] = []
        add = Button(_("Add from disk"), icon_name="plus")
        add.setMenu(disk_menu(self, self.add_path))
        up = IconButton("chevron-up", _("Move up"), partial(self.move_current, -1))
        down = IconButton("chevron-down", _("Move down"), partial(self.move_current, 1))
        hint = _("Tick two or more. The first ticked one is the baseline. A folder can hold several runs.")
        self.body.addWidget(Label(hint, "caption", wrap=True))
        self.body.addWidget(self.list, 1)
        self.body.addLayout(row(add, STRETCH, up, down))
        self.offer(candidates, ticked=False)
        self.list.itemChanged.connect(self.changed)
        self.job.busy_changed.connect(self.changed)

    @property
    def chosen(self) -> list[Candidate]:
        states = (self.list.item(line).checkState() for line in range(self.list.count()))
        return [
            each
            for each, state in zip(self._candidates, states, strict=True)
            if state is Qt.CheckState.Checked
        ]

    def add_path(self, path: Path) -> None:
        self.job.start(partial(candidates_in, path), self.offer, self.failed.emit)

    def offer(self, candidates: list[Candidate], ticked: bool = True) -> None:
        for candidate in candidates:
            if candidate not in self._candidates:
                self._candidates.append(candidate)
                text = (
                    _("{label} (sweep)").format(label=candidate.label) if candidate.sweep else candidate.label
                )
                self.list.addItem(QListWidgetItem(text))
            state = Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked
            self.list.item(self._candidates.index(candidate)).setCheckState(state)

    def move_current(self, by: int) -> None:
        line = self.list.currentRow()
        if line >= 0 and 0 <= line + by < self.list.count():
            self._candidates.insert(line + by, self._candidates.pop(line))
            self.list.insertItem(line + by, self.list.takeItem(line))
            self.list.setCurrentRow(line + by)
