"""Reading vLLM's command line as FlexibleArgumentParser does (vllm/utils/argparse_utils.py)."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import Any

from viewer.releases import features
from viewer.releases.secrets import as_text, from_json, without_secrets
from viewer.releases.version import Option, Release

# Variables that bear on speed or on profiling. Others never leave the server.
VARIABLES = (
    r"(VLLM_|HCCL_|ATB_|OMP_|PYTORCH_NPU_|ASCEND_(LAUNCH_BLOCKING|RT_VISIBLE_DEVICES|GLOBAL_LOG_LEVEL)$"
    r"|(TASK_QUEUE_ENABLE|CPU_AFFINITY_CONF|LD_PRELOAD|MSMONITOR_USE_DAEMON|DYNAMIC_EPLB)$)"
)
UNKNOWN_RELEASE = Release({})

_SHORT = "|".join(features.SHORT_OPTIONS)
_OPTION = re.compile(rf"--[A-Za-z]|-O\d$|(-O|{_SHORT})($|[.=])")
_SWALLOWED = re.compile(rf"(?<!\S)((?:{_SHORT})(?:\.[\w.+-]+)?)(?:=|(?!\S))")
_ROWS = [row for row in vars(features).values() if isinstance(row, Option)]
# Only options that we read are worth telling from their abbreviations.
_LONG_NAMES = {
    *features.SHORT_OPTIONS.values(),
    *(place.partition(".")[0] for row in _ROWS for place in row.places if place.startswith("--")),
    *("--no-async-scheduling", "--no-enforce-eager", "--headless", "--model", "--config"),
}
_UNITS = {"k": 10**3, "m": 10**6, "g": 10**9, "K": 2**10, "M": 2**20, "G": 2**30}

Given = tuple[str, list[str]]  # an option as typed, and its words


def parse_flags(
    arguments: Sequence[str], config: str = "", release: Release = UNKNOWN_RELEASE
) -> dict[str, str]:
    """Options by long name, without secrets. `config` is the text of the file that --config names."""
    words = _after_program(arguments)
    from_file = (
        [] if any(word.startswith("--config=") for word in words) else _config_options(config, release)
    )
    return _fold([*from_file, *_given(words)], release)


def reread_flags(flags: Mapping[str, str], release: Release) -> dict[str, str]:
    """Stored options, put right. Version 0.1 took a short option that it did not know for part of a value."""
    given: list[Given] = []
    for name, stored in flags.items():
        value, swallowed = _unswallow(stored)
        if name == "--compilation-config" and value.isdecimal():
            name = "-O"
        given += [(name, [value] if value else []), *swallowed]
    return _fold(given, release)


def clean_environment(environment: Mapping[str, str]) -> dict[str, str]:
    return without_secrets(environment)


def json_flag(flags: Mapping[str, str] | None, name: str) -> dict[str, Any]:
    value = from_json((flags or {}).get(name, ""))
    return {key.replace("-", "_"): item for key, item in value.items()} if isinstance(value, dict) else {}


def profile_directory(
    flags: Mapping[str, str], environment: Mapping[str, str], release: Release = UNKNOWN_RELEASE
) -> str | None:
    """As written: it may be relative. A release that still reads the variable prefers it."""
    variable = environment.get("VLLM_TORCH_PROFILER_DIR")
    configured = json_flag(flags, "--profiler-config").get("torch_profiler_dir")
    return (
        str(configured)
        if configured and not (variable and release.has(features.PROFILER_VARIABLE))
        else variable
    )


def whole_number(value: object) -> int | None:
    """vLLM takes 25.6k for 25,600 and 2K for 2,048."""
    match = re.fullmatch(r"([0-9]{1,18})|([0-9]{1,9}(?:\.[0-9]+)?)([kmgKMG])", str(value).strip())
    return match and (int(match[1]) if match[1] else int(float(match[2]) * _UNITS[match[3]]))


def words_of(name: str, value: str) -> list[str]:
    """What follows an option on the command line."""
    if not re.fullmatch(features.LIST_OPTIONS, name):
        return [value] if value else []
    items = from_json(value)
    if value.startswith("{"):
        items = from_json("[" + re.sub(r"\} \{", "},{", value) + "]")
    return [as_text(item) for item in items] if isinstance(items, list) else value.split()


def _after_program(arguments: Sequence[str]) -> list[str]:
    for position, argument in enumerate(arguments):
        if argument == "serve" or ("api_server" in argument and not argument.startswith("--")):
            return list(arguments[position + 1 :])
    return list(dropwhile(lambda argument: not _OPTION.match(argument), arguments))


def _given(words: list[str]) -> list[Given]:
    """The model is the first word that no option takes."""
    given: list[Given] = [("--model", [])]
    is_named = any(word.partition("=")[0] == "--model" for word in words)
    for word in words:
        name, values = given[-1]
        if _OPTION.match(word):
            name, has_value, value = word.partition("=")
            # The parser accepts --config=FILE, but does not load that file.
            given += [] if name == "--config" and has_value else [(name, [value] if has_value else [])]
        elif not is_named and not given[0][1] and (len(given) == 1 or not _takes_another(name, values)):
            given[0][1].append(word)
        else:
            values.append(word)
    return given if given[0][1] else given[1:]


def _takes_another(typed: str, values: list[str]) -> bool:
    name = _long_name(typed.partition(".")[0])
    if re.fullmatch(features.LIST_OPTIONS, name):
        return True
    return not values and not re.fullmatch(features.SWITCHES, name) and not re.fullmatch(r"-O\d", typed)


def _config_options(config: str, release: Release) -> Iterator[Given]:
    import yaml  # late, as few servers have such a file

    with suppress(yaml.YAMLError, AttributeError, RecursionError, ValueError):
        for key, value in yaml.safe_load(config).items():
            name = f"--{key}"
            if value is False:
                if release.has(features.CONFIG_FILE_READS_FALSE) and "_" not in name:
                    yield from [(f"--no-{key}", [])] if re.fullmatch(features.SWITCHES, name) else []
            elif isinstance(value, list):
                yield from [(name, [as_text(item) for item in value])] if value else []
            else:
                yield (
                    name,
                    [] if value is True else [as_text(value) if isinstance(value, dict) else str(value)],
                )


def _fold(given: list[Given], release: Release) -> dict[str, str]:
    """The last of a repeat wins. Dotted keys merge with one another, and then replace their option whole."""
    options: dict[str, Any] = {}
    dotted: dict[str, dict[str, Any]] = {}
    for typed, words in given:
        head, *path = typed.split(".")
        value = _joined(_long_name(head), words)
        if not path and (level := re.fullmatch(r"-O ?(\d)", f"{head} {value}".strip())):
            head, path, value = _level_option(level[1], release)
        name = _long_name(head)
        if path:
            whole = dotted.setdefault(head, {})
            _merge(whole, path, value, release if "." in typed else UNKNOWN_RELEASE)  # -O3 is a number
        else:
            for opposite in _opposites(name, release):
                options.pop(opposite, None)
            options[name] = value
    options |= {_long_name(head): whole for head, whole in dotted.items()}
    return without_secrets(options)


def _joined(name: str, words: list[str]) -> str:
    has_spaces = re.fullmatch(features.LIST_OPTIONS, name) and any(len(word.split()) > 1 for word in words)
    if has_spaces and len(words) > 1:
        return json.dumps([from_json(word) if word.startswith("{") else word for word in words])
    return " ".join(words)


def _level_option(level: str, release: Release) -> tuple[str, list[str], str]:
    if release.has(features.O_IS_COMPILATION_LEVEL):
        return "-O", ["level"], level
    return ("--optimization-level", [], level) if release.version() else (f"-O{level}", [], "")


def _long_name(typed: str) -> str:
    name = {**features.SHORT_OPTIONS, "-O": "--compilation-config"}.get(typed, typed).replace("_", "-")
    longer = [known for known in _LONG_NAMES if known.startswith(name)]
    return longer[0] if len(longer) == 1 and name.startswith("--") else name


def _opposites(name: str, release: Release) -> list[str]:
    names = [name.replace("--no-", "--", 1) if name.startswith("--no-") else f"--no-{name[2:]}"]
    paired = re.fullmatch(r"--(?:no-)?(en|dis)able-(.*)", name)
    if paired and release.has(features.DISABLE_PAIRS_WITH_ENABLE):
        other = "dis" if paired[1] == "en" else "en"
        names += [f"--{no}{other}able-{paired[2]}" for no in ("", "no-")]
    return names


def _merge(whole: dict[str, Any], path: list[str], text: str, release: Release) -> None:
    *parents, key = path
    for parent in parents:
        if not isinstance(whole.get(parent), dict):
            whole[parent] = {}
        whole = whole[parent]
    value = text if release.has(features.DOTTED_VALUES_ARE_TEXT) else from_json(text)
    if key.endswith("+"):
        key, value = key[:-1], text.split(",")
    if isinstance(value, dict) and isinstance(whole.get(key), dict):
        for inner, item in value.items():
            _merge(whole[key], [inner], json.dumps(item), release)
    else:
        appends = isinstance(value, list) and isinstance(whole.get(key), list)
        whole[key] = whole[key] + value if appends else value


def _unswallow(stored: str) -> tuple[str, list[Given]]:
    """A value, and the short options that were stored in it or in the value of a dotted key."""
    swallowed: list[Given] = []

    def cut(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: cut(inner) for key, inner in item.items()}
        if not isinstance(item, str):
            return item
        value, *rest = (part.strip() for part in _SWALLOWED.split(item))
        # Each takes one word or JSON. Anything else is text that happens to hold such a word.
        if not rest or any(" " in text and not isinstance(from_json(text), dict) for text in rest[1::2]):
            return item
        swallowed.extend(
            (name, [text] if text else []) for name, text in zip(rest[::2], rest[1::2], strict=True)
        )
        return value if item is stored else from_json(value)

    whole = from_json(stored)
    value = cut(whole if isinstance(whole, dict) else stored)
    return (as_text(value) if swallowed else stored), swallowed
