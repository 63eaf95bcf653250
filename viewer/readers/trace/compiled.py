"""The scanner in scanner.c. It is built on installing, if there is a compiler, and nothing depends on it."""

import ctypes
import os
import threading
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

# With a plain .so, Python would take it for a module.
LIBRARY = Path(__file__).with_name("scanner.dll" if os.name == "nt" else "libscanner.so.1")
SWITCH = "ASCEND_VIEWER_SCANNER"  # "python" turns it off

_ROWS, _MOST_TEXTS, _TEXT_SLOTS, _TEXT_BYTES = 1 << 16, 1 << 14, 1 << 15, 1 << 21
_TEXTS = np.dtype(
    [
        ("count", "i4"),
        ("size", "i4"),
        ("starts", "i4", _MOST_TEXTS + 2),
        ("slots", "i4", _TEXT_SLOTS),
        ("json", "u1", _TEXT_BYTES),
    ]
)
_WIDE = "span_start span_end span_link span_offset flow_time flow_key flow_offset other_start other_end"
_FURTHER = "tie_span tie_start tie_end sample_time sample_start sample_end"
_COLUMNS = np.dtype(
    [
        *((name, "i8") for name in ("spans", "flows", "samples", "ties", "others")),
        *((name, "i8", _ROWS) for name in _WIDE.split()),
        *((name, "i8", _ROWS) for name in _FURTHER.split()),
        ("sample_value", "f8", _ROWS),
        *(
            (name, "i4", _ROWS)
            for name in ("span_kind", "span_name", "span_type", "flow_kind", "sample_series")
        ),
        *((name, _TEXTS) for name in ("kinds", "names", "task_types", "series")),
    ]
)
_of_this_thread = threading.local()


class Scanned:
    """A run of events. It holds until the same thread scans again."""

    def __init__(self, columns: np.ndarray, stop: int) -> None:
        self._columns, self.stop = columns, stop

    def __getitem__(self, name: str) -> np.ndarray:
        """A column of `Columns` in scanner.h."""
        return self._columns[name][: int(self._columns[name.partition("_")[0] + "s"])]

    def listed(self, name: str, text: bytes, rows: np.ndarray | slice = slice(None)) -> bytes:
        """What the scanner has left to Python, as a JSON list."""
        places = map(slice, self[f"{name}_start"][rows].tolist(), self[f"{name}_end"][rows].tolist())
        return b"[%b]" % b",".join(map(text.__getitem__, places))

    def texts(self, name: str) -> list[Any]:
        texts = self._columns[name]
        listed = texts["json"][: max(int(texts["size"]) - 1, 0)].tobytes()
        decoded: list[Any] = msgspec.json.decode(b"[%b]" % listed)
        return decoded


def in_use() -> bool:
    return os.environ.get(SWITCH) != "python" and _library() is not None


def scan(text: bytes, start: int) -> Scanned:
    """Other threads run meanwhile."""
    library = _library()
    assert library
    assert 0 <= start <= len(text)
    if not hasattr(_of_this_thread, "columns"):
        _of_this_thread.columns = np.zeros((), _COLUMNS)
    columns = _of_this_thread.columns
    library.reset_columns(columns.ctypes.data)
    return Scanned(columns, library.scan_events(text, len(text), start, columns.ctypes.data))


@cache
def _library() -> ctypes.CDLL | None:
    try:
        library = ctypes.CDLL(str(LIBRARY))
    except OSError:
        return None
    library.size_of_columns.restype = library.scan_events.restype = ctypes.c_int64
    library.reset_columns.argtypes, library.reset_columns.restype = [ctypes.c_void_p], None
    library.scan_events.argtypes = [ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p]
    return library if library.size_of_columns() == _COLUMNS.itemsize else None
