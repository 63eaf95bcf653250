"""Unpacking gzip, with bookmarks so that a second visit need not start from the top."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, BinaryIO

from viewer.readers.text_files import GZIP_MAGIC

BOOKMARK_BYTES = 16_000_000
_GZIP_WINDOW = zlib.MAX_WBITS | 16
# A step expands at most a thousandfold, which bounds the memory.
_STEP_BYTES = 1 << 14


class Corrupt(Exception):
    pass


def unzip(stream: BinaryIO, start: int) -> Iterator[tuple[int, bytes]]:
    """Pieces of the text with their offsets, from `start` or earlier. A cut file simply ends."""
    status = os.fstat(stream.fileno())
    bookmarks = _bookmarks(stream.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    offset = max(mark for mark in list(bookmarks) if mark <= start)
    position, inflater = bookmarks[offset]
    inflater, marked = inflater.copy(), offset
    stream.seek(position)
    while packed := stream.read(_STEP_BYTES):
        before = inflater.copy()
        try:
            text = inflater.decompress(packed)
        except zlib.error:
            yield offset, _up_to_the_damage(before, packed)
            raise Corrupt from None
        yield offset, text
        offset += len(text)
        if inflater.eof:
            # Files that were joined hold several members. Anything else after the end is padding.
            following = stream.seek(-len(inflater.unused_data), os.SEEK_CUR)
            if stream.read(len(GZIP_MAGIC)) != GZIP_MAGIC:
                return
            stream.seek(following)
            inflater = zlib.decompressobj(_GZIP_WINDOW)
        if offset >= marked + BOOKMARK_BYTES:
            bookmarks[marked := offset] = (stream.tell(), inflater.copy())


def _up_to_the_damage(inflater: Any, packed: bytes) -> bytes:
    text = bytearray()
    with suppress(zlib.error):
        for index in range(len(packed)):
            text += inflater.decompress(packed[index : index + 1])
    return bytes(text)


@lru_cache(maxsize=8)
def _bookmarks(*identity: object) -> dict[int, tuple[int, Any]]:
    """By offset in the text: the position in the file, and the decompressor's state there (40 kB)."""
    return {0: (0, zlib.decompressobj(_GZIP_WINDOW))}
