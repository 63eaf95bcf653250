"""The user's preferences, recent captures and window layout."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from viewer.store.documents import change_document, read_document, write_document
from viewer.store.folders import data_folder
from viewer.support.errors import ViewerError

_VERSION = 1

ThemeChoice = Literal["system", "light", "dark"]


@dataclass(frozen=True)
class RecentCapture:
    path: str
    label: str = ""


@dataclass(frozen=True)
class Settings:
    language: str = ""  # a key of `i18n.LANGUAGES`, or "" for the system's
    theme: ThemeChoice = "system"
    recent: tuple[RecentCapture, ...] = ()  # the latest first
    geometry: str = ""  # the window's, as Qt saves it, in base 64
    splitters: dict[str, tuple[int, ...]] = field(default_factory=dict)  # the sizes of their panes
    columns: dict[str, dict[str, bool]] = field(default_factory=dict)  # by table: those shown or hidden


def read_settings() -> Settings:
    return read_document(_path(), Settings, _VERSION) or Settings()


def write_settings(settings: Settings) -> None:
    write_document(_path(), settings, _VERSION)


def change_settings(change: Callable[[Settings], Settings]) -> Settings:
    return change_document(_path(), Settings(), _VERSION, change)


def preferred_language() -> str | None:
    """None for the system's. A damaged file stops no command; the window reports it."""
    try:
        return read_settings().language or None
    except ViewerError:
        return None


def _path() -> Path:
    return data_folder() / "settings.json"
