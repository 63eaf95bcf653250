"""What all kinds of archive share: their members, and names for them that are safe on every system."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from viewer.readers.text_files import GZIP_MAGIC

# What the standard library raises for damaged or encrypted content. bz2 and gzip raise plain OSError.
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    OverflowError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)

ONLY_MEMBER = "data"
ZIP_MAGIC = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    GZIP_MAGIC: gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_UNPORTABLE = re.compile(r'[\x00-\x1f<>:"|?*\ud800-\udfff]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_PART = 250


class Encrypted(Exception):
    """The archive needs a password."""


class TooMany(Exception):
    """The archive has more entries than were allowed."""


class Member(NamedTuple):
    name: str
    size: int  # as declared, which proves nothing
    open: Callable[[], IO[bytes]] | None  # None for a link or a device


class Index(NamedTuple):
    """The count and the size are 0 unless the archive tells them before anything is unpacked."""

    members: Iterable[Member]  # raises one of DAMAGE where the rest is lost
    entry_count: int = 0
    size: int = 0
    rebuilt: bool = False  # the archive's own index is lost


def container_of(path: Path) -> str | None:
    """Either "zip" or "tar", going by content; None for any other file."""
    with suppress(*DAMAGE), path.open("rb") as file:
        if file.peek(4).startswith(ZIP_MAGIC):
            return "zip"
        if decompressed(file).read(262)[257:] == b"ustar":
            return "tar"
    return None


def only_member(file: io.BufferedReader, most: int) -> Index:
    return Index([Member(ONLY_MEMBER, 0, partial(decompressed, file))])


def safe_parts(name: str) -> list[str] | None:
    """The path inside the target folder; None if the name would lead out of it."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    if ".." in parts or any(len(part.encode(errors="replace")) > _LONGEST_PART for part in parts):
        return None
    return ["_" * bool(_WINDOWS_DEVICE.match(part)) + _UNPORTABLE.sub("_", part) for part in parts]


def decompressed(file: io.BufferedReader) -> IO[bytes]:
    head = file.peek(6)
    for magic, decompress in _DECOMPRESSORS.items():
        if head.startswith(magic):
            return cast(IO[bytes], decompress(file))
    return file
