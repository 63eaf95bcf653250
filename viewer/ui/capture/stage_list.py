"""The stages of a workflow, each with its state and the time it took."""

import time
from collections.abc import Iterable
from enum import Enum

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from viewer.remote.observer import Stage
from viewer.support.i18n import N_, _
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.text import Label, restyle
from viewer.ui.widgets.theme import SPACING

_TICK_MS = 250


class StageState(Enum):
    """Its icon, the icon's colour, the role of its text, and its name."""

    WAITING = ("waiting", "disabled", "muted", N_("waiting"))
    RUNNING = ("running", "accent", "strong", N_("running"))
    DONE = ("success", "success", "", N_("done"))
    SKIPPED = ("skipped", "disabled", "muted", N_("not needed"))
    CANCELLED = ("skipped", "warning", "", N_("cancelled"))
    FAILED = ("error", "danger", "danger", N_("failed"))


class StageList(Card):
    def __init__(self, planned: Iterable[Stage]) -> None:
        super().__init__()
        self.current: Stage | None = None
        self._rows = {stage: _StageRow(stage) for stage in Stage}
        self._planned = set(planned)
        self.body.addLayout(column(*self._rows.values(), STRETCH, spacing=SPACING + 2))
        self.setMinimumWidth(250)
        for stage, line in self._rows.items():
            line.setVisible(stage in self._planned)
        self._clock = QTimer(self, interval=_TICK_MS)
        self._clock.timeout.connect(self._tick)

    @property
    def states(self) -> dict[Stage, StageState]:
        return {stage: line.state for stage, line in self._rows.items() if stage in self._planned}

    def enter(self, stage: Stage) -> None:
        self.settle(StageState.DONE)
        stages = list(Stage)
        for earlier in stages[: stages.index(stage)]:
            if self._rows[earlier].state is StageState.WAITING:
                self._rows[earlier].set_state(StageState.SKIPPED)
        self.current = stage
        self.mark(stage, StageState.RUNNING)
        self._clock.start()

    def settle(self, state: StageState) -> None:
        """End the stage that is running, if one is."""
        self._clock.stop()
        if self.current and self._rows[self.current].state is StageState.RUNNING:
            self.mark(self.current, state)

    def mark(self, stage: Stage, state: StageState) -> None:
        self._planned.add(stage)
        self._rows[stage].set_state(state)
        self._rows[stage].show()

    def _tick(self) -> None:
        assert self.current
        self._rows[self.current].tick()


class _StageRow(QWidget):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.state = StageState.WAITING
        self._began = 0.0
        self._glyph = Glyph("waiting")
        self._title = Label(stage.title)
        self._note = Label("", "caption")
        self.setLayout(row(self._glyph, (self._title, 1), self._note))
        self.set_state(StageState.WAITING)

    def set_state(self, state: StageState) -> None:
        if state is StageState.RUNNING:
            self._began = time.monotonic()
        self.tick()
        self.state = state
        icon_name, colour, role, name = state.value
        self._glyph.set_icon(icon_name, colour)
        restyle(self._title, "role", role)
        self._title.setAccessibleDescription(_(name))
        if state in (StageState.SKIPPED, StageState.CANCELLED):
            self._note.setText(_(name))

    def tick(self) -> None:
        if self.state is StageState.RUNNING:
            minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
            self._note.setText(f"{minutes}:{seconds:02}")
