"""The tree of lanes, and where each stands after collapsing, pinning and hiding."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from viewer.ui.views.timeline.items import Item, Kind, Source
from viewer.ui.views.timeline.rows import Row
from viewer.ui.views.timeline.surface import ROW_HEIGHT

PADDING = 2
FOOTER_HEIGHT = 16
_PINNED_SHARE = 0.6  # of the height, for the lanes that are pinned from the start
_CHOSEN_SHARE = 0.75  # once the user has pinned one
_FEWEST_ROWS = 4
_LEAST_SCROLLING = 2 * ROW_HEIGHT  # pinned lanes that leave less even so scroll with the rest

Address = tuple[Source, Kind, int]
Switch = Literal["collapsed", "pinned", "hidden", "full"]


@dataclass(eq=False)
class Track:
    """A lane with rows, or a group with children. A collapsed group shows its one row as a summary."""

    key: str  # the same for the like lane of another rank
    title: str
    note: str = ""
    tooltip: str = ""
    rows: Sequence[Row] = ()
    children: list["Track"] = field(default_factory=list)
    address: Address | None = None  # of the items that it holds
    preview: range | None = None  # the rows of a deep stack that show until all are asked for
    remark: str = ""  # stands in place of rows, to say why there are none
    legend: Sequence[tuple[str, str]] = ()  # a text and a colour, for the tooltip
    rank_label: str = ""
    collapsed: bool = False
    pinned: bool = False
    hidden: bool = False
    full: bool = False
    first_depth: int | None = None  # where the user has scrolled it, while it is cut short

    @property
    def full_title(self) -> str:
        return " · ".join(filter(None, [self.rank_label, self.title, self.note]))

    @property
    def collapsible(self) -> bool:
        return bool(self.children) or len(self.rows) > 1

    @property
    def depths(self) -> range:
        """The rows that show."""
        if self.children:
            return range(len(self.rows) if self.collapsed else 0)
        depths = self.preview if self.preview and not self.full else range(len(self.rows))
        return depths[:1] if self.collapsed else depths

    @property
    def has_footer(self) -> bool:
        return self.preview is not None and not self.collapsed

    def walk(self) -> Iterator["Track"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def walk_shown(self) -> Iterator["Track"]:
        """Without the lanes that are hidden, or pinned somewhere else."""
        yield self
        for child in self.children:
            if not (child.hidden or child.pinned):
                yield from child.walk_shown()


@dataclass(frozen=True)
class Place:
    track: Track
    indent: int
    top: int
    height: int
    depths: range
    row_height: int
    cut_short: bool  # it is pinned, and has no room for all the rows that it would show

    @property
    def has_footer(self) -> bool:
        return self.cut_short or self.track.has_footer

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def row_top(self, depth: int) -> int:
        """Of the nearest row that shows."""
        position = min(max(depth - self.depths.start, 0), max(len(self.depths) - 1, 0))
        return self.top + PADDING + position * self.row_height

    def depth_at(self, y: float) -> int | None:
        position = max(int(y - self.top - PADDING), 0) // self.row_height
        return self.depths[position] if position < len(self.depths) else None


class Layout:
    """Positions count from the top of the first lane, before scrolling."""

    def __init__(self) -> None:
        self.roots: list[Track] = []
        self.tracks: list[Track] = []
        self.places: list[Place] = []
        self.revision = 0
        self._pinned_count = 0
        self._room = 600
        self._chosen: dict[str, dict[Switch, bool]] = {}
        self._parents: dict[Track, Track] = {}
        self._by_address: dict[Address, Track] = {}
        self._place_of: dict[Track, Place] = {}

    @property
    def height(self) -> int:
        return self.places[-1].bottom if self.places else 0

    def set_tracks(self, roots: list[Track]) -> None:
        """What the user chose for a lane carries over to the like lane of the new tree."""
        self.roots = roots
        self.tracks = [track for root in roots for track in root.walk()]
        self._parents = {child: track for track in self.tracks for child in track.children}
        self._by_address = {track.address: track for track in self.tracks if track.address}
        for track in self.tracks:
            for switch, value in self._chosen.get(track.key, {}).items():
                setattr(track, switch, value)
        self._arrange()

    def set(self, tracks: Sequence[Track], switch: Switch, value: bool) -> None:
        for track in tracks:
            setattr(track, switch, value)
            self._chosen.setdefault(track.key, {})[switch] = value
        self._arrange()

    def track_at(self, address: Address) -> Track | None:
        return self._by_address.get(address)

    def track_of(self, item: Item) -> Track | None:
        return self.track_at((item.source, item.kind, item.lane))

    def place_of(self, item: Item) -> Place | None:
        """The place of the item's lane, or of the collapsed group that it is in."""
        track = self.track_of(item)
        while track and track not in self._place_of and not track.hidden:
            track = self._parents.get(track)
        place = self._place_of.get(track) if track else None
        return place if place and place.depths else None

    def place_at(self, y: float) -> Place | None:
        index = bisect_right(self.places, y, key=lambda place: place.bottom)
        return self.places[index] if y >= 0 and index < len(self.places) else None

    def open_to(self, item: Item) -> None:
        """Undo whatever keeps the item's row from showing."""
        track = self.track_of(item)
        if track and item.depth not in track.depths:
            track.collapsed = False
            track.full = track.full or item.depth not in track.depths
        if track and (place := self._place_of.get(track)) and place.cut_short:
            shown = place.depths
            track.first_depth = min(max(shown.start, item.depth - len(shown) + 1), item.depth)
        while track:
            track.hidden = False
            track = None if track.pinned else self._parents.get(track)
            if track:
                track.collapsed = False
        self._arrange()

    def scroll_rows(self, place: Place, rows: int) -> None:
        """Within a lane that is cut short."""
        place.track.first_depth = place.depths.start + rows
        self._arrange()

    def fit(self, room: int) -> int:
        """Arrange the lanes for this height, and return how much of the top does not scroll."""
        if room != self._room:
            self._room = room
            self._arrange()
        bottoms = (place.bottom for place in self.places[: self._pinned_count])
        return max((bottom for bottom in bottoms if bottom <= room - _LEAST_SCROLLING), default=0)

    def _arrange(self) -> None:
        pinned = [track for track in self.tracks if track.pinned]
        fixed = list(pinned)
        # Where room is short, the lanes that start out pinned give way to those that the user pinned.
        yielding = [track for track in pinned if not self._chosen.get(track.key, {}).get("pinned")]
        share = _PINNED_SHARE if len(yielding) == len(pinned) else _CHOSEN_SHARE
        while not self._place_pinned(fixed, share, _FEWEST_ROWS if yielding else 1) and yielding:
            fixed.remove(yielding.pop())
        self._pinned_count = len(self.places)
        for track in pinned:
            if track not in fixed:
                self._add(track, 0)
        for track in self.roots:
            if not track.pinned:
                self._add(track, 0)
        self._place_of = {place.track: place for place in self.places}
        self.revision += 1

    def _place_pinned(self, tracks: list[Track], share: float, fewest_rows: int) -> bool:
        """Cut the deep ones short until all fit. False if they do not even then."""
        for most_rows in range(max(self._room // ROW_HEIGHT, fewest_rows), fewest_rows - 1, -1):
            self.places = []
            for track in tracks:
                self._add(track, 0, most_rows)
            if self.height <= self._room * share:
                return True
        return False

    def _add(self, track: Track, indent: int, most_rows: int | None = None) -> None:
        if track.hidden or (track.children and all(child.pinned or child.hidden for child in track.children)):
            return
        depths, cut_short = track.depths, False
        if most_rows and len(depths) > most_rows + 1:  # the footer would take the room of one row
            first = depths.start if track.first_depth is None else track.first_depth
            first = min(max(first, 0), len(track.rows) - most_rows)
            depths, cut_short = range(first, first + most_rows), True
        row_height = track.rows[0].height if depths else ROW_HEIGHT
        footer = FOOTER_HEIGHT if cut_short or track.has_footer else 0
        height = max(len(depths), 1) * row_height + 2 * PADDING + footer
        self.places.append(Place(track, indent, self.height, height, depths, row_height, cut_short))
        if not track.collapsed:
            for child in track.children:
                if not child.pinned:
                    self._add(child, indent + 1, most_rows)
