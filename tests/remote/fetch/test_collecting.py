"""What follows the stop: empty output, failed analyses, dropped connections and full disks."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.remote.helpers import User, is_whole, reach, through
from tests.standins.vllm import HERE
from viewer import api
from viewer.remote.fetch import transfer
from viewer.remote.observer import Stage, StageError
from viewer.remote.options import Load, LoadKind
from viewer.remote.recovery import collect_pending
from viewer.store.pending import pending_captures
from viewer.store.servers import Server

pytestmark = pytest.mark.usefixtures("left_unopened")


@pytest.fixture
def small_disk(tmp_path_factory):
    """A real file system of 4 MB, in a mount namespace that ends with the test."""
    mount = tmp_path_factory.mktemp("disk")
    script = 'mount -t tmpfs -o size=4m small "$0" && echo ready && read done'
    command = ["sh", "-c", 'exec unshare --map-root-user --mount sh -c "$0" "$1"', script, mount]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs a private mount namespace")
        yield Path(f"/proc/{holder.pid}/root{mount}")


def test_empty_output_is_an_error_and_not_the_previous_capture(vllm, server, tmp_path):
    vllm.behave(inline=True)
    vllm.record_a_profile()
    vllm.behave(no_output=True)

    with pytest.raises(StageError, match="wrote no new output") as caught:
        User().capture(server, tmp_path)

    assert caught.value.stage is Stage.FIND
    assert (list(tmp_path.iterdir()), pending_captures(), vllm.starts_and_stops) == ([], [], (2, 2))


def test_analyse_failing_with_status_0_is_caught_and_can_be_tried_again(vllm, server, tmp_path):
    vllm.behave(failing_ranks=[0])

    with pytest.raises(StageError, match="Failed to export CANN") as caught:
        User().capture(server, tmp_path)

    (folder,) = vllm.rank_folders
    (pending,) = pending_captures()
    assert caught.value.stage is Stage.ANALYSE
    assert f"--collect {pending.id}" in caught.value.remedy
    assert (folder / "ASCEND_PROFILER_OUTPUT" / "analyse.done").exists()
    (folder / "ASCEND_PROFILER_OUTPUT" / "my notes.txt").write_text("keep")
    vllm.behave(failing_ranks=[])
    result = collect_pending(pending, User(), min_free_bytes=0)
    assert is_whole(result.path, vllm)
    assert result.record.profiled.output_tokens == 8
    assert [path.read_text() for path in folder.rglob("my notes.txt")] == ["keep"]
    assert vllm.starts_and_stops == (1, 1)


def test_one_bad_rank_does_not_lose_the_others(vllm, server, tmp_path):
    vllm.behave(ranks=3, failing_ranks=[1])
    user = User()

    result = user.capture(server, tmp_path)

    assert [source.number for source in api.open_capture(result.path).sources] == [0, 2]
    assert user.warned(vllm.rank_folders[1].name)
    vllm.behave(failing_ranks=[])
    again = collect_pending(pending_captures()[0], User(), min_free_bytes=0)
    assert (len(again.record.outputs), again.record.warnings, again.pending_id) == (3, (), None)
    assert sorted(event["rank"] for event in vllm.events("analyse")) == [0, 1, 1, 2]


def test_without_msprof_the_failure_says_so_and_the_capture_stays_pending(start_vllm, sshd, tmp_path):
    vllm = start_vllm(msprof=False)

    with pytest.raises(StageError, match="msprof"):
        User().capture(reach(vllm, sshd), tmp_path)

    assert (list(tmp_path.iterdir()), len(pending_captures())) == ([], 1)


def test_a_python_that_finds_msprof_by_itself_may_analyse(start_vllm, tmp_path):
    vllm, python = start_vllm(msprof=False), tmp_path / "python"
    python.write_text(f'#!/bin/sh\nPATH="{HERE}/bin:$PATH" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)

    result = User().capture(Server(url=vllm.url, python=str(python)), tmp_path / "out")

    assert is_whole(result.path, vllm)


def test_an_analysis_survives_a_cut_connection(vllm, sshd, start_relay, tmp_path):
    network = start_relay(sshd.port)
    vllm.hold("analyse")
    user = User()

    def cut_then_mend(text):
        if text.startswith("Analysing") and not network.cuts:
            vllm.wait_for("analyse")
            network.go_down()
        elif "Reconnecting" in text and network.is_down:
            network.is_down = False
        elif text.startswith("Analysing") and not network.is_down:
            user.on_text = lambda text: None
            vllm.release("analyse")

    user.on_text = cut_then_mend
    result = user.capture(reach(vllm, sshd, ssh=through(network, sshd)), tmp_path)

    assert (network.cuts, len(vllm.events("analyse")), vllm.starts_and_stops) == (1, 1, (1, 1))
    assert is_whole(result.path, vllm)


def test_a_transfer_is_compressed_and_survives_a_cut_connection(
    captures, vllm, sshd, start_relay, tmp_path, monkeypatch
):
    monkeypatch.setattr(transfer, "CHUNK_BYTES", 50_000)
    network = start_relay(sshd.port)

    def cut_half_way():
        network.bytes_down, network.cut_after_bytes = 0, 20_000

    result = User(at={Stage.PULL: cut_half_way}).capture(
        reach(vllm, sshd, ssh=through(network, sshd)), tmp_path
    )

    assert (network.cuts, vllm.starts_and_stops) == (1, (1, 1))
    assert is_whole(result.path, vllm)
    assert network.bytes_down < sum(path.stat().st_size for path in tmp_path.rglob("*")) / 5
    assert not (tmp_path / transfer.PARTIAL_FOLDER).exists()


def test_too_little_free_disk_refuses_the_start(vllm, server, tmp_path):
    with pytest.raises(StageError, match="Free some space"):
        User().capture(server, tmp_path, min_free_bytes=10**18)

    assert vllm.starts_and_stops == (0, 0)


def test_a_disk_that_fills_ends_the_profile_and_keeps_the_raw_data(small_disk, start_vllm, sshd, tmp_path):
    vllm = start_vllm(profile_dir=small_disk)
    user = User(at={Stage.PROFILE: lambda: (small_disk / "filler").write_bytes(bytes(3_500_000))})

    with pytest.raises(StageError, match="too little to analyse"):
        user.capture(reach(vllm, sshd), tmp_path, Load(LoadKind.TIMER, seconds=60), min_free_bytes=10**6)

    assert user.warned("ended early")
    assert vllm.starts_and_stops == (1, 1)
    assert pending_captures()[0].instances[0].outputs == (vllm.rank_folders[0].name,)
    assert (vllm.rank_folders[0] / "FRAMEWORK" / "torch.op_range").exists()


def test_a_full_disk_here_leaves_the_capture_to_collect_elsewhere(small_disk, vllm, server, tmp_path):
    def fill():
        with pytest.raises(OSError, match="No space"):
            (small_disk / "filler").write_bytes(bytes(5_000_000))

    with pytest.raises(StageError, match="still on the server"):
        User(at={Stage.PULL: fill}).capture(server, small_disk / "out")

    assert not list(small_disk.glob("out/*_ascend_pt"))
    result = collect_pending(pending_captures()[0], User(), destination=tmp_path)
    assert is_whole(result.path, vllm)
    assert vllm.starts_and_stops == (1, 1)
