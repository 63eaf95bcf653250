"""The grid of a `DataTable`: column widths, painting and keys."""

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from viewer.model.arrays import Bools, Int64s
from viewer.present.sheet import Kind
from viewer.ui.widgets.table_cells import SWATCH_WIDTH, paint_column
from viewer.ui.widgets.table_model import FrameModel
from viewer.ui.widgets.theme import MARGIN, theme

_SAMPLED_ROWS = 40
_PADDING = 22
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
        self._unmeasured = False
        self.setModel(model)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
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
        return self._model.rows[self._selected(0, len(self._model.rows))]

    def measure_columns(self) -> None:
        """A hidden table waits until it is shown."""
        self._unmeasured = True
        if self.isVisible():
            self._fit_columns()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            if len(self._model.rows):
                self._paint_rows(painter, event.rect())
            else:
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

    def _selected(self, first: int, count: int) -> Bools:
        chosen = np.zeros(count, bool)
        selection = self.selectionModel().selection()
        for part in map(selection.at, range(selection.count())):
            chosen[max(part.top() - first, 0) : max(part.bottom() + 1 - first, 0)] = True
        return chosen

    def _paint_rows(self, painter: QPainter, area: QRect) -> None:
        if (first := self.rowAt(area.top())) < 0:
            return
        header, colours = self.horizontalHeader(), theme()
        top, height = self.rowViewportPosition(first), self.rowHeight(first)
        rows = self._model.rows[first : first + (area.bottom() - top) // height + 1].tolist()
        width = header.length() - header.offset()
        for place, selected in enumerate(self._selected(first, len(rows))):
            if selected:
                painter.fillRect(0, top + place * height, width, height, colours.selection)
            painter.fillRect(0, top + (place + 1) * height - 1, width, 1, colours.grid)
        painter.setPen(colours.text)
        for section, cells in enumerate(self._model.cells):
            cell = QRect(self.columnViewportPosition(section), top, self.columnWidth(section), height)
            if not self.isColumnHidden(section) and cell.intersects(area):
                paint_column(painter, cells, rows, cell)

    def _measure(self) -> None:
        """From a sample of the rows, since there may be a million."""
        self._unmeasured = False
        count = len(self._model.frame)
        spread = np.linspace(0, count - 1, min(count, _SAMPLED_ROWS)).astype(int)
        sample = np.union1d(self._model.rows[:_SAMPLED_ROWS], spread)
        measure = self.fontMetrics().horizontalAdvance
        self._wanted = {}
        for section, cells in enumerate(self._model.cells):
            is_share = cells.column.kind == Kind.SHARE
            if not self.isColumnHidden(section):
                content = max(map(measure, set(map(cells.text, sample.tolist()))), default=0)
                content += SWATCH_WIDTH + 2 if cells.column.colours else 0
                width = max(min(content, _WIDEST_TEXT), measure(cells.column.title)) + _PADDING
                self._wanted[section] = max(width, _SHARE_WIDTH) if is_share else width

    def _fit_columns(self) -> None:
        """Spare room goes to the columns of text, and they are the ones that give way."""
        if self._unmeasured:
            self._measure()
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
