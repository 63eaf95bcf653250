"""The image that rows are drawn into, and the three ways of drawing one: boxes, a stack and a curve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor, QFont

from viewer.model.arrays import NONE, Bools, Floats, Int64s, Span
from viewer.ui.views.timeline.inks import SHADES, SOLID, Inks, Pixels, shade_table
from viewer.ui.views.timeline.items import Source
from viewer.ui.views.timeline.labels import Labels
from viewer.ui.views.timeline.raster import Columns, Cut, Sample, stack_levels, wide_runs

ROW_HEIGHT = 18
TEXT_SIZE = 11
# A slice that barely touches a pixel still shows, and a pixel with any gap in it is paler than a full one.
_FAINTEST = 8
_DIMMED = 3
_FILL = 4  # beneath a curve
_EDGED_WIDTH = 4
_LABELLED_WIDTH = 30
_LABEL_INSET = 4


@dataclass(frozen=True)
class Emphasis:
    """What stands out while the rest fades."""

    tasks: dict[Source, Int64s] = field(default_factory=dict)  # sorted slices; only device lanes fade
    boxes: dict[object, Int64s] = field(default_factory=dict)  # by row, sorted; all lanes of slices fade


class Strip(NamedTuple):
    """A row of boxes that waits to be drawn."""

    band: Pixels
    cut: Cut
    inks: Inks  # of each box
    label: Callable[[int], str]
    lit: Int64s | None  # the boxes that do not fade, as numbers that are `offset` too high
    offset: int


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
        self.strips: list[Strip] = []
        self._shades = shade_table(ground, dark)
        self._labels = Labels(font, self.scaled(TEXT_SIZE), self.scaled(ROW_HEIGHT - 3), dark)

    def scaled(self, length: float) -> int:
        return int(length * self.ratio + 0.5)

    def begin(self, span: Span, emphasis: Emphasis) -> None:
        self.columns = Columns(span, self.pixels.shape[1])
        self.emphasis = emphasis
        self.pixels.fill(self.ground)

    def band(self, top: int, height: int) -> Pixels:
        return self.pixels[self.scaled(top) :][: self.scaled(height)]

    def draw_strips(self) -> None:
        """Boxes where slices are wide, and shading by busy share where they are not."""
        strips, self.strips = self.strips, []
        if not strips:
            return
        sample = Sample([strip.cut for strip in strips], self.columns)
        owners = sample.owners()
        shades = (sample.shares() * (SOLID - _FAINTEST)).astype(np.uint8) + _FAINTEST
        inks = np.empty(owners.shape, np.uint16)
        for row, strip in enumerate(strips):
            inks[row] = strip.inks.take(owners[row])
            if strip.lit is not None:
                shades[row] = np.where(sample.touched(row, strip.lit, strip.offset), SOLID, _DIMMED)
        first, stop = wide_runs(owners, _EDGED_WIDTH * self.ratio)
        shades.ravel()[stop[stop % owners.shape[1] > 0] - 1] = _DIMMED
        shades *= owners != NONE
        colours = self._shades.take(inks * SHADES + shades)
        for strip, line in zip(strips, colours, strict=True):
            strip.band[:] = line
        targets = [(strip.band, strip.label) for strip in strips]
        self._label_runs(targets, owners, first, stop, colours, shades == _DIMMED)

    def stack(self, band: Pixels, series: Sequence[tuple[Cut | None, int]]) -> None:
        """Each set's share of the pixel, stacked from the bottom in its ink."""
        cuts = [cut for cut, _ink in series if cut]
        if cuts:
            colours = self._shades[[*(ink * SHADES + SOLID for cut, ink in series if cut), 0]]
            colours.take(stack_levels(Sample(cuts, self.columns).shares(), len(band)), out=band, mode="clip")

    def label_stack(self, band: Pixels, cut: Cut, label: Callable[[int], str]) -> None:
        owners = Sample([cut], self.columns).owners()
        first, stop = wide_runs(owners, _LABELLED_WIDTH)
        self._label_runs([(band, label)], owners, first, stop, band[:1], np.zeros(owners.shape, bool))

    def curve(self, band: Pixels, low: Floats, high: Floats, ink: int) -> None:
        """A filled step curve from each pixel's lowest and highest value, as shares of the height."""
        reach = len(band) - 1
        top, bottom = (np.nan_to_num(v * reach, nan=-2).round().astype(np.int16) for v in (high, low))
        heights = np.arange(reach, -1, -1, dtype=np.int16)[:, None]
        levels = (heights <= top).view(np.uint8) + (heights < bottom)
        self._shades[ink * SHADES + np.array([0, SOLID, _FILL])].take(levels, out=band, mode="clip")

    def _label_runs(
        self,
        rows: Sequence[tuple[Pixels, Callable[[int], str]]],
        owners: Int64s,
        first: Int64s,
        stop: Int64s,
        colours: Pixels,
        faint: Bools,
    ) -> None:
        inset, height = self.scaled(_LABEL_INSET), self._labels.height
        roomy = (stop - first >= _LABELLED_WIDTH * self.ratio) & (owners.take(first) != NONE)
        at = first[roomy] + inset
        room = stop[roomy] - at - inset // 2 - 1
        lines = [band[(len(band) - height) // 2 :][:height] for band, _label in rows]
        columns = (*np.divmod(at, owners.shape[1]), room, owners.take(at), colours.take(at), faint.take(at))
        for row, x, width, owner, ground, is_faint in zip(*(c.tolist() for c in columns), strict=True):
            self._labels.write(lines[row], x, width, rows[row][1](owner), ground, is_faint)
