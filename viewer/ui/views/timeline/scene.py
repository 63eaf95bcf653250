"""Everything that one timeline shows, and the moves that change it. It neither paints nor reads input."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import product

from PySide6.QtCore import QObject, QPointF, QRectF, Signal

from viewer.model.arrays import Span
from viewer.model.markers import Marker
from viewer.support.i18n import _
from viewer.ui.views.timeline.items import Item, Kind, Source
from viewer.ui.views.timeline.layout import Layout, Place, Switch, Track
from viewer.ui.views.timeline.surface import Emphasis
from viewer.ui.views.timeline.viewport import Scale, Viewport, padded

RULER_HEIGHT = 24
MARKER_HEIGHT = 18
_HEADER_WIDTHS = (120, 200, 480)  # least, at first, most
_PICK_PIXELS = 3
FOCUS_MARGIN = 0.15
_SHORTEST_FOCUS_NS = 100
_CONTEXT_PIXELS = 40
_MOMENT_ZOOM = 50


class Scene(QObject):
    changed = Signal()
    selection_changed = Signal()
    range_changed = Signal()  # once a drag has ended

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.viewport = Viewport(self)
        self.viewport.changed.connect(self.changed)
        self.layout = Layout()
        self.sources: Sequence[Source] = ()
        self.origin = 0  # the ruler's zero
        self.caption = ""
        self.message = ""  # shown when there are no lanes
        self.width, self.height, self.header_width = 1000, 600, _HEADER_WIDTHS[1]
        self.scroll = 0
        self.lanes_top = self.scrolling_top = RULER_HEIGHT  # pinned lanes lie between the two
        self.selected: Item | None = None
        self.chain: Sequence[Item] = ()  # from the host to the device
        self.launched = Emphasis()  # the tasks of the selected host slice
        self.matches = Emphasis()
        self.range: Span | None = None
        self.range_tracks: Sequence[Track] = ()  # the lanes of slices that the range was dragged over
        self.revealed: Span | None = None
        self.dragged: Span | None = None
        self.dragged_tracks: Sequence[Track] = ()
        self.markers: Sequence[Marker] = ()
        self.pointer: QPointF | None = None

    def show_lanes(self, sources: Sequence[Source], tracks: list[Track]) -> None:
        self.sources = sources
        self.layout.set_tracks(tracks)
        self.matches, self.revealed, self.range_tracks = Emphasis(), None, ()
        self.selected, self.chain, self.launched = None, (), Emphasis()
        self.scroll_to(self.scroll)

    # Geometry, in the canvas's pixels.

    @property
    def scale(self) -> Scale:
        return Scale(self.viewport.span, self.header_width, max(self.width - self.header_width, 1))

    @property
    def scroll_limit(self) -> int:
        return max(self.lanes_top + self.layout.height - self.height, 0)

    @property
    def emphasis(self) -> Emphasis:
        return self.matches if self.matches.boxes else self.launched

    @property
    def notice(self) -> str:
        """Why no lane shows."""
        return (
            _("All lanes are hidden. The Lanes menu brings them back.")
            if self.layout.tracks
            else self.message
        )

    def is_fixed(self, place: Place) -> bool:
        return self.lanes_top + place.top < self.scrolling_top

    def shift_of(self, place: Place) -> int:
        """From the layout's positions to the canvas's."""
        return self.lanes_top - (0 if self.is_fixed(place) else self.scroll)

    def visible_places(self) -> tuple[list[Place], list[Place]]:
        """The fixed lanes, and the scrolling lanes that are in view."""
        fixed = self.scrolling_top - self.lanes_top
        top, bottom = fixed + self.scroll, self.height - self.lanes_top + self.scroll
        places = self.layout.places
        pinned, beyond = (bisect_left(places, y, key=lambda place: place.top) for y in (fixed, bottom))
        return places[:pinned], places[bisect_right(places, top, key=lambda place: place.bottom) : beyond]

    def place_at(self, y: float) -> Place | None:
        return self.layout.place_at(y - self.lanes_top + (self.scroll if y >= self.scrolling_top else 0))

    def tracks_between(self, top: float, bottom: float) -> list[Track]:
        """The lanes of slices on screen between two heights. A collapsed group stands for those in it."""
        fixed, scrolling = self.visible_places()
        tracks: list[Track] = []
        for place in [*fixed, *(scrolling if bottom >= self.scrolling_top else ())]:
            shift = self.shift_of(place)
            if place.top + shift <= bottom and place.bottom + shift > top and place.depths:
                tracks += place.track.walk_shown()
        return [track for track in tracks if track.address and track.address[1] is Kind.SLICE]

    def header_at(self, point: QPointF | None) -> Place | None:
        return self.place_at(point.y()) if point is not None and point.x() < self.header_width else None

    def item_at(self, point: QPointF) -> Item | None:
        place, scale = self.place_at(point.y()), self.scale
        depth = place.depth_at(point.y() - self.shift_of(place)) if place else None
        if place is None or depth is None or point.x() < scale.left:
            return None
        return place.track.rows[depth].item_at(scale.time_at(point.x()), scale.duration_of(_PICK_PIXELS))

    def item_spanning(self, source: Source, span: Span) -> Item | None:
        """The gap, step, phase or request that has exactly this span."""
        for kind in (Kind.GAP, Kind.STEP, Kind.PHASE, Kind.REQUEST):
            track = self.layout.track_at((source, kind, 0))
            # Where steps overlap, only the start of the earlier one is its own.
            for row, time in product(
                track.rows if track else (), (span.start + span.length // 2, span.start)
            ):
                item = row.item_at(time, 0)
                if item and item.span == span:
                    return item
        return None

    def box_of(self, item: Item) -> QRectF | None:
        """Where the item is drawn, or the row that stands for it while its own is folded away."""
        place, scale = self.layout.place_of(item), self.scale
        if place is None:
            return None
        left, right = scale.x_of(item.span.start), scale.x_of(item.span.end)
        top = place.row_top(item.depth) + self.shift_of(place)
        return QRectF(left, top, max(right - left, 1), place.row_height - 1)

    def resize(self, width: int, height: int) -> None:
        """A selection that is in view stays there when the drawer opens beneath it."""
        box = self.box_of(self.selected) if self.selected else None
        in_view = box is not None and (
            self.scrolling_top <= box.top() < self.height or self._is_pinned_in_view()
        )
        self.width, self.height = width, height
        self.scroll_to(self.scroll)
        if self.selected and in_view:
            self._keep_in_view(self.selected)

    def set_header_width(self, width: int) -> None:
        self.header_width = min(max(width, _HEADER_WIDTHS[0]), _HEADER_WIDTHS[2])
        self.changed.emit()

    def scroll_to(self, scroll: int) -> None:
        """Every change of size or layout ends here."""
        self.lanes_top = RULER_HEIGHT + (MARKER_HEIGHT if self.markers else 0)
        self.scrolling_top = self.lanes_top + self.layout.fit(self.height - self.lanes_top)
        self.scroll = min(max(scroll, 0), self.scroll_limit)
        self.changed.emit()

    def switch(self, tracks: Sequence[Track], switch: Switch, value: bool) -> None:
        self.layout.set(tracks, switch, value)
        self.scroll_to(self.scroll)

    # Selecting and moving.

    def select(self, item: Item | None) -> None:
        if item != self.selected:
            self.selected, self.chain, self.launched = item, (), Emphasis()
            self.changed.emit()
            self.selection_changed.emit()

    def set_range(self, span: Span | None, tracks: Sequence[Track] = ()) -> None:
        if span != self.range or (tracks and tracks != self.range_tracks):
            self.range, self.range_tracks = span, tracks if span else ()
            self.changed.emit()
            self.range_changed.emit()

    def clear(self) -> None:
        self.revealed = None
        self.select(None)
        self.set_range(None)
        self.changed.emit()

    def focus(self, span: Span, margin: float = FOCUS_MARGIN) -> None:
        missing = max(_SHORTEST_FOCUS_NS - span.length, 0) // 2
        self.viewport.jump(padded(Span(span.start - missing, span.end + missing), margin))

    def show_moment(self, time: int) -> None:
        """Mark it and put it in the middle, zooming in if the view is too wide to show what happens there."""
        half = min(self.viewport.span.length, self.viewport.limits.length // _MOMENT_ZOOM) // 2
        self.revealed = Span(time, time)
        self.viewport.jump(Span(time - half, time + half))
        self.changed.emit()

    def go_to(self, item: Item) -> None:
        """Select an item and bring it into view, keeping the zoom."""
        self.select(item)
        shown = self.viewport.span
        if item.span.end <= shown.start or item.span.start >= shown.end:
            self.viewport.remember()
            self.viewport.pan(
                item.span.start + (min(item.span.length, shown.length) - shown.length) // 2 - shown.start
            )
        self.scroll_to_item(item)

    def scroll_to_item(self, item: Item) -> None:
        self.layout.open_to(item)
        self.scroll_to(self.scroll)
        self._keep_in_view(item)

    def _is_pinned_in_view(self) -> bool:
        item = self.selected
        place = self.layout.place_of(item) if item else None
        return bool(item and place and self.is_fixed(place) and item.depth in place.depths)

    def _keep_in_view(self, item: Item) -> None:
        place, box = self.layout.place_of(item), self.box_of(item)
        if place and place.cut_short and item.depth not in place.depths:
            self.layout.open_to(item)
            self.changed.emit()
        if place is None or box is None or self.is_fixed(place):
            return
        context = min(_CONTEXT_PIXELS, max((self.height - self.scrolling_top - place.row_height) // 2, 0))
        if box.top() < self.scrolling_top:
            self.scroll_to(self.scroll + int(box.top()) - self.scrolling_top - context)
        elif box.bottom() > self.height:
            self.scroll_to(self.scroll + int(box.bottom()) - self.height + context)
