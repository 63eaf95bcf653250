"""Text as people save it: in any common encoding, compressed or not."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyjson5

from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.text import decode
from viewer.support.units import format_size

GZIP_MAGIC = b"\x1f\x8b"
_SMALL_JSON_BYTES = 64 * 10**6
END_BYTES = 1 << 16
_OBJECT_START = re.compile(rb'\{\s*["/}]|\Z')


def as_utf8(data: bytes) -> bytes:
    """What the profilers write is ASCII, which needs no decoding."""
    return data if data.isascii() and b"\0" not in data[:2] else decode(data).encode()


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(GZIP_MAGIC)) == GZIP_MAGIC


def read_head(path: Path, size: int = END_BYTES) -> bytes:
    """The first bytes of the content; of a damaged gzip file, those that can be recovered."""
    if not is_gzip(path):
        with path.open("rb") as file:
            return file.read(size)
    head = bytearray()
    with gzip.open(path) as packed, suppress(EOFError, zlib.error, gzip.BadGzipFile):
        while len(head) < size and (block := packed.read1(min(size - len(head), 1 << 16))):
            head += block
    return bytes(head)


def read_tail(path: Path, size: int = END_BYTES) -> bytes:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
        return file.read()


def read_json_text(path: Path, limit: int = _SMALL_JSON_BYTES) -> bytes:
    size = limit if is_gzip(path) else min(limit, path.stat().st_size)
    data = read_head(path, size + 1)
    if len(data) > limit:
        raise ViewerError(
            path,
            _("The file is larger than the limit of {limit}.").format(limit=format_size(limit)),
            _("Profile a shorter stretch of time."),
        )
    return as_utf8(data)


def read_json_object(path: Path) -> dict[str, Any]:
    return parse_json_object(path, read_json_text(path))


def parse_json_object(path: Path, text: bytes) -> dict[str, Any]:
    """Forgives what editing by hand leaves: comments, trailing commas, and text around the object."""
    start = next(_OBJECT_START.finditer(text)).start()
    try:
        content: dict[str, Any] = pyjson5.decode_utf8(text[start:], some=True)
    except pyjson5.Json5Exception as error:
        raise damaged(path, error.message) from error
    return content


def damaged(path: Path, reason: object) -> ViewerError:
    return ViewerError(
        path,
        _("The file is damaged ({reason}).").format(reason=str(reason)[:200]),
        _("Copy it again from where it was made, or analyse the raw capture again."),
    )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: OSError) -> ViewerError:
    return ViewerError(
        error.filename or path,
        _("It could not be read: {reason}.").format(reason=error.strerror or error),
        _("Check that it still exists, that you may read it, and that no other program has locked it."),
    )
