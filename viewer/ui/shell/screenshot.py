"""A picture of the window, once it has nothing left to load."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QEventLoop, QTimer

from viewer.support.errors import Cancelled, ViewerError
from viewer.support.files import replacing
from viewer.support.i18n import _
from viewer.ui.runtime.jobs import jobs_running
from viewer.ui.shell.main_window import MainWindow
from viewer.ui.views.registry import VIEWS

_TICK_MS = 40
_QUIET_TICKS = 5  # one job's answer may start another, or a layout


def take_screenshot(window: MainWindow, path: Path, view: str, failures: list[ViewerError]) -> None:
    """Raises what kept the view from showing. `failures` fills while this waits."""
    _wait_until_quiet(window)
    page = window.page
    if error := (page and (page.error or page.missed)) or next(iter(failures), None):
        raise error
    if page and page.workspace and page.workspace.view_key != view:
        raise ViewerError(
            page.path or page.windowTitle(),
            _("This capture has nothing for the view “{view}”.").format(view=_(VIEWS[view].title)),
            _("Choose another view."),
        )
    picture = QBuffer()
    window.grab().save(picture, "PNG")
    with replacing(path) as temporary:
        temporary.write_bytes(picture.data().data())


def _wait_until_quiet(window: MainWindow) -> None:
    loop, quiet = QEventLoop(), 0
    while quiet < _QUIET_TICKS:
        QTimer.singleShot(_TICK_MS, loop.quit)
        loop.exec()
        if not window.isVisible():
            raise Cancelled
        quiet = 0 if jobs_running() else quiet + 1
