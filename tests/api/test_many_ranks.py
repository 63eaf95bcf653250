"""Captures of many ranks, and ranks that do not fit in memory."""

import json
import os
import shutil
import sys
from types import SimpleNamespace

import proclimits
import psutil
import pytest

from tests.benchmarks.shapes import simulated_ranks
from tests.cli.commands import run
from viewer import api
from viewer.analysis import verdict
from viewer.api import loading
from viewer.present.summary import collect_warnings
from viewer.store import cache
from viewer.support import memory, workers
from viewer.support.notice import Notice

RANKS = 6
GB = 10**9


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    """Rank 4 is late."""
    folder = tmp_path_factory.mktemp("ranks")
    simulated_ranks(folder, RANKS)
    return folder


def headings(text):
    return [line.strip("= ") for line in text.splitlines() if line.startswith("== ")]


def test_the_summary_has_a_table_of_ranks_and_those_that_differ(ranks, capsys):
    assert run("summary", ranks) == 0
    text = capsys.readouterr().out
    assert "Verdict: The other ranks wait for rank 4" in text
    assert all(f"\n  Rank {number} " in text for number in range(RANKS))
    differing, typical = headings(text)
    assert (differing, typical.partition(",")[2]) == ("Rank 4, which differs", " which is typical")
    assert "like the typical one: 4." in text
    assert run("summary", ranks, "--all-ranks") == 0
    assert headings(capsys.readouterr().out) == [f"Rank {number}" for number in range(RANKS)]


def test_all_cores_give_what_one_gives(ranks, capsys, monkeypatch, tmp_path):
    assert run("summary", ranks, "--json") == 0
    alone = json.loads(capsys.readouterr().out)
    assert [rank["rank"] for rank in alone["ranks"]] == list(range(RANKS))
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(workers, "core_count", lambda: 2)
    monkeypatch.setattr(loading, "_RANKS_WORTH_A_WORKER", 2)
    monkeypatch.setattr(verdict, "_RANKS_WORTH_A_WORKER", 2)
    monkeypatch.setattr(verdict, "_SEARCHES_WORTH_A_WORKER", 2)
    read_here, searched_here, started = [], [], []
    find, start = verdict.find, workers.Worker.__init__
    monkeypatch.setattr(loading, "read_rank", read_here.append)
    monkeypatch.setattr(verdict, "find", lambda *given: searched_here.append(1) or find(*given))
    monkeypatch.setattr(workers.Worker, "__init__", lambda self: started.append(start(self)))
    assert run("summary", ranks, "--json") == 0
    assert json.loads(capsys.readouterr().out) == alone
    assert (read_here, len(started)) == ([], 6)  # two each to read, to find and to describe
    assert len(searched_here) <= 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
def test_more_ranks_open_than_the_limit_on_open_files_allowed(ranks):
    import resource

    api.open_capture(ranks).load_all()
    capture, limits = api.open_capture(ranks), resource.getrlimit(resource.RLIMIT_NOFILE)
    spare = [os.open(os.devnull, os.O_RDONLY) for _file in range(RANKS - 1)]
    for number in spare:
        os.close(number)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(spare) + 1, limits[1]))
    try:
        assert len(capture.load_all()) == RANKS
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_the_cache_is_not_listed_again_for_each_small_entry(monkeypatch, tmp_path):
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path))
    looks, trim = [], cache._trim
    monkeypatch.setattr(cache, "_trim", lambda *given, **named: looks.append(1) or trim(*given, **named))
    assert all(cache.store(f"key{number}", number) for number in range(20))
    assert len(looks) == 1


def test_warnings_of_one_kind_name_only_the_first_ranks():
    profiles = [
        SimpleNamespace(label=f"R{n}", simulated=False, record=None, notices=[Notice("Skew {n}.", n=n)])
        for n in range(5)
    ]
    profiles[-1].notices.append(Notice("Cut."))
    *named, rest = collect_warnings(profiles, most_alike=2)
    assert (named, "ranks: 3." in rest) == (["R0: Skew 0.", "R1: Skew 1.", "R4: Cut."], True)
    assert len(collect_warnings(profiles)) == 6


@pytest.fixture
def huge(ranks, tmp_path, monkeypatch):
    """The same ranks, of which the first claims to hold 40 GB."""
    capture = api.open_capture(shutil.copytree(ranks, tmp_path / "huge"))
    monkeypatch.setattr(loading, "text_size", lambda source: 40 * GB if source.number == 0 else 1000)
    monkeypatch.setenv(memory.MEMORY_VARIABLE, "8000")
    return capture


def test_a_trace_that_cannot_fit_is_refused_before_it_is_read(huge, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(loading, "read_rank", None)
        with pytest.raises(api.ViewerError) as refusal:
            huge.load(0)
    assert refusal.value.subject == str(huge.sources[0].path)
    assert refusal.value.cause == "Reading it needs about 20.0 GB of memory, and only 8.00 GB is available."
    assert "ASCEND_VIEWER_MEMORY_MB=20000." in refusal.value.remedy
    monkeypatch.setenv(memory.MEMORY_VARIABLE, "20000")
    assert huge.load(0).rank.number == 0


@pytest.mark.parametrize(("megabytes", "at_once"), [(100, 1), (1500, 2), (100_000, 4)])
def test_only_as_many_ranks_are_read_at_once_as_fit(monkeypatch, megabytes, at_once):
    monkeypatch.setenv(memory.MEMORY_VARIABLE, str(megabytes))
    monkeypatch.setattr(loading, "text_size", lambda source: GB // 2)
    monkeypatch.setattr(loading, "core_count", lambda: 64)
    assert loading.plan_reading([None] * 8)[0] == at_once


@pytest.mark.parametrize(("charged", "resident", "left"), [(3, 3, 1), (4, 1, 3), (2, 3, 2)])
def test_a_containers_limit_counts_but_not_the_files_that_it_has_read(monkeypatch, charged, resident, left):
    budget = proclimits.MemoryBudget(limit=4 * GB, used=charged * GB, available=(4 - charged) * GB)
    process = SimpleNamespace(info={"memory_info": SimpleNamespace(rss=resident * GB)})
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: budget)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=500 * GB))
    monkeypatch.setattr(psutil, "process_iter", lambda wanted: [process])
    assert memory.available_bytes() == left * GB
