"""Arrays to and from Arrow, through their buffers.

Arrow's own `array`, `scalar` and `to_numpy` import pandas to look for its types (pyarrow/pandas-shim.pxi).
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def from_arrow(array: pa.Array, missing: float = 0) -> NDArray[Any]:
    """Numbers or flags, read-only."""
    if array.type == pa.bool_():
        return from_arrow(array.cast(pa.uint8()), missing).view(bool)
    if not array.null_count:
        return np.from_dlpack(array)
    valid, data = array.buffers()
    values = np.from_dlpack(pa.Array.from_buffers(array.type, len(array), [None, data], offset=array.offset))
    bits = np.unpackbits(np.frombuffer(valid, np.uint8), count=array.offset + len(array), bitorder="little")
    return np.where(bits[array.offset :].view(bool), values, np.array(missing, values.dtype))


def to_arrow(values: NDArray[Any]) -> pa.Array:
    if values.dtype == bool:
        return to_arrow(values.view(np.uint8)).cast(pa.bool_())
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data])


def texts_to_arrow(texts: Iterable[str], *, blank_is_null: bool = False) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    valid = pa.py_buffer(np.packbits(lengths > 0, bitorder="little")) if blank_is_null else None
    buffers = [valid, pa.py_buffer(np.append(0, np.cumsum(lengths))), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers).cast(pa.string())
