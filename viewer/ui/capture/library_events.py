"""Tells whatever lists pulled or pending captures to read them again."""

from PySide6.QtCore import QObject, Signal


class _LibraryEvents(QObject):
    changed = Signal()


library_events = _LibraryEvents()
