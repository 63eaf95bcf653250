"""A trace file as consecutive blocks of text, whether it is plain, gzipped or UTF-16."""

import codecs
import gzip
import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from viewer.readers.trace.limits import check_trace_size

_GZIP_MAGIC = b"\x1f\x8b"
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
            self._gzipped = stream.read(2) == _GZIP_MAGIC
            stream.seek(0)
            self._wide_encoding = _wide_encoding(next(self._unzipped(stream, 4), b""))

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
            pieces = self._unzipped(stream, size)
            if self._wide_encoding:
                pieces = (text.encode() for text in _decoded(pieces, self._wide_encoding))
            end = 0
            for piece in pieces:
                end += len(piece)
                check_trace_size(end, stream.tell())
                if end > start:
                    text = piece[start - end :]
                    share = stream.tell() / self.size
                    yield Block(self.path, self.number, end - len(text), len(text), share, text)

    def _unzipped(self, stream: BinaryIO, size: int) -> Iterator[bytes]:
        if not self._gzipped:
            yield from iter(lambda: stream.read(size), b"")
            return
        # Small reads, because a read that meets the damage returns nothing.
        piece = bytearray()
        try:
            with gzip.GzipFile(fileobj=stream) as unzipped:
                while part := unzipped.read1(size - len(piece)):
                    piece += part
                    if len(piece) == size:
                        yield bytes(piece)
                        piece.clear()
        except EOFError:
            pass  # the text is cut short too, which its reader reports
        except (zlib.error, gzip.BadGzipFile):
            self.corrupt = True
        if piece:
            yield bytes(piece)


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


def _decoded(pieces: Iterator[bytes], encoding: str) -> Iterator[str]:
    """Unlike `codecs.iterdecode`, this drops half a character at a cut."""
    return map(codecs.getincrementaldecoder(encoding)("replace").decode, pieces)
