"""A DataFrame as a Qt model. Sorting and filtering only rearrange an array of row numbers."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap

from viewer.model.arrays import Int64s
from viewer.ui.widgets.columns import Cells, Column, Kind, NumberCells, TextCells, cells_of
from viewer.ui.widgets.text import plain_tooltip

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_DISPLAY = Qt.ItemDataRole.DisplayRole
_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole
_TOOLTIP = Qt.ItemDataRole.ToolTipRole
_DECORATION = Qt.ItemDataRole.DecorationRole
_LEFT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter).value
_RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value


class FrameModel(QAbstractTableModel):
    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.frame = pd.DataFrame()
        self.cells: list[Cells] = []
        self.rows: Int64s = np.empty(0, np.int64)  # for each row shown, its position in the frame
        self.sorting: tuple[str, bool] | None = None  # a column's key, and whether descending
        self._sorted = self.rows
        self._words: list[str] = []

    @property
    def columns(self) -> list[Column]:
        return [cells.column for cells in self.cells]

    def set_frame(self, frame: pd.DataFrame, columns: Sequence[Column], origin_ns: int) -> None:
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
        """Keep the rows in which each word is part of some text column, in any letter case."""
        self.beginResetModel()
        self._words = text.lower().split()
        self._filter()
        self.endResetModel()

    def share_at(self, index: Index) -> float | None:
        cells = self.cells[index.column()]
        return cells.value(self.rows[index.row()]) if isinstance(cells, NumberCells) else None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.cells)

    def data(self, index: Index, role: int = _DISPLAY) -> object:
        if role not in (_DISPLAY, _ALIGNMENT, _TOOLTIP, _DECORATION) or not index.isValid():
            return None
        cells, row = self.cells[index.column()], self.rows[index.row()]
        if role == _DISPLAY:
            return cells.text(row)
        if role == _ALIGNMENT:
            return _LEFT if isinstance(cells, TextCells) else _RIGHT
        if role == _TOOLTIP:
            return plain_tooltip(cells.tooltip(row))
        colour = cells.colour(row) if isinstance(cells, TextCells) and cells.column.colours else None
        return _swatch(colour) if colour else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> object:
        if orientation != Qt.Orientation.Horizontal or not 0 <= section < len(self.cells):
            return None
        column = self.cells[section].column
        if role == _ALIGNMENT:
            return _LEFT if column.kind == Kind.TEXT else _RIGHT
        if role == _TOOLTIP:
            return plain_tooltip(column.tooltip)
        return column.title if role == _DISPLAY else None

    def _sort(self) -> None:
        key, descending = self.sorting or (None, False)
        cells = next((cells for cells in self.cells if cells.column.key == key), None)
        self._sorted = cells.order(descending) if cells else np.arange(len(self.frame))

    def _filter(self) -> None:
        kept = np.ones(len(self.frame), bool)
        for word in self._words:
            found = np.zeros(len(self.frame), bool)
            for cells in self.cells:
                if isinstance(cells, TextCells):
                    found |= cells.matches(word)
            kept &= found
        self.rows = self._sorted[kept[self._sorted]] if self._words else self._sorted


@cache
def _swatch(colour: str) -> QIcon:
    pixmap = QPixmap(30, 30)
    pixmap.setDevicePixelRatio(3)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(QRectF(0, 0, 10, 10), 3, 3)
    swatch = QIcon(pixmap)
    swatch.addPixmap(pixmap, QIcon.Mode.Selected)  # or Qt would tint it, and the colour has a meaning
    return swatch
