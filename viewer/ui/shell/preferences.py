"""The settings as the window uses them."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from viewer.store.settings import RecentCapture, Settings, read_settings, write_settings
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
        self._read()  # another window may have changed the rest
        self.settings = replace(self.settings, **changes)
        if self._stored:
            try:
                write_settings(self.settings)
            except ViewerError as error:
                self._give_up(error)
        self.changed.emit()

    def add_recent(self, path: Path, label: str) -> None:
        self._read()
        self.update(recent=(RecentCapture(str(path), label), *self._recent_without(path))[:_MOST_RECENT])

    def remove_recent(self, path: Path) -> None:
        self._read()
        self.update(recent=self._recent_without(path))

    def _recent_without(self, path: Path) -> tuple[RecentCapture, ...]:
        return tuple(entry for entry in self.settings.recent if Path(entry.path) != path)

    def _read(self) -> None:
        if self._stored:
            try:
                self.settings = read_settings()
            except ViewerError as error:
                self._give_up(error)

    def _give_up(self, error: ViewerError) -> None:
        _log.warning("Settings are not kept: %s", error)
        self.problem, self._stored = error, False
