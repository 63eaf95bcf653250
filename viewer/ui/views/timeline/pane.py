"""A timeline that stands alone: minimap, ruler, lanes and scroll bar. It needs profiles, not a document."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication, QGridLayout, QMenu, QScrollBar, QWidget

from viewer.analysis.absences import why_no_gaps
from viewer.model.arrays import Span
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.timeline.canvas import Canvas
from viewer.ui.views.timeline.commands import Command
from viewer.ui.views.timeline.items import Kind, Source, title_of
from viewer.ui.views.timeline.layout import Track
from viewer.ui.views.timeline.links import Links, links_of
from viewer.ui.views.timeline.menus import add_action, add_lane_actions, add_layout_actions, empty_menu
from viewer.ui.views.timeline.minimap import CHART_HEIGHT, Minimap
from viewer.ui.views.timeline.rows import Row
from viewer.ui.views.timeline.ruler import marker_at
from viewer.ui.views.timeline.scene import Scene
from viewer.ui.views.timeline.summary_tracks import use_row
from viewer.ui.views.timeline.surface import ROW_HEIGHT, Emphasis
from viewer.ui.views.timeline.tracks import build_tracks
from viewer.ui.views.timeline.viewport import padded

_EDGE_MARGIN = 0.005


class TimelinePane(QWidget):
    loaded = Signal()
    marker_menu_requested = Signal(object, object)  # the menu to fill, and the marker

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.ready = False
        self.scene = Scene(self)
        self.canvas = Canvas(self.scene, self)
        self.minimap = Minimap(self.scene, self)
        self.menu = QMenu(self)
        self._scroll_bar = QScrollBar(Qt.Orientation.Vertical, self)
        self._scroll_bar.setSingleStep(ROW_HEIGHT)
        policy = self._scroll_bar.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # or the time axis would jump when a lane opens
        self._scroll_bar.setSizePolicy(policy)
        self._lanes_job, self._links_job = Job(self), Job(self)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self.minimap, 0, 0, 1, 2)
        grid.addWidget(self.canvas, 1, 0)
        grid.addWidget(self._scroll_bar, 1, 1)
        self.setFocusProxy(self.canvas)
        self.setMinimumHeight(160)
        self._scroll_bar.valueChanged.connect(self.scene.scroll_to)
        self.scene.changed.connect(self._update_scroll_bar)
        self.scene.selection_changed.connect(self._find_links)
        self.canvas.menu_requested.connect(self._show_menu)
        self.clear("")

    def clear(self, message: str) -> None:
        """Drop the lanes, and say why there are none."""
        self._lanes_job.cancel()
        self._links_job.cancel()
        self.ready = False
        self.scene.message = message
        self.scene.show_lanes((), [])
        self.minimap.set_row(None)

    def load(self, sources: Sequence[Source], main: Source, caption: str, limits: Span | None = None) -> None:
        """`main` gives the ruler its zero and the minimap its curve."""

        def prepare(progress: Progress) -> tuple[list[Track], Row]:
            return build_tracks(sources, progress), use_row(main, CHART_HEIGHT)

        extents = [extent for source in sources if (extent := source.profile.rank.slices.extent)]
        if not extents:
            self.clear("\n".join([_("This capture has no timed events."), why_no_gaps(main.profile) or ""]))
            return
        self.clear(_("Preparing the timeline…"))
        self.scene.origin = main.profile.origin_ns
        self.scene.caption = caption
        extent = Span(min(extent.start for extent in extents), max(extent.end for extent in extents))
        self.scene.viewport.set_limits(padded(limits or extent, _EDGE_MARGIN))
        self._lanes_job.start(prepare, partial(self._show, [main, *(s for s in sources if s is not main)]))

    def picture(self) -> QPixmap:
        """What is on screen, without the scroll bar."""
        return self.grab(QRect(0, 0, self.canvas.width(), self.height()))

    def _show(self, sources: Sequence[Source], prepared: tuple[list[Track], Row]) -> None:
        self.scene.show_lanes(sources, prepared[0])
        self.minimap.set_row(prepared[1])
        self.ready = True
        self.loaded.emit()

    def _update_scroll_bar(self) -> None:
        scene, bar = self.scene, self._scroll_bar
        bar.blockSignals(True)
        bar.setRange(0, scene.scroll_limit)
        bar.setPageStep(max(scene.height - scene.scrolling_top, 1))
        bar.setValue(scene.scroll)
        bar.blockSignals(False)
        bar.setVisible(scene.scroll_limit > 0)

    def _find_links(self) -> None:
        item = self.scene.selected
        if item and item.kind is Kind.SLICE:
            self._links_job.start(lambda progress: links_of(item), self._show_links)
        else:
            self._links_job.cancel()

    def _show_links(self, links: Links) -> None:
        self.scene.chain = links.chain
        if len(links.tasks):
            self.scene.launched = Emphasis({links.item.source: links.tasks})
        self.scene.changed.emit()

    def _show_menu(self, point: QPointF) -> None:
        scene, menu = self.scene, self.menu
        empty_menu(menu)
        if marker := marker_at(scene, point, self.canvas.frame.fonts):
            self.marker_menu_requested.emit(menu, marker)
        else:
            if item := scene.item_at(point):
                scene.select(item)
                for command in (Command.FOCUS, Command.TOGGLE_RANGE):
                    add_action(
                        menu, f"{command.description}\t{command.keys[0]}", partial(self.canvas.run, command)
                    )
                add_action(menu, _("Copy the name"), lambda: QApplication.clipboard().setText(title_of(item)))
                menu.addSeparator()
            if place := scene.place_at(point.y()):
                add_lane_actions(menu, scene, place.track)
                menu.addSeparator()
            add_layout_actions(menu, scene)
        menu.popup(self.canvas.mapToGlobal(point.toPoint()))
