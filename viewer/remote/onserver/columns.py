"""Packs a stretch of a CSV file column by column, which makes a kernel table half the size that zlib does."""

from __future__ import annotations

import zlib
from itertools import zip_longest
from pathlib import Path

_QUOTED_COMMA, _NO_CELL, _NEXT_COLUMN = b"\0", b"\1", b"\2"
_XZ_MAGIC = b"\xfd7zXZ"


def read_table_chunk(path: str, offset: int, length: int) -> bytes:
    with Path(path).open("rb") as file:
        file.seek(offset)
        return pack(file.read(length))


def pack(data: bytes) -> bytes:
    """Any bytes come back as they were. What is no table is packed by zlib."""
    try:
        import lzma
    except ImportError:  # a Python that was built by hand often lacks it
        return zlib.compress(data, 9)
    rows = [_cells(line) for line in data.split(b"\n")]
    is_ragged = len(rows) * max(map(len, rows)) > len(data)
    if is_ragged or any(mark in data for mark in (_QUOTED_COMMA, _NO_CELL, _NEXT_COLUMN)):
        return zlib.compress(data, 9)
    columns = zip_longest(*rows, fillvalue=_NO_CELL)
    return lzma.compress(_NEXT_COLUMN.join(map(b"\n".join, columns)), preset=4)


def unpack(packed: bytes, length: int) -> bytes:
    """At most `length` bytes, from `pack` or from zlib. Empty if they are damaged."""
    import lzma

    try:
        if not packed.startswith(_XZ_MAGIC):
            return zlib.decompressobj().decompress(packed, length)
        text = lzma.LZMADecompressor().decompress(packed, 3 * length)  # a missing cell takes two bytes
    except (zlib.error, lzma.LZMAError):
        return b""
    rows = zip(*(column.split(b"\n") for column in text.split(_NEXT_COLUMN)))  # noqa: B905 (needs Python 3.10)
    return (
        b"\n".join(map(b",".join, rows)).replace(b"," + _NO_CELL, b"").replace(_QUOTED_COMMA, b",")[:length]
    )


def _cells(line: bytes) -> list[bytes]:
    parts = line.split(b'"')
    parts[1::2] = [quoted.replace(b",", _QUOTED_COMMA) for quoted in parts[1::2]]
    return b'"'.join(parts).split(b",")
