"""Searching what the timeline shows: matches stand out, and Enter walks through them."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QToolButton, QWidget

from viewer.analysis.search import Hits, Match, Matches, Pattern, searchable
from viewer.model.arrays import Int64s
from viewer.support.errors import ViewerError
from viewer.support.i18n import _, ngettext
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.timeline.commands import Command
from viewer.ui.views.timeline.items import Kind
from viewer.ui.views.timeline.rows import BoxRow
from viewer.ui.views.timeline.scene import FOCUS_MARGIN, Scene
from viewer.ui.views.timeline.search_index import SearchIndex
from viewer.ui.views.timeline.surface import Emphasis
from viewer.ui.widgets.controls import IconButton, SearchBox
from viewer.ui.widgets.layout import STRETCH, row
from viewer.ui.widgets.text import Label, set_tooltip

_TYPING_PAUSE_MS = 120
_VISIBLE_PIXELS = 6  # a narrower match is zoomed to
_CONTEXT = 6.0


class SearchBar(QWidget):
    left = Signal()  # the keyboard goes back to the lanes
    marker_found = Signal(object)

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self._scene = scene
        self._index: SearchIndex | None = None
        self._rows: list[BoxRow] = []  # those of the matches; one more stands for the markers
        self._matches: Matches | None = None
        self._current: Match | None = None
        self._wanted_move = 0  # asked for while the search was running
        self._job, self._index_job = Job(self), Job(self)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self.box = SearchBox(_("Name, shape or step"))
        set_tooltip(
            self.box, _("Searches names, shapes, steps, phases, causes and markers. A|B finds either.")
        )
        self.box.installEventFilter(self)
        self.box.setMinimumWidth(150)
        self.box.setMaximumWidth(280)
        self.match_case = self._option("Aa", _("Match case"))
        self.whole_word = self._option("[ab]", _("Whole words only"))
        self.regex = self._option(".*", _("Regular expression"))
        self.count = Label(role="muted")
        self._previous = IconButton("chevron-up", Command.PREVIOUS_MATCH.tooltip, partial(self.move_on, -1))
        self._next = IconButton("chevron-down", Command.NEXT_MATCH.tooltip, partial(self.move_on, 1))
        controls = (self.match_case, self.whole_word, self.regex, self._previous, self._next, self.count)
        self.setLayout(row((self.box, 100), *controls, STRETCH, spacing=2))
        self.box.textChanged.connect(self._typed)
        self._pause.timeout.connect(self.search)
        self._show_count()

    def search(self) -> None:
        self._forget_matches()
        text, index = self.box.text().strip(), self._index
        if text or self.box.hasFocus():
            self._prepare()
        if text and index:
            pattern = Pattern(
                text,
                match_case=self.match_case.isChecked(),
                whole_word=self.whole_word.isChecked(),
                regex=self.regex.isChecked(),
            )
            markers = searchable(f"{marker.name}\n{marker.note}" for marker in self._scene.markers)
            self._job.start(
                lambda progress: (index.find(pattern), np.flatnonzero(pattern.among(markers))),
                self._found,
                self._refused,
            )
        else:
            self._emphasise({})

    def forget(self) -> None:
        """Call this when the lanes are about to change."""
        self._index_job.cancel()
        self._index, self._wanted_move = None, 0
        self._forget_matches()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self._prepare()  # while the user types
        return False

    def move_on(self, direction: int) -> None:
        if self._pause.isActive():
            self.search()
        matches, scene = self._matches, self._scene
        if matches is None:
            self._wanted_move = direction if self.box.text() else 0
            return
        match = self._current or matches.first_from(scene.viewport.span.start)
        if match is None:
            return
        if direction < 0:
            match = matches.before(match)
        elif self._current:
            match = matches.after(match)
        self._current = match
        self._show_count()
        if match.row == len(self._rows):
            self.marker_found.emit(scene.markers[match.number])
            return
        item = self._rows[match.row].item(match.number)
        if item.span.length < scene.scale.duration_of(_VISIBLE_PIXELS):
            scene.focus(item.span, _CONTEXT if item.kind in (Kind.SLICE, Kind.GAP) else FOCUS_MARGIN)
        scene.go_to(item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.move_on(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)

    def _option(self, text: str, tooltip: str) -> QToolButton:
        button = QToolButton()
        button.setText(text)
        button.setCheckable(True)
        button.setAccessibleName(tooltip)
        set_tooltip(button, tooltip)
        button.toggled.connect(self.search)
        return button

    def _typed(self, text: str) -> None:
        self._wanted_move = 0
        if text:
            self._pause.start()
        else:
            self.search()

    def _forget_matches(self) -> None:
        self._pause.stop()
        self._job.cancel()
        self._matches, self._current, self._rows = None, None, []

    def _prepare(self) -> None:
        if self._index is None and self._scene.sources and not self._index_job.busy:
            self._index_job.start(partial(SearchIndex, self._scene.layout.tracks), self._prepared)

    def _prepared(self, index: SearchIndex) -> None:
        self._index = index
        self.search()

    def _found(self, found: tuple[dict[BoxRow, Int64s], Int64s]) -> None:
        boxes, markers = found
        marked = Hits(np.array([marker.start_ns for marker in self._scene.markers], np.int64), markers)
        self._rows = list(boxes)
        self._matches = Matches([*(Hits(row.boxes.start, boxes[row]) for row in boxes), marked])
        self._emphasise(boxes)
        direction, self._wanted_move = self._wanted_move, 0
        if direction:
            self.move_on(direction)

    def _refused(self, error: ViewerError) -> None:
        self._emphasise({})
        self.count.setText(str(error.subject))
        set_tooltip(self.count, error.cause)

    def _emphasise(self, boxes: dict[BoxRow, Int64s]) -> None:
        self._scene.matches = Emphasis(boxes=dict(boxes.items()))
        self._scene.changed.emit()
        self._show_count()

    def _show_count(self) -> None:
        count = len(self._matches or ())
        if self._matches is None:
            text = ""
        elif self._current:
            text = _("{number:,} of {count:,}").format(number=self._current.ordinal + 1, count=count)
        else:
            text = ngettext("{count:,} match", "{count:,} matches", count).format(count=count)
        self.count.setText(text)
        self.count.setToolTip("")
        self._previous.setEnabled(count > 0)
        self._next.setEnabled(count > 0)
