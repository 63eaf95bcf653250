"""Garbage collection on the UI thread only.

Python collects on whichever thread happens to allocate. A Qt object that dies on a worker thread crashes.
"""

import ctypes
import gc
import sys

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 200
_YOUNG_OBJECTS = 5_000
_PASSES_PER_GENERATION = 10
_AFTER_DELETION_MS = 100


class Collector(QObject):
    """Its timer also lets Python see Ctrl+C while Qt waits for events."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        timer = QTimer(self, interval=_INTERVAL_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        young, middle, old = gc.get_count()
        if young > _YOUNG_OBJECTS:
            gc.collect(2 if old > _PASSES_PER_GENERATION else 1 if middle > _PASSES_PER_GENERATION else 0)


def collect_soon(context: QObject) -> None:
    """Free what a closed capture held in cycles, once Qt has deleted its widgets."""
    QTimer.singleShot(_AFTER_DELETION_MS, context, _release_memory)


def spare_from_collection() -> None:
    """Call once the libraries are imported: walking their objects takes a collection a tenth of a second."""
    gc.freeze()


def _release_memory() -> None:
    gc.collect()
    if pyarrow := sys.modules.get("pyarrow"):
        pyarrow.default_memory_pool().release_unused()
    # glibc keeps what worker threads have freed, unless it is asked to hand it back.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
