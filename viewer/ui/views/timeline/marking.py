"""Adding, editing, finding, exporting and removing the markers of a capture."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.model.markers import Marker
from viewer.present.tables import fill
from viewer.report.csv import csv_rows
from viewer.report.spreadsheet import write_csv
from viewer.store.markers import CaptureMarkers
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.ui.views.timeline.commands import Command
from viewer.ui.views.timeline.items import exact_time
from viewer.ui.views.timeline.marker_dialog import MarkerDialog
from viewer.ui.views.timeline.menus import add_action, menu_text
from viewer.ui.views.timeline.pane import TimelinePane
from viewer.ui.widgets.saving import ask_where_to_save
from viewer.ui.widgets.toast import show_toast


class Marking(QObject):
    changed = Signal()
    failed = Signal(str)

    def __init__(self, pane: TimelinePane) -> None:
        super().__init__(pane)
        self._pane, self._scene = pane, pane.scene
        self._store: CaptureMarkers | None = None
        pane.canvas.marker_clicked.connect(self.select)
        pane.canvas.marker_double_clicked.connect(self.edit)
        pane.marker_menu_requested.connect(self.add_marker_actions)

    def load(self, profile: Profile) -> None:
        self._store = CaptureMarkers(profile.rank, profile.capture_paths)
        self._show(self._store.read)

    def add(self) -> None:
        """At the range; without one, at the pointer, or else at the start of the selection."""
        scene = self._scene
        time = self._pane.canvas.navigator.anchor()
        if scene.pointer is None and scene.selected:
            time = scene.selected.span.start
        taken = {marker.name for marker in scene.markers}
        names = (_("Marker {number}").format(number=number) for number in count(1))
        name = next(name for name in names if name not in taken)
        self._change(add=[Marker(name, *(scene.range or Span(time, time)))])

    def select(self, marker: Marker) -> None:
        if marker.end_ns > marker.start_ns:
            self._scene.select(None)
            self._scene.set_range(Span(marker.start_ns, marker.end_ns))

    def go_to(self, marker: Marker) -> None:
        viewport = self._scene.viewport
        if marker.end_ns > marker.start_ns:
            self._scene.focus(Span(marker.start_ns, marker.end_ns))
        else:
            start = marker.start_ns - viewport.span.length // 2
            viewport.jump(Span(start, start + viewport.span.length))

    def edit(self, marker: Marker) -> None:
        dialog = MarkerDialog(marker, self._pane)
        dialog.edited.connect(lambda edited: self._change(add=[edited], remove=[marker]))
        dialog.open()

    def fill_menu(self, menu: QMenu) -> None:
        ready, markers = self._pane.ready, self._scene.markers
        add_action(menu, "\t".join([_("Add a marker"), Command.ADD_MARKER.keys[0]]), self.add).setEnabled(
            ready
        )
        add_action(menu, _("Export as CSV…"), self._export).setEnabled(ready and bool(markers))
        menu.addSeparator()
        for marker in markers:
            time = exact_time(marker.start_ns - self._scene.origin)
            self.add_marker_actions(menu.addMenu(f"{menu_text(marker.name)}\t{time}"), marker)

    def add_marker_actions(self, menu: QMenu, marker: Marker) -> None:
        add_action(menu, _("Go to"), partial(self.go_to, marker))
        add_action(menu, _("Edit the name and note…"), partial(self.edit, marker))
        add_action(menu, _("Delete"), partial(self._change, remove=[marker]))

    def _export(self) -> None:
        profiles = [self._scene.sources[0].profile]
        if path := ask_where_to_save(self._pane, _("Export as CSV"), Path("markers.csv")):
            try:
                write_csv([csv_rows(fill("markers", profiles), profiles, per_capture=True)], path)
                show_toast(self._pane, _("Saved {file}.").format(file=path.name))
            except ViewerError as error:
                self.failed.emit(str(error))

    def _change(self, add: Sequence[Marker] = (), remove: Sequence[Marker] = ()) -> None:
        if self._store:
            self._show(partial(self._store.change, add=add, remove=remove))

    def _show(self, fetch: Callable[[], list[Marker]]) -> None:
        try:
            self._scene.markers = fetch()
        except ViewerError as error:
            self.failed.emit(_("Markers are not available. {reason}").format(reason=error))
        self._scene.scroll_to(self._scene.scroll)
        self.changed.emit()
