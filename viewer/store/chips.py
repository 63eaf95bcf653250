"""The chip that a user has chosen for a capture. It is kept in the data folder, never in the capture."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from viewer.store.documents import change_document, read_document
from viewer.store.folders import data_folder

_VERSION = 1


@dataclass(frozen=True)
class _Choices:
    chips: dict[str, str] = field(default_factory=dict)  # by the capture's path


def read_chip(capture: Path) -> str:
    return (read_document(choices_path(), _Choices, _VERSION) or _Choices()).chips.get(_key(capture), "")


def write_chip(capture: Path, chip: str) -> None:
    """An empty text forgets the choice."""

    def changed(stored: _Choices) -> _Choices:
        return _Choices({path: each for path, each in (stored.chips | {_key(capture): chip}).items() if each})

    change_document(choices_path(), _Choices(), _VERSION, changed)


def _key(capture: Path) -> str:
    return os.path.normcase(capture.resolve()).encode(errors="backslashreplace").decode()


def choices_path() -> Path:
    return data_folder() / "chips.json"
