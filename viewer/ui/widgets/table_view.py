"""The grid of a `DataTable`: column widths, share bars and keys."""

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPainterPath, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from viewer.model.arrays import Int64s
from viewer.ui.theme import MARGIN, faded, theme
from viewer.ui.widgets.columns import Kind
from viewer.ui.widgets.table_model import FrameModel, Index

_SAMPLED_ROWS = 40
_PADDING = 22
_SWATCH_WIDTH = 18
_SHARE_WIDTH = 84
_NARROWEST_TEXT = 125
_WIDEST_TEXT = 420


class FrameView(QTableView):
    copy_requested = Signal()
    row_activated = Signal()

    def __init__(self, model: FrameModel) -> None:
        super().__init__()
        self.empty_text = ""
        self._model = model
        self._wanted: dict[int, int] = {}  # the width that each column's content asks for
        self._dragged: dict[str, int] = {}  # widths that the user set, by key
        self._fitting = False
        self._share_delegate = _ShareDelegate(self)
        self.setModel(model)
        self.setShowGrid(False)
        self.setIconSize(QSize(10, 10))
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionsMovable(True)
        header.setStretchLastSection(False)
        # With the view's own selection, each repaint of the header would visit every selected row.
        header.setSelectionModel(QItemSelectionModel(model, header))
        header.sectionResized.connect(self._note_dragged)
        self.doubleClicked.connect(self.row_activated)

    def selected_rows(self) -> Int64s:
        """Positions in the frame, in the order shown."""
        chosen = np.zeros(len(self._model.rows), bool)
        selection = self.selectionModel().selection()
        for part in map(selection.at, range(selection.count())):
            chosen[part.top() : part.bottom() + 1] = True
        return self._model.rows[chosen]

    def measure_columns(self) -> None:
        """From a sample of the rows, since there may be a million."""
        count = len(self._model.frame)
        spread = np.linspace(0, count - 1, min(count, _SAMPLED_ROWS)).astype(int)
        sample = np.union1d(self._model.rows[:_SAMPLED_ROWS], spread)
        measure = self.fontMetrics().horizontalAdvance
        self._wanted = {}
        for section, cells in enumerate(self._model.cells):
            is_share = cells.column.kind == Kind.SHARE
            self.setItemDelegateForColumn(section, self._share_delegate if is_share else self.itemDelegate())
            if not self.isColumnHidden(section):
                content = max((measure(cells.text(row)) for row in sample), default=0)
                content += _SWATCH_WIDTH if cells.column.colours else 0
                width = max(min(content, _WIDEST_TEXT), measure(cells.column.title)) + _PADDING
                self._wanted[section] = max(width, _SHARE_WIDTH) if is_share else width
        self._fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not len(self._model.rows):
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme().muted)
                box = self.viewport().rect().adjusted(MARGIN, 0, -MARGIN, 0)
                painter.drawText(
                    box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.empty_text
                )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_requested.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.row_activated.emit()
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Off: Qt's search by typing reads every row. The filter does its job."""

    def _fit_columns(self) -> None:
        """Spare room goes to the columns of text, and they are the ones that give way."""
        columns = self._model.columns
        wanted = {section: width for section, width in self._wanted.items() if section < len(columns)}
        widths = {
            section: self._dragged.get(columns[section].key, width) for section, width in wanted.items()
        }
        free = [section for section in widths if columns[section].key not in self._dragged]
        elastic = [section for section in free if columns[section].kind == Kind.TEXT]
        spare = self.viewport().width() - sum(widths.values())
        if spare >= 0:
            weights = {section: widths[section] for section in elastic or free}
        else:
            weights = {section: max(widths[section] - _NARROWEST_TEXT, 0) for section in elastic}
            spare = max(spare, -sum(weights.values()))
        left = sum(weights.values())
        for section, weight in weights.items():
            part = spare * weight // left if left else 0
            widths[section] += part
            spare, left = spare - part, left - weight
        self._fitting = True
        for section, width in widths.items():
            self.setColumnWidth(section, width)
        self._fitting = False

    def _note_dragged(self, section: int, old: int, new: int) -> None:
        if not self._fitting and old and new and self.horizontalHeader().underMouse():
            self._dragged[self._model.columns[section].key] = new


class _ShareDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        share = model.share_at(index) if isinstance(model, FrameModel) else None
        if share:
            box = QRectF(option.rect).adjusted(4, 4, -4, -5)
            box.setWidth(max(box.width() * min(share, 1), 1))
            bar = QPainterPath()
            bar.addRoundedRect(box, 2, 2)
            painter.fillPath(bar, faded(theme().accent, 0.22))
