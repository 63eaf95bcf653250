"""A trace file as consecutive blocks of text, whether it is plain, gzipped or UTF-16."""

import codecs
import json
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

from viewer.readers.text_files import is_gzip
from viewer.readers.trace.limits import check_trace_size
from viewer.readers.trace.unzipping import Corrupt, unzip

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
        self._gzipped = is_gzip(path)
        with path.open("rb") as stream:
            self._encoding = json.detect_encoding(next(self._pieces(stream, 0), (0, b""))[1])
        self._wide = not self._encoding.startswith("utf-8")

    @property
    def likely_text_size(self) -> int:
        return self.size * (_TYPICAL_GZIP_RATIO if self._gzipped else 1)

    def blocks(self, size: int, start: int = 0) -> Generator[Block, None, None]:
        check_trace_size(self.size, self.size)
        if not self._gzipped and not self._wide:
            for offset in range(start, self.size, size):
                yield Block(self.path, self.number, offset, size, min(1, (offset + size) / self.size))
            return
        with self.path.open("rb") as stream:
            if self._wide:
                pieces = _transcoded(self._pieces(stream, 0), self._encoding)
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


def _transcoded(pieces: Iterator[tuple[int, bytes]], encoding: str) -> Iterator[tuple[int, bytes]]:
    decoder, offset = codecs.getincrementaldecoder(encoding)("replace"), 0
    for _offset, piece in pieces:
        text = decoder.decode(piece).encode()
        yield offset, text
        offset += len(text)
