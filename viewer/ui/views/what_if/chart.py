"""Steps under one another, on one scale of time."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from viewer.present.what_if.picture import Box, StepPicture
from viewer.ui.widgets.text import plain_tooltip
from viewer.ui.widgets.theme import GAP, LIGHT, SPACING, faded, small_font, theme

_LANE_GAP = 2


class StepsChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pictures: list[StepPicture] = []

    def set_pictures(self, pictures: list[StepPicture]) -> None:
        self.pictures = pictures
        lines = sum(1 + len(picture.lanes) for picture in pictures)
        self.setFixedHeight(lines * self._line_height + (len(pictures) - 1) * SPACING)
        self.setAccessibleDescription("\n".join(picture.heading for picture in pictures))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for picture, name, line in self._lines():
                if name is None:
                    font = self.font()
                    font.setBold(True)
                    painter.setFont(font)
                    painter.setPen(theme().text)
                    painter.drawText(
                        line.adjusted(-line.left(), 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, picture.heading
                    )
                else:
                    self._paint_lane(painter, picture, name, line)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            labels = (
                box.label
                for picture, name, line in self._lines()
                for box in picture.lanes.get(name or "", ())
                if _place(box, line).contains(QPointF(event.pos()))
            )
            QToolTip.showText(event.globalPos(), plain_tooltip(next(labels, "")), self)
            return True
        return super().event(event)

    @property
    def _line_height(self) -> int:
        return self.fontMetrics().height() + _LANE_GAP

    def _lines(self) -> Iterator[tuple[StepPicture, str | None, QRectF]]:
        """Each lane with the place of its boxes, after its picture's heading, which has no name."""
        names = [name for picture in self.pictures for name in picture.lanes]
        left, top = max(map(self.fontMetrics().horizontalAdvance, names), default=0) + GAP, 0
        for picture in self.pictures:
            for name in (None, *picture.lanes):
                yield picture, name, QRectF(left, top, self.width() - left, self._line_height - _LANE_GAP)
                top += self._line_height
            top += SPACING

    def _paint_lane(self, painter: QPainter, picture: StepPicture, name: str, line: QRectF) -> None:
        painter.setFont(small_font())
        painter.setPen(theme().muted)
        painter.drawText(line.adjusted(-line.left(), 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, name)
        painter.fillRect(line.adjusted(0, 0, (picture.width - 1) * line.width(), 0), theme().raised)
        painter.setPen(LIGHT.text)  # on the host's colour, which is the same in both themes
        for box in picture.lanes[name]:
            place = _place(box, line)
            painter.fillRect(place, faded(QColor(box.colour), box.opacity))
            if box.label and place.width() > 3:
                painter.fillRect(QRectF(place.left(), place.top(), 1, place.height()), theme().surface)
            if box.label and painter.fontMetrics().horizontalAdvance(box.label) + SPACING < place.width():
                painter.drawText(place, Qt.AlignmentFlag.AlignCenter, box.label)


def _place(box: Box, line: QRectF) -> QRectF:
    return QRectF(line.left() + box.left * line.width(), line.top(), box.width * line.width(), line.height())
