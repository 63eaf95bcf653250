"""The captures that were pulled, and those still to be collected, on the start page."""

from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QWidget

from viewer.store.library import LibraryEntry, library_entries
from viewer.store.pending import PendingCapture
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.capture.dates import newest_first
from viewer.ui.capture.library_events import library_events
from viewer.ui.capture.library_row import LibraryRow, column_titles
from viewer.ui.capture.pending_list import PendingList
from viewer.ui.runtime.jobs import Job
from viewer.ui.widgets.cards import Banner, Card, rule
from viewer.ui.widgets.controls import Button, SearchBox
from viewer.ui.widgets.layout import clear_layout, column
from viewer.ui.widgets.text import Label

_FIRST_ROWS = 8
_MORE_ROWS = 25

_Listing = list[tuple[LibraryEntry, bool]]  # with whether its folder is there


class LibraryPanel(Card):
    open_requested = Signal(object)  # a Path

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(_("Library"))
        self.setParent(parent)
        self.rows: list[LibraryRow] = []
        self.pending = PendingList()
        self.search = SearchBox(_("Label, model or server"))
        self._listing: _Listing | None = None
        self._limit = _FIRST_ROWS
        self._problem = Banner("", "danger")
        self._list = column(spacing=0)
        self._job = Job(self)
        self.header.addWidget(self.search)
        self.body.addLayout(column(self._problem, self.pending, self._list))
        self.search.setMinimumWidth(240)
        self.search.hide()
        self.search.textChanged.connect(self._list_rows)
        self.pending.resume_requested.connect(self._resume)
        library_events.changed.connect(self.reload)

    def reload(self) -> None:
        self.pending.reload()
        self._job.start(_read_listing, self._show_listing, self._show_problem)

    def event(self, event: QEvent) -> bool:
        # While the window was in the background, the command line may have added a capture.
        if event.type() in (QEvent.Type.Show, QEvent.Type.WindowActivate):
            self.reload()
        return super().event(event)

    def _show_problem(self, error: ViewerError) -> None:
        self._problem.set_text(str(error))

    def _show_listing(self, listing: _Listing) -> None:
        self._problem.set_text("")
        if listing != self._listing:
            self._listing = listing
            self.search.setVisible(len(listing) > _FIRST_ROWS or bool(self.search.text()))
            self._list_rows()

    def _list_rows(self) -> None:
        words = self.search.text().casefold().split()
        found = [
            (entry, exists)
            for entry, exists in self._listing or ()
            if all(word in f"{entry.label} {entry.model or ''} {entry.server}".casefold() for word in words)
        ]
        clear_layout(self._list)
        self.rows = [LibraryRow(entry, exists) for entry, exists in found[: self._limit]]
        if found:
            self._list.addLayout(column_titles())
            self._list.addWidget(rule())
        else:
            empty = _("Captures that you make or pull are kept here, with their main figures.")
            self._list.addWidget(Label(_("No capture matches.") if words else empty, "muted", wrap=True))
        for line in self.rows:
            line.open_requested.connect(self.open_requested)
            self._list.addWidget(line)
        if len(found) > self._limit:
            text = _("Show more ({count} left)").format(count=len(found) - self._limit)
            self._list.addWidget(Button(text, self._show_more, "link"))

    def _show_more(self) -> None:
        self._limit += _MORE_ROWS
        self._list_rows()

    def _resume(self, pending: PendingCapture) -> None:
        from viewer.ui.capture.pending_dialog import PendingDialog

        dialog = PendingDialog(self.window())
        dialog.captured.connect(self.open_requested)
        dialog.show()
        dialog.resume(pending)


def _read_listing(progress: Progress) -> _Listing:
    """A folder may be on a network drive that is slow to answer."""
    return [(entry, entry.exists) for entry in newest_first(library_entries())]
