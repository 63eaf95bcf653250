"""The files inside a zip, tar or gzip file, and names for them that are safe on every system."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from viewer.readers.text_files import GZIP_MAGIC, decode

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

_ZIP_MAGIC = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    GZIP_MAGIC: gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_LARGEST_READ = 16 * 10**6
_ZIP_ENCRYPTED, _ZIP_UTF8_NAMES = 0x1, 0x800
_UNPORTABLE = re.compile(r'[\x00-\x1f<>:"|?*\ud800-\udfff]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_PART = 250


class Encrypted(Exception):
    """The archive needs a password."""


class Member(NamedTuple):
    name: str
    size: int  # as declared, which proves nothing
    open: Callable[[], IO[bytes]] | None  # None for a link or a device


def container_of(path: Path) -> str | None:
    """Either "zip" or "tar", going by content; None for any other file."""
    with suppress(*DAMAGE), path.open("rb") as file:
        if file.peek(4).startswith(_ZIP_MAGIC):
            return "zip"
        if _decompressed(file).read(262)[257:] == b"ustar":
            return "tar"
    return None


def zip_members(file: io.BufferedReader) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            if info.flag_bits & _ZIP_ENCRYPTED:
                raise Encrypted
            # Chinese Windows writes names in GBK and macOS in UTF-8, and neither says so.
            name = info.filename
            if not info.flag_bits & _ZIP_UTF8_NAMES:
                with suppress(UnicodeEncodeError):
                    name = decode(info.orig_filename.encode("cp437"))
            if not name.endswith(("/", "\\")):
                is_link = info.external_attr >> 28 == 0o12
                yield Member(name, info.file_size, None if is_link else partial(archive.open, info))


def tar_members(file: io.BufferedReader) -> Iterator[Member]:
    stream = cast(IO[bytes], _BoundedReads(_decompressed(file)))
    with tarfile.open(fileobj=stream, mode="r:", encoding="utf-8") as archive:
        for info in archive:
            name = decode(info.name.encode("utf-8", "surrogateescape"))
            content = cast(Callable[[], IO[bytes]], partial(archive.extractfile, info))
            yield Member(name + "/" * info.isdir(), info.size, content if info.isfile() else None)


def only_member(file: io.BufferedReader, name: str) -> Iterator[Member]:
    yield Member(name, 0, partial(_decompressed, file))


def safe_parts(name: str) -> list[str] | None:
    """The path inside the target folder; None if the name would lead out of it."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    if ".." in parts or any(len(part.encode(errors="replace")) > _LONGEST_PART for part in parts):
        return None
    return ["_" * bool(_WINDOWS_DEVICE.match(part)) + _UNPORTABLE.sub("_", part) for part in parts]


def _decompressed(file: io.BufferedReader) -> IO[bytes]:
    head = file.peek(6)
    for magic, decompress in _DECOMPRESSORS.items():
        if head.startswith(magic):
            return cast(IO[bytes], decompress(file))
    return file


class _BoundedReads:
    """tarfile reads an extended header whole, whatever size the archive claims for it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LARGEST_READ:
            raise tarfile.ReadError("oversized header")
        return self._stream.read(size)
