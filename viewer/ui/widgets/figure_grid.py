"""A few rows of figures, too few to need sorting or scrolling."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QHelpEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from viewer.ui.widgets.text import plain_tooltip
from viewer.ui.widgets.theme import GAP, faded, small_font, theme

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_INSET = 4


@dataclass(frozen=True)
class Line:
    name: str
    figures: Sequence[str] = ()
    heading: bool = False  # names the columns of the lines below it
    strong: bool = False
    share: float = 0  # drawn as a bar behind the line
    tooltip: str = ""


class FigureGrid(QWidget):
    """Names on the left, giving way when room is short; figures aligned on the right."""

    def __init__(self, row_padding: int = 6) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._row_padding = row_padding
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def set_lines(self, lines: Sequence[Line]) -> None:
        self.lines = list(lines)
        self.setAccessibleDescription("\n".join("  ".join([line.name, *line.figures]) for line in lines))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(240, len(self.lines) * self._row_height())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            place = event.pos().y() // self._row_height()
            lines = self.lines[place : place + 1]
            text = "".join(f"{line.name}\n{line.tooltip}".strip() for line in lines)
            QToolTip.showText(event.globalPos(), plain_tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        widths, height = self._column_widths(), self._row_height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, line in enumerate(self.lines):
                self._paint_line(painter, line, QRectF(0, place * height, self.width(), height), widths)

    def _paint_line(self, painter: QPainter, line: Line, box: QRectF, widths: list[int]) -> None:
        if line.heading:
            painter.fillRect(QRectF(0, box.bottom() - 1, box.width(), 1), theme().border)
        elif line.share > 0:
            bar = QPainterPath()
            bar.addRoundedRect(
                0, box.top() + 1, max(box.width() * min(line.share, 1), 2), box.height() - 2, 3, 3
            )
            painter.fillPath(bar, faded(theme().accent, 0.16))
        font = small_font() if line.heading else self.font()
        font.setWeight(QFont.Weight.DemiBold if line.strong else QFont.Weight.Normal)
        painter.setFont(font)
        painter.setPen(QColor(theme().muted if line.heading and not line.strong else theme().text))
        box = box.adjusted(_INSET, 0, -_INSET, 0)
        for figure, width in zip(reversed(line.figures), widths, strict=False):
            painter.drawText(box, _RIGHT, figure)
            box.setRight(box.right() - width)
        name = painter.fontMetrics().elidedText(line.name, Qt.TextElideMode.ElideMiddle, int(box.width()))
        painter.drawText(box, _LEFT, name)

    def _column_widths(self) -> list[int]:
        """From the right."""
        widths = [0] * max((len(line.figures) for line in self.lines), default=0)
        for line in self.lines:
            for place, figure in enumerate(reversed(line.figures)):
                widths[place] = max(widths[place], self.fontMetrics().horizontalAdvance(figure) + GAP + 2)
        return widths

    def _row_height(self) -> int:
        return self.fontMetrics().height() + self._row_padding
