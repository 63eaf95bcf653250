"""The roofline as a chart. Both axes are logarithmic, so every place is a pair of exponents of ten."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from viewer.analysis.roofline.table import Roofline
from viewer.model.chips import PEAK_FACTORS, Precision
from viewer.present.tables.roofline import NO_PRODUCT, note_label
from viewer.support.i18n import _
from viewer.support.palette import PART_COLOURS
from viewer.support.units import format_count, format_duration, format_shapes, format_share

_MOST_POINTS = 400
_RADII = (4.0, 17.0)  # in pixels
_ROOM = 0.25  # beyond the outermost point, in decades
_AROUND_THE_RIDGE = (1.0, 3.2)


class Point(NamedTuple):
    row: int  # of the roofline's table
    x: float
    y: float
    radius: float
    part: str
    colour: str
    tooltip: str


class Roof(NamedTuple):
    corners: list[tuple[float, float]]
    label: str  # empty for the slower of the chips that fit

    @property
    def label_place(self) -> tuple[float, float]:
        """Where the label ends: left of the ridge and above the slope, which no point reaches."""
        x, y = self.corners[1]
        return (x - _ROOM / 2, y) if len(self.corners) > 2 else (x, y + _ROOM)


@dataclass(frozen=True)
class Chart:
    points: list[Point]  # the largest first, so that it hides none
    roofs: list[Roof]
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    note: str


def roofline_chart(found: Roofline) -> Chart:
    rated = found.table[(found.table["tflops"] > 0) & (found.table["intensity"] > 0)][:_MOST_POINTS]
    if rated.empty:
        return Chart([], [], (0, 1), (0, 1), _(NO_PRODUCT))
    x, y = np.log10(rated["intensity"]), np.log10(rated["tflops"])
    radii = np.maximum(_RADII[1] * np.sqrt(rated["total_ns"] / rated["total_ns"].max()), _RADII[0])
    points = [
        Point(
            int(row),
            float(x[i]),
            float(y[i]),
            float(radii[i]),
            each["part"],
            PART_COLOURS[each["part"]],
            _tooltip(each),
        )
        for i, (row, each) in enumerate(zip(rated.numbers, rated.records(), strict=True))
    ]
    x_range = (min(x.min() - 2 * _ROOM, _AROUND_THE_RIDGE[0]), max(x.max() + _ROOM, _AROUND_THE_RIDGE[1]))
    roofs = _roofs(found, [each for each in PEAK_FACTORS if (rated["precision"] == each).any()], x_range)
    top = max([y.max(), *(roof.corners[-1][1] for roof in roofs)])
    note = _("Matrix products, with {share} of the time. A point's area is its time.").format(
        share=format_share(rated["share"].sum())
    )
    return Chart(points, roofs, x_range, (min(y.min() - _ROOM, top - 1), top + _ROOM), note)


def decades(low: float, high: float) -> list[tuple[int, str]]:
    """The ticks of an axis."""
    return [(power, f"{10.0**power:,.10g}") for power in range(math.ceil(low), math.floor(high) + 1)]


def _roofs(found: Roofline, precisions: list[Precision], x_range: tuple[float, float]) -> list[Roof]:
    peaks = sorted({(chip.tflops, chip.gb_per_s or 0) for chip in found.hardware.chips}, reverse=True)
    roofs = []
    for precision in precisions:
        for place, (tflops, gb_per_s) in enumerate(dict.fromkeys(peaks[:1] + peaks[-1:])):
            peak = tflops * PEAK_FACTORS[precision]
            top, (left, right) = math.log10(peak), x_range
            corners = [(left, top), (right, top)]
            if gb_per_s:
                rise = math.log10(gb_per_s / 1000)
                ridge = min(max(top - rise, left), right)
                corners = [(each, min(each + rise, top)) for each in (left, ridge, right)]
            label = _("{bits}-bit peak: {tflops} TFLOP/s").format(
                bits=precision.partition("-")[0], tflops=f"{peak:,.0f}"
            )
            roofs.append(Roof(corners, "" if place else label))
    return roofs


def _tooltip(row: dict[Any, Any]) -> str:
    rates = f"{row['tflops']:,.1f} TFLOP/s · {row['gb_per_s']:,.0f} GB/s"
    if not math.isnan(row["peak_share"]):
        rates += " · " + _("{share} of the peak").format(share=format_share(row["peak_share"]))
    mean, total = format_duration(row["mean_ns"]), format_duration(row["total_ns"])
    time = f"{format_count(row['count'])} × {mean} = {total}"
    lines = [f"{row['type']} {format_shapes(row['input_shapes'])}", time, rates]
    return "\n".join([*lines, note_label(row["note"])] if row["note"] else lines)
