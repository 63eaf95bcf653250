import shutil

import pytest
from PySide6.QtWidgets import QApplication, QDialog

from tests.ui.driving import button, click, press, words
from viewer import api
from viewer.model.arrays import NONE, Span
from viewer.support.progress import Progress
from viewer.ui.runtime.opening import open_run
from viewer.ui.views.registry import VIEWS


@pytest.fixture
def opened(window, settle):
    def opened(path):
        window.open_path(path)
        settle()
        return window.page.workspace

    return opened


@pytest.fixture
def large_ranks(two_ranks, monkeypatch):
    """The overview reads all ranks of a small capture without being asked."""
    monkeypatch.setattr("viewer.ui.views.overview.view.READ_UNASKED_BYTES", 0)
    return two_ranks


def test_ranks_and_memory_have_tabs_only_where_they_have_content(opened, captures, window):
    training = opened(captures / "train-text-level1")
    assert all(map(training.offers, VIEWS))
    single = opened(captures / "cuda-alexnet")
    assert [key for key in VIEWS if not single.offers(key)] == ["ranks", "memory"]
    assert not single.rank_box.isVisible()
    assert not window.menus.commands["ranks"].isEnabled()


def test_views_are_built_when_a_shortcut_first_shows_them(opened, small_capture, window, settle):
    workspace = opened(small_capture)
    assert list(workspace.views) == ["overview"]
    press(window, "Ctrl+3")
    settle()
    assert list(workspace.views) == ["overview", "operators"]
    assert workspace.views["operators"].isVisible()


def test_another_rank_is_read_on_demand(opened, large_ranks, window, settle):
    workspace = opened(large_ranks)
    window.document.select(5)
    press(window, "Ctrl+]")
    assert workspace.loading.isVisible()
    settle()
    assert window.document.profile.rank.number == workspace.rank_box.currentIndex() == 1
    assert window.document.selected == NONE
    assert workspace.views["overview"].page.content.profile is window.document.profile


def test_cancelling_a_rank_returns_to_the_last(opened, large_ranks, window, settle):
    workspace = opened(large_ranks)
    workspace.rank_box.setCurrentIndex(1)
    click(button(workspace.loading, "Cancel"))
    settle()
    assert window.document.profile.rank.number == workspace.rank_box.currentIndex() == 0
    assert workspace.views["overview"].isVisible()


def test_a_rank_that_cannot_be_read_is_explained_and_loses_no_other(
    opened, large_ranks, window, settle, tmp_path
):
    copy = shutil.copytree(large_ranks, tmp_path / "copy")
    workspace = opened(copy)
    shutil.rmtree(next(copy.glob("rank1*")))
    workspace.rank_box.setCurrentIndex(1)
    settle()
    assert window.document.error.remedy in words(window)
    assert not window.menus.commands["export"].isEnabled()
    workspace.rank_box.setCurrentIndex(0)
    assert workspace.views["overview"].isVisible()


def test_the_first_readable_rank_opens(two_ranks, tmp_path):
    copy = shutil.copytree(two_ranks, tmp_path / "copy")
    (run,) = api.find_runs(copy)
    shutil.rmtree(next(copy.glob("rank0*")))
    opened = open_run(run, Progress())
    assert opened.index == opened.profile.rank.number == 1
    assert "is left out" in str(opened.capture.notices[-1])


def test_the_range_shows_as_a_chip_that_clears_it(opened, small_capture, window):
    workspace = opened(small_capture)
    start = window.document.profile.activity.window.start
    for clear in (lambda: click(workspace.range_chip.close_button), lambda: press(window, "Esc")):
        window.document.set_range(Span(start, start + 2_500_000))
        assert "Range: 2.50 ms" in words(workspace)
        clear()
        assert window.document.range is None
        assert not workspace.range_chip.isVisible()


def test_revealing_waits_for_a_rank_and_keeps_all_64_bits(opened, two_ranks, window, qtbot):
    workspace = opened(two_ranks)
    document = window.document
    start = document.profile.activity.window.start + 1
    document.set_rank(1)
    with qtbot.waitSignal(document.reveal_requested, timeout=60_000) as revealed:
        document.reveal(Span(start, start + 1001), 7)
    assert revealed.args == [Span(start, start + 1001), 7]
    assert workspace.views["timeline"].isVisible()


def test_a_truncated_trace_opens_with_a_notice(opened, small_capture, tmp_path):
    trace = next(small_capture.rglob("trace_view.json")).read_bytes()
    (tmp_path / "trace_view.json").write_bytes(trace[: len(trace) // 2])
    workspace = opened(tmp_path)
    strip = workspace.notices
    assert strip.notices[0] in words(strip)
    click(strip.more)
    assert all(str(notice) in strip.all.toPlainText() for notice in workspace.document.profile.notices)
    click(strip.close_button)
    assert not strip.isVisible()
    click(strip.button)
    assert strip.isVisible()


def test_the_overview_scrolls_by_keyboard_and_keeps_its_place(opened, small_capture, window, settle):
    bar = opened(small_capture).views["overview"].area.verticalScrollBar()
    press(window, "PgDown")
    place = bar.value()
    start, end = window.document.profile.activity.window
    window.document.set_range(Span(start, end - 1))
    settle()
    assert bar.value() == place > 0


def test_commands_reach_their_dialogs(opened, small_capture, window, settle):
    opened(small_capture)
    for keys in ("Ctrl+N", "Ctrl+N", "Ctrl+Shift+N"):
        window.activateWindow()
        settle()
        press(window, keys)
    settle()
    dialogs = [type(each).__name__ for each in window.findChildren(QDialog) if each.isVisible()]
    assert dialogs == ["CaptureDialog", "PullDialog"]


def test_the_summary_is_copied_as_markdown(opened, small_capture, window, settle):
    opened(small_capture)
    press(window, "Ctrl+Shift+C")
    settle()
    assert "Operators ran for" in QApplication.clipboard().text()


def test_clearing_the_cache_leaves_the_open_capture_usable(
    opened, small_capture, window, settle, monkeypatch, tmp_path
):
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path))
    opened(small_capture)
    window.menus.commands["clear_cache"].trigger()
    settle()
    assert "The cache was cleared" in words(window)
    press(window, "F5")
    settle()
    assert "Operators ran for" in words(window)
