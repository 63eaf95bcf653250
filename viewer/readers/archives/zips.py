"""The entries of a zip file, read from its index or, where a cut has taken that, from its start.

The layouts of the records are those in CPython's zipfile module.
"""

import io
import mmap
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import IO

from viewer.readers.archives.members import DAMAGE, ZIP_MAGIC, Encrypted, Index, Member
from viewer.support.text import decode

_ENCRYPTED, _SIZES_FOLLOW, _UTF8_NAMES = 0x1, 0x8, 0x800
_INDEX_MAGIC, _SIZES_MAGIC, _ZIP64_END_MAGIC = b"PK\x01\x02", b"PK\x07\x08", b"PK\x06\x06"
# Flags, method, checksum, packed size, and the lengths of the name and of the extra fields.
_HEADER = struct.Struct("<6xHH4xLL4xHH")
_SIZES = struct.Struct("<4xLL")  # checksum, and the low half of the packed size
_ZIP64_END = struct.Struct("<32xQ16x4s")  # the count of entries, and the start of the next record
_ZIP64_EXTRA, _SIZE_IN_EXTRA = 1, 2**32 - 1
_TAIL_BYTES = 1 << 17
_UNKNOWN_SIZE = 2**62


def zip_index(file: io.BufferedReader, most: int) -> Index:
    """Its members are left out if there are more than `most`."""
    if (count := _declared_count(file)) > most:
        return Index([], count)
    with suppress(*DAMAGE):
        archive = zipfile.ZipFile(file)  # it holds nothing but `file`, so it needs no closing
        entries = archive.infolist()
        # In a cut file, the index that is found may be that of a zip file inside it.
        if any(entry.header_offset == 0 for entry in entries):
            members = [
                Member(
                    _name(entry), entry.file_size, None if _is_link(entry) else partial(archive.open, entry)
                )
                for entry in entries
            ]
            return Index(members, len(members), sum(member.size for member in members))
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        walk = _Walk(data)
        members = [Member(_name(entry), 0, partial(_open, file, entry)) for entry in islice(walk, most + 1)]
    return Index(_then_cut(members, walk.reached_index), len(members), rebuilt=True)


def _declared_count(file: io.BufferedReader) -> int:
    """Only the 64-bit form can count past 65,535. Reading so long an index would take seconds."""
    file.seek(max(file.seek(0, io.SEEK_END) - _TAIL_BYTES, 0))
    tail = file.read()
    with suppress(ValueError, struct.error):
        count, following = _ZIP64_END.unpack_from(tail, tail.rindex(_ZIP64_END_MAGIC))
        return int(count) if following == b"PK\x06\x07" else 0
    return 0


def _name(entry: zipfile.ZipInfo) -> str:
    if entry.flag_bits & _ENCRYPTED:
        raise Encrypted
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAMES and not name.isascii():
        # Chinese Windows writes names in GBK and macOS in UTF-8, and neither says so.
        with suppress(UnicodeEncodeError):
            name = decode(entry.orig_filename.encode("cp437"))
    return name.replace("\\", "/")


def _is_link(entry: zipfile.ZipInfo) -> bool:
    return entry.external_attr >> 28 == 0o12


def _then_cut(members: list[Member], all_there: bool) -> Iterator[Member]:
    yield from members
    if not all_there:
        raise EOFError


def _open(file: io.BufferedReader, entry: zipfile.ZipInfo) -> IO[bytes]:
    file.seek(entry.header_offset)
    return zipfile.ZipExtFile(file, "r", entry)  # type: ignore[return-value]


class _Walk:
    """From header to header. The `header_offset` of each entry is where its content starts."""

    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        self.reached_index = False

    def __iter__(self) -> Iterator[zipfile.ZipInfo]:
        data, at = self._data, 0
        with suppress(struct.error):
            while data[at : at + 4] == ZIP_MAGIC:
                flags, method, checksum, size, name_length, extra_length = _HEADER.unpack_from(data, at)
                extra = at + _HEADER.size + name_length
                start = extra + extra_length
                if start > len(data):
                    return
                entry = zipfile.ZipInfo(data[extra - name_length : extra].decode("cp437"))
                entry.flag_bits, entry.compress_type = flags & ~_UTF8_NAMES, method
                entry.header_offset, entry.file_size = start, _UNKNOWN_SIZE
                if flags & _SIZES_FOLLOW:
                    checksum, size, at = self._following_sizes(start)
                else:
                    size = self._large_size(extra, start) if size == _SIZE_IN_EXTRA else size
                    at = start + size
                entry.CRC, entry.compress_size = checksum, size
                yield entry
        self.reached_index = data[at : at + 4] == _INDEX_MAGIC

    def _large_size(self, at: int, end: int) -> int:
        while at < end:
            kind, length = struct.unpack_from("<HH", self._data, at)
            if kind == _ZIP64_EXTRA:
                return int(struct.unpack_from("<Q", self._data, at + 12)[0])
            at += 4 + length
        return _SIZE_IN_EXTRA

    def _following_sizes(self, start: int) -> tuple[int, int, int]:
        """The checksum, the packed size and the next header, as macOS and writers to a pipe give them."""
        data, at = self._data, start - 1
        while 0 <= (at := data.find(_SIZES_MAGIC, at + 1)) <= len(data) - _SIZES.size:
            checksum, size = _SIZES.unpack_from(data, at)
            if size == (at - start) % 2**32:
                is_short = data[at + 16 : at + 20] in (ZIP_MAGIC, _INDEX_MAGIC)
                return checksum, at - start, at + (16 if is_short else 24)
        return 0, _UNKNOWN_SIZE, len(data)
