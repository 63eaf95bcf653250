"""Taking secrets out of options and variables."""

import json
import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "***"

# "token" counts only at the end of a name: vLLM has many limits on tokens.
_SECRET_NAME = re.compile(
    r"(?i)secret|pass(word|wd|phrase)|credential|authorization|cookie|header|signature|api.?key"
    r"|(keys?|token|pwd|auth|(^|[^a-z])(pass|sk|ak))($|[\"':=])"
)
_URL_SECRETS = re.compile(r"(?<=://)[^/\s\"']*(?=@)|(?<=[\w/]\?)[^\s\"']*=[^\s\"']*")


def without_secrets(settings: Mapping[str, Any]) -> dict[str, str]:
    """Each value as text. One that held no secret keeps its spelling."""
    cleaned = {}
    for name, value in settings.items():
        parsed = from_json(value) if isinstance(value, str) and value.lstrip()[:1] in ("{", "[") else value
        safe = _cleaned(name, parsed)
        cleaned[name] = as_text(value if safe == parsed and not _may_repeat_keys(value) else safe)
    return cleaned


def from_json(text: str) -> Any:
    """The text itself if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _may_repeat_keys(value: Any) -> bool:
    """JSON keeps the last of two equal keys, so the text can hold a secret that its value does not."""
    return isinstance(value, str) and bool(_SECRET_NAME.search(value))


def _cleaned(name: str, value: Any) -> Any:
    if _SECRET_NAME.search(name) and value not in ("", None) and not isinstance(value, bool):
        return HIDDEN
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")) and _SECRET_NAME.search(value):
        parsed = from_json(value)  # where that fails, its parts are unknown
        return HIDDEN if isinstance(parsed, str) else as_text(_cleaned("", parsed))
    if isinstance(value, dict):
        return {str(key): _cleaned(str(key), item) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned("", item) for item in value]
    return _URL_SECRETS.sub(HIDDEN, value) if isinstance(value, str) else value
