"""The flame graph with its search and its status line."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QWidget

from viewer.model.arrays import NONE, Int64s
from viewer.support.i18n import _, ngettext
from viewer.support.units import format_count, format_duration, format_share
from viewer.ui.views.gaps.flame_graph import ROOT, FlameGraphView
from viewer.ui.views.gaps.flame_layout import FlameLayout
from viewer.ui.views.jumps import timeline_button
from viewer.ui.widgets.controls import Button, SearchBox
from viewer.ui.widgets.layout import column, row
from viewer.ui.widgets.text import ElidedLabel, Label, set_tooltip


class FlamePane(QWidget):
    slice_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.view = FlameGraphView()
        self.search_box = SearchBox(_("Find a function"))
        self.match_label = ElidedLabel("", "caption")
        self.match_label.elide_mode = Qt.TextElideMode.ElideRight
        self.merge_box = QCheckBox(_("Merge layers"))
        self.reset_button = Button(_("Reset zoom"), self.view.reset_zoom, "link", "fit")
        self.timeline_button = timeline_button()
        self.status = ElidedLabel()
        self.status_time = Label("", "strong")
        self._found: Int64s = np.empty(0, np.int64)
        self._next_found = 0
        self._graphs: dict[bool, FlameLayout] = {}  # by whether layers are merged

        self.merge_box.setChecked(True)
        self.merge_box.hide()
        set_tooltip(self.merge_box, _("Draw all instances of an nn.Module class as one frame."))
        self.merge_box.toggled.connect(self._draw)
        self.search_box.setMinimumWidth(130)
        self.search_box.setMaximumWidth(200)
        tools = row(
            (self.search_box, 1),
            (self.match_label, 1),
            self.merge_box,
            self.reset_button,
            self.timeline_button,
        )
        self.setLayout(column(tools, (self.view, 1), row((self.status, 1), self.status_time)))
        self.setFocusProxy(self.view)
        set_tooltip(self.search_box, _("Enter zooms to each match in turn."))
        find = QShortcut(QKeySequence.StandardKey.Find, self, self.search_box.setFocus)
        find.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.search_box.textChanged.connect(self._search)
        self.search_box.returnPressed.connect(self._zoom_to_next_match)
        self.timeline_button.clicked.connect(self._choose_current)
        self.view.activated.connect(self._choose)
        self.view.pointed.connect(self._describe)
        self.view.zoomed.connect(self._offer_buttons)

    def set_graphs(self, merged: FlameLayout, whole: FlameLayout) -> None:
        self._graphs = {True: merged, False: whole}
        self.merge_box.setVisible(len(merged.flame.name) < len(whole.flame.name))
        self._draw()

    def _draw(self) -> None:
        self.view.set_graph(self._graphs[self.merge_box.isChecked()])
        self._search(self.search_box.text())

    def _search(self, text: str) -> None:
        graph, self._next_found = self.view.graph, 0
        if graph is None or not text.strip():
            self._found = self._found[:0]
            self.view.set_matches(None)
            self.match_label.setText(_("Width is the idle time beneath a call."))
            return
        matches, self._found = graph.search(text.strip())
        self.view.set_matches(matches)
        count, idle = len(self._found), graph.flame.idle_ns
        time = int(idle[self._found].sum())
        summary = ngettext(
            "{count} match: {time}, {share} of idle time",
            "{count} matches: {time}, {share} of idle time",
            count,
        ).format(
            count=format_count(count),
            time=format_duration(time),
            share=format_share(time / max(idle[ROOT], 1)),
        )
        self.match_label.setText(summary if count else _("No frame matches."))

    def _zoom_to_next_match(self) -> None:
        if len(self._found):
            self.view.zoom_to(int(self._found[self._next_found % len(self._found)]))
            self._next_found += 1

    def _describe(self, node: int) -> None:
        if self.view.graph:
            flame = self.view.graph.flame
            time = int(flame.idle_ns[node])
            hint = _("Click a frame to zoom in; double-click to see it on the timeline.")
            self.timeline_button.setEnabled(self.view.graph.example(self.view.current) != NONE)
            self.status.setText(flame.name[node] or hint)
            self.status_time.setText(
                f"{format_duration(time)}  ·  {format_share(time / max(flame.idle_ns[ROOT], 1))}"
            )

    def _offer_buttons(self, focus: int) -> None:
        self.reset_button.setEnabled(focus != ROOT)

    def _choose_current(self) -> None:
        self._choose(self.view.current)

    def _choose(self, node: int) -> None:
        if self.view.graph:
            self.slice_chosen.emit(self.view.graph.example(node))
