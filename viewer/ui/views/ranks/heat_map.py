"""A row for each rank and a column for each use of its time, darker where there is more."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFont, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
)

from viewer.model.arrays import ratio, recorded
from viewer.model.rows import Rows
from viewer.present.sheet import MISSING, Column
from viewer.support.i18n import _
from viewer.support.units import format_duration, format_share, not_recorded
from viewer.ui.widgets.table_model import Index
from viewer.ui.widgets.text import plain_tooltip
from viewer.ui.widgets.theme import faded, theme

# A cell stands out when it exceeds its column's median by this factor and this share of the window.
OUTLIER_FACTOR = 1.25
OUTLIER_SHARE = 0.02
_SHARE_ROLE = Qt.ItemDataRole.UserRole
OUTLIER_ROLE = Qt.ItemDataRole.UserRole + 1
_DARKEST = 0.62
_CELL_PADDING = 16


class HeatMap(QTableWidget):
    rank_chosen = Signal(int)  # a row

    def __init__(self) -> None:
        super().__init__()
        self.setItemDelegate(_CellDelegate(self))
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(_("Heat map of the ranks"))
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setSectionsClickable(False)
        self.cellActivated.connect(self._choose)

    def set_table(self, table: Rows, columns: Sequence[Column]) -> None:
        """The first column names the rank; the others are times."""
        self.clear()
        self.setRowCount(len(table))
        self.setColumnCount(len(columns))
        for place, each in enumerate(columns):
            header = QTableWidgetItem(_on_two_lines(each.title))
            header.setToolTip(plain_tooltip(each.tooltip))
            self.setHorizontalHeaderItem(place, header)
            items = _heat_items(table, each) if place else map(QTableWidgetItem, table[each.key])
            for line, item in enumerate(items):
                self.setItem(line, place, item)
        lines = [line for each in columns[1:] for line in _on_two_lines(each.title).split("\n")]
        widest = max(map(self.fontMetrics().horizontalAdvance, lines), default=0)
        self.horizontalHeader().setMinimumSectionSize(min(widest, 70) + _CELL_PADDING)

    def _choose(self, line: int, place: int) -> None:
        self.rank_chosen.emit(line)


def _heat_items(table: Rows, column: Column) -> list[QTableWidgetItem]:
    times = table[column.key]
    shares, known = ratio(times, table["window_ns"]), recorded(times)
    usual = np.quantile(known, 0.5, method="lower") if len(known) else np.nan
    outliers = (times > OUTLIER_FACTOR * usual) & (times - usual > OUTLIER_SHARE * table["window_ns"])
    items = []
    for time, share, outlier in zip(times, shares, outliers, strict=True):
        item = QTableWidgetItem(MISSING if np.isnan(time) else format_duration(time))
        figure = (
            not_recorded()
            if np.isnan(share)
            else _("{share} of the window").format(share=format_share(share))
        )
        item.setToolTip(plain_tooltip(f"{column.title}\n{figure}"))
        item.setData(_SHARE_ROLE, 0.0 if np.isnan(share) else float(share))
        item.setData(OUTLIER_ROLE, bool(outlier))
        items.append(item)
    return items


def _on_two_lines(title: str) -> str:
    spaces = [place for place, letter in enumerate(title) if letter == " "]
    cut = min(spaces, key=lambda place: abs(2 * place - len(title)), default=None)
    return title if cut is None else f"{title[:cut]}\n{title[cut + 1 :]}"


class _CellDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        box, share, outlier = (
            QRectF(option.rect).adjusted(1, 1, -1, -1),
            index.data(_SHARE_ROLE),
            index.data(OUTLIER_ROLE),
        )
        cell = QPainterPath()
        cell.addRoundedRect(box, 3, 3)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if share:
            # The square root keeps small shares apart from none.
            painter.fillPath(cell, faded(theme().accent, _DARKEST * min(share, 1) ** 0.5))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.strokePath(cell, QPen(theme().text, 1))
        elif outlier:
            painter.strokePath(cell, QPen(theme().warning, 1.5))
        font = QFont(option.font)
        font.setWeight(QFont.Weight.DemiBold if outlier or share is None else QFont.Weight.Normal)
        painter.setFont(font)
        painter.setPen(theme().muted if share == 0 else theme().text)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, index.data())
        painter.restore()
