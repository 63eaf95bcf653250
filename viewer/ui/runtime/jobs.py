"""Work off the UI thread.

A Qt object must never lose its last reference on a worker thread. So a worker holds only a `_Run`, and the
UI thread empties that of the work, the callbacks and the result.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from viewer.support.errors import Cancelled, ViewerError, out_of_memory
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.runtime.imports import import_libraries, import_some

T = TypeVar("T")

_log = logging.getLogger(__name__)


class UnexpectedError(ViewerError):
    """A defect of ours, put in the form that users read."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(
            _("Something went wrong"),
            f"{type(error).__name__}: {error}",
            _("This is a defect in Ascend Trace Viewer. Please report it with the details or the log file."),
        )
        self.__cause__ = error


class Job(QObject):
    """One piece of background work at a time. Deleting the job, or its parent, cancels the work."""

    progressed = Signal(str, object)  # the text, and the share done or None
    busy_changed = Signal(bool)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._current: list[_Run] = []  # a list, so that it can be reached once this object is gone
        self.destroyed.connect(partial(_abandon, self._current))

    @property
    def busy(self) -> bool:
        return bool(self._current)

    def start(
        self,
        work: Callable[[Progress], T],
        on_result: Callable[[T], object],
        on_error: Callable[[ViewerError], object] | None = None,
    ) -> None:
        """Cancel older work and drop its answer. `work` must not touch Qt; the callbacks may."""
        was_busy = self.busy
        _abandon(self._current)
        run = _Run(self, work, on_result, on_error)
        self._current.append(run)
        _runs.add(run)
        run.start()
        if not was_busy:
            self.busy_changed.emit(True)

    def defer(self, step: Callable[[], object]) -> None:
        """Run a step on the UI thread once that has caught up, unless this job is cancelled or restarted."""
        self.start(lambda progress: None, lambda result: step())

    def after_importing(self, packages: Iterable[str], step: Callable[[], object]) -> None:
        """Run a step once these packages, or single modules, are imported. Name the Qt-free ones too."""
        self.start(lambda progress: import_libraries(packages), partial(self._import_widgets, step))

    def cancel(self) -> None:
        if self.busy:
            _abandon(self._current)
            self.busy_changed.emit(False)

    def _import_widgets(self, step: Callable[[], object], modules: list[str]) -> None:
        if modules:
            import_some(modules)
            self.defer(partial(self._import_widgets, step, modules))
        else:
            step()

    def _finished(self) -> None:
        self._current.clear()
        self.busy_changed.emit(False)


def jobs_running() -> bool:
    """Whether any work, cancelled or not, has yet to come back to the UI thread."""
    return bool(_runs)


def stop_all_jobs(timeout_s: float) -> bool:
    """Cancel everything and wait for it. False if some work is still going."""
    runs = list(_runs)
    for run in runs:
        run.progress.cancel()
    deadline = time.monotonic() + timeout_s
    for run in runs:
        if run.thread.is_alive():
            run.thread.join(max(0, deadline - time.monotonic()))
    return not any(run.thread.is_alive() for run in runs)


class _Run:
    def __init__(
        self,
        job: Job,
        work: Callable[[Progress], Any],
        on_result: Callable[[Any], object],
        on_error: Callable[[ViewerError], object] | None,
    ) -> None:
        self.job: Job | None = job
        self.progress = Progress(self._note_progress)
        self.thread = threading.Thread(target=self._execute, name="job", daemon=True)
        self._work, self._on_result, self._on_error = work, on_result, on_error
        self._result: Any = None
        self._error: Exception | None = None
        self._report: tuple[str, float | None] = ("", None)
        self._report_pending = False

    def start(self) -> None:
        try:
            self.thread.start()
        except RuntimeError as error:
            self._error = out_of_memory(error) or error
            _post.call.emit(self._deliver)

    def _execute(self) -> None:
        try:
            self._result = self._work(self.progress)
        except Exception as error:
            self._error = out_of_memory(error) or error
        _post.call.emit(self._deliver)

    def _note_progress(self, text: str, fraction: float | None) -> None:
        # Reports that come faster than the window can take them collapse into the latest.
        self._report = (text, fraction)
        if not self._report_pending:
            self._report_pending = True
            _post.call.emit(self._deliver_progress)

    def _deliver_progress(self) -> None:
        self._report_pending = False
        if self.job is not None:
            self.job.progressed.emit(*self._report)

    def _deliver(self) -> None:
        job, result, error = self.job, self._result, self._error
        on_result, on_error = self._on_result, self._on_error
        del self._work, self._on_result, self._on_error
        self.job = self._result = self._error = None
        _runs.discard(self)
        if job is None:
            return
        job._finished()
        if error is None:
            on_result(result)
        elif isinstance(error, Cancelled):
            return
        elif on_error is None:
            sys.excepthook(type(error), error, error.__traceback__)
        elif isinstance(error, ViewerError):
            on_error(error)
        else:
            _log.error("Background work failed", exc_info=error)
            on_error(UnexpectedError(error))


class _Post(QObject):
    """Carries a call from any thread to the UI thread."""

    call = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.call.connect(self._make, Qt.ConnectionType.QueuedConnection)

    def _make(self, call: Callable[[], None]) -> None:
        call()


def _abandon(runs: list[_Run], *_destroyed: object) -> None:
    for run in runs:
        run.job = None
        run.progress.cancel()
    runs.clear()


_post = _Post()
_runs: set[_Run] = set()
