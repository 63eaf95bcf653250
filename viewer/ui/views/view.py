"""The base of every view of a capture."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from viewer.ui.views.document import Document


class View(QWidget):
    """Calls `refresh` when the profile or the range has changed, but only once it can be seen.

    While `document.profile` is None the window covers the view, and `refresh` is not called.
    """

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self._stale = True
        document.profile_changed.connect(self.invalidate)
        document.range_changed.connect(self.invalidate)

    def refresh(self) -> None:
        """Show `document.profile`, scoped to `document.range`."""
        raise NotImplementedError

    def invalidate(self) -> None:
        self._stale = True
        if self.isVisible():
            self._refresh_if_stale()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh_if_stale()

    def _refresh_if_stale(self) -> None:
        if self._stale and self.document.profile is not None:
            self._stale = False
            self.refresh()
