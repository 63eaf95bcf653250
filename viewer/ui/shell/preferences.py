"""The settings as the window uses them."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from viewer.store.settings import RecentCapture, Settings, change_settings, read_settings
from viewer.support.errors import ViewerError

_MOST_RECENT = 10

_log = logging.getLogger(__name__)


class Preferences(QObject):
    """A file that cannot be read or written is left alone, and changes then last for this run."""

    changed = Signal()

    def __init__(self, parent: QObject | None = None, *, stored: bool = True) -> None:
        """Without `stored`, the file is neither read nor written."""
        super().__init__(parent)
        self.settings = Settings()
        self.problem: ViewerError | None = None
        self._stored = stored
        self._read()

    def update(self, **changes: Any) -> None:
        self._change(lambda settings: replace(settings, **changes))

    def add_recent(self, path: Path, label: str) -> None:
        self._change_recent(path, RecentCapture(str(path), label))

    def remove_recent(self, path: Path) -> None:
        self._change_recent(path)

    def _change_recent(self, removed: Path, *added: RecentCapture) -> None:
        def change(settings: Settings) -> Settings:
            others = (entry for entry in settings.recent if Path(entry.path) != removed)
            return replace(settings, recent=(*added, *others)[:_MOST_RECENT])

        self._change(change)

    def _change(self, change: Callable[[Settings], Settings]) -> None:
        """Applied to what is stored, since another window may have changed the rest."""
        if self._stored:
            try:
                self.settings = change_settings(change)
            except ViewerError as error:
                self._give_up(error)
        if not self._stored:
            self.settings = change(self.settings)
        self.changed.emit()

    def _read(self) -> None:
        if self._stored:
            try:
                self.settings = read_settings()
            except ViewerError as error:
                self._give_up(error)

    def _give_up(self, error: ViewerError) -> None:
        _log.warning("Settings are not kept: %s", error)
        self.problem, self._stored = error, False
