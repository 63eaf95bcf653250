"""Choosing one side of a comparison: its capture, repeats of it, and benchmark results."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QListWidget, QMenu, QWidget

from viewer import api
from viewer.readers.sidecars.bench_results import read_bench_results
from viewer.readers.source import Run
from viewer.store.sweeps import sweep_folder
from viewer.support.i18n import _
from viewer.ui.compare.request import Candidate, SideRequest
from viewer.ui.runtime.jobs import Job
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Button, IconButton
from viewer.ui.widgets.layout import STRETCH, row
from viewer.ui.widgets.text import Label, without_mnemonics


class SidePicker(Card):
    changed = Signal()
    failed = Signal(object)  # a ViewerError
    sweep_chosen = Signal(object)  # its Path

    def __init__(self, title: str, candidates: list[Candidate]) -> None:
        super().__init__(title)
        self.job = Job(self)
        self.choice = QComboBox(placeholderText=_("Choose a capture"), minimumContentsLength=22)
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.choice.setAccessibleName(title)
        self.extras_list = QListWidget()
        self.extras_list.setFixedHeight(4 * (self.fontMetrics().height() + 9))
        self.extras_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.extras_list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.hint = Label(
            _("Optional: repeats show the spread between runs; a benchmark result gives serving figures."),
            "caption",
            wrap=True,
        )
        self.remove_button = IconButton("trash", _("Remove the selected entry"), self._remove_extra)
        self._candidates: list[Candidate] = []
        self._extras: list[Candidate | Path] = []
        browse = IconButton("folder", _("Choose a capture on disk"))
        browse.setPopupMode(IconButton.ToolButtonPopupMode.InstantPopup)
        browse.setMenu(disk_menu(self, self.choose_path))
        repeat = Button(_("Add repeat"), icon_name="plus")
        repeats = disk_menu(self, self.add_repeat_path)
        repeats.addSeparator()
        for candidate in candidates:
            repeats.addAction(without_mnemonics(candidate.label), partial(self._add_extras, [candidate]))
        repeat.setMenu(repeats)
        attach = Button(_("Attach result…"), self._ask_for_results, icon_name="file")
        self.body.addLayout(row((self.choice, 1), browse))
        self.body.addWidget(self.hint)
        self.body.addWidget(self.extras_list)
        self.body.addLayout(row(repeat, attach, STRETCH, self.remove_button))
        self.body.addStretch(1)
        self._offer(candidates)
        self._list_extras()
        self.choice.currentIndexChanged.connect(self.changed)
        self.job.busy_changed.connect(self.changed)

    @property
    def request(self) -> SideRequest | None:
        if self.choice.currentIndex() < 0:
            return None
        repeats = [extra for extra in self._extras if isinstance(extra, Candidate)]
        results = [extra for extra in self._extras if isinstance(extra, Path)]
        return SideRequest([self._candidates[self.choice.currentIndex()], *repeats], results)

    def set_request(self, request: SideRequest | None) -> None:
        chosen, *repeats = request.captures if request else [None]
        self._offer([chosen] if chosen else [])
        self.choice.setCurrentIndex(self._candidates.index(chosen) if chosen else -1)
        self._extras = [*filter(None, repeats), *(request.results if request else ())]
        self._list_extras()

    def choose_path(self, path: Path) -> None:
        if sweep_folder(path):
            self.sweep_chosen.emit(path)
        else:
            self.job.start(partial(api.find_runs, path), self._choose_among, self.failed.emit)

    def add_repeat_path(self, path: Path) -> None:
        """Every run in the folder counts as a repeat."""
        self.job.start(partial(api.find_runs, path), self._add_runs, self.failed.emit)

    def attach_results(self, paths: list[Path]) -> None:
        """They are read at once, so that a wrong file is refused here."""
        self.job.start(
            lambda progress: [*filter(read_bench_results, paths)], self._add_extras, self.failed.emit
        )

    def _choose_among(self, runs: list[Run]) -> None:
        found = [Candidate(run.label, run) for run in runs]
        self._offer(found)
        self.choice.setCurrentIndex(self._candidates.index(found[0]) if len(found) == 1 else -1)
        if len(found) > 1:
            self.choice.showPopup()

    def _offer(self, candidates: list[Candidate]) -> None:
        for candidate in candidates:
            if candidate not in self._candidates:
                self._candidates.append(candidate)
                self.choice.addItem(candidate.label)

    def _add_runs(self, runs: list[Run]) -> None:
        self._add_extras([Candidate(run.label, run) for run in runs])

    def _add_extras(self, extras: list[Candidate] | list[Path]) -> None:
        self._extras += [extra for extra in extras if extra not in self._extras]
        self._list_extras()

    def _remove_extra(self) -> None:
        del self._extras[self.extras_list.currentRow()]
        self._list_extras()

    def _list_extras(self) -> None:
        self.extras_list.clear()
        for extra in self._extras:
            if isinstance(extra, Path):
                self.extras_list.addItem(_("Result: {file}").format(file=extra.name))
            else:
                self.extras_list.addItem(_("Repeat: {capture}").format(capture=extra.label))
        self.extras_list.setCurrentRow(len(self._extras) - 1)
        for widget in (self.extras_list, self.remove_button):
            widget.setVisible(bool(self._extras))
        self.hint.setVisible(not self._extras)
        self.changed.emit()

    def _ask_for_results(self) -> None:
        kinds = f"vllm bench serve, ais_bench (*.json *.jsonl *.csv);;{_('All files')} (*)"
        if chosen := QFileDialog.getOpenFileNames(self, _("Attach a benchmark result"), "", kinds)[0]:
            self.attach_results([Path(path) for path in chosen])


def disk_menu(parent: QWidget, take: Callable[[Path], None]) -> QMenu:
    def ask(folder: bool) -> None:
        title = _("Choose a capture")
        chosen = (
            QFileDialog.getExistingDirectory(parent, title)
            if folder
            else QFileDialog.getOpenFileName(parent, title)[0]
        )
        if chosen:
            take(Path(chosen))

    menu = QMenu(parent)
    menu.addAction(_("Folder…"), partial(ask, folder=True))
    menu.addAction(_("File…"), partial(ask, folder=False))
    return menu
