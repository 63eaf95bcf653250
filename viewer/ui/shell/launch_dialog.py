"""The dialog that takes a server's launch line."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QWidget

from viewer.releases.pasting import GivenLaunch
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.ui.widgets.cards import Banner
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP, MARGIN

_SIZE = (680, 400)


class LaunchDialog(QDialog):
    given = Signal(str, str)  # the line and the release

    def __init__(self, parent: QWidget, launch_line: str, release: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Launch line"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.line = QPlainTextEdit(launch_line, tabChangesFocus=True)
        self.line.setPlaceholderText("TASK_QUEUE_ENABLE=1 vllm serve /models/Qwen3-8B --enforce-eager")
        self.line.setProperty("role", "code")
        self.line.setAccessibleName(_("Launch line"))
        self.release = QLineEdit(release, placeholderText="0.18.0")
        self.release.setAccessibleName(_("Release of vllm-ascend"))
        self.release.setMaximumWidth(140)
        self.problem = Banner("", "danger")
        self.apply_button = Button(_("Apply"), self._apply, "primary")
        self.apply_button.setDefault(True)
        about = _(
            "Paste the command that started the server, or its whole script. Nothing is run or saved, and "
            "keys in it are left out of the advice."
        )
        hint = Label(_("pip show vllm-ascend prints it."), "muted")
        self.setLayout(
            column(
                Label(about, wrap=True),
                (self.line, 1),
                row(Label(_("Release of vllm-ascend")), self.release, hint, STRETCH),
                self.problem,
                row(STRETCH, Button(_("Cancel"), self.reject), self.apply_button),
                spacing=GAP,
                margin=MARGIN,
            )
        )
        QShortcut(QKeySequence("Ctrl+Return"), self).activated.connect(self._apply)
        self.resize(*_SIZE)

    def _apply(self) -> None:
        given = GivenLaunch(self.line.toPlainText(), self.release.text())
        try:
            given.check()
        except ViewerError as error:
            self.problem.set_text(join_sentences([f"{error.subject}: {error.cause}", error.remedy]))
            return
        self.given.emit(given.line, given.release)
        self.accept()
