"""The dialogs of the Help menu."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from viewer import __version__
from viewer.store.folders import cache_folder, data_folder
from viewer.support.i18n import _
from viewer.ui.runtime.log import log_path
from viewer.ui.shell.menus import COMMANDS
from viewer.ui.widgets.cards import Facts
from viewer.ui.widgets.controls import Button, CopyButton
from viewer.ui.widgets.failure import environment_line
from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import MARGIN


def show_about(parent: QWidget) -> None:
    name = column(
        Label("Ascend Trace Viewer", "title"),
        Label(_("Version {version}").format(version=__version__), "muted"),
        spacing=0,
    )
    purpose = _(
        "Captures vllm-ascend profiles, and says why the NPU was idle and what to change. "
        "This project is unofficial: it is not part of Huawei's or vLLM's tools."
    )
    places = [(_("Settings"), data_folder()), (_("Cache"), cache_folder()), (_("Log"), log_path())]
    content = column(
        row(Glyph("app", size=52), (name, 1), spacing=MARGIN),
        Label(purpose, wrap=True),
        Facts((title, str(path)) for title, path in places),
        Label(
            _("Built with Qt and PySide6, which are used under the LGPL, version 3."), "caption", wrap=True
        ),
        spacing=MARGIN,
    )
    _show(parent, _("About Ascend Trace Viewer"), content, CopyButton(environment_line(), _("Copy versions")))


def show_shortcuts(parent: QWidget) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    lines = [
        (_(title).rstrip("…"), QKeySequence.listFromString(keys)[0].toString(native))
        for title, keys in COMMANDS.values()
        if keys
    ]
    half = (len(lines) + 1) // 2
    halves = ((column(Facts(part), STRETCH), 1) for part in (lines[:half], lines[half:]))
    more = _("In a table, Enter shows the row on the timeline. On the timeline, press ? for its own keys.")
    content = column(row(*halves, spacing=MARGIN), Label(more, "muted", wrap=True), spacing=MARGIN)
    _show(parent, _("Keyboard shortcuts"), content)


def _show(parent: QWidget, title: str, content: QLayout, *buttons: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setMinimumWidth(620)
    close = Button(_("Close"), dialog.accept, "primary")
    dialog.setLayout(column(content, row(*buttons, STRETCH, close), spacing=MARGIN, margin=MARGIN + 4))
    close.setFocus()
    dialog.resize(dialog.minimumWidth(), dialog.heightForWidth(dialog.minimumWidth()))
    dialog.open()
