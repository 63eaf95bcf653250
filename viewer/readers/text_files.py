"""Text as people save it: in any common encoding, compressed or not."""

import codecs
import gzip
import json
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.units import format_size

GZIP_MAGIC = b"\x1f\x8b"
_SMALL_JSON_BYTES = 64 * 10**6
# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_WIDE_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRING_OR_EDITING_TRACE = re.compile(
    r'("(?:[^"\\]|\\.?)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*+[}\]])', re.S
)


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(GZIP_MAGIC)) == GZIP_MAGIC


def read_head(path: Path, size: int) -> bytes:
    """The first bytes of the content; of a damaged gzip file, those that can be recovered."""
    if not is_gzip(path):
        with path.open("rb") as file:
            return file.read(size)
    head = bytearray()
    with gzip.open(path) as packed, suppress(EOFError, zlib.error, gzip.BadGzipFile):
        while len(head) < size and (block := packed.read1(min(size - len(head), 1 << 16))):
            head += block
    return bytes(head)


def wide_encoding(head: bytes) -> str | None:
    """The name of the encoding if it is UTF-16 or UTF-32, which PowerShell and Excel write."""
    for mark, encoding in _WIDE_ENCODINGS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 4 and (head[0:4:2] == b"\0\0") != (head[1:4:2] == b"\0\0"):
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return None


def decode(data: bytes) -> str:
    if encoding := wide_encoding(data):
        return data.decode(encoding, "replace")
    return decode_narrow(data.removeprefix(codecs.BOM_UTF8))


def decode_narrow(data: bytes) -> str:
    for encoding in ("utf-8", "gb18030"):
        with suppress(UnicodeDecodeError):
            # Not final: a head may end in the middle of a character.
            return codecs.getincrementaldecoder(encoding)().decode(data)
    return data.decode("cp1252", "replace")


def read_json_text(path: Path, limit: int = _SMALL_JSON_BYTES) -> str:
    size = limit if is_gzip(path) else min(limit, path.stat().st_size)
    data = read_head(path, size + 1)
    if len(data) > limit:
        raise ViewerError(
            path,
            _("The file is larger than the limit of {limit}.").format(limit=format_size(limit)),
            _("Profile a shorter stretch of time."),
        )
    return decode(data)


def read_json_object(path: Path) -> dict[str, Any]:
    return parse_json_object(path, read_json_text(path))


def parse_json_object(path: Path, text: str) -> dict[str, Any]:
    """Forgives what editing by hand leaves: comments, trailing commas, and text around the object."""
    text = _STRING_OR_EDITING_TRACE.sub(lambda match: match[1] or "", text)
    try:
        content: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))[0]
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from error
    if not isinstance(content, dict):
        raise damaged(path, _("it holds no JSON object"))
    return content


def damaged(path: Path, reason: object) -> ViewerError:
    return ViewerError(
        path,
        _("The file is damaged ({reason}).").format(reason=str(reason)[:200]),
        _("Copy it again from where it was made, or analyse the raw capture again."),
    )


def unreadable(path: Path, error: OSError) -> ViewerError:
    return ViewerError(
        error.filename or path,
        _("It could not be read: {reason}.").format(reason=error.strerror or error),
        _("Check that it still exists, that you may read it, and that no other program has locked it."),
    )
