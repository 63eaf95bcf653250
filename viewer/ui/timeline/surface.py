"""The image that rows are drawn into, and the three ways of drawing one: boxes, a stack and a curve."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtGui import QColor, QFont

from viewer.model.arrays import NONE, Bools, Floats, Int64s, Ints, Span
from viewer.ui.timeline.inks import SHADES, SOLID, Pixels, shade_table
from viewer.ui.timeline.items import Source
from viewer.ui.timeline.labels import Labels
from viewer.ui.timeline.raster import Columns, Sample, runs, stack_levels

ROW_HEIGHT = 18
TEXT_SIZE = 11
_FAINTEST = 6  # the shade of a pixel that a slice barely touches
_NEARLY_SOLID = 14  # a pixel with any gap in it stays lighter than a full one
_DIMMED = 3
_EDGE = 4
_EDGED_WIDTH = 4
_LABELLED_WIDTH = 30
_LABEL_INSET = 4


@dataclass(frozen=True)
class Emphasis:
    """Slices that stand out while the rest fade."""

    slices: dict[Source, Int64s] = field(default_factory=dict)  # sorted
    device_only: bool = False


class Surface:
    """Heights and widths that callers give are logical; `pixels` is in device pixels."""

    def __init__(
        self, width: int, height: int, ratio: float, font: QFont, ground: QColor, dark: bool
    ) -> None:
        self.ratio = ratio
        self.ground = ground.rgb()
        self.pixels: Pixels = np.empty((self.scaled(height), max(self.scaled(width), 1)), np.uint32)
        self.columns = Columns(Span(0, 1), 1)
        self.emphasis = Emphasis()
        self._shades = shade_table(ground, dark)
        self._labels = Labels(font, self.scaled(TEXT_SIZE), self.scaled(ROW_HEIGHT - 3))

    def scaled(self, length: float) -> int:
        return round(length * self.ratio)

    def begin(self, span: Span, emphasis: Emphasis) -> None:
        self.columns = Columns(span, self.pixels.shape[1])
        self.emphasis = emphasis
        self.pixels.fill(self.ground)

    def band(self, top: int, height: int) -> Pixels:
        return self.pixels[self.scaled(top) : self.scaled(top + height)]

    def boxes(
        self, band: Pixels, sample: Sample, inks: Ints, label: Callable[[int], str], lit: Bools | None = None
    ) -> None:
        """Boxes where slices are wide, and shading by busy share where they are not."""
        shade = (sample.share * (_NEARLY_SOLID - _FAINTEST)).astype(np.intp) + _FAINTEST
        shade[sample.share >= 1] = SOLID
        if lit is not None:
            shade = np.where(lit, SOLID, _DIMMED)
        shade[sample.owner == NONE] = 0
        left, right = runs(sample.owner)
        wide = (right - left >= _EDGED_WIDTH * self.ratio).nonzero()[0]
        left, right = left[wide], right[wide]
        edges = right[right < len(shade)] - 1
        shade[edges] = np.minimum(shade[edges], _EDGE)
        strip = self._shades[inks * SHADES + shade]
        band[:] = strip
        self._label_runs(band, sample.owner, left, right, strip, label, lit)

    def stack(self, band: Pixels, series: list[tuple[Floats | None, int]]) -> None:
        """Shares with their inks, stacked from the bottom."""
        shown = [(shares, ink) for shares, ink in series if shares is not None]
        if shown:
            colours = np.array([*(self._shades[ink * SHADES + SOLID] for _s, ink in shown), self.ground])
            levels = stack_levels([shares for shares, _ink in shown], len(band))
            colours.astype(np.uint32).take(levels, out=band, mode="clip")

    def label_stack(self, band: Pixels, owner: Int64s, label: Callable[[int], str]) -> None:
        self._label_runs(band, owner, *runs(owner), band[0], label, None)

    def curve(self, band: Pixels, low: Floats, high: Floats, ink: int) -> None:
        """A filled step curve from each pixel's lowest and highest value, as shares of the height."""
        reach = len(band) - 1
        top, bottom = (np.nan_to_num(v * reach, nan=-2).round().astype(np.int16) for v in (high, low))
        heights = np.arange(reach, -1, -1, dtype=np.int16)[:, None]
        levels = (heights <= top).view(np.uint8) + (heights < bottom)
        self._shades[ink * SHADES + np.array([0, SOLID, _EDGE])].take(levels, out=band, mode="clip")

    def _label_runs(
        self,
        band: Pixels,
        owner: Int64s,
        left: Int64s,
        right: Int64s,
        strip: Pixels,
        label: Callable[[int], str],
        lit: Bools | None,
    ) -> None:
        roomy = ((right - left >= _LABELLED_WIDTH * self.ratio) & (owner[left] != NONE)).nonzero()[0]
        if not len(roomy):
            return
        inset, height = self.scaled(_LABEL_INSET), self._labels.height
        left = left[roomy] + inset
        room = right[roomy] - left - inset // 2 - 1
        faint = [False] * len(left) if lit is None else (~lit[left]).tolist()
        line = band[(len(band) - height) // 2 :][:height]
        for x, width, index, ground, is_faint in zip(
            left.tolist(), room.tolist(), owner[left].tolist(), strip[left].tolist(), faint, strict=True
        ):
            self._labels.write(line, x, width, label(index), ground, is_faint)
