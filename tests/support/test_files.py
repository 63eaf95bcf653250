"""What is at a path stays what it was. The pipes and links here are the tests' own."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from viewer.support import files
from viewer.support.errors import ViewerError
from viewer.support.files import replacing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes, links and modes")


def write(path, **options):
    with replacing(path, **options) as temporary:
        temporary.write_text("new")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("old and longer")
    return tmp_path / "old"


@pytest.mark.parametrize("name", ["pipe", "link"])
def test_a_pipe_is_written_through(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(tmp_path / name)
        assert reader.read() == b"new"
    assert (tmp_path / name).is_fifo()


@pytest.mark.parametrize("target", ["old", "not yet there"])
def test_links_are_followed(tmp_path, old, target):
    (tmp_path / "inner").symlink_to(target)
    (tmp_path / "outer").symlink_to("inner")

    write(tmp_path / "outer")

    assert ((tmp_path / "outer").readlink(), (tmp_path / target).read_text()) == (Path("inner"), "new")


def test_a_hard_link_gets_the_new_content_unless_others_may_be_reading(tmp_path, old):
    (tmp_path / "twin").hardlink_to(old)
    write(old)
    assert (tmp_path / "twin").read_text() == "new"

    write(old, read_meanwhile=True)
    assert not old.samefile(tmp_path / "twin")


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_the_mode_and_owner_are_kept_and_the_draft_is_private(old, mode):
    old.chmod(mode)
    if os.geteuid() == 0:
        os.chown(old, 1234, 5678)
    os.utime(old, (0, 0))
    before = old.stat()

    with replacing(old) as temporary:
        assert temporary.stat().st_mode & 0o777 == 0o600

    after = old.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_mtime > 0


def test_a_new_file_has_the_usual_mode(tmp_path, old):
    write(tmp_path / "a" / "new")
    assert (tmp_path / "a" / "new").stat().st_mode == old.stat().st_mode


def test_a_file_mounted_into_a_container_is_written_in_place(old, monkeypatch):
    def busy(source, target):
        raise OSError(errno.EBUSY, "Device or resource busy")

    monkeypatch.setattr(files, "_rename", busy)
    write(old)
    assert old.read_text() == "new"


def test_the_name_of_an_open_file_keeps_appending(tmp_path, old):
    with old.open("a") as appending:
        (tmp_path / "stream").symlink_to(f"/dev/fd/{appending.fileno()}")
        write(tmp_path / "stream")
    assert old.read_text() == "old and longernew"


def test_a_folder_or_a_circle_of_links_gets_a_message(tmp_path):
    (tmp_path / "circle").symlink_to("circle")
    for path in (tmp_path, tmp_path / "circle"):
        with pytest.raises(ViewerError, match="could not be written"):
            write(path)
    assert [path.name for path in tmp_path.iterdir()] == ["circle"]


def test_the_next_write_removes_the_draft_of_a_killed_one_but_not_of_a_running_one(tmp_path):
    script = (
        "import sys, pathlib; from viewer.support.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write(tmp_path / "out")
        assert len(list(tmp_path.glob("*.tmp"))) == 1
        writer.kill()
        writer.wait()

    write(tmp_path / "out")

    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_writers_in_one_folder_leave_each_other_alone(tmp_path):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, (tmp_path / str(number) for number in range(40))))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"] * 40
