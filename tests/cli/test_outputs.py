"""Where `-o` writes. The pipes and links here are the tests' own."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.commands import run
from tests.readers.samples import OUTPUT, fingerprint, worker

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes and links")
STARTS = {"export": b"\xef\xbb\xbf", "report": b"<!doctype html", "compare": b"<!doctype html"}


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return worker(tmp_path_factory.mktemp("capture") / "w_ascend_pt")


def writing(command, capture):
    return [command, *[capture] * (2 if command == "compare" else 1), "-o"]


@pytest.mark.parametrize("command", STARTS)
def test_a_dash_is_standard_output_and_holds_the_file_alone(command, capture, capsysbinary, monkeypatch):
    monkeypatch.chdir(capture)
    before = fingerprint(capture)

    assert run(*writing(command, capture), "-") == 0

    printed = capsysbinary.readouterr().out.lower()
    assert printed.startswith(STARTS[command])
    assert printed.rstrip().endswith(b"</html>") or b"wrote" not in printed
    assert fingerprint(capture) == before


@pytest.mark.parametrize("command", STARTS)
def test_a_pipe_stays_a_pipe_and_its_reader_gets_the_file(command, capture, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as thread, os.fdopen(os.open(pipe, os.O_RDWR), "wb") as keeper:
        reader = pipe.open("rb")
        read = thread.submit(reader.read)
        status = run(*writing(command, capture), pipe)
        keeper.close()
    reader.close()

    assert (status, pipe.is_fifo()) == (0, True)
    assert read.result().lower().startswith(STARTS[command])


def test_markdown_to_standard_output(capture, capsys):
    assert run("report", capture, "--markdown", "-o", "-") == 0
    assert capsys.readouterr().out.startswith("#")


@pytest.mark.parametrize(
    "arguments", [["capture"], ["pull"], ["sweep", "x"], ["compare", "a", "b", "--json"]]
)
def test_what_cannot_go_to_standard_output_is_refused_at_once(arguments, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run(*arguments, "-o", "-") == 2
    assert "standard output" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_no_link_leads_into_the_capture(capture, tmp_path, link):
    getattr(tmp_path / "out.csv", link)(capture / OUTPUT / "kernel_details.csv")
    assert "lies in the capture" in run("export", capture, "-o", tmp_path / "out.csv")


def test_a_reader_that_leaves_early_gets_no_traceback(capture):
    command = [sys.executable, "-m", "viewer", "export", capture, "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (MemoryError(), "too little memory"),
        (OSError(errno.ENOMEM, "Cannot allocate memory"), "too little memory"),
        (RuntimeError("can't start new thread"), "too little memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left"),
    ],
)
def test_a_machine_that_runs_out_gets_a_message(capture, monkeypatch, failure, said):
    def fail(*arguments):
        raise failure

    monkeypatch.setattr("viewer.api.Capture.load_all", fail)
    assert said in run("summary", capture)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
@pytest.mark.parametrize(("megabytes", "status"), [(70, 1), (200, 1), (245, 1), (600, 0)])
def test_a_real_limit_on_memory_ends_in_a_message_or_a_result(capture, megabytes, status):
    script = f'ulimit -v {megabytes}000 && exec "$@"'
    command = ["sh", "-c", script, "sh", sys.executable, "-m", "viewer", "summary", capture]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)
    assert ("Out of memory" in done.stderr) == bool(status)
