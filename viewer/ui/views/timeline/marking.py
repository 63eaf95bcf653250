"""Adding, naming, finding and removing the markers of a capture."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QInputDialog, QMenu

from viewer.model.arrays import Span
from viewer.store.markers import Marker, change_markers, read_markers
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.ui.views.timeline.commands import Command
from viewer.ui.views.timeline.items import exact_time
from viewer.ui.views.timeline.menus import add_action, menu_text
from viewer.ui.views.timeline.pane import TimelinePane


class Marking(QObject):
    failed = Signal(str)

    def __init__(self, pane: TimelinePane, capture: Path) -> None:
        super().__init__(pane)
        self._pane, self._scene, self._capture = pane, pane.scene, capture
        pane.canvas.marker_clicked.connect(self.select)
        pane.canvas.marker_double_clicked.connect(self.ask_name)
        pane.marker_menu_requested.connect(self.add_marker_actions)

    def load(self) -> None:
        self._show(partial(read_markers, self._capture))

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

    def ask_name(self, marker: Marker) -> None:
        dialog = QInputDialog(self._pane)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(_("Rename the marker"))
        dialog.setLabelText(_("Name"))
        dialog.setOkButtonText(_("Rename"))
        dialog.setCancelButtonText(_("Cancel"))
        dialog.setTextValue(marker.name)
        dialog.textValueSelected.connect(partial(self._rename, marker))
        dialog.open()

    def fill_menu(self, menu: QMenu) -> None:
        add_action(menu, "\t".join([_("Add a marker"), Command.ADD_MARKER.keys[0]]), self.add)
        menu.addSeparator()
        for marker in self._scene.markers:
            time = exact_time(marker.start_ns - self._scene.origin)
            self.add_marker_actions(menu.addMenu(f"{menu_text(marker.name)}\t{time}"), marker)

    def add_marker_actions(self, menu: QMenu, marker: Marker) -> None:
        add_action(menu, _("Go to"), partial(self.go_to, marker))
        add_action(menu, _("Rename…"), partial(self.ask_name, marker))
        add_action(menu, _("Delete"), partial(self._change, remove=[marker]))

    def _rename(self, marker: Marker, name: str) -> None:
        if name.strip():
            self._change(add=[replace(marker, name=name.strip())], remove=[marker])

    def _change(self, add: Sequence[Marker] = (), remove: Sequence[Marker] = ()) -> None:
        self._show(partial(change_markers, self._capture, add=add, remove=remove))

    def _show(self, fetch: Callable[[], list[Marker]]) -> None:
        try:
            self._scene.markers = fetch()
        except ViewerError as error:
            self.failed.emit(_("Markers are not available. {reason}").format(reason=error))
        self._scene.scroll_to(self._scene.scroll)
