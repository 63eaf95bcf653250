"""What has been taken out, and what stands in its place."""

from enum import Enum

from viewer.support.i18n import N_, _
from viewer.support.prose import labelled
from viewer.support.units import format_count

_MOST_SETTINGS_NAMED = 40


class Removed(Enum):
    """The word in its stand-in, and how the list of removals calls it."""

    HOST = "host", N_("Host names and addresses")
    PATH = "path", N_("Paths and folders")
    MODEL = "model", N_("Names of models")
    SETTING = "setting", N_("Names of options and variables")
    VALUE = "value", N_("Values of options and variables")
    CODE = "code", N_("Python files and functions outside well-known packages")
    NAME = "name", N_("Names of scopes, modules and lanes")
    WORD = "", N_("Unknown words inside other names")
    MARKER = "marker", N_("Names and notes of markers")
    TEXT = "text", N_("Labels, warnings, errors and other free text")


class Removals:
    """Equal texts get equal stand-ins, so that rows still group and a difference still shows."""

    def __init__(self) -> None:
        self._numbers: dict[Removed, dict[str, int]] = {kind: {} for kind in Removed}
        self._settings: dict[str, None] = {}

    def stand_in(self, kind: Removed, text: str) -> str:
        numbers = self._numbers[kind]
        return text and f"‹{kind.value[0]}{numbers.setdefault(text, len(numbers) + 1)}›"

    def value_of(self, setting: str, value: str) -> str:
        """`setting` is the name as it may be shown."""
        self._settings[setting] = None
        return self.stand_in(Removed.VALUE, value)

    def listed(self) -> list[str]:
        lines = []
        for kind, numbers in self._numbers.items():
            count = format_count(len(numbers))
            if kind is Removed.VALUE:
                named = [*self._settings][:_MOST_SETTINGS_NAMED] + ["…"] * (
                    len(self._settings) > _MOST_SETTINGS_NAMED
                )
                count += f" ({', '.join(named)})"
            if numbers:
                lines.append(labelled(_(kind.value[1]), count))
        return lines
