"""Fixtures for the window's tests. A Qt warning, a logged error or a leaked widget fails any of them."""

import gc
import logging
from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from viewer.ui.runtime.jobs import jobs_running, stop_all_jobs
from viewer.ui.views.document import Document
from viewer.ui.widgets.theme import apply_theme

PATIENCE_MS = 120_000


def pytest_itemcollected(item):
    """The offscreen platform has no window manager to pass size hints to, and says so."""
    item.add_marker(pytest.mark.qt_log_ignore("This plugin does not support", extend=True))


@pytest.fixture(autouse=True)
def _tidy_application(qapp, caplog):
    apply_theme("light")
    gc.disable()  # as in the application: a collection on a worker thread would delete Qt objects there
    yield
    try:
        stopped = stop_all_jobs(60)
        for _ in range(2):
            qapp.processEvents()
            qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            gc.collect(1)
        leaked = [widget for widget in qapp.topLevelWidgets() if not widget.inherits("QTipLabel")]
        names = [type(widget).__name__ for widget in leaked]
        for widget in leaked:
            widget.deleteLater()
        qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    finally:
        gc.enable()
    assert stopped, "background work did not stop"
    assert not names, "widgets outlived the test"
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not [record.exc_text or record.message for record in errors if record.name.startswith("viewer.ui")]


@pytest.fixture
def settle(qtbot):
    """Call it to wait until all background work has come back."""

    def quiet():
        was_quiet = not jobs_running()  # what a job adds is shown only in the turn after it
        QApplication.processEvents()
        return was_quiet and not jobs_running()

    return lambda: qtbot.waitUntil(quiet, timeout=PATIENCE_MS)


@pytest.fixture
def show(qtbot, settle):
    """Show a widget, wait for its background work, and delete it after the test."""
    shown = []

    def show(widget, width=1280, height=720):
        qtbot.addWidget(widget)
        shown.append(widget)
        widget.resize(width, height)
        with qtbot.waitActive(widget):
            widget.show()
            widget.activateWindow()
        settle()
        return widget

    return show


@pytest.fixture
def open_document():
    """Open a path as a Document with its first rank loaded."""
    from viewer import api

    documents = []

    def open_document(path):
        capture = api.open_capture(path)
        documents.append(Document(capture, capture.load()))
        return documents[-1]

    yield open_document
    for document in documents:
        document.close()
        document.deleteLater()


@pytest.fixture
def mlp_document(open_document, captures):
    return open_document(captures / "mlp-cann91")


@pytest.fixture
def train_document(open_document, captures):
    """Two ranks, with communication and memory."""
    return open_document(captures / "train-text-level1")


@pytest.fixture
def demo_document(open_document):
    from viewer.demo import demo_capture

    return open_document(demo_capture())


@pytest.fixture
def window(show):
    """The main window with nothing open: `window.open_path(path)`, then `settle()`."""
    from viewer.ui.shell.main_window import MainWindow

    return show(MainWindow())


@pytest.fixture(scope="session")
def small_capture(tmp_path_factory):
    """A simulated capture of one rank, with its record. Do not change it."""
    from viewer.demo import Scenario, generate

    folder = tmp_path_factory.mktemp("small")
    generate(folder, Scenario(layers=2, steps=6))
    return folder


@pytest.fixture(scope="session")
def two_ranks(tmp_path_factory):
    """A simulated capture in which rank 0 waits for rank 1. Do not change it."""
    from viewer.demo import HEALTHY, generate

    folder = tmp_path_factory.mktemp("ranks")
    generate(folder, replace(HEALTHY, layers=2, steps=6, ranks=2, late_rank=1, late_ms=20))
    return folder
