"""The tables of all ranks come first and give a verdict. The traces follow, at once or later."""

import shutil
from dataclasses import replace

import pytest

from tests.released.command_line import run as command_line
from tests.remote.helpers import User, is_whole, through, traces
from viewer import api
from viewer.demo import DEMO, generate
from viewer.remote.fetch.pace import Pace
from viewer.remote.fetch.pulling import browse, pull
from viewer.remote.observer import StageError
from viewer.remote.onserver import folders
from viewer.remote.recovery import collect_pending
from viewer.store.library import library_entries
from viewer.store.pending import pending_captures
from viewer.store.records import read_record
from viewer.store.servers import Server
from viewer.support.errors import Cancelled

LATE = replace(DEMO, layers=2, requests=1, steps=6, images=False, late_ms=20)


@pytest.fixture(scope="module")
def three_ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    generate(folder, replace(LATE, ranks=3, late_rank=1))
    return folder


@pytest.fixture
def there(three_ranks, private_home):
    server = Server(profile_dir=str(three_ranks))
    return server, browse(server)[0]


def ranks_with_traces(folder):
    return [source.number for source in api.open_capture(folder).sources if source.traces]


def test_over_a_slow_link_the_late_rank_is_named_before_a_fifth_has_moved(sshd, start_relay, tmp_path):
    generate(tmp_path / "there", replace(LATE, ranks=8, late_rank=5))
    link, user, here, seen = start_relay(sshd.port), User(), tmp_path / "here", []
    link.bytes_per_second = 1_000_000
    server = Server(ssh=through(link, sshd), key_file=str(sshd.key_file), profile_dir=str(tmp_path / "there"))
    user.on_landing = lambda arrival: seen.append((link.bytes_down, ranks_with_traces(here)))

    result = pull(server, browse(server, user)[0], here, user, user.progress)

    print(f"The verdict came after {seen[0][0]:,} of {link.bytes_down:,} bytes")
    assert "wait for rank 5 (provisional)" in user.arrivals[0].verdict
    assert seen[0][0] < link.bytes_down / 5
    assert [ranks for _moved, ranks in seen[:3]] == [[], [5], [0, 5]]
    assert any("B/s, about" in text for text in user.texts)
    assert traces(here) == traces(tmp_path / "there")
    assert (result.record.unfetched, result.pending_id, pending_captures()) == ((), None, [])


def test_a_stopped_pull_opens_says_what_it_lacks_and_is_collected_later(there, three_ranks, tmp_path):
    user = User()
    user.on_landing = lambda arrival: arrival.verdict or user.progress.cancel()

    with pytest.raises(Cancelled):
        pull(*there, tmp_path, user, user.progress, label="slow link")

    summary = api.open_capture(tmp_path).summary()
    assert summary["verdict"] == {
        **summary["verdict"],
        "finding": "late_rank",
        "rank": 1,
        "provisional": True,
    }
    assert any("still on the server: 0, 2." in warning for warning in summary["warnings"])
    # The others' hosts are not known yet, so nothing can be said to differ from them.
    assert not any(
        word in summary["findings_across_ranks"][0]["evidence"] for word in ("Phase", "On that rank")
    )
    assert [entry.label for entry in library_entries()] == ["slow link"]
    result = collect_pending(*pending_captures(), User())
    assert (traces(tmp_path), result.record.label) == (traces(three_ranks), "slow link")
    assert (api.open_capture(tmp_path).summary()["verdict"]["provisional"], pending_captures()) == (False, [])


def test_a_pull_stopped_among_the_tables_says_that_ranks_are_absent(there, tmp_path):
    user = User()
    user.on_text = lambda text: read_record(tmp_path) and user.progress.cancel()

    with pytest.raises(Cancelled):
        pull(*there, tmp_path, user, user.progress)

    assert any("not been pulled yet: 2 of 3" in str(notice) for notice in api.open_capture(tmp_path).notices)


def test_one_trace_can_be_fetched_and_the_others_stay_pending(there, three_ranks, tmp_path):
    first = pull(*there, tmp_path, tables_only=True)
    assert (traces(tmp_path), len(first.record.unfetched)) == ([], 3)
    assert len(list(tmp_path.rglob("communication.json"))) == 3

    assert pull(*there, tmp_path, ranks=[1]).pending_id == first.pending_id
    assert collect_pending(*pending_captures(), ranks=[2]).pending_id == first.pending_id
    assert ranks_with_traces(tmp_path) == [1, 2]

    assert collect_pending(*pending_captures()).pending_id is None
    assert traces(tmp_path) == traces(three_ranks)


def test_traces_that_were_copied_in_by_hand_count(there, three_ranks, tmp_path):
    pull(*there, tmp_path, tables_only=True)
    for folder in three_ranks.glob("*_ascend_pt"):
        shutil.copytree(folder, tmp_path / folder.name, dirs_exist_ok=True)

    capture = api.open_capture(tmp_path)

    assert (capture.record.unfetched, capture.notices) == ((), ())


def test_if_every_trace_fails_so_does_the_pull_and_the_tables_stay(there, tmp_path, monkeypatch):
    read = folders.read_chunk

    def damaging(path, offset, **rest):
        return read(path, offset + path.endswith("trace_view.json"), **rest)

    monkeypatch.setattr(folders, "read_chunk", damaging)
    with pytest.raises(StageError, match="differs from the file"):
        pull(*there, tmp_path)

    assert (len(api.open_capture(tmp_path).sources), traces(tmp_path), len(pending_captures())) == (3, [], 1)


def test_a_database_export_comes_whole_and_says_so(captures, private_home, tmp_path):
    server, user = Server(profile_dir=str(captures / "train-db-level0")), User()

    result = pull(server, browse(server)[0], tmp_path, user, tables_only=True)

    assert user.warned("comes whole")
    assert (result.record.unfetched, result.pending_id) == ((), None)


@pytest.mark.usefixtures("left_unopened")
def test_a_capture_of_tables_only_keeps_its_record_and_stops_once(vllm, tmp_path):
    server = Server(url=vllm.url)
    first = User().capture(server, tmp_path, tables_only=True)
    assert (traces(tmp_path), [each.id for each in pending_captures()]) == ([], [first.pending_id])

    result = pull(server, browse(server)[0], tmp_path)

    assert is_whole(tmp_path, vllm)
    assert (result.record.profiled.output_tokens, vllm.starts_and_stops, pending_captures()) == (
        8,
        (1, 1),
        [],
    )


def test_the_command_gives_the_verdict_and_the_way_to_the_rest(there, three_ranks, tmp_path):
    done = command_line("pull", "--profile-dir", three_ranks, "-o", tmp_path, "--tables-only")

    (pending,) = pending_captures()
    assert "Verdict: The other ranks wait for rank 1 (provisional)" in done.out
    assert f"ascend-viewer capture --collect {pending.id}" in done.out


def test_the_time_left_follows_the_recent_rate_and_ignores_what_was_resumed():
    pace = Pace(1000 * 10**6, iter([0, 10, 40, 50, 65]).__next__)
    pace.skip(400 * 10**6)
    assert pace.outlook() == ""

    pace.advance(100 * 10**6)
    assert pace.described("{done} of {total}.") == "500 MB of 1.00 GB. 10.0 MB/s, about 50 s left."

    for megabytes in (75, 10, 15):
        pace.advance(megabytes * 10**6)
    assert pace.outlook() == "1.00 MB/s, about 7 min left."
