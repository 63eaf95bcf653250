"""What vLLM's command line and environment say, with every secret taken out."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import Any

import yaml

# Variables that bear on speed or on profiling. Others never leave the server.
VARIABLES = (
    r"(VLLM_|HCCL_|ATB_|OMP_|PYTORCH_NPU_|ASCEND_(LAUNCH_BLOCKING|RT_VISIBLE_DEVICES|GLOBAL_LOG_LEVEL)$"
    r"|(TASK_QUEUE_ENABLE|CPU_AFFINITY_CONF|LD_PRELOAD|MSMONITOR_USE_DAEMON|DYNAMIC_EPLB)$)"
)
HIDDEN = "***"

# "token" counts only at the end of a name: vLLM has many limits on tokens.
_SECRET_NAME = re.compile(
    r"(?i)secret|pass(word|wd|phrase)|credential|authorization|cookie|header|signature|api.?key"
    r"|(keys?|token|pwd|auth|(^|[^a-z])(pass|sk|ak))($|[\"':=])"
)
_URL_SECRETS = re.compile(r"(?<=://)[^/\s\"']*@|(?<=[\w/])\?[^\s\"']*=[^\s\"']*")
_SHORT_OPTIONS = {  # vLLM 0.9.1-0.12, vllm/engine/arg_utils.py
    "-tp": "--tensor-parallel-size",
    "-pp": "--pipeline-parallel-size",
    "-dp": "--data-parallel-size",
    "-q": "--quantization",
    "-cc": "--compilation-config",
    "-O": "--compilation-config",
}
_OPTION = re.compile(rf"--[A-Za-z]|-O\d$|({'|'.join(_SHORT_OPTIONS)})($|[.=])")


def parse_flags(arguments: Sequence[str], config: str = "") -> dict[str, str]:
    """Options by dashed name. Dotted ones are folded into their JSON; the command line overrides `config`."""
    options = _config_options(config)
    words = _after_program(arguments)
    if words and not _OPTION.match(words[0]):
        options["--model"] = words[0]
    for position, word in enumerate(words):
        if not _OPTION.match(word):
            continue
        name, has_value, value = word.partition("=")
        if not has_value:
            rest = words[position + 1 :]
            count = next((index for index, later in enumerate(rest) if _OPTION.match(later)), len(rest))
            value = " ".join(rest[:count])
        name, *path = name.split(".")
        name = _SHORT_OPTIONS.get(name, name).replace("_", "-")
        options[name] = _nested(options.get(name), path, value) if path else value
    return {name: _text(_cleaned(name, value)) for name, value in options.items()}


def clean_environment(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: _text(_cleaned(name, value)) for name, value in environment.items()}


def json_flag(flags: Mapping[str, str] | None, name: str) -> dict[str, Any]:
    value = _json((flags or {}).get(name, ""))
    return {key.replace("-", "_"): item for key, item in value.items()} if isinstance(value, dict) else {}


def profile_directory(flags: Mapping[str, str], environment: Mapping[str, str]) -> str | None:
    """As written: it may be relative."""
    configured = json_flag(flags, "--profiler-config").get("torch_profiler_dir")
    return str(configured) if configured else environment.get("VLLM_TORCH_PROFILER_DIR")


def _after_program(arguments: Sequence[str]) -> list[str]:
    for position, argument in enumerate(arguments):
        if argument == "serve" or "api_server" in argument:
            return list(arguments[position + 1 :])
    return list(dropwhile(lambda argument: not _OPTION.match(argument), arguments))


def _config_options(config: str) -> dict[str, Any]:
    with suppress(yaml.YAMLError, AttributeError):
        return {
            "--" + str(name).replace("_", "-"): "" if value is True else value
            for name, value in yaml.safe_load(config).items()
            if value is not False
        }
    return {}


def _nested(whole: Any, path: list[str], value: str) -> Any:
    if not path:
        return _json(value) if value else True
    whole = _json(whole) if isinstance(whole, str) else whole
    whole = whole if isinstance(whole, dict) else {}
    key = path[0].replace("-", "_")
    return {**whole, key: _nested(whole.get(key), path[1:], value)}


def _cleaned(name: str, value: Any) -> Any:
    if _SECRET_NAME.search(name) and value != "":
        return HIDDEN
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        value = _json(value)
        if isinstance(value, str) and _SECRET_NAME.search(value):  # not JSON, so its parts are unknown
            return HIDDEN
    if isinstance(value, dict):
        return {str(key): _cleaned(str(key), item) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned("", item) for item in value]
    return _URL_SECRETS.sub("", value) if isinstance(value, str) else value


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
