"""The icons in `resources/icons`."""

from functools import cache

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from viewer.support.resources import resource_path
from viewer.ui.widgets.theme import theme

# The files are drawn in one grey, which reads on light and on dark.
_INK = b"#788293"


def icon(name: str) -> QIcon:
    return QIcon(str(resource_path("icons", f"{name}.svg")))


def paint_icon(painter: QPainter, name: str, box: QRectF, colour: QColor) -> None:
    QSvgRenderer(_source(name).replace(_INK, colour.name().encode())).render(painter, box)


class Glyph(QWidget):
    """An icon in one of the theme's colours, named by its field."""

    def __init__(self, name: str, colour: str = "muted", size: int = 18) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(name, colour)

    def set_icon(self, name: str, colour: str = "muted") -> None:
        self._name, self._colour = name, colour
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_icon(painter, self._name, QRectF(self.rect()), getattr(theme(), self._colour))


@cache
def _source(name: str) -> bytes:
    return resource_path("icons", f"{name}.svg").read_bytes()
