"""Keys that tell a capture by its content, wherever it lies and whatever it is called."""

import hashlib
import os
from pathlib import Path

from viewer.model.rank import Rank
from viewer.model.slices import LaneKind

_SAMPLE_BYTES = 1 << 16
_SAMPLE_EVENTS = 1024


def file_key(file: Path) -> str | None:
    """From its size and both its ends, which hold timestamps. None if it cannot be read."""
    try:
        with file.open("rb") as stream:
            size, head = os.fstat(stream.fileno()).st_size, stream.read(_SAMPLE_BYTES)
            stream.seek(max(size - _SAMPLE_BYTES, 0))
            return _key(str(size).encode() + head + stream.read())
    except OSError:
        return None


def rank_key(rank: Rank) -> str | None:
    """From when its events start, so it outlasts gzip and saving anew. None if it has no times."""
    slices = rank.slices
    if not len(slices):
        return None
    # Kernels are what a rank's formats have in common. The frontend's trace joins only some ways of opening.
    columns = [rank.kernels["start_ns"]]
    if not len(rank.kernels):
        own = [lane for lane in slices.lanes if lane.kind is not LaneKind.FRONTEND]
        columns = [slices.start[lane.indexes] for lane in own or slices.lanes]
    return _key(
        b"".join(each[:: len(each) // _SAMPLE_EVENTS + 1].astype("<i8").tobytes() for each in columns)
    )


def _key(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
