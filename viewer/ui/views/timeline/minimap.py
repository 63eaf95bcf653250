"""The whole capture in a strip, with a frame around what the lanes show."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from viewer.model.arrays import Span
from viewer.support.i18n import _
from viewer.ui.views.timeline.labels import as_image
from viewer.ui.views.timeline.rows import Row
from viewer.ui.views.timeline.scene import Scene
from viewer.ui.views.timeline.style import RIGHT, Fonts, write
from viewer.ui.views.timeline.surface import Emphasis, Surface
from viewer.ui.views.timeline.viewport import Scale
from viewer.ui.widgets.theme import faded, theme, theme_events

CHART_HEIGHT = 28
_HEIGHT = CHART_HEIGHT + 6
_GRIP_PIXELS = 4


class Minimap(QWidget):
    """Drag the frame to pan and its edges to zoom. Elsewhere, drag a new frame or click to centre it."""

    def __init__(self, scene: Scene, parent: QWidget) -> None:
        super().__init__(parent)
        self._scene = scene
        self._fonts = Fonts(self.font())
        self._row: Row | None = None
        self._surface: Surface | None = None
        self._drawn: object = None
        self._pressed: tuple[float, Span] | None = None
        self._fixed_edge: int | None = None  # None while the frame moves as a whole
        self.setFixedHeight(_HEIGHT)
        self.setMouseTracking(True)
        self.setAccessibleName(_("Minimap"))
        scene.changed.connect(self._redraw)
        theme_events.changed.connect(self._redraw)

    @property
    def scale(self) -> Scale:
        return Scale(self._scene.viewport.limits, self._scene.scale.left, self._scene.scale.width)

    def set_row(self, row: Row | None) -> None:
        self._row, self._drawn = row, None
        self.setVisible(row is not None)

    def paintEvent(self, event: QPaintEvent) -> None:
        scene, scale, colours = self._scene, self.scale, theme()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.background)
            self._paint_caption(painter, QRectF(8, 0, scale.left - 16, _HEIGHT))
            image = as_image(self._chart().pixels)
            image.setDevicePixelRatio(self.devicePixelRatioF())
            painter.drawImage(QPointF(scale.left, 0), image)
            if scene.range:
                painter.fillRect(self._box(scene.range), faded(colours.accent, 0.25))
            for marker in scene.markers:
                painter.fillRect(int(scale.x_of(marker.start_ns)), 0, 1, _HEIGHT, colours.warning)
            frame, veil = self._box(scene.viewport.span), faded(colours.muted, 0.2)
            painter.fillRect(QRectF(scale.left, 0, frame.left() - scale.left, _HEIGHT), veil)
            painter.fillRect(QRectF(frame.right(), 0, scale.right - frame.right(), _HEIGHT), veil)
            painter.fillRect(0, _HEIGHT - 1, self.width(), 1, colours.border)
            painter.setPen(colours.accent)
            painter.drawRect(frame.adjusted(0.5, 0.5, -0.5, -0.5))
            for x in (frame.left() - 1, frame.right() - 2):
                painter.fillRect(QRectF(x, _HEIGHT / 2 - 7, 3, 14), colours.accent)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, viewport = event.position().x(), self._scene.viewport
        if event.button() == Qt.MouseButton.LeftButton and x >= self.scale.left - _GRIP_PIXELS:
            viewport.remember()
            self._pressed, self._fixed_edge = (x, viewport.span), self._edge_kept_by(x)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x, scale, viewport = event.position().x(), self.scale, self._scene.viewport
        if self._pressed is None:
            grabs = self._edge_kept_by(x) is None
            self.setCursor(Qt.CursorShape.OpenHandCursor if grabs else Qt.CursorShape.SplitHCursor)
        elif self._fixed_edge is None:
            viewport.pan(
                self._pressed[1].start + scale.duration_of(x - self._pressed[0]) - viewport.span.start
            )
        elif abs(x - self._pressed[0]) >= _GRIP_PIXELS:
            time = scale.time_at(min(max(x, scale.left), scale.right))
            viewport.show(Span(min(time, self._fixed_edge), max(time, self._fixed_edge)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        viewport = self._scene.viewport
        if self._pressed and self._pressed[1] == viewport.span:
            middle = viewport.span.start + viewport.span.length // 2
            viewport.pan(self.scale.time_at(event.position().x()) - middle)
        self._pressed = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        span = self._scene.viewport.span
        about = min(max(self.scale.time_at(event.position().x()), span.start), span.end)
        self._scene.viewport.zoom(2 ** (event.angleDelta().y() / 300), about)

    def _paint_caption(self, painter: QPainter, box: QRectF) -> None:
        """A saved image leaves the window's own badge behind, so simulated data is named here too."""
        if any(source.profile.simulated for source in self._scene.sources):
            painter.setFont(self._fonts.small)
            label = _("Simulated")
            write(painter, box, label, theme().warning, RIGHT)
            box = box.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(label) - 6, 0)
        painter.setFont(self._fonts.bold)
        write(painter, box, self._scene.caption, theme().text)

    def _edge_kept_by(self, x: float) -> int | None:
        viewport = self._scene.viewport
        frame = self._box(viewport.span)
        if frame.width() > 4 * _GRIP_PIXELS:
            for edge, kept in ((frame.left(), viewport.span.end), (frame.right(), viewport.span.start)):
                if abs(x - edge) <= _GRIP_PIXELS:
                    return kept
        inside = frame.left() - _GRIP_PIXELS <= x <= frame.right() + _GRIP_PIXELS
        return None if inside and viewport.span != viewport.limits else self.scale.time_at(x)

    def _box(self, span: Span) -> QRectF:
        left, right = (round(self.scale.x_of(time)) for time in span)
        return QRectF(left, 0, max(right - left, 2), _HEIGHT - 1)

    def _chart(self) -> Surface:
        scale, colours, ratio = self.scale, theme(), self.devicePixelRatioF()
        key = (scale, ratio, colours.surface.rgb())
        if self._surface is None or key != self._drawn:
            self._surface = Surface(scale.width, _HEIGHT, ratio, self.font(), colours.surface, colours.dark)
            self._surface.begin(scale.span, Emphasis())
            if self._row:
                self._row.draw(self._surface, _HEIGHT - CHART_HEIGHT - 1)
            self._drawn = key
        return self._surface

    def _redraw(self) -> None:
        self.update()
