"""Stacked bars on one scale, such as before and after. The table below them is their legend."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from viewer.present.cells import Segment
from viewer.present.comparison_content import Bar
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP, SPACING


class PairedBars(QWidget):
    def __init__(self, bars: list[Bar]) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(GAP)
        grid.setVerticalSpacing(SPACING)
        grid.setColumnStretch(1, 1)
        for line, bar in enumerate(bars):
            for section, widget in enumerate(
                (Label(bar.title), _Stack(bar.segments), Label(bar.total, "strong"))
            ):
                grid.addWidget(widget, line, section)


class _Stack(QWidget):
    def __init__(self, segments: list[Segment]) -> None:
        super().__init__()
        self._segments = segments
        self.setFixedHeight(20)

    def paintEvent(self, event: QPaintEvent) -> None:
        left = 0.0
        with QPainter(self) as painter:
            for segment in self._segments:
                width = segment.share * self.width()
                painter.fillRect(QRectF(left, 0, width, self.height()), QColor(segment.colour))
                left += width
