"""`open --rank --step --range`, and the command that leads back to what is on screen."""

import shlex
import shutil
from unittest import mock

import pytest
from PySide6.QtWidgets import QApplication

from tests.released.command_line import run
from tests.ui.driving import press, words
from viewer.analysis.steps.statistics import step_span
from viewer.model.arrays import Span
from viewer.support.quoting import command_line
from viewer.support.units import MS


@pytest.fixture
def launch(window, settle, monkeypatch):
    """Run a command line, with the test's window in place of a new one."""
    monkeypatch.setattr("viewer.cli.window.missing_display", lambda: None)
    monkeypatch.setattr("viewer.ui.shell.commands.command_line", lambda words: command_line(words, "linux"))

    def launch(*arguments):
        window.close_page(window.page)
        with mock.patch("viewer.ui.shell.application.run_window", return_value=0) as run_window:
            assert run(*arguments).status == 0
        launched = run_window.call_args.args[0]
        page = window.open_path(*launched.paths, launched.viewpoint)
        settle()
        return page

    return launch


def scene_of(page):
    return page.workspace.views["timeline"].scene


def copied_command(window):
    press(window, "Ctrl+Shift+L")
    program, *arguments = shlex.split(QApplication.clipboard().text())
    assert program == "ascend-viewer"
    return arguments


def test_a_step_of_a_rank(launch, two_ranks):
    page = launch("open", two_ranks, "--rank", "1", "--step", "3")
    scene, step = scene_of(page), step_span(page.document.profile, 2)
    assert (page.workspace.view_key, page.document.profile.rank.number) == ("timeline", 1)
    assert scene.selected.span == step
    assert step.start - step.length < scene.viewport.span.start < step.start
    page = launch(two_ranks, "--step", "3", "--view", "overview")
    assert (page.workspace.view_key, page.document.range) == ("overview", step_span(page.document.profile, 2))


def test_a_range(launch, small_capture):
    page = launch("open", small_capture, "--range", "20:30.000001")
    origin, shown = page.document.profile.origin_ns, scene_of(page).viewport.span
    assert page.document.range == scene_of(page).range == (origin + 20 * MS, origin + 30 * MS + 1)
    assert origin + 15 * MS < shown.start < shown.end < origin + 35 * MS


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--rank 7", "Choose one of these ranks: 0, 1."),
        ("--step 999", "Choose a step from 1 to"),
        ("--range 90000:90001", "outside the capture"),
        ("--slice 99999999", "no such slice"),
    ],
)
def test_a_place_that_the_capture_lacks_is_named_and_the_capture_opens(launch, two_ranks, flags, message):
    page = launch("open", two_ranks, *flags.split())
    assert page.document.profile
    assert message in words(page.workspace.notices)


@pytest.mark.parametrize(
    "line", ["--demo --step 1 --range 1:2", "--demo --step 0", "--demo --zoom 2:1", "--step 1"]
)
def test_wrong_usage(line):
    assert run("open", *line.split()).status == 2


def test_the_copied_command_opens_the_same_view(launch, window, settle, two_ranks, tmp_path):
    def state(page):
        scene, document = scene_of(page), page.document
        selected = scene.selected and scene.selected[::2]
        return page.path, document.rank_index, document.range, scene.viewport.span, selected

    page = launch(shutil.copytree(two_ranks, tmp_path / "it's a $(run) & 采集"), "--rank", "1", "--step", "2")
    press(window, "W")
    before = state(page)
    page = launch(*copied_command(window))
    assert state(page) == before

    start = before[3].start
    page.document.set_range(Span(start + 1001, start + MS + 7))
    page.document.select(int(page.document.profile.rank.kernels["slice"][40]))
    settle()
    before = state(page)
    page = launch(*copied_command(window))
    assert state(page) == before

    page.show_view("operators")
    page = launch(*copied_command(window))
    assert (page.workspace.view_key, page.document.range) == ("operators", before[2])


def test_the_command_names_the_run_that_was_chosen(
    launch, window, settle, small_capture, two_ranks, tmp_path
):
    for name, capture in (("one", small_capture), ("two", two_ranks)):
        shutil.copytree(capture, tmp_path / name)
    page = launch(tmp_path)
    press(window, "Down")
    press(window, "Return")
    settle()
    sources = page.document.capture.sources
    assert launch(*copied_command(window)).document.capture.sources == sources


def test_the_timelines_controls_do_not_overlap_in_the_smallest_window(launch, window, settle, two_ranks):
    window.resize(window.minimumSize())
    search = launch(two_ranks, "--step", "2").workspace.views["timeline"].search
    search.box.setText("e")
    search.move_on(1)
    settle()
    assert search.box.geometry().right() < search.match_case.x()
