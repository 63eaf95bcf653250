"""The colours of boxes, as small numbers that NumPy can look up.

Each layer of the stack has a family of related hues, near the colour of the idle cause that it stands for.
A name always gets the same member, in every capture.
"""

import zlib
from enum import Enum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from viewer.support.palette import ACTIVITY_COLOURS, CAUSE_COLOURS, PART_COLOURS, STEP_COLOURS

Pixels = NDArray[np.uint32]
Inks = NDArray[np.uint8]

SHADES = 16  # of each ink, from the background to the ink itself
SOLID = SHADES - 1
_FAMILY_SIZE = 8
_FIXED = {
    **ACTIVITY_COLOURS,
    **CAUSE_COLOURS,
    **STEP_COLOURS,
    **{f"part/{part}": colour for part, colour in PART_COLOURS.items()},
    "wait": "#8A919C",
    "counter": "#2A9DB5",
}
_FAINT = {"wait": 0.3, "idle": 0.55}  # these must not look like work


class Family(Enum):
    """First hue, last hue and saturation."""

    PYTHON = (14, 46, 0.72)
    FRAMEWORK = (250, 320, 0.45)
    LAUNCH = (188, 222, 0.6)
    KERNEL = (128, 176, 0.5)
    PHASE = (0, 315, 0.38)
    OTHER = (200, 260, 0.16)

    @cached_property
    def first(self) -> int:
        return len(_FIXED) + list(Family).index(self) * _FAMILY_SIZE

    def member(self, number: int) -> int:
        return self.first + number % _FAMILY_SIZE

    def ink_of(self, name: str) -> int:
        return self.member(zlib.crc32(name.encode(errors="replace")))


def fixed_ink(key: str) -> int:
    """The ink of a key in `support.palette`, or of "wait" or "counter"."""
    return list(_FIXED).index(key)


def shade_table(background: QColor, dark: bool) -> Pixels:
    """The opaque pixel for `ink * SHADES + shade`."""
    colours = [QColor(value) for value in _FIXED.values()]
    colours += [_member_colour(family, n, dark) for family in Family for n in range(_FAMILY_SIZE)]
    strength = np.ones(len(colours))
    for key, value in _FAINT.items():
        strength[fixed_ink(key)] = value
    ground = _channels(background)
    reach = (np.array([_channels(colour) for colour in colours]) - ground) * strength[:, None]
    mixed = ground + reach[:, None, :] * np.linspace(0, 1, SHADES)[None, :, None]
    red, green, blue = mixed.round().astype(np.uint32).reshape(-1, 3).T
    return np.asarray(0xFF000000 | red << 16 | green << 8 | blue, np.uint32)


def _member_colour(family: Family, number: int, dark: bool) -> QColor:
    first, last, saturation = family.value
    hue = first + (last - first) * number / (_FAMILY_SIZE - 1)
    step = (0.0, 0.06, -0.04)[number % 3]
    if dark:
        return QColor.fromHslF(hue / 360, saturation * 0.72, 0.41 + step * 0.6)
    lightness = {Family.KERNEL: 0.52, Family.LAUNCH: 0.68}.get(family, 0.75)
    return QColor.fromHslF(hue / 360, saturation, lightness + step)


def _channels(colour: QColor) -> NDArray[np.float64]:
    return np.array([colour.red(), colour.green(), colour.blue()], np.float64)
