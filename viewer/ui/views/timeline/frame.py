"""Painting one whole frame of a scene."""

from collections.abc import Callable
from math import ceil

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QImage, QPainter

from viewer.support.i18n import _
from viewer.support.prose import wrap
from viewer.ui.views.timeline.headers import header_tooltip, paint_dividers, paint_headers
from viewer.ui.views.timeline.items import Item, tooltip_of
from viewer.ui.views.timeline.labels import as_image
from viewer.ui.views.timeline.layout import Place
from viewer.ui.views.timeline.overlays import paint_overlays, paint_tooltip
from viewer.ui.views.timeline.rows import TALLEST_ROW
from viewer.ui.views.timeline.ruler import marker_at, paint_ruler
from viewer.ui.views.timeline.scene import Scene
from viewer.ui.views.timeline.style import Fonts
from viewer.ui.views.timeline.surface import Emphasis, Surface
from viewer.ui.widgets.theme import theme

# The image reaches past the canvas, so that a row at the edge needs no clipping.
_MARGIN = TALLEST_ROW
_NOTE_WIDTH, _NOTE_LINES = 70, 10


class FramePainter:
    def __init__(self, scene: Scene, font: QFont) -> None:
        self._scene = scene
        self.fonts = Fonts(font)
        self._surface: Surface | None = None
        self._surface_key: object = None
        self._headers = QImage()
        self._headers_key: object = None
        self._drawn_key: object = None
        self._drawn_emphasis: Emphasis | None = None

    def hovered(self) -> Item | None:
        scene = self._scene
        return scene.item_at(scene.pointer) if scene.pointer is not None and not scene.dragged else None

    def tooltip(self) -> list[tuple[str, str]]:
        scene = self._scene
        if scene.pointer is not None and scene.pointer.x() < scene.header_width:
            return header_tooltip(scene, scene.pointer)
        if scene.pointer is not None and (marker := marker_at(scene, scene.pointer, self.fonts)):
            lines = [line for paragraph in marker.note.splitlines() for line in wrap(paragraph, _NOTE_WIDTH)]
            note = lines[:_NOTE_LINES] or [_("Double-click to add a note.")]
            return [(line, "") for line in (marker.name, *note)]
        item = self.hovered()
        return [(line, "") for line in tooltip_of(item, scene.origin)] if item else []

    def paint(self, painter: QPainter, ratio: float, with_tooltip: bool) -> None:
        scene, colours = self._scene, theme()
        if not scene.layout.places:
            self._paint_message(painter)
            return
        image = as_image(self._lanes(ratio).pixels)
        image.setDevicePixelRatio(ratio)
        painter.drawImage(QPointF(scene.header_width, -_MARGIN), image)
        self._paint_places(painter, paint_dividers)
        painter.drawImage(0, 0, self._header_column(ratio))
        if scene.scrolling_top > scene.lanes_top:
            painter.fillRect(0, scene.scrolling_top - 1, scene.width, 1, colours.disabled)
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

    def _paint_places(
        self, painter: QPainter, paint: Callable[[QPainter, Scene, list[Place], Fonts], None]
    ) -> None:
        scene = self._scene
        fixed, scrolling = scene.visible_places()
        painter.setClipRect(0, scene.scrolling_top, scene.width, scene.height)
        paint(painter, scene, scrolling, self.fonts)
        painter.setClipping(False)
        paint(painter, scene, fixed, self.fonts)

    def _arrangement(self, ratio: float) -> tuple[object, ...]:
        """All that decides where the lanes stand and how they look."""
        scene = self._scene
        size = (scene.width, scene.height, scene.header_width, ratio)
        return (*size, scene.scroll, scene.lanes_top, scene.layout.revision, theme().dark)

    def _header_column(self, ratio: float) -> QImage:
        """Kept between frames: its text would cost as much as all the slices."""
        scene, colours = self._scene, theme()
        hovered = scene.header_at(scene.pointer)
        key = (self._arrangement(ratio), hovered and hovered.top)
        if key != self._headers_key:
            self._headers_key = key
            self._headers = QImage(
                ceil(scene.header_width * ratio), ceil(scene.height * ratio), QImage.Format.Format_RGB32
            )
            self._headers.setDevicePixelRatio(ratio)
            self._headers.fill(colours.background)
            with QPainter(self._headers) as painter:
                self._paint_places(painter, paint_headers)
                painter.fillRect(scene.header_width - 1, 0, 2, scene.height, colours.border)
        return self._headers

    def _lanes(self, ratio: float) -> Surface:
        """The rows are drawn again only when they moved, and not for the pointer or the selection."""
        scene, colours = self._scene, theme()
        size = (scene.scale.width, scene.height + 2 * _MARGIN)
        key = (size, ratio, colours.surface.rgb())
        if self._surface is None or key != self._surface_key:
            self._surface = Surface(*size, ratio, self.fonts.small, colours.surface, colours.dark)
            self._surface_key = key
        surface = self._surface
        drawn = (self._arrangement(ratio), scene.viewport.span)
        if drawn != self._drawn_key or scene.emphasis is not self._drawn_emphasis:
            self._drawn_key, self._drawn_emphasis = drawn, scene.emphasis
            fixed, scrolling = scene.visible_places()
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
        surface.draw_strips()
