"""`capture`, `pull` and `doctor` as a user runs them."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from tests.remote.helpers import is_whole
from viewer.cli.main import main
from viewer.cli.server_options import ServerOptions
from viewer.cli.terminal import Terminal
from viewer.store.folders import data_folder
from viewer.store.library import library_entries
from viewer.store.pending import pending_captures

QUICK = ["--requests", "2", "--max-tokens", "3", "--min-free-gb", "0", "--max-seconds", "60"]


@pytest.fixture
def run(capsys, private_home):
    def run(*arguments):
        """Returns the exit status, standard output and standard error."""
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        code = ending.value.code
        return (1, out, err + code) if isinstance(code, str) else (code, out, err)

    return run


@pytest.fixture
def ssh(sshd):
    return ["--ssh", sshd.target, "-i", sshd.key_file, "--host-key", sshd.fingerprint]


def test_doctor_saves_a_server_that_capture_then_uses(run, start_vllm, ssh, tmp_path, monkeypatch):
    vllm = start_vllm(flags=["--api-key", "from-the-variable"])
    monkeypatch.setenv("VLLM_API_KEY", "from-the-variable")

    _status, out, _err = run("doctor", vllm.url, *ssh, "--save-as", "lab")
    assert "ok       Profile routes" in out
    status, out, err = run("capture", "lab", "-o", tmp_path, *QUICK)

    assert (status, vllm.starts_and_stops) == (0, (1, 1))
    assert "Operators ran for" in out
    assert "Stop profiling…" in err
    assert is_whole(tmp_path, vllm)


def test_damaged_saved_servers_block_only_what_needs_them(run, vllm, tmp_path):
    (data_folder() / "servers.json").write_text("{damaged")

    status, _out, err = run("capture", vllm.url, "-o", tmp_path, *QUICK, "--no-summary")

    assert (status, is_whole(tmp_path, vllm)) == (0, True)
    assert "The saved servers are not used" in err
    assert run("doctor", vllm.url)[0] == run("pull", vllm.url)[0] == 0
    assert "Error: " + str(data_folder() / "servers.json") in run("capture", "lab", "-o", tmp_path)[2]
    assert (data_folder() / "servers.json").read_text() == "{damaged"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_a_capture_into_a_folder_whose_name_is_not_utf8(run, vllm, tmp_path):
    name = os.fsdecode("测试".encode("gbk"))

    status, out, _err = run("capture", vllm.url, "-o", tmp_path / name, "--label", name, *QUICK)

    assert (status, "测试" in out) == (0, True)
    assert [(entry.label, entry.exists) for entry in library_entries()] == [("测试", True)]


def test_a_failure_names_its_stage_cause_and_remedy(run, start_vllm, tmp_path):
    url = start_vllm(profile_dir=None).url

    status, _out, err = run("capture", url, "-o", tmp_path)

    assert status == 1
    assert f"Error: Check the server ({url}): Profiling is not enabled" in err
    assert "--profiler-config" in err
    assert run("doctor", url)[0] == 1


def test_an_unconfirmed_host_key_says_how_to_confirm_it(run, vllm, sshd, tmp_path):
    status, _out, err = run("capture", vllm.url, "-o", tmp_path, "--ssh", sshd.target)

    assert (status, f"--host-key {sshd.fingerprint}" in err) == (1, True)


@pytest.mark.parametrize(
    "wrong",
    [
        ["--requests", "1", "--seconds", "1"],
        ["--seconds", "0"],
        ["--max-seconds", "inf"],
        ["--ranks", "x"],
        ["--manual", "--image-size", "64"],
    ],
)
def test_wrong_usage(run, closed_port, tmp_path, wrong):
    assert run("capture", f"127.0.0.1:{closed_port}", "-o", tmp_path, *wrong)[0] == 2


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_sends_the_stop_and_a_crash_leaves_it_on_offer(run, vllm, tmp_path, ending):
    command = [
        sys.executable,
        "-m",
        "viewer",
        "capture",
        vllm.url,
        "-o",
        tmp_path,
        "--seconds",
        "100",
        "--min-free-gb",
        "0",
    ]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        vllm.wait_for("start")
        process.send_signal(getattr(signal, ending))
        err = process.stderr.read()

    (pending,) = pending_captures()
    if ending == "SIGKILL":
        assert vllm.starts_and_stops == (1, 0)
        assert "Profiling may be on" in run("capture", "--pending")[1]
        assert run("capture", "--collect", pending.id)[0] == 1
    else:
        assert (process.returncode, "Traceback" in err, f"--collect {pending.id}" in err) == (1, False, True)
    assert run("capture", "--stop", pending.id)[0] == 0
    assert run("capture", "--collect", pending.id, "--no-summary", "--min-free-gb", "0")[0] == 0
    assert vllm.starts_and_stops == (1, 1)
    assert is_whole(tmp_path, vllm)


def test_a_signal_cancels_even_while_the_interrupted_code_holds_the_lock_for_it(monkeypatch):
    held, cancelled = threading.Lock(), threading.Event()
    terminal = Terminal(ServerOptions())
    monkeypatch.setattr(terminal.progress, "cancel", lambda: held.acquire(timeout=20) and cancelled.set())

    with terminal, held:
        signal.raise_signal(signal.SIGINT)

    assert cancelled.wait(20)


def test_pull_lists_sizes_and_then_pulls(run, vllm, ssh, tmp_path):
    vllm.behave(ranks=2, inline=True)
    vllm.record_a_profile()

    status, out, _err = run("pull", *ssh, "--profile-dir", vllm.profile_dir)
    assert (status, out.count("to pull"), list(tmp_path.iterdir())) == (0, 2, [])
    assert "Choose from: 0, 1" in run("pull", vllm.url, "-o", tmp_path, "--ranks", "5")[2]
    status, _out, _err = run("pull", vllm.url, *ssh, "-o", tmp_path, "--run", out.split()[0], "--ranks", "1")

    assert status == 0
    assert [path.name for path in tmp_path.glob("*_ascend_pt")] == [vllm.rank_folders[1].name]


def test_doctor_on_paths(run, captures, vllm, tmp_path):
    vllm.record_a_profile()

    status, out, _err = run("doctor", captures / "mlp-cann91")
    assert (status, "Operator share" in out) == (0, True)
    assert run("doctor", tmp_path / "absent")[0] == 1
    status, _out, err = run("doctor", vllm.profile_dir)
    assert (status, "analys" in err) == (1, True)
