"""The text around the list of events: nothing for a bare array, or an object's other keys."""

import codecs
import json
import re
from contextlib import closing
from typing import Any

from viewer.readers.text_files import as_utf8
from viewer.readers.trace import limits
from viewer.readers.trace.blocks import TraceFile
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_EVENTS_KEY = re.compile(rb'"traceEvents"\s*:\s*\[')
_BASE_TIME = re.compile(rb'"baseTimeNanoseconds"\s*:\s*"?(\d{1,19})')
_BLOCK_BYTES = 1 << 20
_KEYS_TRIED = 8


def read_opening(file: TraceFile) -> tuple[int, dict[str, Any]]:
    """The offset just inside the list of events, and the keys before it."""
    head = b""
    with closing(file.blocks(_BLOCK_BYTES)) as blocks:
        for block in blocks:
            head += block.read()
            text = head.removeprefix(codecs.BOM_UTF8).lstrip()
            if text.startswith(b"["):
                return len(head) - len(text) + 1, {}
            if text[:1] not in b"{" or len(head) > limits.EVENT_BYTES:
                break
            if found := _find_events(text):
                return len(head) - len(text) + found[0], found[1]
    if not head.strip():
        cause = _("The file is empty, or cannot be decompressed.")
    else:
        cause = _(
            "The file is not a Chrome trace: it is neither a JSON array nor an object with traceEvents."
        )
    raise ViewerError(file.path, cause, _("Open trace_view.json, or export or copy the trace again."))


def read_closing(text: bytes) -> dict[str, Any]:
    """The keys in what follows the last event, which starts with the list's closing bracket."""
    return _keys(b"{" + text[1:].lstrip().removeprefix(b",")) or _base_time(text)


def _find_events(text: bytes) -> tuple[int, dict[str, Any]] | None:
    matches = [match for _n, match in zip(range(_KEYS_TRIED), _EVENTS_KEY.finditer(text), strict=False)]
    # A nested object may have a key of the same name; only at the top does the text before it close up.
    for match in matches:
        keys = _keys(text[: match.end()] + b"]}")
        if keys is not None:
            keys.pop("traceEvents", None)
            return match.end(), keys
    return (matches[0].end(), _base_time(text[: matches[0].start()])) if matches else None


def _keys(text: bytes) -> dict[str, Any] | None:
    try:
        keys: dict[str, Any] = json.loads(as_utf8(text), strict=False)
    except ValueError:
        return None
    except RecursionError:
        raise limits.nested_too_deeply() from None
    return keys


def _base_time(text: bytes) -> dict[str, Any]:
    """All that is needed of keys that are not valid JSON: PyTorch pastes users' metadata in unchecked."""
    match = _BASE_TIME.search(text)
    return {"baseTimeNanoseconds": int(match[1])} if match else {}
