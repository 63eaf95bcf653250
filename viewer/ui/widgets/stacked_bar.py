"""Parts of a whole: one bar, and a legend that gives each part's time and share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from viewer.model.causes import Cause
from viewer.support.palette import CAUSE_COLOURS
from viewer.support.units import format_duration, format_share
from viewer.ui.widgets.text import plain_tooltip
from viewer.ui.widgets.theme import theme

_BAR_HEIGHT = 16
_LEGEND_TOP = _BAR_HEIGHT + 8
_SWATCH = 10
_TEXT_LEFT = _SWATCH + 7
_ENTRY_GAP = 20
_THINNEST_PART = 1.5


@dataclass(frozen=True)
class Segment:
    key: str
    label: str
    time_ns: int
    colour: str
    tooltip: str = ""


def cause_segments(totals: Mapping[Cause, int]) -> list[Segment]:
    """The causes that took any time, largest first."""
    return [
        Segment(cause.value, cause.label, time_ns, CAUSE_COLOURS[cause.value], cause.definition)
        for cause, time_ns in sorted(totals.items(), key=lambda pair: -pair[1])
        if time_ns > 0
    ]


class StackedBar(QWidget):
    """The legend flows like text or, with `listed`, has a line for each part with the figures aligned."""

    segment_clicked = Signal(str)  # its key

    def __init__(self, listed: bool = False) -> None:
        super().__init__()
        self.segments: list[Segment] = []
        self._listed = listed
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def set_segments(self, segments: Sequence[Segment]) -> None:
        self.segments = list(segments)
        self.setAccessibleDescription("\n".join(map(self._summary, self.segments)))
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        return round(max((box.bottom() for box in self._legend_boxes(width)), default=_BAR_HEIGHT))

    def sizeHint(self) -> QSize:
        return QSize(280, self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for segment, box in zip(self.segments, self._legend_boxes(self.width()), strict=True):
                self._paint_entry(painter, segment, box)
            outline = QPainterPath()
            outline.addRoundedRect(QRectF(0, 0, self.width(), _BAR_HEIGHT), 4, 4)
            painter.setClipPath(outline)
            if not any(segment.time_ns for segment in self.segments):
                painter.fillPath(outline, theme().raised)
            for segment, box in zip(self.segments, self._bar_boxes(), strict=True):
                painter.fillRect(box.adjusted(0, 0, -1 if box.width() > 3 else 0, 0), QColor(segment.colour))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            segment = self._segment_at(QPointF(event.pos()))
            text = f"{self._summary(segment)}\n{segment.tooltip}".strip() if segment else ""
            QToolTip.showText(event.globalPos(), plain_tooltip(text), self)
            return True
        return super().event(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (segment := self._segment_at(event.position())):
            self.segment_clicked.emit(segment.key)

    def _paint_entry(self, painter: QPainter, segment: Segment, box: QRectF) -> None:
        swatch = QPainterPath()
        swatch.addRoundedRect(QRectF(box.left(), box.center().y() - _SWATCH / 2, _SWATCH, _SWATCH), 3, 3)
        painter.fillPath(swatch, QColor(segment.colour))
        text = box.adjusted(_TEXT_LEFT, 0, 0, 0)
        left, right = (
            side | Qt.AlignmentFlag.AlignVCenter
            for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
        )
        painter.setPen(theme().text)
        painter.drawText(text, left, segment.label)
        painter.drawText(text, right, self._share(segment))
        painter.setPen(theme().muted)
        before_share = text.adjusted(0, 0, -self._share_width(segment), 0)
        painter.drawText(before_share, right, format_duration(segment.time_ns))

    def _share(self, segment: Segment) -> str:
        total = sum(each.time_ns for each in self.segments)
        return format_share(segment.time_ns / total if total else 0)

    def _share_width(self, segment: Segment) -> int:
        return self.fontMetrics().horizontalAdvance(">99.9% " if self._listed else self._share(segment)) + 7

    def _entry_width(self, segment: Segment) -> int:
        words = self.fontMetrics().horizontalAdvance(segment.label + format_duration(segment.time_ns))
        return _TEXT_LEFT + words + 7 + self._share_width(segment)

    def _summary(self, segment: Segment) -> str:
        return f"{segment.label}  {format_duration(segment.time_ns)}  {self._share(segment)}"

    def _bar_boxes(self) -> list[QRectF]:
        total = sum(segment.time_ns for segment in self.segments) or 1
        widths = [
            max(self.width() * segment.time_ns / total, _THINNEST_PART) if segment.time_ns else 0
            for segment in self.segments
        ]
        scale = self.width() / (sum(widths) or 1)
        return [
            QRectF(sum(widths[:index]) * scale, 0, width * scale, _BAR_HEIGHT)
            for index, width in enumerate(widths)
        ]

    def _legend_boxes(self, width: int) -> list[QRectF]:
        line = self.fontMetrics().height() + 2
        boxes, x, y = [], 0, _LEGEND_TOP
        for segment in self.segments:
            needed = width if self._listed else self._entry_width(segment)
            if x and x + needed > width:
                x, y = 0, y + line
            boxes.append(QRectF(x, y, needed, line))
            x += needed + _ENTRY_GAP
        return boxes

    def _segment_at(self, point: QPointF) -> Segment | None:
        places = zip(self.segments, self._bar_boxes(), self._legend_boxes(self.width()), strict=True)
        return next(
            (each for each, bar, entry in places if bar.contains(point) or entry.contains(point)), None
        )
