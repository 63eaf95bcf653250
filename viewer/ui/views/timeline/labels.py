"""Text for boxes, drawn once and then copied: a copy costs a tenth of what QPainter takes."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, qGray

from viewer.ui.views.timeline.inks import Pixels

_LONGEST = 140  # characters
_CACHE_PIXELS = 8_000_000
_ELLIPSIS = ".."  # in Chinese fonts a true ellipsis is as wide as two letters
_DARK_TEXT, _LIGHT_TEXT = QColor("#16191F"), QColor("#F4F6F9")


def as_image(pixels: Pixels) -> QImage:
    """An image that shares the array's memory."""
    height, width = pixels.shape
    return QImage(pixels.data, width, height, width * 4, QImage.Format.Format_RGB32)


class _Sprite(NamedTuple):
    pixels: Pixels
    stops: list[float]  # where each character ends


class Labels:
    """Sizes are in device pixels."""

    def __init__(self, font: QFont, size: int, height: int, dark: bool) -> None:
        self._font = QFont(font)
        self._font.setPixelSize(size)
        # Without kerning and ligatures, a text can be cut after any character.
        self._font.setKerning(False)
        self._font.setStyleStrategy(QFont.StyleStrategy.PreferNoShaping)
        self._metrics = QFontMetricsF(self._font)
        self.height = height
        self._light_above = 150 if dark else 118  # grey levels: the boxes of one family share a text colour
        self._baseline = round((height + self._metrics.capHeight()) / 2)
        self._advances: dict[str, float] = {}
        self._sprites: dict[tuple[str, int, bool], _Sprite] = {}
        self._cached_pixels = 0

    def write(self, target: Pixels, left: int, room: int, text: str, ground: int, faint: bool) -> None:
        """Copy the text, cut to `room`, onto rows that are `height` tall and of the colour `ground`."""
        pixels, stops = self._sprite(text, ground, faint)
        width = pixels.shape[1]
        if width <= room:
            target[:, left : left + width] = pixels
            return
        dots = self._sprite(_ELLIPSIS, ground, faint).pixels
        fitting = bisect_right(stops, room - dots.shape[1])
        if fitting > 1:
            width = round(stops[fitting - 1])
            target[:, left : left + width] = pixels[:, :width]
            target[:, left + width : left + width + dots.shape[1]] = dots

    def _sprite(self, text: str, ground: int, faint: bool) -> _Sprite:
        key = (text, ground, faint)
        sprite = self._sprites.get(key)
        if sprite is None:
            if self._cached_pixels > _CACHE_PIXELS:
                self._sprites.clear()
                self._cached_pixels = 0
            sprite = self._sprites[key] = self._render(text, ground, faint)
            self._cached_pixels += sprite.pixels.size
        return sprite

    def _render(self, text: str, ground: int, faint: bool) -> _Sprite:
        if len(text) > _LONGEST:
            text = text[:_LONGEST] + _ELLIPSIS
        text = " ".join(text.split()) or " "
        for character in set(text).difference(self._advances):
            self._advances[character] = self._metrics.horizontalAdvance(character)
        stops = list(accumulate(map(self._advances.__getitem__, text)))
        pixels = np.full((self.height, int(stops[-1]) + 1), ground, np.uint32)
        colour = QColor(_DARK_TEXT if qGray(ground) > self._light_above else _LIGHT_TEXT)
        colour.setAlphaF(0.45 if faint else 1)
        image = as_image(pixels)
        painter = QPainter(image)
        painter.setFont(self._font)
        painter.setPen(colour)
        painter.drawText(QPointF(0, self._baseline), text)
        painter.end()
        return _Sprite(pixels, stops)
