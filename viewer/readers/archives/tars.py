"""The entries of a tar file, compressed or not."""

import io
import tarfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, cast

from viewer.readers.archives.members import DAMAGE, Index, Member, TooMany, decompressed
from viewer.support.text import decode

# Counting means reading the archive twice, so only one that has shown this many entries is counted.
COUNTED_FROM = 5_000
_LARGEST_READ = 16 * 10**6
_DESCRIBES_THE_NEXT = b"xgXLK"
_SIZE_FIELD, _TYPE_FIELD = slice(124, 136), 156


def tar_index(file: io.BufferedReader, most: int) -> Index:
    return Index(_members(file, most))


def _members(file: io.BufferedReader, most: int) -> Iterator[Member]:
    stream = _BoundedReads(decompressed(file))
    with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r:", encoding="utf-8") as archive:
        for number, info in enumerate(archive, 1):
            if number == COUNTED_FROM and _has_more_than(Path(file.name), most):
                raise TooMany
            name = decode(info.name.encode("utf-8", "surrogateescape"))
            content = cast(Callable[[], IO[bytes]], partial(archive.extractfile, info))
            yield Member(name + "/" * info.isdir(), info.size, content if info.isfile() else None)
    if stream.last != bytes(tarfile.BLOCKSIZE):
        raise EOFError  # tarfile takes a cut or damaged header for the end


def _has_more_than(path: Path, most: int) -> bool:
    """Skips from header to header, which is far quicker than having tarfile parse them."""
    count = 0
    with suppress(*DAMAGE), path.open("rb") as file:
        stream = decompressed(file)
        while count <= most:
            header = stream.read(tarfile.BLOCKSIZE)
            size = int(header[_SIZE_FIELD].strip(b"\0 "), 8)
            count += header[_TYPE_FIELD] not in _DESCRIBES_THE_NEXT
            if size > 0:
                stream.seek(size + -size % tarfile.BLOCKSIZE, io.SEEK_CUR)
    return count > most


class _BoundedReads:
    """tarfile reads an extended header whole, whatever size the archive claims for it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable
        self.last = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LARGEST_READ:
            raise tarfile.ReadError("oversized header")
        self.last = self._stream.read(size)
        return self.last
