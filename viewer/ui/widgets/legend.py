"""The colours of a chart, in one line."""

from collections.abc import Mapping

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from viewer.ui.widgets.theme import MARGIN, theme

_SWATCH = 10
_TEXT_LEFT = _SWATCH + 6


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entries: dict[str, str] = {}
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def set_entries(self, colours_by_name: Mapping[str, str]) -> None:
        self.entries = dict(colours_by_name)
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(sum(map(self._width_of, self.entries)), self.fontMetrics().height() + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme().muted)
            for name, colour in self.entries.items():
                swatch = QPainterPath()
                swatch.addRoundedRect(box.left(), box.center().y() - _SWATCH / 2, _SWATCH, _SWATCH, 3, 3)
                painter.fillPath(swatch, QColor(colour))
                painter.drawText(box.adjusted(_TEXT_LEFT, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, name)
                box.setLeft(box.left() + self._width_of(name))

    def _width_of(self, name: str) -> int:
        return _TEXT_LEFT + self.fontMetrics().horizontalAdvance(name) + MARGIN
