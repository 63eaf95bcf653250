"""A summary is printed again from the cache only while nothing that it rests on has changed."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.cli.commands import run
from viewer import api
from viewer.demo import Scenario, generate
from viewer.store import summaries
from viewer.store.chips import write_chip
from viewer.store.records import read_record, write_record


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    generate(folder, Scenario(layers=1, requests=1, steps=4, images=False, stacks=False))
    return folder


@pytest.fixture
def rank(original, tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(summaries, "SMALLEST_BYTES", 0)
    monkeypatch.setattr(summaries, "SETTLED_NS", 0)
    return next(shutil.copytree(original, tmp_path / "run").glob("*_ascend_pt"))


@pytest.fixture
def openings(monkeypatch):
    calls, open_capture = [], api.open_capture
    monkeypatch.setattr(
        api, "open_capture", lambda *given, **named: calls.append(1) or open_capture(*given, **named)
    )
    return calls


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_it_is_printed_again_with_its_warnings_and_without_reading(rank, openings, capsys, options):
    printed = [(run("summary", rank, *options), *capsys.readouterr()) for _time in range(2)]
    assert printed[0] == printed[1]
    assert "simulated" in printed[1][2 - len(options)]
    assert len(openings) == 1


def test_that_needs_no_numpy(rank):
    assert run("summary", rank, "--json") == 0
    script = (
        "import sys; from viewer.cli.main import main; from viewer.store import summaries\n"
        "summaries.SMALLEST_BYTES = summaries.SETTLED_NS = 0\n"
        "sys.modules.update(numpy=None); main(sys.argv[1:])"
    )
    output = subprocess.check_output([sys.executable, "-c", script, "summary", rank, "--json"])
    assert json.loads(output)["ranks"][0]["slice_count"] > 0


def rewrite_with_the_same_size_and_time(rank):
    trace = next(rank.rglob("trace_view.json"))
    status = trace.stat()
    trace.write_bytes(trace.read_bytes().replace(b"MatMul", b"MulMat"))
    os.utime(trace, ns=(status.st_atime_ns, status.st_mtime_ns))


CHANGES = {
    "a file is rewritten": rewrite_with_the_same_size_and_time,
    "a file goes": lambda rank: next(rank.rglob("kernel_details.csv")).unlink(),
    "a file comes": lambda rank: (rank / "ASCEND_PROFILER_OUTPUT" / "analysis.db").touch(),
    "the record above changes": lambda rank: write_record(
        rank.parent, replace(read_record(rank.parent), label="x")
    ),
    "a chip is chosen": lambda rank: write_chip(rank, "910B3"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_noticed(rank, change):
    before = summaries.key_of(rank, ())
    assert before == summaries.key_of(rank, ())
    CHANGES[change](rank)
    assert summaries.key_of(rank, ()) not in (before, None)


def test_options_and_the_language_count(rank, monkeypatch):
    keys = {summaries.key_of(rank, options) for options in ((), ("910B3",))}
    monkeypatch.setattr(summaries, "language", lambda: "zh_CN")
    assert len({*keys, summaries.key_of(rank, ())}) == 3


def test_nothing_is_kept_where_a_change_could_go_unseen(rank, tmp_path, openings, monkeypatch):
    (line := tmp_path / "line.sh").write_text("vllm serve model")
    for _time in range(2):
        assert run("summary", rank, "--launch-line", f"@{line}") == 0
    assert len(openings) == 2
    (rank / "link").symlink_to(line)
    assert summaries.key_of(rank, ()) is None
    (rank / "link").unlink()
    monkeypatch.setattr(summaries, "SETTLED_NS", 3600 * 10**9)
    assert summaries.key_of(rank, ()) is None


def test_a_damaged_entry_is_made_again(rank, tmp_path, openings, capsys):
    assert run("summary", rank) == 0
    first = capsys.readouterr()
    for entry in (tmp_path / "cache" / "profiles").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert run("summary", rank) == 0
    assert (capsys.readouterr(), len(openings)) == (first, 2)
