"""Painting the cells of a table. Qt's way asks the model a dozen questions a cell, each through Python."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath

from viewer.present.sheet import Kind
from viewer.ui.widgets.columns import Cells, NumberCells
from viewer.ui.widgets.theme import faded, theme

SWATCH_WIDTH = 16
_SWATCH_SIZE = 10
_INSET = 9
_LINE = Qt.AlignmentFlag.AlignVCenter.value | Qt.TextFlag.TextSingleLine.value
_LEFT, _RIGHT = _LINE | Qt.AlignmentFlag.AlignLeft.value, _LINE | Qt.AlignmentFlag.AlignRight.value


def paint_column(painter: QPainter, cells: Cells, rows: Sequence[int], first: QRect) -> None:
    """`first` is the cell of the first of these rows; the others follow below it."""
    metrics, height = painter.fontMetrics(), first.height()
    alignment = _RIGHT if isinstance(cells, NumberCells) else _LEFT
    for place, row in enumerate(rows):
        left, top, width = first.left() + _INSET, first.top() + place * height, first.width() - 2 * _INSET
        if isinstance(cells, NumberCells):
            if cells.column.kind == Kind.SHARE and (share := cells.value(row)):
                bar = QRectF(
                    first.left() + 4, top + 4, max((first.width() - 8) * min(share, 1), 1), height - 9
                )
                _fill_rounded(painter, bar, 2, faded(theme().accent, 0.22))
        elif colour := cells.colour(row):
            swatch = QRectF(left, top + (height - 1 - _SWATCH_SIZE) // 2, _SWATCH_SIZE, _SWATCH_SIZE)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            _fill_rounded(painter, swatch, 3, QColor(colour))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            left, width = left + SWATCH_WIDTH, width - SWATCH_WIDTH
        text = metrics.elidedText(cells.text(row), Qt.TextElideMode.ElideMiddle, width)
        painter.drawText(left, top, width, height - 1, alignment, text)


def _fill_rounded(painter: QPainter, box: QRectF, radius: int, colour: QColor) -> None:
    path = QPainterPath()
    path.addRoundedRect(box, radius, radius)
    painter.fillPath(path, colour)
