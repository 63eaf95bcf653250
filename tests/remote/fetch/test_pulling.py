"""Captures that are already on a server, and raw ones that are on this machine."""

import shutil
import sys
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.remote.helpers import User, is_whole, traces
from tests.standins.vllm import HERE
from viewer import api
from viewer.analysis.totals import totals
from viewer.releases.pasting import GivenLaunch
from viewer.remote.fetch import raw, transfer
from viewer.remote.fetch.outputs import State
from viewer.remote.fetch.pulling import browse, pull
from viewer.remote.observer import StageError
from viewer.remote.onserver import folders
from viewer.store.library import library_entries
from viewer.store.servers import Server
from viewer.support.errors import Cancelled


@pytest.fixture
def analysed(vllm):
    """The profile directory of a server that analysed one capture, reached without vLLM or SSH."""
    vllm.behave(inline=True)
    vllm.record_a_profile()
    return Server(profile_dir=str(vllm.profile_dir))


def test_browse_groups_ranks_and_pull_takes_the_chosen_ones(vllm, server, tmp_path):
    vllm.behave(ranks=2, inline=True)
    vllm.record_a_profile()
    vllm.behave(inline=False)
    vllm.record_a_profile()

    newest, oldest = browse(server, User())

    assert newest.name != oldest.name
    assert (newest.ranks, oldest.ranks) == ([0, 1], [0, 1])
    assert [(output.state, output.pull_size) for output in newest.outputs] == [(State.RAW, None)] * 2
    assert 0 < oldest.outputs[0].pull_size < oldest.outputs[0].size
    assert pull(server, newest, tmp_path, User(), ranks=[1]).record.outputs == (newest.outputs[1].name,)
    record = pull(server, newest, tmp_path, User(), label="again").record
    assert (len(record.outputs), len(vllm.events("analyse")), len(library_entries())) == (2, 4, 1)
    assert record.server.flags["--port"] == str(vllm.port)
    assert vllm.starts_and_stops == (2, 2)
    with pytest.raises(StageError, match="another capture"):
        pull(server, oldest, tmp_path, User())


@pytest.mark.parametrize("name", ["train-text-level1", "train-db-level1", "train-csv-only-cann83"])
def test_the_files_that_are_pulled_give_the_same_profile(captures, private_home, tmp_path, name):
    server = Server(profile_dir=str(captures / name))

    result = pull(server, browse(server)[0], tmp_path, ranks=browse(server)[0].ranks[:1])

    pulled, original = api.open_capture(result.path).load(), api.open_capture(captures / name).load()
    assert totals(pulled, None) == totals(original, None)
    assert len(pulled.rank.counters) == len(original.rank.counters)
    assert result.record.server.flags is None


def test_a_cancelled_pull_shows_no_part_of_a_trace_and_resumes(vllm, analysed, tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "CHUNK_BYTES", 1000)
    read, offsets, user = folders.read_chunk, [], User()

    def counting(path, offset, length, level):
        if path.endswith("trace_view.json"):
            offsets.append(offset)
            if offset == 2000:
                user.progress.cancel()
        return read(path, offset, length, level)

    monkeypatch.setattr(folders, "read_chunk", counting)
    (run,) = browse(analysed)
    with pytest.raises(Cancelled):
        pull(analysed, run, tmp_path, user, user.progress)
    assert (traces(tmp_path), (tmp_path / transfer.PARTIAL_FOLDER).is_dir()) == ([], True)
    monkeypatch.setattr(transfer, "CHUNK_BYTES", 10**6)

    assert is_whole(pull(analysed, run, tmp_path).path, vllm)
    assert offsets.count(0) == 1


def test_a_damaged_transfer_is_noticed(analysed, tmp_path, monkeypatch):
    read = folders.read_chunk
    monkeypatch.setattr(folders, "read_chunk", lambda offset, **rest: read(offset=offset + 1, **rest))

    with pytest.raises(StageError, match="differs from the file on the server"):
        pull(analysed, browse(analysed)[0], tmp_path)

    assert traces(tmp_path) == []


def test_odd_names_and_links_stay_inside_the_destination(vllm, analysed, tmp_path):
    folder = vllm.rank_folders[0].rename(vllm.profile_dir / "..\\..\\C:evil\n_ascend_pt")
    (folder / "ASCEND_PROFILER_OUTPUT" / "..\\..\\up.csv").write_text("x")
    (tmp_path / "private").write_text("not part of the capture")
    (folder / "ASCEND_PROFILER_OUTPUT" / "link.csv").symlink_to(tmp_path / "private")

    result = pull(analysed, browse(analysed)[0], tmp_path / "out", all_files=True)

    assert result.record.outputs == ("_._.._C_evil__ascend_pt",)
    names = [path.name for path in result.path.rglob("*.csv")]
    assert ("_._.._up.csv" in names, "link.csv" in names) == (True, False)


@given(st.text() | st.text("./\\: Cnul"))
def test_a_safe_name_is_one_plain_component_everywhere(name):
    safe = transfer.safe_name(name)

    for kind in (PurePosixPath, PureWindowsPath):
        assert kind("root", safe).parts == ("root", safe)
    assert safe.strip(". ")


def test_a_profile_that_is_still_running_is_left_alone(vllm, tmp_path):
    vllm.send("POST", "/start_profile")
    server = Server(url=vllm.url)

    with pytest.raises(StageError, match="never finished"):
        pull(server, browse(server)[0], tmp_path)

    assert (vllm.starts_and_stops, vllm.events("analyse")) == ((1, 0), [])


@pytest.fixture
def raw_folders(vllm, tmp_path):
    vllm.behave(ranks=2)
    vllm.record_a_profile()
    return sorted(shutil.move(vllm.profile_dir, tmp_path / "raw").iterdir())


def test_a_raw_capture_is_analysed_on_a_server_which_keeps_nothing(raw_folders, server, sshd, tmp_path):
    before = sorted((tmp_path / "raw").rglob("*"))

    result = raw.analyse_on_server(raw_folders, server, tmp_path / "out", User())

    assert [source.number for source in api.open_capture(result.path).sources] == [0, 1]
    assert sorted((tmp_path / "raw").rglob("*")) == before
    assert [path for path in (sshd.home / "tmp").rglob("*") if path.is_file()] == []


def test_a_raw_capture_is_analysed_here_in_a_subprocess(raw_folders, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(HERE / "site")
    monkeypatch.setenv("PYTHONPATH", str(HERE / "site"))
    monkeypatch.setenv("PATH", str(HERE / "bin"), prepend=":")

    result = raw.analyse_here(raw_folders)

    assert len(api.open_capture(result.path).load_all()) == 2
    assert "torch_npu" not in sys.modules


def test_without_the_extra_analysing_here_says_why(raw_folders, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)

    with pytest.raises(StageError, match=r"\[npu\] extra"):
        raw.analyse_here(raw_folders)


def test_a_given_launch_line_is_recorded_without_its_secrets(captures, private_home, tmp_path):
    server, user = Server(profile_dir=str(captures / "mlp-cann91")), User()
    user.given_launch = lambda: GivenLaunch("vllm serve m -ep --api-key SECRET", "0.18.0")

    recorded = pull(server, browse(server)[0], tmp_path, user).record.server

    assert recorded.flags == {"--model": "m", "--enable-expert-parallel": "", "--api-key": "***"}
    assert recorded.versions["vllm_ascend"] == "0.18.0"
