"""A trace file as consecutive blocks of text, whether it is plain, gzipped or UTF-16."""

import codecs
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

from viewer.readers.trace.limits import check_trace_size
from viewer.readers.trace.unzipping import GZIP_MAGIC, Corrupt, unzip

_PIECE_BYTES = 1 << 16
_TYPICAL_GZIP_RATIO = 15


@dataclass(frozen=True)
class Block:
    path: Path
    file: int  # the file's place among those that are read together
    offset: int  # in the text, after any decompression
    size: int
    share: float  # of the file, up to this block's end
    text: bytes | None = None  # None for a plain file, which is cheaper to read than to send to a worker

    def read(self) -> bytes:
        if self.text is not None:
            return self.text
        with self.path.open("rb") as stream:
            stream.seek(self.offset)
            return stream.read(self.size)


class TraceFile:
    def __init__(self, path: Path, number: int) -> None:
        self.path = path
        self.number = number
        self.size = path.stat().st_size
        self.corrupt = False  # set once decompression has failed
        with path.open("rb") as stream:
            self._gzipped = stream.read(len(GZIP_MAGIC)) == GZIP_MAGIC
            self._wide_encoding = _wide_encoding(next(self._pieces(stream, 0), (0, b""))[1])

    @property
    def likely_text_size(self) -> int:
        return self.size * (_TYPICAL_GZIP_RATIO if self._gzipped else 1)

    def blocks(self, size: int, start: int = 0) -> Generator[Block, None, None]:
        check_trace_size(self.size, self.size)
        if not self._gzipped and not self._wide_encoding:
            for offset in range(start, self.size, size):
                yield Block(self.path, self.number, offset, size, min(1, (offset + size) / self.size))
            return
        with self.path.open("rb") as stream:
            if self._wide_encoding:
                pieces = _transcoded(self._pieces(stream, 0), self._wide_encoding)
            else:
                pieces = self._pieces(stream, start)
            text = bytearray()
            for offset, piece in pieces:
                check_trace_size(offset + len(piece), stream.tell())
                text += piece[max(0, start - offset) :]
                while len(text) >= size:
                    yield Block(
                        self.path, self.number, start, size, stream.tell() / self.size, bytes(text[:size])
                    )
                    del text[:size]
                    start += size
            if text:
                yield Block(self.path, self.number, start, len(text), 1, bytes(text))

    def _pieces(self, stream: BinaryIO, start: int) -> Iterator[tuple[int, bytes]]:
        if self._gzipped:
            try:
                yield from unzip(stream, start)
            except Corrupt:
                self.corrupt = True
        else:
            stream.seek(start)
            yield from zip(count(start, _PIECE_BYTES), iter(lambda: stream.read(_PIECE_BYTES), b""))


def as_utf8(text: bytes) -> bytes:
    """Editors on Chinese Windows save GBK. Bytes that are neither are replaced."""
    if text.isascii():
        return text
    for encoding in ("utf-8", "gb18030"):
        try:
            return text.decode(encoding).encode()
        except UnicodeDecodeError:
            continue
    return text.decode(errors="replace").encode()


def _wide_encoding(head: bytes) -> str | None:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return {(False, True): "utf-16-le", (True, False): "utf-16-be"}.get(
        (head[:1] == b"\0", head[1:2] == b"\0")
    )


def _transcoded(pieces: Iterator[tuple[int, bytes]], encoding: str) -> Iterator[tuple[int, bytes]]:
    decoder, offset = codecs.getincrementaldecoder(encoding)("replace"), 0
    for _offset, piece in pieces:
        text = decoder.decode(piece).encode()
        yield offset, text
        offset += len(text)
