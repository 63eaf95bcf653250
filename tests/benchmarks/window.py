"""Times the real window on a capture, and prints the figures as JSON.

python -m tests.benchmarks.window open|cancel|queries PATH
"""

import json
import os
import sys
import time
from pathlib import Path

import psutil

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEventLoop, Qt, QTimer

from viewer.ui.runtime.jobs import jobs_running, stop_all_jobs
from viewer.ui.shell.application import _start_qt
from viewer.ui.shell.main_window import MainWindow
from viewer.ui.shell.preferences import Preferences
from viewer.ui.widgets.progress import ProgressBar
from viewer.ui.widgets.theme import apply_theme

SIZE = (1600, 900)
CANCEL_AT = (0.3, 0.65, 0.85)  # of the progress bar: while parsing, arranging and analysing
_QUIET_TICKS = 3  # one job's answer may start another


def run_until(done) -> float:
    """Run the event loop, and return the longest time in ms that it did not answer a 2 ms timer."""
    loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    last, longest, quiet = time.perf_counter(), 0.0, 0

    def tick():
        nonlocal last, longest, quiet
        now = time.perf_counter()
        last, longest, quiet = now, max(longest, now - last), quiet + 1 if done() else 0
        if quiet >= _QUIET_TICKS:
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return longest * 1000


def settle() -> float:
    return run_until(lambda: not jobs_running())


def _until_the_figures(window: MainWindow, span) -> float:
    """Milliseconds until the overview shows a range, whose findings may still be on their way."""
    view, began = window.page.workspace.views["overview"], time.perf_counter()
    window.document.set_range(span)
    run_until(lambda: view.page.content.span == span)
    elapsed = time.perf_counter() - began
    settle()
    return elapsed * 1000


def timed(action, *arguments) -> float:
    """Milliseconds until the result is painted."""
    began = time.perf_counter()
    action(*arguments)
    settle()
    return (time.perf_counter() - began) * 1000


def measure_open(window: MainWindow, path: Path) -> dict:
    began = time.perf_counter()
    page = window.open_path(path)
    loading = run_until(lambda: page.document or page.error)
    showing = settle()
    if page.error:
        raise page.error
    return {"window_s": time.perf_counter() - began, "stall_ms": max(loading, showing)}


def measure_cancel(window: MainWindow, path: Path) -> dict:
    """From Cancel until the job and all its processes have ended."""
    delays = []
    for share in CANCEL_AT:
        page = window.open_path(path)
        pane, bar = page.content, page.findChild(ProgressBar)
        run_until(
            lambda page=page, bar=bar, share=share: page.document or bar.value() > share * bar.maximum() > 0
        )
        if page.document:
            break
        workers, began = psutil.Process().children(recursive=True), time.perf_counter()
        pane.cancelled.emit()
        run_until(lambda workers=workers: not jobs_running() and not any(map(_is_alive, workers)))
        delays.append((time.perf_counter() - began) * 1000)
    return {"cancel_ms": max(delays, default=None)}


def measure_queries(window: MainWindow, path: Path) -> dict:
    """The slowest of each kind. Sorting and filtering are timed on the table of single kernels."""
    from viewer.analysis.operators.table import kernel_table
    from viewer.model.arrays import Span
    from viewer.present.sheet import Column, Kind, Sheet
    from viewer.ui.views.what_if.controls import Controls
    from viewer.ui.widgets.table import DataTable

    measure_open(window, path)
    document, ranges = window.document, {}
    extent = document.profile.rank.slices.extent
    for view in ("overview", "operators", "gaps"):
        timed(window.page.show_view, view)
        margins = (extent.length // 20, extent.length // 3)
        ranges[f"range_{view}_ms"] = max(
            timed(document.set_range, Span(extent.start + margin, extent.end - margin)) for margin in margins
        )
        if view == "overview":
            ranges["range_figures_ms"] = _until_the_figures(window, Span(extent.start + 1, extent.end))
        timed(document.set_range, None)
    ranges["what_if_open_ms"] = timed(window.page.show_view, "what_if")
    controls = window.findChild(Controls)
    ranges["what_if_ms"] = max(timed(controls.picker.activated.emit, index) for index in range(3))
    kinds = {
        "name": Kind.TEXT,
        "input_shapes": Kind.TEXT,
        "start_ns": Kind.TIME,
        "duration_ns": Kind.DURATION,
    }
    table = DataTable()
    table.resize(*SIZE)
    table.show()
    columns = [Column(key, key, kind) for key, kind in kinds.items()]
    timed(table.set_sheet, Sheet(kernel_table(document.profile), columns))
    return ranges | {
        "sort_ms": max(timed(table.sort_by, key, True) for key in kinds),
        "filter_ms": max(timed(table.model.set_filter, text) for text in ("a", "matmul", "")),
    }


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def main(task: str, path: str) -> None:
    application = _start_qt(sys.exit)
    sys.excepthook = sys.__excepthook__
    apply_theme("light")
    window = MainWindow(Preferences(application, stored=False))
    window.resize(*SIZE)
    window.show()
    settle()
    tasks = {"open": measure_open, "cancel": measure_cancel, "queries": measure_queries}
    print(json.dumps(tasks[task](window, Path(path))))
    window.close()
    stop_all_jobs(10)


if __name__ == "__main__":
    main(*sys.argv[1:])
