"""A failure, as a page or as a dialog: what failed, why, and what to do."""

import platform
import traceback

from PySide6.QtCore import Qt, QUrl, qVersion
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QDialog, QLayout, QPlainTextEdit, QWidget

from viewer import __version__
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.ui.runtime.jobs import UnexpectedError
from viewer.ui.runtime.log import log_path
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Button, CopyButton
from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import STRETCH, centred, column, row, scrolling
from viewer.ui.widgets.text import ElidedLabel, Label
from viewer.ui.widgets.theme import GAP, MARGIN
from viewer.ui.widgets.toast import show_toast


def open_log() -> None:
    """Where nothing opens text files, the path is the next best thing."""
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(log_path())):
        QApplication.clipboard().setText(str(log_path()))
        if window := QApplication.activeWindow():
            show_toast(window, _("No program opens the log here, so its path was copied."))


def environment_line() -> str:
    versions = f"ascend-viewer {__version__}, Python {platform.python_version()}, Qt {qVersion()}"
    return f"{versions}, {platform.platform()}"


def error_details(error: ViewerError) -> str:
    """What to paste into a report."""
    unexpected = isinstance(error, UnexpectedError)
    account = "".join(traceback.format_exception(error.__cause__)) if unexpected else str(error)
    return f"{account.rstrip()}\n\n{environment_line()}"


class FailurePane(QWidget):
    def __init__(self, title: str, error: ViewerError, *buttons: Button) -> None:
        super().__init__()
        copy = CopyButton(error_details(error), _("Copy details"))
        card = Card("", _explanation(title, error), row(*buttons, STRETCH, copy))
        card.body.setSpacing(MARGIN + 4)
        card.body.setContentsMargins(GAP, 4, GAP, GAP)
        self.setLayout(column(scrolling(centred(card, 680, middle=True))))
        self.setFocusProxy(buttons[0] if buttons else copy)


class ErrorDialog(QDialog):
    """Stands in for a crash. It does not block, so the rest of the window goes on working behind it."""

    def __init__(self, error: ViewerError, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Error"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(600)
        self.details = error_details(error)
        self.copy_button = CopyButton(self.details, _("Copy details"), role="")
        unexpected = isinstance(error, UnexpectedError)
        title = error.subject if unexpected else _("That did not work")
        layout = column(_explanation(title, error), spacing=MARGIN, margin=MARGIN + 4)
        if unexpected:
            trace = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
            trace.setProperty("role", "code")
            trace.setPlainText(self.details)
            layout.addWidget(trace, 1)
        close = Button(_("Close"), self.accept, "primary")
        layout.addLayout(row(self.copy_button, Button(_("Open log"), open_log), STRETCH, close))
        self.setLayout(layout)
        self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))
        close.setFocus()


def _explanation(title: str, error: ViewerError) -> QLayout:
    heading = row(Glyph("error", "danger", 26), (Label(title, "title", wrap=True), 1))
    subject = [] if error.subject == title else [ElidedLabel(error.subject, "muted")]
    return column(
        heading,
        *subject,
        Label(error.cause, wrap=True, selectable=True),
        column(Label(_("What to do"), "strong"), Label(error.remedy, wrap=True, selectable=True), spacing=2),
        spacing=GAP,
    )
