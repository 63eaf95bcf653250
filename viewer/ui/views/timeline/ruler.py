"""The time axis, with the flags of markers beneath it."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics, QPainter

from viewer.model.arrays import Span
from viewer.model.markers import Marker
from viewer.support.units import format_duration
from viewer.ui.views.timeline.items import exact_time
from viewer.ui.views.timeline.scene import MARKER_HEIGHT, RULER_HEIGHT, Scene
from viewer.ui.views.timeline.style import RIGHT, Fonts, pill, write
from viewer.ui.widgets.theme import faded, theme

_CHARACTER_PIXELS = 7
_TICK_MARGIN = 36
_WIDEST_FLAG = 180


def ticks(scene: Scene) -> list[tuple[float, str]]:
    """Round times, as far apart as their labels need."""
    scale = scene.scale
    first, last = scale.span.start - scene.origin, scale.span.end - scene.origin
    largest = max(abs(first), abs(last))
    power = 10 ** (len(str(scale.duration_of(_TICK_MARGIN))) - 1)
    while True:
        needed = len(exact_time(largest, power)) * _CHARACTER_PIXELS + _TICK_MARGIN
        for step in (power, 2 * power, 5 * power):
            if step * scale.width >= needed * scale.span.length:
                times = range(first // step * step, last + 1, step)
                return [(scale.x_of(scene.origin + t), exact_time(t, power, largest)) for t in times]
        power *= 10


def marker_at(scene: Scene, point: QPointF, fonts: Fonts) -> Marker | None:
    return next((marker for marker, flag in reversed(_flags(scene, fonts)) if flag.contains(point)), None)


def paint_ruler(painter: QPainter, scene: Scene, fonts: Fonts) -> None:
    colours, scale = theme(), scene.scale
    painter.fillRect(0, 0, scene.width, scene.lanes_top, colours.background)
    painter.fillRect(0, scene.lanes_top - 1, scene.width, 1, colours.border)
    painter.setFont(fonts.small)
    corner = QRectF(8, 0, scale.left - 16, RULER_HEIGHT)
    write(painter, corner, f"↔ {format_duration(scale.span.length)}", colours.muted, RIGHT)
    painter.setClipRect(scale.left, 0, scale.width, scene.height)
    span = scene.dragged or scene.range or scene.revealed
    tag = _length_tag(painter, scene, span) if span else QRectF()
    for x, label in ticks(scene):
        painter.fillRect(int(x), 6, 1, scene.lanes_top - 6, colours.border)
        width = painter.fontMetrics().horizontalAdvance(label)
        if scale.left <= x + 4 <= scale.right - width and not tag.intersects(
            QRectF(x, 0, width + 8, RULER_HEIGHT)
        ):
            painter.drawText(int(x) + 4, RULER_HEIGHT - 8, label)
    for marker, flag in _flags(scene, fonts):
        left, right = int(scale.x_of(marker.start_ns)), int(scale.x_of(marker.end_ns))
        painter.fillRect(QRectF(left, flag.top(), right - left, flag.height()), faded(colours.warning, 0.25))
        for x in {left, right}:
            painter.fillRect(x, RULER_HEIGHT, 1, scene.height, faded(colours.warning, 0.8))
        pill(painter, flag, marker.name, colours.warning)
    if span and not tag.isNull():
        left, right = (int(scale.x_of(time)) for time in span)
        painter.fillRect(QRectF(left, 0, max(right - left, 1), RULER_HEIGHT - 1), faded(colours.accent, 0.16))
        pill(painter, tag, _tag_text(scene, span), colours.accent)
    painter.setClipping(False)


def _tag_text(scene: Scene, span: Span) -> str:
    return format_duration(span.length) if span.length else exact_time(span.start - scene.origin)


def _length_tag(painter: QPainter, scene: Scene, span: Span) -> QRectF:
    """Where the span's length is written; null while the span is out of view."""
    scale = scene.scale
    left, right = max(scale.x_of(span.start), scale.left), min(scale.x_of(span.end), scale.right)
    if right < left:
        return QRectF()
    width = painter.fontMetrics().horizontalAdvance(_tag_text(scene, span)) + 14
    x = min(max((left + right - width) / 2, scale.left), scale.right - width)
    return QRectF(x, 3, width, RULER_HEIGHT - 7)


def _flags(scene: Scene, fonts: Fonts) -> list[tuple[Marker, QRectF]]:
    scale, metrics, flags = scene.scale, QFontMetrics(fonts.small), []
    for marker in scene.markers:
        if marker.end_ns >= scale.span.start and marker.start_ns <= scale.span.end:
            width = min(metrics.horizontalAdvance(marker.name) + 12, _WIDEST_FLAG)
            left = min(max(int(scale.x_of(marker.start_ns)), scale.left), scale.right - width)
            flags.append((marker, QRectF(left, RULER_HEIGHT, width, MARKER_HEIGHT - 3)))
    return flags
