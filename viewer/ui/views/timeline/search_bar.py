"""Searching the timeline by name: matches stand out, and Enter walks through them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QToolButton, QWidget

from viewer.analysis.search import Match, Matches, search
from viewer.support.i18n import _, ngettext
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.timeline.commands import Command
from viewer.ui.views.timeline.items import Source, slice_item
from viewer.ui.views.timeline.scene import Scene
from viewer.ui.views.timeline.surface import Emphasis
from viewer.ui.widgets.controls import IconButton, SearchBox
from viewer.ui.widgets.layout import STRETCH, row
from viewer.ui.widgets.text import Label, set_tooltip

_TYPING_PAUSE_MS = 120
_VISIBLE_PIXELS = 6  # a narrower match is zoomed to
_CONTEXT = 6.0


class SearchBar(QWidget):
    left = Signal()  # the keyboard goes back to the lanes

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self._scene = scene
        self._matches: Matches | None = None
        self._current: Match | None = None
        self._wanted_move = 0  # asked for while the search was running
        self._job = Job(self)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self.box = SearchBox(_("Search by name"))
        self.box.setMinimumWidth(150)
        self.box.setMaximumWidth(280)
        self.match_case = self._option("Aa", _("Match case"))
        self.whole_word = self._option("[ab]", _("Whole words only"))
        self.count = Label(role="muted")
        self._previous = IconButton("chevron-up", Command.PREVIOUS_MATCH.tooltip, partial(self.move_on, -1))
        self._next = IconButton("chevron-down", Command.NEXT_MATCH.tooltip, partial(self.move_on, 1))
        controls = (self.match_case, self.whole_word, self._previous, self._next, self.count)
        self.setLayout(row((self.box, 100), *controls, STRETCH, spacing=2))
        self.box.textChanged.connect(self._typed)
        self._pause.timeout.connect(self.search)
        self._show_count()

    def search(self) -> None:
        self.forget()
        sources, text = self._scene.sources, self.box.text().strip()
        if text and sources:
            parts = [source.profile.rank.slices for source in sources]
            options = {"match_case": self.match_case.isChecked(), "whole_word": self.whole_word.isChecked()}
            self._job.start(lambda progress: search(parts, text, **options), partial(self._found, sources))
        else:
            self._scene.matches = Emphasis()
            self._scene.changed.emit()
            self._show_count()

    def forget(self) -> None:
        self._pause.stop()
        self._job.cancel()
        self._matches, self._current, self._wanted_move = None, None, 0

    def move_on(self, direction: int) -> None:
        if self._pause.isActive():
            self.search()
        matches, scene = self._matches, self._scene
        if matches is None:
            self._wanted_move = direction
            return
        match = self._current or matches.first_from(scene.viewport.span.start)
        if match is None:
            return
        if direction < 0:
            match = matches.before(match)
        elif self._current:
            match = matches.after(match)
        self._current, item = match, slice_item(scene.sources[match.part], match.slice)
        if item.span.length < scene.scale.duration_of(_VISIBLE_PIXELS):
            scene.focus(item.span, _CONTEXT)
        scene.go_to(item)
        self._show_count()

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
        if text:
            self._pause.start()
        else:
            self.search()

    def _found(self, sources: Sequence[Source], matches: Matches) -> None:
        self._matches = matches
        self._scene.matches = Emphasis(
            dict(zip(sources, matches.slices, strict=True)) if len(matches) else {}
        )
        self._scene.changed.emit()
        self._show_count()
        if self._wanted_move:
            self.move_on(self._wanted_move)

    def _show_count(self) -> None:
        count = len(self._matches or ())
        if self._matches is None:
            text = ""
        elif self._current:
            text = _("{number:,} of {count:,}").format(number=self._current.ordinal + 1, count=count)
        else:
            text = ngettext("{count:,} match", "{count:,} matches", count).format(count=count)
        self.count.setText(text)
        self._previous.setEnabled(count > 0)
        self._next.setEnabled(count > 0)
