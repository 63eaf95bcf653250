"""The timeline of an open capture: the pane, tied to the document, with its toolbar and drawer."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter

from viewer.model.arrays import NONE, Span
from viewer.support.errors import ViewerError
from viewer.support.files import replacing
from viewer.support.i18n import _
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.timeline.commands import Command, command_for
from viewer.ui.views.timeline.details import describe_item, describe_range
from viewer.ui.views.timeline.drawer import Drawer
from viewer.ui.views.timeline.go_to import GoToDialog
from viewer.ui.views.timeline.items import Item, Kind, Source, slice_item
from viewer.ui.views.timeline.key_sheet import KeySheet
from viewer.ui.views.timeline.marking import Marking
from viewer.ui.views.timeline.menus import add_layout_actions, add_visibility_actions
from viewer.ui.views.timeline.pane import TimelinePane
from viewer.ui.views.timeline.ranks import RankChoice
from viewer.ui.views.timeline.scene import FOCUS_MARGIN
from viewer.ui.views.timeline.search_bar import SearchBar
from viewer.ui.views.timeline.toolbar import MenuButton, Toolbar
from viewer.ui.views.view import View
from viewer.ui.widgets.cards import Banner, rule
from viewer.ui.widgets.controls import IconButton
from viewer.ui.widgets.layout import column
from viewer.ui.widgets.saving import ask_where_to_save
from viewer.ui.widgets.toast import show_toast

_DRAWER_HEIGHT = 212
_CONTEXT_MARGIN = 1.0


class TimelineView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.pane = TimelinePane()
        self.scene, self.canvas = self.pane.scene, self.pane.canvas
        self.drawer = Drawer()
        self.search = SearchBar(self.scene)
        self.marking = Marking(self.pane)
        self.ranks = RankChoice(document, self)
        self.banner = Banner("", "neutral", IconButton("close", _("Dismiss"), self._dismiss))
        self.menus = {
            "ranks": MenuButton("server", _("Ranks"), self.ranks.fill_menu),
            "lanes": MenuButton("eye", _("Lanes"), self._fill_lanes_menu),
            "markers": MenuButton("flag", _("Markers"), self.marking.fill_menu),
        }
        self.toolbar = Toolbar(self.search, list(self.menus.values()), self.canvas.run)
        self._loaded: tuple[int, list[int]] | None = None  # the document's rank, and all on screen
        self._pending_reveal: tuple[Span, int] | None = None
        self._drawer_dismissed = False
        self._details_job = Job(self)
        self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=4)
        self._splitter.addWidget(self.pane)
        self._splitter.addWidget(self.drawer)
        self._splitter.setStretchFactor(0, 1)
        self.drawer.hide()
        self.setLayout(column(self.toolbar, self.banner, rule(), (self._splitter, 1), spacing=0))
        self.menus["ranks"].setVisible(len(document.capture.sources) > 1)
        self.setFocusProxy(self.pane)
        self._connect()

    def refresh(self) -> None:
        shown, index = self.ranks.shown, self.document.rank_index
        if (index, list(shown)) != self._loaded:
            self._loaded = (index, list(shown))
            sources = self.ranks.sources()
            self._details_job.cancel()
            self.search.forget()
            self.document.selected_step = NONE
            caption = self.document.capture.sources[index].label
            self.pane.load(list(sources.values()), sources[index], caption)
            self.marking.load(shown[index])
            self.toolbar.steps.setVisible(len(shown[index].steps) > 0)
        self.scene.set_range(self.document.range)

    def save_image(self, path: Path) -> None:
        self.scene.pointer = None
        with replacing(path) as temporary:
            temporary.touch()  # raises with the system's reason, which Qt does not give
            if not self.pane.picture().save(str(temporary), "PNG"):
                raise OSError(_("the image could not be saved"))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.canvas.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The keys also work while the toolbar or the drawer has the focus."""
        command = command_for(event)
        event.setAccepted(command is not None)
        if command:
            self.canvas.run(command)

    def _connect(self) -> None:
        self.document.selection_changed.connect(self._follow_document)
        self.document.reveal_requested.connect(self._reveal)
        self.pane.loaded.connect(self._lanes_loaded)
        self.scene.selection_changed.connect(self._selection_changed)
        self.scene.range_changed.connect(self._range_changed)
        self.scene.viewport.changed.connect(self._zoom_changed)
        self.canvas.commanded.connect(self._run)
        self.drawer.item_chosen.connect(self._go_to)
        self.drawer.close_requested.connect(self._toggle_drawer)
        self.search.left.connect(self._focus_lanes)
        self.search.marker_found.connect(self.marking.go_to)
        self.marking.changed.connect(self.search.search)
        self.ranks.changed.connect(self.invalidate)
        self.ranks.reported.connect(self.banner.set_text)
        self.marking.failed.connect(self.banner.set_text)

    @property
    def _source(self) -> Source | None:
        """The document's rank, once its lanes are there."""
        source = self.scene.sources[0] if self.pane.ready else None
        return source if source and source.profile is self.document.profile else None

    def _run(self, command: Command) -> None:
        match command:
            case Command.ADD_MARKER if self.pane.ready:
                self.marking.add()
            case Command.TOGGLE_DETAILS:
                self._toggle_drawer()
            case Command.SEARCH:
                self.search.box.setFocus()
                self.search.box.selectAll()
            case Command.GO_TO if source := self._source:
                dialog = GoToDialog(source.profile, self)
                dialog.chosen.connect(self._go_to_typed)
                dialog.open()
            case Command.NEXT_MATCH | Command.PREVIOUS_MATCH:
                self.search.move_on(1 if command is Command.NEXT_MATCH else -1)
            case Command.SAVE_IMAGE:
                self._ask_to_save_image()
            case Command.SHOW_KEYS:
                KeySheet(self).show()

    def _lanes_loaded(self) -> None:
        self.search.search()
        self._follow_document()
        self._describe()
        pending, self._pending_reveal = self._pending_reveal, None
        if pending:
            self._reveal(*pending)
        zoom, self.document.wanted_zoom = self.document.wanted_zoom, None
        if zoom:
            self.scene.viewport.show(zoom)

    def _zoom_changed(self) -> None:
        viewport = self.scene.viewport
        self.document.zoom = None if viewport.span == viewport.limits else viewport.span

    def _reveal(self, span: Span, index: int) -> None:
        source = self._source
        if source is None:
            self._pending_reveal = (span, index)
            return
        item = self.scene.item_spanning(source, span) if index == NONE else slice_item(source, index)
        self.scene.revealed = span
        # A kernel or a gap means little without its neighbours.
        brief = item and item.kind in (Kind.SLICE, Kind.GAP) and item.span == span
        self.scene.focus(span, _CONTEXT_MARGIN if brief else FOCUS_MARGIN)
        self.scene.select(item)
        if item:
            self.scene.scroll_to_item(item)
        self.scene.changed.emit()

    def _go_to(self, item: Item) -> None:
        self.scene.go_to(item)
        self._focus_lanes()

    def _go_to_typed(self, span: Span) -> None:
        if not span.length:
            self.scene.show_moment(span.start)
        else:
            self._reveal(span, NONE)
            if not (self.scene.selected and self.scene.selected.kind is Kind.STEP):
                self.scene.set_range(span)
        self._focus_lanes()

    def _selected_slice(self) -> int:
        item = self.scene.selected
        return item.number if item and item.kind is Kind.SLICE and item.source is self._source else NONE

    def _follow_document(self) -> None:
        source, index = self._source, self.document.selected
        if source and index != self._selected_slice():
            self.scene.select(None if index == NONE else slice_item(source, index))

    def _selection_changed(self) -> None:
        item = self.scene.selected
        is_step = item and item.kind is Kind.STEP and item.source is self._source
        self.document.selected_step = item.number if item and is_step else NONE
        self.document.select(self._selected_slice())
        self._describe()

    def _range_changed(self) -> None:
        self.document.set_range(self.scene.range)
        self._describe(range_first=True)

    def _describe(self, range_first: bool = False) -> None:
        span, source, origin = self.scene.range, self._source, self.scene.origin
        item = None if span and range_first else self.scene.selected
        read_arguments = self.document.capture.slice_args
        if item:
            self._details_job.start(
                lambda p: describe_item(item, origin, read_arguments), self.drawer.show_details
            )
        elif span and source:
            tracks = self.scene.range_tracks
            self._details_job.start(
                lambda p: describe_range(source, span, origin, tracks), self.drawer.show_details
            )
        else:
            self._details_job.cancel()
            self.drawer.show_details(None)
        if (item or span) and not self._drawer_dismissed:
            self._show_drawer(True)

    def _toggle_drawer(self) -> None:
        self._drawer_dismissed = not self.drawer.isHidden()
        self._show_drawer(not self._drawer_dismissed)
        self._focus_lanes()

    def _show_drawer(self, shown: bool) -> None:
        self.toolbar.buttons[Command.TOGGLE_DETAILS].setChecked(shown)
        if shown == self.drawer.isHidden():
            self.drawer.setVisible(shown)
            height = self._splitter.height()
            drawer = min(max(_DRAWER_HEIGHT, height // 4), height // 2)
            self._splitter.setSizes([height - drawer, drawer])

    def _fill_lanes_menu(self, menu: QMenu) -> None:
        add_layout_actions(menu, self.scene)
        menu.addSeparator()
        add_visibility_actions(menu, self.scene, self.scene.layout.roots)

    def _ask_to_save_image(self) -> None:
        if path := ask_where_to_save(self, _("Save the timeline"), Path("timeline.png")):
            try:
                self.save_image(path)
                show_toast(self, _("Saved {file}").format(file=path.name))
            except ViewerError as error:
                self.banner.set_text(str(error))

    def _focus_lanes(self) -> None:
        self.canvas.setFocus()

    def _dismiss(self) -> None:
        self.banner.set_text("")
