"""A table as a Qt model. Sorting and filtering only rearrange an array of row numbers."""

import re
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from viewer.analysis.search import alternatives
from viewer.model.arrays import Bools, Int64s
from viewer.model.rows import Rows
from viewer.present.sheet import Column
from viewer.ui.widgets.columns import Cells, cells_of
from viewer.ui.widgets.text import plain_tooltip

Index = QModelIndex | QPersistentModelIndex

_STEP = re.compile(r"\bstep\s+(?=\d)")
_ROOT = QModelIndex()
_DISPLAY = Qt.ItemDataRole.DisplayRole
_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole
_TOOLTIP = Qt.ItemDataRole.ToolTipRole
_LEFT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter).value
_RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value


class FrameModel(QAbstractTableModel):
    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.frame = Rows()
        self.cells: list[Cells] = []
        self.rows: Int64s = np.empty(0, np.int64)  # for each row shown, its position in the frame
        self.sorting: tuple[str, bool] | None = None  # a column's key, and whether descending
        self._sorted = self.rows
        self._choices: list[list[str]] = []

    @property
    def columns(self) -> list[Column]:
        return [cells.column for cells in self.cells]

    def set_frame(self, frame: Rows, columns: Sequence[Column], origin_ns: int) -> None:
        self.beginResetModel()
        self.frame = frame
        self.cells = [cells_of(column, frame, origin_ns) for column in columns if column.key in frame]
        self._sort()
        self._filter()
        self.endResetModel()

    def set_sorting(self, sorting: tuple[str, bool] | None) -> None:
        self.beginResetModel()
        self.sorting = sorting
        self._sort()
        self._filter()
        self.endResetModel()

    def set_filter(self, text: str) -> None:
        """Keep the rows that have each word in some cell, in any case. A bar separates alternatives."""
        self.beginResetModel()
        self._choices = [each.split() for each in alternatives(_STEP.sub("#", text.lower())) if each.strip()]
        self._filter()
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.cells)

    def data(self, index: Index, role: int = _DISPLAY) -> object:
        """For tooltips and screen readers: the view paints straight from the cells."""
        if role not in (_DISPLAY, _TOOLTIP) or not index.isValid():
            return None
        cells, row = self.cells[index.column()], self.rows[index.row()]
        return cells.text(row) if role == _DISPLAY else plain_tooltip(cells.tooltip(row))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> object:
        if orientation != Qt.Orientation.Horizontal or not 0 <= section < len(self.cells):
            return None
        column = self.cells[section].column
        if role == _ALIGNMENT:
            return _RIGHT if column.numeric else _LEFT
        if role == _TOOLTIP:
            return plain_tooltip(column.tooltip)
        return column.title if role == _DISPLAY else None

    def _sort(self) -> None:
        key, descending = self.sorting or (None, False)
        cells = next((cells for cells in self.cells if cells.column.key == key), None)
        self._sorted = cells.order(descending) if cells else np.arange(len(self.frame))

    def _filter(self) -> None:
        if not self._choices:
            self.rows = self._sorted
            return
        kept = np.logical_or.reduce(
            [np.logical_and.reduce([*map(self._having, words)]) for words in self._choices]
        )
        self.rows = self._sorted[kept[self._sorted]]

    def _having(self, word: str) -> Bools:
        found = np.zeros(len(self.frame), bool)
        for cells in self.cells:
            found |= cells.matches(word)
        return found
