import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the installer is for Linux")


@pytest.fixture
def app(tmp_path):
    folder = shutil.copytree(ROOT / "packaging/linux", tmp_path / "my $apps 100%")
    (folder / "ascend-viewer").touch()
    (folder / "ascend-viewer.svg").touch()
    return folder


def install(app, *arguments):
    """Returns the files in the home folder afterwards."""
    home = app.parent / "home"
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    subprocess.run(["sh", app / "install.sh", *arguments], env=environment, check=True, capture_output=True)
    return {path.name: path for path in home.rglob("*") if not path.is_dir()}


def test_it_adds_a_menu_entry_an_icon_and_the_command(app):
    files = install(app)
    assert set(files) == {"ascend-viewer", "ascend-viewer.desktop", "ascend-viewer.svg"}
    assert files["ascend-viewer"].readlink() == app / "ascend-viewer"
    lines = files["ascend-viewer.desktop"].read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if line.startswith("Exec=")] == [
        rf'Exec="{app.parent}/my \\$apps 100%%/ascend-viewer" %F'
    ]
    assert install(app, "--remove") == {}


def test_it_leaves_the_command_of_another_installation(app):
    other = app.parent / "home/.local/bin/ascend-viewer"
    other.parent.mkdir(parents=True)
    other.write_text("from pip")
    install(app)
    install(app, "--remove")
    assert other.read_text() == "from pip"
