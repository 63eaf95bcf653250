"""Starting Qt, showing the window, and catching what would otherwise be a crash."""

import logging
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import TracebackType
from typing import NoReturn

from PySide6.QtCore import QEvent, QMessageLogContext, Qt, QTimer, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from viewer import __version__
from viewer.present.places import Viewpoint
from viewer.support.errors import Cancelled, ViewerError, out_of_memory
from viewer.ui.runtime.display import platform_failure
from viewer.ui.runtime.garbage import Collector
from viewer.ui.runtime.jobs import Job, UnexpectedError, stop_all_jobs
from viewer.ui.runtime.language import translate_qt
from viewer.ui.runtime.log import logging_to_file
from viewer.ui.shell.main_window import MainWindow
from viewer.ui.shell.preferences import Preferences
from viewer.ui.shell.screenshot import take_screenshot
from viewer.ui.widgets.failure import ErrorDialog, environment_line
from viewer.ui.widgets.theme import apply_theme

_WAIT_FOR_JOBS_S = 10
_REPEAT_AFTER_S = 60
# Each time the UI thread returns from Qt it waits this long for a busy worker. Python's 5 ms would add up.
_SWITCH_INTERVAL_S = 0.0002

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Launch:
    paths: Sequence[Path | None] = ()  # None stands for the demo
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    theme: str | None = None
    size: tuple[int, int] | None = None
    screenshot: Path | None = None


class Application(QApplication):
    file_opened = Signal(object)  # a Path, from the Finder or the Dock
    failed = Signal(object)  # a ViewerError, from any thread

    def __init__(self) -> None:
        super().__init__(["ascend-viewer"])
        self._quiet_until: dict[str, float] = {}

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(Path(event.file()))
        return super().event(event)

    def report_exception(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        error = out_of_memory(error) or error
        if isinstance(error, ViewerError):
            _log.warning("%s", error)
            self.failed.emit(error)
        elif not isinstance(error, Cancelled):
            _log.error("Unhandled error", exc_info=(kind, error, trace))
            # A defect in painting comes back as soon as its dialog is closed.
            if time.monotonic() >= self._quiet_until.get(repr(error), 0):
                self.failed.emit(UnexpectedError(error))
                self._quiet_until[repr(error)] = time.monotonic() + _REPEAT_AFTER_S


def run_window(launch: Launch, without_window: Callable[[ViewerError], NoReturn]) -> None:
    """`without_window` must end the process: Qt aborts as soon as it finds that it cannot start."""
    with logging_to_file():
        _log.info("%s", environment_line())
        application = _start_qt(without_window)
        # A screenshot is the same for everyone, and leaves no trace in the settings.
        preferences = Preferences(application, stored=launch.screenshot is None)
        apply_theme(launch.theme or preferences.settings.theme)
        window = MainWindow(preferences)
        if launch.size:
            window.resize(*launch.size)
        window.show()
        application.processEvents()
        try:
            _run(application, window, launch)
        finally:
            window.close()
            stop_all_jobs(_WAIT_FOR_JOBS_S)
            window.deleteLater()
            application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            sys.excepthook = sys.__excepthook__
            qInstallMessageHandler(None)


def show_error(error: ViewerError) -> None:
    """One dialog at a time: the first error is the one that explains the rest."""
    if not any(isinstance(each, ErrorDialog) and each.isVisible() for each in QApplication.topLevelWidgets()):
        ErrorDialog(error, QApplication.activeModalWidget() or _main_window()).open()


def _main_window() -> MainWindow | None:
    return next((each for each in QApplication.topLevelWidgets() if isinstance(each, MainWindow)), None)


def _start_qt(without_window: Callable[[ViewerError], NoReturn]) -> Application:
    def while_starting(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        _log_qt_message(kind, context, message)
        if kind == QtMsgType.QtFatalMsg:
            without_window(platform_failure())

    qInstallMessageHandler(while_starting)
    Application.setApplicationName("Ascend Trace Viewer")
    Application.setApplicationVersion(__version__)
    application = Application()
    qInstallMessageHandler(_log_qt_message)
    Collector(application)
    translate_qt()
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    sys.excepthook = application.report_exception
    import_module("pyqtgraph")  # it comes in one piece, which would stall a window that is already up
    return application


def _run(application: Application, window: MainWindow, launch: Launch) -> None:
    application.file_opened.connect(window.open_path)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *unused: QTimer.singleShot(0, window, window.close))
    for path in launch.paths:
        window.open_path(path, launch.viewpoint)
    if launch.screenshot:
        failures: list[ViewerError] = []
        application.failed.connect(lambda error: failures.append(error))
        take_screenshot(window, launch.screenshot, launch.viewpoint.view, failures)
    else:
        application.failed.connect(show_error, Qt.ConnectionType.QueuedConnection)
        Job(window).after_importing(["viewer.store.pending"], window.warn_of_profiling)
        application.exec()


def _log_qt_message(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    _log.log(logging.DEBUG if kind == QtMsgType.QtDebugMsg else logging.WARNING, "Qt: %s", message)
