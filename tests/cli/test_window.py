"""The window's command, as a process of its own."""

import os
import struct
import subprocess
import sys

import pytest

from viewer.cli.main import main
from viewer.cli.window import ViewName
from viewer.demo import Scenario, generate
from viewer.store.folders import data_folder

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


def run(*arguments, cwd=None, before="", **variables):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE")
    environment = {name: value for name, value in os.environ.items() if name not in unset} | variables
    command = [
        sys.executable,
        "-c",
        f"{before}\nfrom viewer.cli.main import main; main()",
        *map(str, arguments),
    ]
    return subprocess.run(command, env=environment, cwd=cwd, capture_output=True, encoding="utf-8")


def test_a_screenshot_has_the_size_asked_for_and_leaves_no_settings(tmp_path):
    generate(tmp_path / "capture", Scenario(layers=2, steps=6))
    shot = tmp_path / "截图.png"
    options = ("--view", "operators", "--theme", "dark", "--size", "1000x600", "--screenshot", shot)
    result = run(tmp_path / "capture", *options, QT_QPA_PLATFORM="offscreen")
    assert (result.returncode, result.stderr) == (0, "")
    assert struct.unpack(">II", shot.read_bytes()[16:24]) == (1000, 600)
    assert not (data_folder() / "settings.json").exists()
    assert "Opening" in (data_folder() / "logs" / "ascend-viewer.log").read_text(encoding="utf-8")


def test_a_folder_without_a_capture_gives_an_error_and_no_screenshot(tmp_path):
    result = run(tmp_path, "--screenshot", tmp_path / "shot.png", QT_QPA_PLATFORM="offscreen")
    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: {tmp_path}")
    assert not (tmp_path / "shot.png").exists()


def test_a_missing_path_is_an_error(tmp_path):
    with pytest.raises(SystemExit, match="There is no such file or folder"):
        main([str(tmp_path / "absent")])


def test_a_bad_size_is_wrong_usage():
    with pytest.raises(SystemExit) as stopped:
        main(["--size", "huge"])
    assert stopped.value.code == 2


def test_every_view_can_be_asked_for():
    from viewer.ui.views.registry import VIEWS

    assert list(ViewName) == list(VIEWS)


@on_linux
def test_the_demo_without_a_display_prints_and_writes_a_report(tmp_path):
    result = run("--demo", cwd=tmp_path)
    assert result.returncode == 0
    assert "Operators ran for" in result.stdout
    assert "ascend-viewer-demo.html" in result.stdout.splitlines()[-1]
    assert "Operators ran for" in (tmp_path / "ascend-viewer-demo.html").read_text(encoding="utf-8")


@on_linux
@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({}, "There is no display"),
        ({"DISPLAY": "nonsense", "QT_QPA_PLATFORM": "xcb"}, "The window cannot open"),
        ({"QT_QPA_PLATFORM": "absent"}, "could not start the platform absent"),
        (
            {"DISPLAY": "nonsense", "before": "import sys; sys.modules['PySide6'] = None"},
            "Qt could not be loaded",
        ),
    ],
)
def test_without_a_window_there_is_an_error_and_no_abort(conditions, expected):
    result = run(**conditions)
    assert result.returncode == 1
    assert expected in result.stderr
    assert "Traceback" not in result.stderr


def test_of_the_heavy_libraries_only_pyqtgraph_comes_before_the_window():
    report = "print([name for name in ('pandas', 'pyqtgraph', 'pyarrow') if name in sys.modules], flush=True)"
    before = (
        "import os, sys\nfrom viewer.ui.shell.main_window import MainWindow\n"
        f"MainWindow.showEvent = lambda self, event: ({report}, os._exit(0))"
    )
    assert run("--demo", before=before, QT_QPA_PLATFORM="offscreen").stdout.strip() == "['pyqtgraph']"
