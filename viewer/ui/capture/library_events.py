"""Tells whatever lists pulled or pending captures to read them again."""

from PySide6.QtCore import QObject, Signal


class _LibraryEvents(QObject):
    changed = Signal()
    grown = Signal(object)  # the Path of a capture that has gained files


library_events = _LibraryEvents()
