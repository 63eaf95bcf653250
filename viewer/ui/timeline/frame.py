"""Painting one whole frame of a scene."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QPainter

from viewer.ui.theme import theme
from viewer.ui.timeline.headers import header_tooltip, paint_headers
from viewer.ui.timeline.items import Item, tooltip_of
from viewer.ui.timeline.labels import as_image
from viewer.ui.timeline.layout import Place
from viewer.ui.timeline.overlays import paint_overlays, paint_tooltip
from viewer.ui.timeline.rows import TALLEST_ROW
from viewer.ui.timeline.ruler import paint_ruler
from viewer.ui.timeline.scene import Scene
from viewer.ui.timeline.style import Fonts
from viewer.ui.timeline.surface import Emphasis, Surface

# The image reaches past the canvas, so that a row at the edge needs no clipping.
_MARGIN = TALLEST_ROW


class FramePainter:
    def __init__(self, scene: Scene, font: QFont) -> None:
        self._scene = scene
        self.fonts = Fonts(font)
        self._surface: Surface | None = None
        self._surface_key: object = None
        self._drawn_key: object = None
        self._drawn_emphasis: Emphasis | None = None

    def hovered(self) -> Item | None:
        scene = self._scene
        return scene.item_at(scene.pointer) if scene.pointer is not None and not scene.dragged else None

    def tooltip(self) -> list[str]:
        scene = self._scene
        if scene.pointer is not None and scene.pointer.x() < scene.header_width:
            return header_tooltip(scene, scene.pointer)
        item = self.hovered()
        return tooltip_of(item, scene.origin) if item else []

    def paint(self, painter: QPainter, ratio: float, with_tooltip: bool) -> None:
        scene, colours = self._scene, theme()
        if not scene.layout.places:
            self._paint_message(painter)
            return
        fixed, scrolling = scene.visible_places()
        image = as_image(self._lanes(ratio, fixed, scrolling).pixels)
        image.setDevicePixelRatio(ratio)
        painter.drawImage(QPointF(scene.header_width, -_MARGIN), image)
        painter.fillRect(0, 0, scene.header_width, scene.height, colours.background)
        top = scene.scrolling_top
        painter.setClipRect(0, top, scene.width, scene.height)
        paint_headers(painter, scene, scrolling, self.fonts)
        painter.setClipping(False)
        paint_headers(painter, scene, fixed, self.fonts)
        if fixed:
            painter.fillRect(0, top - 1, scene.width, 1, colours.muted)
        painter.fillRect(scene.header_width - 1, 0, 1, scene.height, colours.border)
        paint_overlays(painter, scene, self.hovered() if with_tooltip else None)
        paint_ruler(painter, scene, self.fonts)
        if with_tooltip and scene.pointer is not None and (lines := self.tooltip()):
            paint_tooltip(painter, scene, scene.pointer, lines, self.fonts)

    def _paint_message(self, painter: QPainter) -> None:
        box = QRectF(0, 0, self._scene.width, self._scene.height)
        painter.fillRect(box, theme().surface)
        painter.setPen(theme().muted)
        flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
        painter.drawText(box.adjusted(40, 0, -40, 0), flags, self._scene.notice)

    def _lanes(self, ratio: float, fixed: list[Place], scrolling: list[Place]) -> Surface:
        """The rows are drawn again only when they moved, and not for the pointer or the selection."""
        scene, colours = self._scene, theme()
        size = (scene.scale.width, scene.height + 2 * _MARGIN)
        key = (size, ratio, colours.surface.rgb())
        if self._surface is None or key != self._surface_key:
            self._surface = Surface(*size, ratio, self.fonts.small, colours.surface, colours.dark)
            self._surface_key = key
        surface = self._surface
        drawn = (key, scene.viewport.span, scene.scroll, scene.lanes_top, scene.layout.revision)
        if drawn != self._drawn_key or scene.emphasis is not self._drawn_emphasis:
            self._drawn_key, self._drawn_emphasis = drawn, scene.emphasis
            surface.begin(scene.viewport.span, scene.emphasis)
            self._draw_rows(surface, scrolling, scene.scrolling_top)
            surface.band(_MARGIN + scene.scrolling_top - TALLEST_ROW, TALLEST_ROW).fill(surface.ground)
            self._draw_rows(surface, fixed, 0)
        return surface

    def _draw_rows(self, surface: Surface, places: list[Place], hidden_above: int) -> None:
        for place in places:
            shift = self._scene.shift_of(place)
            for depth in place.depths:
                top = place.row_top(depth) + shift
                if hidden_above - place.row_height < top < self._scene.height:
                    place.track.rows[depth].draw(surface, top + _MARGIN)
