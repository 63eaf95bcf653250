"""The careful way through a list of events: one at a time, past anything that is broken."""

import json
import re
from collections.abc import Iterator

from viewer.readers.trace import limits

_SEPARATORS = re.compile(rb"[\s,\0]*")
_NEXT_EVENT = re.compile(rb'[,\[\]}]\s*(?=\{\s*")')
_PHASE_KEY = re.compile(rb'"ph"\s*:')
# In GBK the second byte of a character can be a backslash.
_DOUBLE_BYTE = re.compile(rb"[\x81-\xfe][\x40-\xfe]")
_FIRST_WINDOW = 2048
_LONGEST_TOKEN = len("-Infinity") + len(r"\ud83d")
_decode = json.JSONDecoder(strict=False, parse_int=len, parse_float=len).raw_decode


class _Broken(Exception):
    pass


class Splitter:
    """Walks text that starts between two events. It stops before an unfinished event or the list's end."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.position = 0
        self.broken = 0

    def events_before(self, stop: int) -> Iterator[tuple[int, bytes]]:
        """The offset and text of each event that starts before `stop`."""
        while True:
            separators = _SEPARATORS.match(self.text, self.position)
            assert separators
            start = self.position = separators.end()
            if start >= min(stop, len(self.text)):
                return
            try:
                end = self._end_of_event(start)
            except _Broken:
                following = _NEXT_EVENT.search(self.text, start)
                if not following:
                    return
                self.position = following.end()
                self.broken += 1
                limits.check_broken_events(self.broken)
                continue
            if end is None:
                return
            self.position = end
            yield start, self.text[start:end]

    def _end_of_event(self, start: int) -> int | None:
        first = self.text[start : start + 1]
        if first == b"]" and not _PHASE_KEY.search(self.text, start):
            return None
        if first != b"{":
            raise _Broken
        size = _FIRST_WINDOW
        while True:
            length = _object_length(self.text[start : start + size])
            if length is not None:
                limits.check_event_size(length)
                return start + length
            if start + size >= len(self.text):
                return None
            size *= 8


def _object_length(window: bytes) -> int | None:
    """None when the object goes on beyond the window."""
    try:
        return _ascii_object_length(window)
    except _Broken:
        if window.isascii():
            raise
    return _ascii_object_length(_DOUBLE_BYTE.sub(b"??", window))


def _ascii_object_length(window: bytes) -> int | None:
    try:
        return _decode(window.decode("latin-1"))[1]
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or error.pos >= len(window) - _LONGEST_TOKEN:
            return None
        raise _Broken from None
    except RecursionError:
        raise limits.nested_too_deeply() from None
