"""A short list of the largest items, each with a bar."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from viewer.support.units import format_duration, format_share
from viewer.ui.widgets.controls import PanelButton
from viewer.ui.widgets.layout import column, holding, row
from viewer.ui.widgets.text import ElidedLabel, Label, set_tooltip
from viewer.ui.widgets.theme import GAP, theme

_BAR_HEIGHT = 6


@dataclass(frozen=True)
class Entry:
    name: str
    note: str
    time_ns: int
    share: float
    tooltip: str = ""
    on_click: Callable[[], object] | None = None


class Ranking(QWidget):
    def __init__(self, entries: Sequence[Entry], colour: str | None = None) -> None:
        super().__init__()
        self.entries = entries
        self.lines = [self._line(entry, colour) for entry in entries]
        self.setLayout(column(*self.lines, spacing=0))

    def _line(self, entry: Entry, colour: str | None) -> QWidget:
        name = ElidedLabel(entry.name)
        set_tooltip(name, f"{entry.name}\n{entry.tooltip}".strip())
        layout = row(
            (name, 5),
            (_Bar(entry.share, colour), 4),
            self._figure(entry.note, [each.note for each in self.entries], "muted"),
            self._figure(format_duration(entry.time_ns), ["00.0 ms"], "muted"),
            self._figure(format_share(entry.share), [">99.9%"], ""),
            spacing=GAP,
            margin=3,
        )
        line = PanelButton(entry.name, layout, entry.on_click, "row") if entry.on_click else holding(layout)
        set_tooltip(line, entry.tooltip)
        return line

    def _figure(self, text: str, widest: list[str], role: str) -> Label:
        label = Label(text, role)
        label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        label.setFixedWidth(max(map(self.fontMetrics().horizontalAdvance, [text, *widest])) + 2)
        return label


class _Bar(QWidget):
    def __init__(self, share: float, colour: str | None) -> None:
        super().__init__()
        self._share, self._colour = share, colour

    def paintEvent(self, event: QPaintEvent) -> None:
        track = QRectF(0, (self.height() - _BAR_HEIGHT) / 2, self.width(), _BAR_HEIGHT)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme().grid)
            painter.drawRoundedRect(track, 3, 3)
            if self._share > 0:
                track.setWidth(max(self.width() * self._share, 2))
                painter.setBrush(QColor(self._colour) if self._colour else theme().accent)
                painter.drawRoundedRect(track, 3, 3)
