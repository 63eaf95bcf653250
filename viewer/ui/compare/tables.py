"""A comparison's tables as cards."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QGridLayout,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from viewer.analysis.search import alternatives
from viewer.present.cells import Cell, Table
from viewer.report.spreadsheet import as_cell_text
from viewer.support.i18n import _
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import SearchBox
from viewer.ui.widgets.layout import STRETCH, column
from viewer.ui.widgets.table_model import Index
from viewer.ui.widgets.text import Label, plain_tooltip
from viewer.ui.widgets.theme import MARGIN, SPACING, faded, small_font, theme

_MOST_ROWS_IN_VIEW = 11
_PADDING = 8
_SWATCH_ROOM = 17
_NARROWEST_NAMES = 120
_LABEL_ROLES = {"better": "success", "worse": "danger", "muted": "muted"}


def table_card(table: Table) -> Card:
    card = Card(table.title)
    if table.rows and any(each.numeric for each in table.columns):
        grid = ChangeTable(table)
        card.body.addWidget(grid)
        if table.searchable:
            search = SearchBox(_("Filter"))
            search.setMaximumWidth(240)
            search.textChanged.connect(grid.filter)
            card.header.addWidget(search)
    elif table.rows:
        card.body.addWidget(_WordTable(table))
    if table.note:
        card.body.addWidget(Label(table.note, "caption" if table.rows else "muted", wrap=True))
    return card


class ChangeTable(QTableWidget):
    """As tall as its rows, so that the page scrolls and the table seldom does."""

    def __init__(self, table: Table) -> None:
        super().__init__(len(table.rows), len(table.columns))
        self.setObjectName(table.key)
        self.setAccessibleName(table.title)
        self.setItemDelegate(_CellDelegate(self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        for section, each in enumerate(table.columns):
            title = QTableWidgetItem(each.title)
            title.setTextAlignment(_alignment(each.numeric))
            title.setToolTip(plain_tooltip(each.tooltip))
            self.setHorizontalHeaderItem(section, title)
            for line, cells in enumerate(table.rows):
                self.setItem(line, section, _Item(cells[section], each.numeric))
        height = max(map(self._height_of, table.rows))
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(height)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSortIndicator(-1, Qt.SortOrder.DescendingOrder)
        self.setSortingEnabled(table.sortable)
        self.ensurePolished()
        self._needed = [
            max(header.sectionSizeHint(section), *(self._width_of(cells[section]) for cells in table.rows))
            for section in range(len(table.columns))
        ]
        in_view = height * min(len(table.rows), _MOST_ROWS_IN_VIEW)
        if not table.sortable:
            for line, cells in enumerate(table.rows):
                self.setRowHeight(line, self._height_of(cells))
            in_view = self.verticalHeader().length()
        self._height = header.sizeHint().height() + in_view + 4
        self.setFixedHeight(self._height)

    def cell(self, line: int, section: int) -> Cell:
        item = self.item(line, section)
        return item.cell if isinstance(item, _Item) else Cell("")

    def filter(self, text: str) -> None:
        for line in range(self.rowCount()):
            content = " ".join(self._texts(line)).lower()
            content += " " + content.replace(",", "")
            found = any(all(word in content for word in each.split()) for each in alternatives(text.lower()))
            self.setRowHidden(line, not found)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        lines = sorted({index.row() for index in self.selectedIndexes()})
        rows = (
            "\t".join(as_cell_text(" ".join(text.split())) for text in self._texts(line)) for line in lines
        )
        QGuiApplication.clipboard().setText("\n".join(rows))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Figures are never cut. The names give way, and room to spare is shared."""
        super().resizeEvent(event)
        room, (names, *figures) = self.viewport().width(), self._needed
        spare = max(room - names - sum(figures), 0) // len(self._needed)
        widths = [width + spare for width in figures]
        for section, width in enumerate(
            [
                max(
                    room - sum(widths),
                    min(names, _NARROWEST_NAMES if self.isSortingEnabled() else 3 * _NARROWEST_NAMES),
                ),
                *widths,
            ]
        ):
            self.setColumnWidth(section, width)
        scrolls = self.horizontalHeader().length() > room
        self.setFixedHeight(self._height + scrolls * self.horizontalScrollBar().sizeHint().height())

    def _height_of(self, cells: list[Cell]) -> int:
        lines = max(len(cell.detail.splitlines()) for cell in cells)
        return self.fontMetrics().height() + lines * QFontMetrics(small_font()).height() + _PADDING

    def _width_of(self, cell: Cell) -> int:
        small = QFontMetrics(small_font())
        text = self.fontMetrics().horizontalAdvance(cell.text) + (_SWATCH_ROOM if cell.colour else 0)
        return max((text, *map(small.horizontalAdvance, cell.detail.splitlines()))) + 2 * _PADDING + 2

    def _texts(self, line: int) -> list[str]:
        return [self.cell(line, section).text for section in range(self.columnCount())]


