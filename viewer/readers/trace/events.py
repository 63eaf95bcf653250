"""The fields of an event that are read at once. All others stay in the file until they are asked for."""

import json
from decimal import Decimal
from typing import Any

import msgspec

from viewer.readers.text_files import as_utf8

Identifier = int | str | None
_LARGEST_ID = 10**40


class Links(msgspec.Struct, gc=False):
    connection_id: Any = None
    correlation_id: Any = None
    correlation: Any = None
    task_type: Any = msgspec.field(default=None, name="Task Type")


class Event(msgspec.Struct, gc=False):
    """The order is the usual one in files, which the decoder tries first."""

    ph: str = ""
    name: str | None = None
    pid: Identifier = None
    tid: Identifier = None
    ts: msgspec.Raw = msgspec.Raw(b"null")  # text, since a double rounds epoch microseconds to 250 ns
    dur: float | str | None = None
    cat: str | None = None
    args: Links | None = None
    id: Identifier = None


class Arguments(msgspec.Struct, gc=False):
    args: msgspec.Raw = msgspec.Raw(b"null")


decode_events = msgspec.json.Decoder(list[Event]).decode
decode_arguments = msgspec.json.Decoder(list[Arguments]).decode
_decode_event = msgspec.json.Decoder(Event).decode
_encode = msgspec.json.Encoder(decimal_format="number").encode


def lenient_event(text: bytes, real: type[float] | type[Decimal]) -> dict[str, Any]:
    """Python's JSON writer, which the vendor uses, also writes NaN and Infinity."""
    event: dict[str, Any] = json.loads(as_utf8(text), parse_float=real, strict=False)
    return event


def repaired(text: bytes) -> bytes | None:
    """One event as `decode_events` accepts it, or None if its fields make no sense."""
    try:
        text = as_utf8(text)
        _decode_event(text)
        return text
    except (msgspec.DecodeError, UnicodeError):
        pass
    try:
        event = lenient_event(text, Decimal)
        if not isinstance(event.get("args"), dict):
            event.pop("args", None)
        for key in ("name", "cat", "pid", "tid", "id"):
            if isinstance(number := event.get(key), int | Decimal):
                whole = -_LARGEST_ID < number < _LARGEST_ID and number == int(number)
                event[key] = int(number) if whole and key not in ("name", "cat") else str(number)
        try:
            text = _encode(event)
        except UnicodeError:  # half a surrogate pair, from a name that was cut
            text = json.dumps(event, ensure_ascii=False, default=str).encode(errors="replace")
        _decode_event(text)
    except (msgspec.DecodeError, ValueError, ArithmeticError):
        return None
    return text
