"""One layer's kernels side by side, each as wide as its time."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from viewer.present.parts import Piece
from viewer.support.units import format_duration
from viewer.ui.widgets.text import plain_tooltip
from viewer.ui.widgets.theme import faded, small_font, theme

_NARROWEST_LABEL = 50
_EDGE = 4


class KernelStrip(QWidget):
    slice_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[Piece] = []
        self.setFont(small_font())
        self.setFixedHeight(2 * self.fontMetrics().height() + 3 * _EDGE)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def set_pieces(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.setAccessibleDescription("\n".join(piece.tooltip for piece in pieces))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(small_font())
            painter.setPen(theme().text)
            for piece, place in zip(self.pieces, self._boxes(), strict=True):
                box = place.adjusted(0, 0, -1 if place.width() > 2 else 0, 0)
                painter.fillRect(box, faded(piece.colour, 0.3))
                painter.fillRect(QRectF(box.left(), 0, box.width(), _EDGE), QColor(piece.colour))
                if box.width() >= _NARROWEST_LABEL:
                    text = box.adjusted(_EDGE, _EDGE, -1, 0)
                    lines = (
                        painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, int(text.width()))
                        for line in (piece.label, format_duration(piece.time_ns))
                    )
                    painter.drawText(text, Qt.AlignmentFlag.AlignVCenter, "\n".join(lines))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            piece = self._piece_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tooltip(piece.tooltip if piece else ""), self)
            return True
        return super().event(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (piece := self._piece_at(event.position())):
            self.slice_chosen.emit(piece.slice)

    def _boxes(self) -> list[QRectF]:
        scale, left, boxes = self.width() / max(sum(piece.time_ns for piece in self.pieces), 1), 0.0, []
        for piece in self.pieces:
            boxes.append(QRectF(left, 0, piece.time_ns * scale, self.height()))
            left += piece.time_ns * scale
        return boxes

    def _piece_at(self, point: QPointF) -> Piece | None:
        places = zip(self.pieces, self._boxes(), strict=True)
        return next((piece for piece, box in places if box.contains(point)), None)