class _Item(QTableWidgetItem):
    def __init__(self, cell: Cell, numeric: bool) -> None:
        super().__init__()
        self.cell = cell
        self.setData(Qt.ItemDataRole.AccessibleTextRole, cell.text)
        self.setToolTip(plain_tooltip(f"{cell.text}\n{cell.detail}".strip()))
        self.setTextAlignment(_alignment(numeric))

    def __lt__(self, other: QTableWidgetItem) -> bool:
        cells = self.cell, other.cell if isinstance(other, _Item) else self.cell
        first, second = ((cell.value is not None, cell.value or 0, cell.text.lower()) for cell in cells)
        return first < second


class _CellDelegate(QStyledItemDelegate):
    """The text, with its small print below and its swatch or tint."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        table = self.parent()
        if not isinstance(table, ChangeTable):
            return
        cell, colours = table.cell(index.row(), index.column()), theme()
        alignment = int(index.data(Qt.ItemDataRole.TextAlignmentRole))
        line = QRectF(option.rect).adjusted(_PADDING, _PADDING / 2, -_PADDING, 0)
        line.setHeight(option.fontMetrics.height())
        tint = {"better": colours.success, "worse": colours.danger, "changed": colours.accent}.get(cell.tone)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if cell.colour:
            painter.setBrush(QColor(cell.colour))
            painter.drawRoundedRect(QRectF(line.left(), line.center().y() - 5, 10, 10), 3, 3)
            line.setLeft(line.left() + _SWATCH_ROOM)
        text = option.fontMetrics.elidedText(cell.text, Qt.TextElideMode.ElideMiddle, int(line.width()))
        if tint:
            painter.setBrush(faded(tint, 0.15))
            width = option.fontMetrics.horizontalAdvance(text) + 14
            left = line.right() + 7 - width if alignment & Qt.AlignmentFlag.AlignRight else line.left() - 7
            painter.drawRoundedRect(QRectF(left, line.top() - 1, width, line.height() + 2), 9, 9)
        painter.setPen(tint or (colours.muted if cell.tone == "muted" else colours.text))
        painter.drawText(line, alignment, text)
        painter.setFont(small_font())
        painter.setPen(colours.muted)
        for detail in cell.detail.splitlines():
            line = QRectF(line.left(), line.bottom(), line.width(), painter.fontMetrics().height())
            shown = painter.fontMetrics().elidedText(detail, Qt.TextElideMode.ElideLeft, int(line.width()))
            painter.drawText(line, alignment, shown)
        painter.restore()


class _WordTable(QWidget):
    """Sentences and flags, which must wrap and be open to selection."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(MARGIN)
        grid.setVerticalSpacing(SPACING)
        for section, each in enumerate(table.columns):
            grid.addWidget(Label(each.title, "caption"), 0, section)
            grid.setColumnStretch(section, 1 if section or len(table.columns) > 2 else 6)
            for line, cells in enumerate(table.rows, 1):
                cell = cells[section]
                labels = [Label(cell.text, _LABEL_ROLES.get(cell.tone, ""), wrap=True, selectable=True)]
                labels += [Label(cell.detail, "caption", wrap=True, selectable=True)] if cell.detail else []
                grid.addLayout(column(*labels, STRETCH, spacing=1), line, section)


def _alignment(numeric: bool) -> Qt.AlignmentFlag:
    return (
        Qt.AlignmentFlag.AlignRight if numeric else Qt.AlignmentFlag.AlignLeft
    ) | Qt.AlignmentFlag.AlignVCenter
