"""The launch options that differ between set-ups, down to the keys of those that hold JSON."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from viewer.support.i18n import _

# Where a server listens and writes its profile has no bearing on its speed.
_INCIDENTAL = re.compile(
    r"--(host|port|served-model-name|api-key|profiler-config\.torch_profiler_dir)$|VLLM_TORCH_PROFILER_DIR$"
)
_LONGEST_VALUE = 48
_MOST_NAMED = 4


def differing_options(set_ups: Sequence[Mapping[str, str]]) -> dict[str, list[str | None]]:
    """Each set-up's value by the option's name, such as "--compilation-config.cudagraph_mode"."""
    flat = [
        {key: text for name, value in options.items() for key, text in keys_of(name, value).items()}
        for options in set_ups
    ]
    names = sorted({name for options in flat for name in options if not _INCIDENTAL.match(name)})
    values = {name: [options.get(name) for options in flat] for name in names}
    return {name: each for name, each in values.items() if len(set(each)) > 1}


def keys_of(name: str, value: str) -> dict[str, str]:
    """The option itself, or each of its keys under a dotted name."""
    if value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return _flattened(name, json.loads(value))
    return {name: value}


def listed_changes(changes: list[str]) -> str:
    """A sentence, or "" without any."""
    if len(changes) > _MOST_NAMED:
        more = _("and {count} more").format(count=len(changes) - _MOST_NAMED + 1)
        changes = [*changes[: _MOST_NAMED - 1], more]
    return _("What changed: {options}.").format(options=_("; ").join(changes)) if changes else ""


def change_text(name: str, before: str | None, after: str | None) -> str:
    if after is None:
        return _("{option} removed").format(option=name)
    if before is None:
        return _("{option} added").format(option=_option_text(name, after))
    return f"{_option_text(name, before)} → {shortened(after)}"


def _option_text(name: str, value: str) -> str:
    return f"{name}{' ' if name.startswith('-') or name.islower() else '='}{shortened(value)}".rstrip()


def _flattened(name: str, value: object) -> dict[str, str]:
    if isinstance(value, dict):
        return {
            path: text
            for key, item in value.items()
            for path, text in _flattened(f"{name}.{key}", item).items()
        }
    return {name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))}


def shortened(text: str, longest: int = _LONGEST_VALUE) -> str:
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}"
