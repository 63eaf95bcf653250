"""The report's section on the parts of the model and the limits of the chip."""

from dataclasses import replace
from typing import Any

from viewer.analysis.parts.layers import typical_layer
from viewer.analysis.profile import Profile
from viewer.analysis.roofline.floor import step_kinds, why_no_roofline
from viewer.analysis.roofline.table import roofline
from viewer.model.arrays import Span
from viewer.model.parts import Part
from viewer.present.cells import Segment
from viewer.present.parts import Bar, layer_strip, step_bars
from viewer.present.roofline import Chart, decades, roofline_chart
from viewer.present.shown import as_cells
from viewer.present.tables import fill
from viewer.present.tables.roofline import roofline_sheet
from viewer.support.i18n import _
from viewer.support.units import format_duration

_WIDTH, _HEIGHT = 1000, 300
_LONGEST_STRIP = 120


def parts_section(profile: Profile, span: Span | None, rows: int) -> dict[str, Any] | None:
    """None for a capture with neither parts nor shapes. Each table is cut to `rows`."""
    has_parts, has_shapes = profile.parts.found, why_no_roofline(profile) is None
    if not has_parts and not has_shapes:
        return None
    found, kinds = roofline(profile, span), step_kinds(profile, span)
    steps = [step_bars(profile, found.hardware, kind, span) for kind in kinds]
    layers = fill("layers", [profile], span, step_kind=kinds[0])
    typical = typical_layer(layers.rows)
    strip = None if typical is None else layer_strip(profile, layers.rows, typical)
    return {
        "steps": [
            {"title": each.title, "parts": _bar(each.parts), "floor": _bar(each.floor)} for each in steps
        ],
        "strip": _bar(strip) if strip and len(strip.pieces) <= _LONGEST_STRIP else None,
        "layers": replace(as_cells("layers", _("Layers"), layers, rows), searchable=True),
        "chart": _chart(roofline_chart(found), has_parts),
        "roofline": as_cells("roofline", _("Roofline"), roofline_sheet(profile, found), rows),
    }


def _bar(bar: Bar) -> dict[str, Any]:
    total = max(sum(piece.time_ns for piece in bar.pieces), 1)
    segments = [
        Segment(f"{piece.label} {format_duration(piece.time_ns)}", piece.time_ns / total, piece.colour)
        for piece in bar.pieces
    ]
    return {"segments": segments, "text": bar.text}


def _chart(chart: Chart, has_parts: bool) -> dict[str, Any] | None:
    """In the units of its SVG."""
    if not chart.points:
        return None
    (left, right), (bottom, top) = chart.x_range, chart.y_range

    def x(value: float) -> float:
        return round((value - left) / (right - left) * _WIDTH, 1)

    def y(value: float) -> float:
        return round((top - value) / (top - bottom) * _HEIGHT, 1)

    return {
        "width": _WIDTH,
        "height": _HEIGHT,
        "x_ticks": [(x(power), text) for power, text in decades(left, right)],
        "y_ticks": [(y(power), text) for power, text in decades(bottom, top)],
        "roofs": [
            {
                "points": " ".join(f"{x(across)},{y(up)}" for across, up in roof.corners),
                "label": roof.label,
                "x": x(roof.label_place[0]),
                "y": y(roof.label_place[1]),
            }
            for roof in chart.roofs
        ],
        "points": [
            {
                "x": x(each.x),
                "y": y(each.y),
                "radius": round(each.radius, 1),
                "colour": each.colour,
                "tip": each.tooltip,
            }
            for each in chart.points
        ],
        "legend": {Part(each.part).label: each.colour for each in chart.points if has_parts},
        "note": chart.note,
    }
