"""Garbage collection on the UI thread only.

Python collects on whichever thread happens to allocate. A Qt object that dies on a worker thread crashes.
"""

import gc

from PySide6.QtCore import QObject, QTimer

from viewer.support.memory import give_back_memory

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
    give_back_memory()
