import gc
import shutil
import threading
import weakref

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from tests.ui.driving import button, click, press, words
from viewer import api
from viewer.store.settings import read_settings
from viewer.ui.views.registry import VIEWS


@pytest.mark.parametrize(
    "pattern", ["*_ascend_pt", "*_ascend_pt/..", "*/ASCEND_PROFILER_OUTPUT", "*/ASCEND*/trace_view.json"]
)
def test_every_level_of_a_capture_opens(window, settle, captures, pattern):
    window.open_path(next((captures / "mlp-cann91").glob(pattern)))
    settle()
    assert "Operators ran for 1.7% of 10.4 ms; the NPU was idle for the rest." in words(window)
    assert not window.page.workspace.badge.isVisible()


def test_the_start_page_offers_capture_open_and_demo(window, settle, small_capture, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *unused: str(small_capture))
    assert [tile.accessibleName() for tile in window.welcome.tiles.values()] == ["Capture", "Open", "Demo"]
    assert not window.menus.commands["export"].isEnabled()
    click(window.welcome.tiles["open_folder"])
    settle()
    assert window.page.workspace.badge.isVisible()
    assert window.menus.commands["export"].isEnabled()


def test_a_single_file_opens_from_the_keyboard(window, settle, small_capture, monkeypatch):
    table = next(small_capture.rglob("kernel_details.csv"))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *unused: ([str(table)], ""))
    press(window, "Ctrl+Shift+O")
    settle()
    assert len(window.document.profile.rank.kernels) > 0


def test_dropped_paths_open_and_are_never_moved(window, settle, small_capture, two_ranks):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(small_capture), QUrl.fromLocalFile(two_ranks)])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(
            QPointF(300, 300), actions, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
        )
        QApplication.sendEvent(window, event)
        assert event.isAccepted()
        assert event.dropAction() == Qt.DropAction.CopyAction
    settle()
    assert [len(page.document.capture.sources) for page in window.tabs.pages] == [1, 2]


def test_a_recent_capture_opens_again_in_one_tab(window, settle, small_capture):
    window.open_path(small_capture)
    settle()
    press(window, "Ctrl+W")
    assert [entry.path for entry in read_settings().recent] == [str(small_capture)]
    for _ in range(2):
        press(window, "Alt+Home")
        click(window.welcome.recent_buttons[0])
        settle()
    assert window.tabs.pages == [window.page]
    assert window.document.profile


def test_loading_shows_progress_and_can_be_cancelled(window, qtbot, settle, small_capture, monkeypatch):
    stopped = threading.Event()

    def slow(path, progress):
        try:
            progress.report("Reading <b>slowly</b>", 0.4)
            progress.sleep(100)
        finally:
            stopped.set()

    monkeypatch.setattr(api, "find_runs", slow)
    pane = window.open_path(small_capture).content
    qtbot.waitUntil(lambda: "Reading <b>slowly</b>" in words(window), timeout=60_000)
    assert pane.bar.text() == "40%"
    click(button(window, "Cancel"))
    settle()
    assert stopped.is_set()
    assert window.welcome.isVisible()
    assert read_settings().recent == ()


def test_several_runs_are_a_choice(window, settle, small_capture, two_ranks, tmp_path):
    shutil.copytree(small_capture, tmp_path / "before")
    shutil.copytree(two_ranks, tmp_path / "with two")
    choice = window.open_path(tmp_path)
    settle()
    assert "This folder holds 2 runs" in words(window)
    wanted = next(index for index, run in enumerate(choice.content.runs) if len(run.ranks) == 2)
    press(window, "End" if wanted else "Home")
    click(button(window, "Open"))
    settle()
    assert len(window.document.capture.sources) == 2


def test_a_failure_gives_cause_and_remedy_and_can_be_tried_again(window, settle, small_capture, tmp_path):
    page = window.open_path(tmp_path / "late")
    settle()
    assert page.error.cause in words(window)
    assert page.error.remedy in words(window)
    shutil.copytree(small_capture, tmp_path / "late")
    click(button(window, "Try again"))
    settle()
    assert window.document.profile


def test_a_raw_capture_offers_analysis(window, settle, tmp_path, monkeypatch):
    raw = tmp_path / "host_1_20260101000000000_ascend_pt"
    for name in ("FRAMEWORK/torch.op_range", "PROF_000001_20260101/device_0/data/stars_soc.data.0.slice_0"):
        (raw / name).parent.mkdir(parents=True)
        (raw / name).write_bytes(bytes(64))
    (raw / "profiler_info_0.json").write_text("{}")
    asked = []
    monkeypatch.setattr(
        "viewer.ui.shell.commands.analyse_raw", lambda window, folders, then: asked.extend(folders)
    )
    window.open_path(tmp_path)
    settle()
    click(button(window, "Analyse…"))
    assert asked == [raw]


def test_closing_a_tab_frees_its_capture(window, settle, two_ranks):
    window.open_path(two_ranks)
    settle()
    for key in VIEWS:
        window.page.show_view(key)
        settle()
    held = [weakref.ref(each.rank.slices) for each in window.document.all_profiles]
    press(window, "Ctrl+W")
    settle()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert [each() is None for each in held] == [True, True]


def test_a_capture_that_is_fetched_again_shows_its_new_ranks(window, settle, two_ranks, tmp_path):
    shutil.copytree(two_ranks, tmp_path, ignore=shutil.ignore_patterns("rank1*"), dirs_exist_ok=True)
    window.open_fetched(tmp_path)
    settle()
    shutil.copytree(two_ranks, tmp_path, dirs_exist_ok=True)
    window.open_fetched(tmp_path)
    settle()
    assert [len(page.document.capture.sources) for page in window.tabs.pages] == [2]


def test_the_start_page_holds_the_library(window):
    assert "Library" in words(window.welcome)
