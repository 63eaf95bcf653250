"""The commands that move through a scene, and smooth movement while W, A, S or D is held."""

import time

from PySide6.QtCore import QObject, QTimer

from viewer.model.arrays import Span
from viewer.ui.views.timeline.commands import Command
from viewer.ui.views.timeline.items import Kind
from viewer.ui.views.timeline.rows import BoxRow
from viewer.ui.views.timeline.scene import Scene
from viewer.ui.views.timeline.surface import ROW_HEIGHT

_ZOOMS = {Command.ZOOM_IN: 1, Command.ZOOM_OUT: -1}
_PANS = {Command.PAN_LEFT: -1, Command.PAN_RIGHT: 1}
_ZOOM_PER_PRESS = 1.4
_PAN_PER_PRESS = 0.1  # of the width
_HOLD_DELAY_S = 0.15
_PRESSES_PER_SECOND = 11
_LONGEST_TICK_S = 0.05  # a stall must not become a leap
_TICK_MS = 16
_STEP_MARGIN = 0.04


class Navigator(QObject):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._scene = scene
        self._held: dict[Command, float] = {}  # the time up to which each has moved the view
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)

    def hold(self, command: Command) -> bool:
        """Keep moving until the release; False for a command that does not."""
        if command not in _ZOOMS and command not in _PANS:
            return False
        if command not in self._held:
            self.run(command)
            self._held[command] = time.monotonic() + _HOLD_DELAY_S
            self._timer.start()
        return True

    def release(self, command: Command | None) -> None:
        """Without a command, let go of all."""
        self._held = {held: since for held, since in self._held.items() if command and held != command}
        if not self._held:
            self._timer.stop()

    def run(self, command: Command) -> bool:
        """False for a command that is not about moving or selecting."""
        scene, viewport = self._scene, self._scene.viewport
        selected = scene.selected.span if scene.selected else None
        page = scene.height - scene.scrolling_top - ROW_HEIGHT
        match command:
            case Command.ZOOM_IN | Command.ZOOM_OUT | Command.PAN_LEFT | Command.PAN_RIGHT:
                viewport.remember()
                self._move(command, 1)
            case Command.SCROLL_UP | Command.SCROLL_DOWN:
                scene.scroll_to(scene.scroll + (2 if command is Command.SCROLL_DOWN else -2) * ROW_HEIGHT)
            case Command.PAGE_UP | Command.PAGE_DOWN:
                scene.scroll_to(scene.scroll + (page if command is Command.PAGE_DOWN else -page))
            case Command.FOCUS:
                self._focus()
            case Command.ZOOM_TO_RANGE:
                if span := scene.range or selected:
                    viewport.jump(span)
            case Command.UNDO_ZOOM:
                viewport.undo()
            case Command.RESET_ZOOM:
                viewport.jump(viewport.limits)
            case Command.PREVIOUS_STEP | Command.NEXT_STEP:
                self._step(1 if command is Command.NEXT_STEP else -1)
            case Command.PREVIOUS_IN_ROW | Command.NEXT_IN_ROW:
                self._neighbour(1 if command is Command.NEXT_IN_ROW else -1)
            case Command.SELECT_ABOVE | Command.SELECT_BELOW:
                self._other_row(1 if command is Command.SELECT_BELOW else -1)
            case Command.TOGGLE_RANGE:
                span, item = selected or scene.revealed, scene.selected
                track = scene.layout.track_of(item) if item and item.kind is Kind.SLICE else None
                span = span if span and span.length and span != scene.range else None
                scene.set_range(span, [track] if track else ())
            case Command.CLEAR:
                scene.clear()
            case _:
                return False
        return True

    def anchor(self) -> int:
        """The time under the pointer; without one, the middle of the selection or of the view."""
        scene, scale = self._scene, self._scene.scale
        if scene.pointer is not None and scene.pointer.x() >= scale.left:
            return scale.time_at(scene.pointer.x())
        middle = _middle(scene.selected.span if scene.selected else scale.span)
        return middle if scale.span.start <= middle < scale.span.end else _middle(scale.span)

    def _move(self, command: Command, presses: float) -> None:
        scene = self._scene
        if command in _ZOOMS:
            scene.viewport.zoom(_ZOOM_PER_PRESS ** (presses * _ZOOMS[command]), self.anchor())
        else:
            # By whole pixels, so that dense rows slide and do not flicker.
            pixels = round(scene.scale.width * _PAN_PER_PRESS * presses)
            scene.viewport.pan(max(scene.scale.duration_of(pixels), 1) * _PANS[command])

    def _tick(self) -> None:
        now = time.monotonic()
        for command, since in self._held.items():
            if now > since:
                self._move(command, min(now - since, _LONGEST_TICK_S) * _PRESSES_PER_SECOND)
                self._held[command] = now

    def _focus(self) -> None:
        scene = self._scene
        if scene.selected:
            scene.focus(scene.selected.span)
            scene.scroll_to_item(scene.selected)
        elif span := scene.range or scene.revealed:
            scene.focus(span)

    def _step(self, direction: int) -> None:
        """From the selected step if it is in view, else from where the view is."""
        scene, shown, selected = self._scene, self._scene.viewport.span, self._scene.selected
        source = selected.source if selected else next(iter(scene.sources), None)
        track = scene.layout.track_at((source, Kind.STEP, 0)) if source else None
        row = track.rows[0] if track else None
        if not isinstance(row, BoxRow):
            return
        if selected and selected.kind is Kind.STEP and _overlaps(selected.span, shown):
            step = row.neighbour(selected, direction)
        else:
            index = int(row.boxes.start.searchsorted(shown.start))
            if direction < 0:
                index = int(row.boxes.end.searchsorted(shown.end, side="right")) - 1
            step = row.item(min(max(index, 0), len(row.boxes) - 1))
        if step:
            scene.select(step)
            scene.focus(step.span, _STEP_MARGIN)

    def _neighbour(self, direction: int) -> None:
        scene, item = self._scene, self._scene.selected
        track = scene.layout.track_of(item) if item else None
        row = track.rows[item.depth] if item and track else None
        if item and isinstance(row, BoxRow) and (neighbour := row.neighbour(item, direction)):
            scene.go_to(neighbour)

    def _other_row(self, direction: int) -> None:
        """The next row on screen that has something during the selection, or in view."""
        scene, shown, item = self._scene, self._scene.viewport.span, self._scene.selected
        rows = [
            place.track.rows[depth]
            for place in scene.layout.places
            for depth in (range(len(place.track.rows)) if place.cut_short else place.depths)
        ][::direction]
        track = scene.layout.track_of(item) if item else None
        if item and track and track.rows[item.depth] in rows:
            rows = rows[rows.index(track.rows[item.depth]) + 1 :]
            if _overlaps(item.span, shown):
                shown = Span(max(item.span.start, shown.start), min(item.span.end, shown.end))
        for row in rows:
            if found := row.item_at(_middle(shown), shown.length // 2):
                scene.go_to(found)
                return


def _middle(span: Span) -> int:
    return span.start + span.length // 2


def _overlaps(one: Span, other: Span) -> bool:
    return one.start < other.end and one.end > other.start
