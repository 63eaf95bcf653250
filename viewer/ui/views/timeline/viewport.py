"""The stretch of time on screen. Times stay integers: a float cannot hold a nanosecond of the epoch."""

from collections import deque
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from viewer.model.arrays import Span

SHORTEST_NS = 10
_HISTORY = 200
_SUBPIXELS = 16
_FAR_PIXELS = 100_000.0  # QPainter overflows on coordinates far outside the widget


@dataclass(frozen=True)
class Scale:
    """Maps a span to `width` pixels that begin at `left`."""

    span: Span
    left: int
    width: int

    @property
    def right(self) -> int:
        return self.left + self.width

    def x_of(self, time: int) -> float:
        x = self.left + (time - self.span.start) * self.width / self.span.length
        return min(max(x, -_FAR_PIXELS), _FAR_PIXELS)

    def time_at(self, x: float) -> int:
        return self.span.start + self.duration_of(x - self.left)

    def duration_of(self, pixels: float) -> int:
        return round(pixels * _SUBPIXELS) * self.span.length // (self.width * _SUBPIXELS)


def padded(span: Span, share: float) -> Span:
    """With a margin of `share` of its length on each side."""
    margin = round(span.length * share)
    return Span(span.start - margin, span.end + margin)


class Viewport(QObject):
    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.limits = self.span = Span(0, SHORTEST_NS)
        self._history: deque[Span] = deque(maxlen=_HISTORY)

    def set_limits(self, limits: Span) -> None:
        """A zoomed view stays where it is if the new limits hold it, as they do for another rank."""
        zoomed = self.span != self.limits
        self.limits = Span(limits.start, max(limits.end, limits.start + SHORTEST_NS))
        inside = self.span.start < self.limits.end and self.span.end > self.limits.start
        self._history.clear()
        self.show(self.span if zoomed and inside else self.limits)

    def show(self, span: Span) -> None:
        length = self._allowed(span.length)
        start = span.start + (span.length - length) // 2
        start = min(max(start, self.limits.start), self.limits.end - length)
        if (start, start + length) != self.span:
            self.span = Span(start, start + length)
            self.changed.emit()

    def jump(self, span: Span) -> None:
        """Show a span as one move that can be undone."""
        self.remember()
        self.show(span)

    def pan(self, ns: int) -> None:
        self.show(Span(self.span.start + ns, self.span.end + ns))

    def zoom(self, factor: float, about: int) -> None:
        """A factor above 1 zooms in. The time `about` keeps its place on screen."""
        old = self.span.length
        length = round(old / factor)
        if length == old and factor != 1:
            length += -1 if factor > 1 else 1
        length = self._allowed(length)
        start = about - ((about - self.span.start) * length + old // 2) // old
        self.show(Span(start, start + length))

    def remember(self) -> None:
        if not self._history or self._history[-1] != self.span:
            self._history.append(self.span)

    def undo(self) -> None:
        shown = self.span
        while self._history and self.span == shown:
            self.show(self._history.pop())

    def _allowed(self, length: int) -> int:
        return min(max(length, SHORTEST_NS), self.limits.length)
