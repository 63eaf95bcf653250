"""The column of lane names, with its buttons to collapse, pin and hide."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from viewer.support.i18n import _
from viewer.ui.views.timeline.layout import FOOTER_HEIGHT, PADDING, Place, Switch, Track
from viewer.ui.views.timeline.scene import Scene
from viewer.ui.views.timeline.style import RIGHT, Fonts, write
from viewer.ui.views.timeline.surface import ROW_HEIGHT
from viewer.ui.widgets.theme import faded, theme

_INDENT = 10
_BUTTON = 20
_LINE = ROW_HEIGHT + 2 * PADDING


def switch_at(scene: Scene, point: QPointF) -> tuple[Track, Switch] | None:
    """What a click would turn on or off."""
    place = scene.place_at(point.y())
    if place is None:
        return None
    if place.has_footer and point.y() >= place.bottom + scene.shift_of(place) - FOOTER_HEIGHT:
        return None if place.cut_short else (place.track, "full")
    if point.x() >= scene.header_width:
        return None
    for switch, box in _buttons(scene, place).items():
        if box.contains(point):
            return place.track, switch
    return (place.track, "collapsed") if place.track.collapsible else None


def header_tooltip(scene: Scene, point: QPointF) -> list[tuple[str, str]]:
    """Lines, each with the colour of its swatch, if any."""
    place, target = scene.place_at(point.y()), switch_at(scene, point)
    if place is None:
        return []
    if target and target[1] == "pinned":
        return [(_("Unpin") if place.track.pinned else _("Pin to the top"), "")]
    if target and target[1] == "hidden":
        return [(_("Hide. The Lanes menu brings it back."), "")]
    lines = [_title(place.track), *place.track.tooltip.splitlines()]
    return [*((line, "") for line in lines), *place.track.legend]


def _title(track: Track) -> str:
    """A pinned lane has left its rank's group, so it names the rank."""
    named = track.pinned and track.rank_label not in ("", track.title)
    return f"{track.rank_label} · {track.title}" if named else track.title


def paint_dividers(painter: QPainter, scene: Scene, places: list[Place], fonts: Fonts) -> None:
    """What belongs to the lanes' frames but lies among the slices."""
    colours, left = theme(), scene.header_width
    for place in places:
        top, bottom = place.top + scene.shift_of(place), place.bottom + scene.shift_of(place)
        if place.track.remark:
            painter.setFont(fonts.small)
            write(
                painter,
                QRectF(left + 6, top, scene.width - left - 12, place.height),
                place.track.remark,
                colours.muted,
            )
        elif not place.depths:
            painter.fillRect(left, top, scene.width, place.height, colours.raised)
        painter.fillRect(left, bottom - 1, scene.width, 1, colours.grid)
        if place.has_footer:
            painter.setFont(fonts.small)
            box = QRectF(left + 6, bottom - FOOTER_HEIGHT - 2, scene.width - left, FOOTER_HEIGHT)
            write(painter, box, _footer(place), colours.muted if place.cut_short else colours.accent)


def paint_headers(painter: QPainter, scene: Scene, places: list[Place], fonts: Fonts) -> None:
    colours, hovered = theme(), scene.header_at(scene.pointer)
    for place in places:
        track, shift, line = place.track, scene.shift_of(place), _title_line(scene, place)
        if track.children:
            painter.fillRect(
                0, place.top + shift, scene.header_width, place.height, faded(colours.muted, 0.09)
            )
        painter.fillRect(0, place.bottom + shift - 1, scene.header_width, 1, colours.border)
        left = 8 + place.indent * _INDENT
        if track.collapsible:
            _chevron(painter, QPointF(left + 3, line.center().y()), track.collapsed, colours.muted)
        line.setLeft(left + 12)
        if place is hovered:
            line.setRight(scene.header_width - 2 * _BUTTON - 6)
            _paint_buttons(painter, scene, place)
        painter.setFont(fonts.bold if track.children else fonts.normal)
        title = _title(track)
        write(painter, line, title, colours.text)
        line.setLeft(line.left() + painter.fontMetrics().horizontalAdvance(title) + 6)
        painter.setFont(fonts.small)
        if (
            place.height >= 2 * ROW_HEIGHT
            and painter.fontMetrics().horizontalAdvance(track.note) > line.width()
        ):
            line = QRectF(
                left + 12, line.top() + ROW_HEIGHT - 2, scene.header_width - left - 20, line.height()
            )
        if painter.fontMetrics().horizontalAdvance(track.note) <= line.width():
            write(painter, line, track.note, colours.muted, RIGHT)


def _footer(place: Place) -> str:
    levels = {"first": place.depths.start + 1, "last": place.depths.stop, "count": len(place.track.rows)}
    if place.cut_short:
        return _("Levels {first} to {last} of {count}. Scroll here for the others").format(**levels)
    if place.track.full:
        return _("Show fewer levels")
    return _("Levels {first} to {last} of {count}. Show all").format(**levels)


def _title_line(scene: Scene, place: Place) -> QRectF:
    """A tall lane keeps its name in view while it scrolls."""
    shift = scene.shift_of(place)
    top = place.top + shift + (max(place.row_height - ROW_HEIGHT, 0) // 2 if place.row_height < 36 else 0)
    if not scene.is_fixed(place):
        top = max(top, min(scene.scrolling_top, place.bottom + shift - _LINE))
    return QRectF(0, top, scene.header_width - 8, _LINE - 1)


def _buttons(scene: Scene, place: Place) -> dict[Switch, QRectF]:
    line = _title_line(scene, place)
    hide = QRectF(scene.header_width - _BUTTON - 5, line.top(), _BUTTON, line.height())
    return {"pinned": hide.translated(-_BUTTON, 0), "hidden": hide}


def _chevron(painter: QPainter, centre: QPointF, collapsed: bool, colour: QColor) -> None:
    points = [(-1.5, -3.5), (2, 0), (-1.5, 3.5)] if collapsed else [(-3.5, -1.5), (0, 2), (3.5, -1.5)]
    _strokes(painter, centre, [points], colour)


def _paint_buttons(painter: QPainter, scene: Scene, place: Place) -> None:
    colours, boxes = theme(), _buttons(scene, place)
    pin: list[list[tuple[float, float]]] = [
        [(-2, -5), (2, -5), (2, -1), (4, 1.5), (-4, 1.5), (-2, -1), (-2, -5)]
    ]
    pin.append([(0, 1.5), (0, 5.5)])
    _strokes(painter, boxes["pinned"].center(), pin, colours.accent if place.track.pinned else colours.muted)
    _strokes(
        painter,
        boxes["hidden"].center(),
        [[(-3.5, -3.5), (3.5, 3.5)], [(3.5, -3.5), (-3.5, 3.5)]],
        colours.muted,
    )


def _strokes(
    painter: QPainter, centre: QPointF, lines: list[list[tuple[float, float]]], colour: QColor
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour, 1.4, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
    for line in lines:
        painter.drawPolyline([centre + QPointF(x, y) for x, y in line])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
