"""Fonts and small drawing helpers that the timeline's painters share."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter

from viewer.ui.views.timeline.surface import TEXT_SIZE
from viewer.ui.widgets.theme import theme

_ONE_LINE = Qt.AlignmentFlag.AlignVCenter.value | Qt.TextFlag.TextSingleLine.value
LEFT = _ONE_LINE | Qt.AlignmentFlag.AlignLeft.value
RIGHT = _ONE_LINE | Qt.AlignmentFlag.AlignRight.value
CENTRE = _ONE_LINE | Qt.AlignmentFlag.AlignHCenter.value


class Fonts:
    def __init__(self, base: QFont) -> None:
        self.small, self.normal, self.bold = QFont(base), QFont(base), QFont(base)
        self.small.setPixelSize(TEXT_SIZE)
        self.normal.setPixelSize(TEXT_SIZE + 1)
        self.bold.setPixelSize(TEXT_SIZE + 1)
        self.bold.setWeight(QFont.Weight.DemiBold)


def write(painter: QPainter, box: QRectF, text: str, colour: QColor, align: int = LEFT) -> None:
    """One line, cut to fit."""
    painter.setPen(colour)
    painter.drawText(
        box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    )


def pill(painter: QPainter, box: QRectF, text: str, ground: QColor) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ground)
    painter.drawRoundedRect(box, 3, 3)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    write(painter, box.adjusted(3, 0, -3, 0), text, theme().on_accent, CENTRE)
