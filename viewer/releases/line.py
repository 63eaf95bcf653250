"""A launch line as data: options and variables that are read and changed by the rows of `features`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from viewer.releases.launch import UNKNOWN_RELEASE, whole_number
from viewer.releases.secrets import as_text, from_json
from viewer.releases.version import Option, Release


class Refused(Exception):
    """The line cannot take this change."""


@dataclass(frozen=True)
class Line:
    options: Mapping[str, str] = field(default_factory=dict)  # as in a record's `flags`
    variables: Mapping[str, str] = field(default_factory=dict)
    release: Release = UNKNOWN_RELEASE
    known: bool = True  # False where the options were not recorded
    model: str = ""  # its name, where the options have none
    model_traits: frozenset[str] = frozenset()  # what the trace shows: "moe", "multimodal", "pooling"

    def at(self, place: str) -> Any:
        """What stands at a place: True or False for a switch, None for nothing."""
        if not place.startswith("-"):
            return self.variables.get(place) or None
        name, *path = place.split(".")
        if name not in self.options:
            return False if not path and any(no in self.options for no in _negations(name)) else None
        value = from_json(self.options[name]) if self.options[name] else True
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def place_of(self, option: Option) -> str | None:
        """Where the line sets an option, among the places that its release reads."""
        return next((place for place in option.places_in(self.release) if self.at(place) is not None), None)

    def given(self, option: Option) -> Any:
        return self.at(place) if (place := self.place_of(option)) else None

    def value(self, option: Option) -> Any:
        given = self.given(option)
        return option.default_in(self.release) if given is None else given

    def is_on(self, option: Option) -> bool:
        return str(self.value(option)).lower() not in ("none", "false", "0")

    def number(self, option: Option) -> int | None:
        value = self.value(option)
        return int(value) if isinstance(value, bool) else whole_number(value)

    def with_value(self, option: Option, value: object) -> Self:
        """Sets it where the line has it, else where the release prefers it."""
        places = option.places_in(self.release)
        is_guess = len(places) > 1 and self.release.version() is None and option.places[places[0]].since
        if not places or (is_guess and not self.place_of(option)):
            raise Refused
        return self.with_place(self.place_of(option) or places[0], value)

    def without(self, option: Option) -> Self:
        place = self.place_of(option)
        return self.with_place(place, None) if place else self

    def with_place(self, place: str, value: object) -> Self:
        """None takes an option or a key out."""
        if not place.startswith("-"):
            text = str(int(value) if isinstance(value, bool) else value)
            return replace(self, variables={**self.variables, place: text})
        name, *path = place.split(".")
        options = {key: text for key, text in self.options.items() if key not in _negations(name)}
        if path:
            options[name] = as_text(_with_key(from_json(options.get(name, "{}")), path, value))
        elif value is None:
            # A file that --config names would set it again.
            if options.pop(name) == "" and "--config" in options:
                options[_negations(name)[0]] = ""
        else:
            words = value if isinstance(value, list) else [] if value is True else [value]
            options[name] = " ".join(map(as_text, words))
        return replace(self, options=options)


def _negations(name: str) -> list[str]:
    paired = [name.replace("--enable-", "--disable-")] if name.startswith("--enable-") else []
    return [f"--no-{name[2:]}", *paired]


def _with_key(whole: object, path: list[str], value: object) -> dict[str, Any]:
    if not isinstance(whole, dict):  # hidden, or a shell variable: its other keys would be lost
        raise Refused
    key, *rest = path
    if value is None and not rest:
        return {name: item for name, item in whole.items() if name != key}
    return {**whole, key: _with_key(whole.get(key) or {}, rest, value) if rest else value}
