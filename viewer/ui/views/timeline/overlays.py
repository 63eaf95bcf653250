"""What lies over the lanes: the range, the selection, the arrows of its chain and the tooltip."""

from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPainterPath, QPen

from viewer.model.arrays import Span
from viewer.ui.views.timeline.items import Item, Kind
from viewer.ui.views.timeline.scene import Scene
from viewer.ui.views.timeline.style import Fonts, write
from viewer.ui.widgets.theme import faded, theme

_HEAD = 6
_TIP_LINE = 17
_TIP_PADDING = 7
_WIDEST_TIP = 620
_LONGEST_TIP = 300  # characters
_STROKE_REACH = 4000  # pixels beyond the canvas; smoothing a longer line takes time


def arrows(scene: Scene) -> list[QLineF]:
    """From each link of the chain to the next on another lane. Within a lane, nesting shows the way."""
    lines, scale = [], scene.scale
    for one, other in pairwise(scene.chain):
        source, target = _heights(scene, one), _heights(scene, other)
        if source is None or target is None or one.lane == other.lane or source == target:
            continue
        leaves = min(max(other.span.start, one.span.start), one.span.end)
        xs = (scale.x_of(leaves), scale.x_of(other.span.start))
        if max(xs) >= scale.left and min(xs) <= scale.right:
            x1, x2 = (min(max(x, -_STROKE_REACH), scale.right + _STROKE_REACH) for x in xs)
            y1, y2 = (source[0], target[1]) if target < source else (source[1], target[0])
            lines.append(QLineF(x1, y1, x2, y2))
    return lines


def paint_overlays(painter: QPainter, scene: Scene, hovered: Item | None) -> None:
    colours, scale = theme(), scene.scale
    area = QRectF(scale.left, scene.lanes_top, scale.width, scene.height - scene.lanes_top)
    painter.setClipRect(area)
    if span := scene.dragged or scene.range:
        band = _band(scene, span, area)
        veil = faded(colours.surface, 0.45)
        painter.fillRect(QRectF(area.topLeft(), band.bottomLeft()).normalized() & area, veil)
        painter.fillRect(QRectF(band.topRight(), area.bottomRight()).normalized() & area, veil)
        _paint_edges(painter, band, colours.accent)
        _paint_totalled_lanes(painter, scene, band)
    if scene.revealed:
        band = _band(scene, scene.revealed, area)
        # Not over the pinned lanes, whose colours carry meaning.
        painter.fillRect(
            band.adjusted(0, scene.scrolling_top - scene.lanes_top, 0, 0), faded(colours.accent, 0.07)
        )
        _paint_edges(painter, band, faded(colours.accent, 0.6))
    if hovered and hovered.kind is not Kind.COUNTER:
        _outline(painter, scene, hovered, area, QPen(faded(colours.text, 0.55), 1))
    for link in scene.chain:
        _outline(painter, scene, link, area, QPen(faded(colours.text, 0.8), 1))
    if scene.selected:
        _outline(painter, scene, scene.selected, area, QPen(colours.text, 2, j=Qt.PenJoinStyle.MiterJoin))
    painter.setClipRect(area)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for line in arrows(scene):
        _paint_arrow(painter, line, colours.text)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setClipping(False)


def paint_tooltip(
    painter: QPainter, scene: Scene, point: QPointF, lines: list[tuple[str, str]], fonts: Fonts
) -> None:
    """Painted, so that it follows the pointer at once and a name can never be read as markup."""
    colours = theme()
    title, *rest = (text[:_LONGEST_TIP] for text, _swatch in lines)
    widths = [QFontMetrics(fonts.bold).horizontalAdvance(title)]
    widths += [QFontMetrics(fonts.normal).horizontalAdvance(text) for text in rest]
    width = min(max(widths) + 2 * _TIP_PADDING + 4, _WIDEST_TIP, scene.width - 8)
    height = len(lines) * _TIP_LINE + _TIP_PADDING + 2
    top = point.y() + 18 if point.y() + 18 + height < scene.height else max(point.y() - height - 10, 0)
    box = QRectF(int(min(point.x() + 12, scene.width - width - 4)) + 0.5, int(top) + 0.5, width, height)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(colours.strong_border)
    painter.setBrush(colours.surface)
    painter.drawRoundedRect(box, 5, 5)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for number, (text, swatch) in enumerate(lines):
        line = QRectF(
            box.left() + _TIP_PADDING, top + 4 + number * _TIP_LINE, width - 2 * _TIP_PADDING, _TIP_LINE
        )
        if swatch:
            painter.fillRect(QRectF(line.left(), line.top() + 4, 10, 10), QColor(swatch))
            line.setLeft(line.left() + 16)
        painter.setFont(fonts.normal if number else fonts.bold)
        write(painter, line, text[:_LONGEST_TIP], colours.muted if number else colours.text)


def _heights(scene: Scene, item: Item) -> tuple[float, float] | None:
    """The top and bottom of an item's row. One that has scrolled under the pinned lanes is at their edge."""
    place, box = scene.layout.place_of(item), scene.box_of(item)
    if place is None or box is None:
        return None
    edge = 0 if scene.is_fixed(place) else scene.scrolling_top
    return max(box.top(), edge), max(box.bottom(), edge)


def _band(scene: Scene, span: Span, area: QRectF) -> QRectF:
    left, right = (min(max(int(scene.scale.x_of(t)), area.left() - 2), area.right() + 2) for t in span)
    return QRectF(left, area.top(), right - left, area.height())


def _paint_totalled_lanes(painter: QPainter, scene: Scene, band: QRectF) -> None:
    tracks = set(scene.dragged_tracks if scene.dragged else scene.range_tracks)
    for places, edge in zip(scene.visible_places(), (0, scene.scrolling_top), strict=True):
        for place in places:
            if place.depths and not tracks.isdisjoint(place.track.walk_shown()):
                top, bottom = (
                    max(place.top + scene.shift_of(place), edge),
                    place.bottom + scene.shift_of(place),
                )
                painter.fillRect(
                    QRectF(band.left(), top, band.width(), bottom - top), faded(theme().accent, 0.14)
                )


def _paint_edges(painter: QPainter, band: QRectF, colour: QColor) -> None:
    for x in (band.left(), band.right()):
        painter.fillRect(QRectF(x, band.top(), 1, band.height()), colour)


def _outline(painter: QPainter, scene: Scene, item: Item, area: QRectF, pen: QPen) -> None:
    place, box = scene.layout.place_of(item), scene.box_of(item)
    if place is None or box is None or (item.depth not in place.depths and item != scene.selected):
        return
    box &= area.adjusted(-4, -4, 4, 4)
    if not box.isEmpty():
        painter.setClipRect(
            area if scene.is_fixed(place) else area.adjusted(0, scene.scrolling_top - area.top(), 0, 0)
        )
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box.toAlignedRect().adjusted(0, 0, -1, -1 if pen.width() == 1 else 0))


def _paint_arrow(painter: QPainter, line: QLineF, colour: QColor) -> None:
    sign = 1 if line.dy() > 0 else -1
    tip = line.p2()
    base = tip - QPointF(0, sign * _HEAD)
    bend = QPointF(0, sign * max(abs(line.dy()) / 2, 8))
    path = QPainterPath(line.p1())
    path.cubicTo(line.p1() + bend, base - bend, base)
    painter.strokePath(path, QPen(colour, 1.3))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon([tip, base + QPointF(_HEAD / 2 + 0.5, 0), base - QPointF(_HEAD / 2 + 0.5, 0)])
