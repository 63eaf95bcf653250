"""Unfinished captures, outside the Capture dialog: at start-up, and from the library."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from viewer.store.pending import pending_captures
from viewer.support.i18n import _
from viewer.ui.capture.fields import padded, with_footer
from viewer.ui.capture.pending_list import PendingList
from viewer.ui.capture.resuming_dialog import ResumingDialog
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH
from viewer.ui.widgets.text import Label


class PendingDialog(ResumingDialog):
    """Deletes itself when closed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(_("Unfinished captures"), parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(self.width(), self.minimumHeight())
        self.pending = PendingList()
        self.pending.resume_requested.connect(self.resume)
        why = _(
            "While the profiler is on, it slows the server and fills its disk. Before a stop is sent, "
            "the server is checked: one that has restarted since needs none."
        )
        heading = Label(_("A capture was not finished"), "title", wrap=True)
        body = padded(heading, self.pending, Label(why, "muted", wrap=True), STRETCH)
        self.set_form(with_footer(body, STRETCH, Button(_("Not now"), self.reject)))
        self.pending.reload()

    def show_form(self) -> None:
        super().show_form()
        if self.isVisible() and not pending_captures():
            self.reject()
