"""The captures on a server, and the ranks of the one that is chosen, with their sizes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from viewer.support.i18n import _, ngettext
from viewer.support.units import format_size
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import row
from viewer.ui.widgets.text import plain_tooltip
from viewer.ui.widgets.theme import GAP

if TYPE_CHECKING:
    from viewer.remote.fetch.outputs import Output, RemoteRun

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class RunPicker(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.runs: Sequence[RemoteRun] = ()
        self.run_list = _list([_("Recorded"), _("Ranks"), _("On the server")], figures_from=1)
        self.rank_list = _list([_("Rank"), _("State"), _("On the server"), _("To pull")], figures_from=2)
        ranks = Card(_("Ranks"), self.rank_list)
        ranks.header.addWidget(Button(_("All"), self._choose_all, "link"))
        ranks.header.addWidget(Button(_("First only"), self._choose_first, "link"))
        runs = Card(_("Captures"), self.run_list)
        runs.title.setMinimumHeight(ranks.header.sizeHint().height())  # so that the two lists are level
        self.setLayout(row((runs, 5), (ranks, 6), spacing=GAP))
        self.run_list.currentItemChanged.connect(self._list_ranks)
        self.rank_list.itemChanged.connect(self.changed)

    @property
    def run(self) -> RemoteRun | None:
        item = self.run_list.currentItem()
        return self.runs[self.run_list.indexOfTopLevelItem(item)] if item else None

    @property
    def ranks(self) -> list[int]:
        ticks = [item.checkState(0) == Qt.CheckState.Checked for item in self._rank_items()]
        return (
            [rank for rank, ticked in zip(self.run.ranks, ticks, strict=True) if ticked] if self.run else []
        )

    def set_runs(self, runs: Sequence[RemoteRun]) -> None:
        self.run_list.setCurrentIndex(self.run_list.rootIndex())
        self.run_list.clear()
        self.runs = runs
        for run in runs:
            size = format_size(sum(output.size for output in run.outputs))
            texts = [run.created.strftime("%Y-%m-%d %H:%M:%S"), str(len(run.outputs)), size]
            self.run_list.addTopLevelItem(_item(self.run_list, texts, run.name))
        finished = (place for place, run in enumerate(runs) if not all(map(_is_recording, run.outputs)))
        self.run_list.setCurrentIndex(self.run_list.model().index(next(finished, 0), 0))

    def summary(self) -> str:
        if not self.run or not self.ranks:
            return _("Choose at least one rank.")
        outputs = self.run.select(self.ranks)
        if any(map(_is_recording, outputs)):
            return _("A rank that is still recording, or was never stopped, cannot be pulled.")
        sizes = [output.pull_size for output in outputs]
        if raw := sizes.count(None):
            return ngettext(
                "{count} rank is analysed on the server first, so the size to pull is not known yet.",
                "{count} ranks are analysed on the server first, so the size to pull is not known yet.",
                raw,
            ).format(count=raw)
        return ngettext(
            "{count} rank: {size} before compression.",
            "{count} ranks: {size} before compression.",
            len(sizes),
        ).format(count=len(sizes), size=format_size(sum(filter(None, sizes))))

    def _list_ranks(self) -> None:
        self.rank_list.clear()
        if run := self.run:
            for rank, output in zip(run.ranks, run.outputs, strict=True):
                self.rank_list.addTopLevelItem(self._rank_item(rank, output))
        self.changed.emit()

    def _rank_item(self, rank: int, output: Output) -> QTreeWidgetItem:
        to_pull = "–" if output.pull_size is None else format_size(output.pull_size)
        texts = [str(rank), output.state.title, format_size(output.size), to_pull]
        item = _item(self.rank_list, texts, f"{output.path}\n{output.state.title}")
        item.setCheckState(0, Qt.CheckState.Checked)
        return item

    def _rank_items(self) -> list[QTreeWidgetItem]:
        root = self.rank_list.invisibleRootItem()
        return [item for place in range(root.childCount()) if (item := root.child(place))]

    def _choose_all(self) -> None:
        for item in self._rank_items():
            item.setCheckState(0, Qt.CheckState.Checked)

    def _choose_first(self) -> None:
        for place, item in enumerate(self._rank_items()):
            item.setCheckState(0, Qt.CheckState.Unchecked if place else Qt.CheckState.Checked)


def _is_recording(output: Output) -> bool:
    from viewer.remote.fetch.outputs import State

    return output.state is State.COLLECTING


def _list(titles: list[str], figures_from: int) -> QTreeWidget:
    """The last column of text takes the room that is left."""
    tree = QTreeWidget()
    tree.setRootIsDecorated(False)
    tree.setHeaderLabels(titles)
    header = tree.header()
    header.setStretchLastSection(False)
    header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    header.setSectionResizeMode(figures_from - 1, QHeaderView.ResizeMode.Stretch)
    for column in range(figures_from, len(titles)):
        tree.headerItem().setTextAlignment(column, _RIGHT)
    return tree


def _item(tree: QTreeWidget, texts: list[str], tooltip: str) -> QTreeWidgetItem:
    item, alignment = QTreeWidgetItem(texts), Qt.ItemDataRole.TextAlignmentRole
    for column in range(len(texts)):
        item.setData(column, alignment, tree.headerItem().data(column, alignment))
        item.setToolTip(column, plain_tooltip(tooltip))
    return item
