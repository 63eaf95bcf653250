"""Throughput against latency, a point for each level."""

from collections.abc import Sequence
from dataclasses import dataclass

from viewer.analysis.provenance import format_statistic
from viewer.analysis.sweep.search import best_level, throughput
from viewer.analysis.sweep.slo import meets_slo
from viewer.analysis.sweep.wording import LATENCY_TITLES, level_text, throughput_text
from viewer.model.sweep import Sweep
from viewer.support.i18n import _
from viewer.support.units import SECOND


@dataclass(frozen=True)
class Point:
    throughput: float
    latency_ns: float
    label: str
    tone: str  # "better" for the best level, "worse" for one that breaks the SLO, else ""
    tip: str


@dataclass(frozen=True)
class Curve:
    points: list[Point]  # by rising load
    x_title: str
    y_title: str
    limit_ns: float | None  # the SLO's, on this latency
    name: str = ""  # these two tell it from other curves in its chart
    colour: str = ""


def extent_of(curves: Sequence[Curve]) -> tuple[float, float]:
    """The highest throughput and latency that a chart must hold."""
    points = [point for curve in curves for point in curve.points]
    latencies = [0, *(curve.limit_ns or 0 for curve in curves), *(point.latency_ns for point in points)]
    return max((point.throughput for point in points), default=0) or 1, max(latencies) or SECOND


def labelled_points(curves: Sequence[Curve]) -> list[Point]:
    """Those whose labels have room, the best levels first."""
    (width, height), chosen = extent_of(curves), list[Point]()
    points = [point for curve in curves for point in curve.points if point.label]
    for point in sorted(points, key=lambda each: each.tone != "better"):
        if all(
            abs(point.throughput - other.throughput) > 0.06 * width
            or abs(point.latency_ns - other.latency_ns) > 0.08 * height
            for other in chosen
        ):
            chosen.append(point)
    return chosen


def latency_title(figure: str, statistic: str) -> str:
    return f"{_(LATENCY_TITLES[figure])} {statistic}"


def usual_latency(sweep: Sweep) -> tuple[str, str]:
    return (sweep.slo[0].figure, sweep.slo[0].statistic) if sweep.slo else ("e2e", "p50")


def curve_of(sweep: Sweep, figure: str, statistic: str) -> Curve:
    best, points = best_level(sweep.levels, sweep.slo), []
    for level in sweep.levels:
        latency = level.latency(figure)
        if (seconds := latency.seconds(statistic) if latency else None) is not None:
            tone = "better" if level is best else "worse" if meets_slo(level, sweep.slo) is False else ""
            tip = " · ".join(
                [
                    *[level_text(level)] * bool(level.load),
                    throughput_text(level),
                    format_statistic(latency, statistic),
                ]
            )
            points.append(
                Point(throughput(level), seconds * SECOND, f"{level.load:g}" if level.load else "", tone, tip)
            )
    limits = [
        each.limit_s * SECOND for each in sweep.slo if (each.figure, each.statistic) == (figure, statistic)
    ]
    in_tokens = not sweep.levels or any(level.serving.tokens_per_second for level in sweep.levels)
    x_title = _("Output tokens a second") if in_tokens else _("Requests a second")
    return Curve(points, x_title, latency_title(figure, statistic), min(limits, default=None))
