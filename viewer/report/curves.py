"""Curves of throughput against latency, placed for curves.html."""

import math
from collections.abc import Sequence
from typing import Any

from viewer.present.sweep.curve import Curve, Point, extent_of, labelled_points
from viewer.support.units import format_duration


def drawn_curves(curves: Sequence[Curve]) -> dict[str, Any]:
    """Places are shares of the plot's width and height. The curves have their axes in common."""
    (x_ticks, y_ticks), first, labelled = map(_ticks, extent_of(curves)), curves[0], labelled_points(curves)

    def placed(point: Point) -> dict[str, Any]:
        label = point.label if any(point is each for each in labelled) else ""
        return vars(point) | {
            "x": point.throughput / x_ticks[-1],
            "y": point.latency_ns / y_ticks[-1],
            "label": label,
        }

    return {
        "x_title": first.x_title,
        "y_title": first.y_title,
        "x_ticks": [{"at": tick / x_ticks[-1], "text": f"{tick:,g}"} for tick in x_ticks],
        "y_ticks": [{"at": tick / y_ticks[-1], "text": format_duration(tick)} for tick in y_ticks],
        "limit": first.limit_ns and first.limit_ns / y_ticks[-1],
        "lines": [
            {"name": each.name, "colour": each.colour, "points": [*map(placed, each.points)]}
            for each in curves
        ],
    }


def _ticks(highest: float) -> list[float]:
    power = 10 ** math.floor(math.log10(highest / 5))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= highest / 5)
    return [step * number for number in range(math.floor(highest * 1.03 / step) + 2)]
