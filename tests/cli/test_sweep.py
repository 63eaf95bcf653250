"""The sweep command, and what opens its folder again."""

import csv
import json
from dataclasses import replace

import pytest

from tests.analysis.sweep.levels import level, sweep_of
from tests.released.command_line import run
from tests.standins.fixtures import *  # noqa: F403
from viewer.analysis.sweep.slo import parse_slo
from viewer.model.latency import latency_of
from viewer.store.sweeps import SWEEP_NAME, write_sweep


@pytest.fixture
def stored(tmp_path):
    hung = level(16, 4)
    hung = replace(
        hung, serving=replace(hung.serving, end_to_end=latency_of([1e9], [5e9]), unfinished_count=1)
    )
    sweep = sweep_of(level(2, 4), level(4, 4), level(8, 4), hung, slo=parse_slo(["ttft_p99=50ms"]))
    server = replace(sweep.server, url="http://secret-box:8000", flags={"--download-dir": "/home/alice/m"})
    write_sweep(tmp_path / "sweep", replace(sweep, label="<b>mine</b>", server=server))
    return tmp_path / "sweep"


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_the_plan_goes_to_the_terminal_and_the_json_to_scripts(start_vllm, tmp_path):
    vllm = start_vllm(slots=2, token_seconds=0.06)
    options = [
        "--concurrency",
        "2,4",
        "--requests",
        "8",
        "--max-tokens",
        "4",
        "--slo",
        "e2e_p50=60s",
        "--json",
    ]

    outcome = run("sweep", vllm.url, "-o", tmp_path, *options)

    result = json.loads(outcome.out)
    assert (outcome.status, result["schema"], result["best"]) == (0, 1, {"concurrency": 2})
    assert [(each["concurrency"], each["meets_slo"]) for each in result["levels"]] == [(2, True), (4, True)]
    assert [each["serving"]["output_tokens"] for each in result["levels"]] == [32, 32]
    assert result["findings"][0]["id"] == "batch_limit"
    assert outcome.err.index("At most 16 in all") < outcome.err.index("concurrency 2: ")
    assert json.loads(run("summary", tmp_path, "--json").out) == result


def test_a_sweep_that_errors_ended_prints_its_levels_and_fails(start_vllm, tmp_path):
    outcome = run("sweep", start_vllm(stream_error="always").url, "-o", tmp_path, "--no-warm-up", "--json")

    result = json.loads(outcome.out)
    assert (outcome.status, result["best"], result["interruption"]) == (1, None, "errors")


@pytest.mark.parametrize("options", ["--slo fast", "--concurrency 0", "--concurrency 1 --rate 1"])
def test_bad_options_are_refused_before_anything_is_sent(closed_port, tmp_path, options):
    assert run("sweep", f"http://127.0.0.1:{closed_port}", "-o", tmp_path, *options.split()).status == 2


def test_the_summary_marks_lower_bounds_and_thin_percentiles(stored):
    text = run("summary", stored / SWEEP_NAME).out

    assert "The best level within the SLO is concurrency 4: 400.0 tokens/s" in text
    assert "≥ 4.96 s*" in text
    assert "--max-num-seqs 8" in text


def test_levels_and_requests_export_as_csv(stored, tmp_path):
    run("export", stored, "-o", tmp_path / "levels.csv")
    run("export", stored, "-o", tmp_path / "requests.csv", "--table", "requests")

    levels, requests = rows_of(tmp_path / "levels.csv"), rows_of(tmp_path / "requests.csv")
    assert [(row["concurrency"], row["best"], row["ttft_p99_ns"]) for row in levels[1:3]] == [
        ("4", "True", "10000000"),
        ("8", "False", "120000000"),
    ]
    assert "e2e_p99" in levels[3]["at_least"]
    assert len(requests) == sum(int(row["request_count"]) for row in levels)


def test_the_report_keeps_text_as_text_and_can_be_anonymous(stored, tmp_path):
    run("report", stored, "-o", tmp_path / "plain.html")
    run("report", stored, "-o", tmp_path / "public.html", "--anonymous")

    plain, public = ((tmp_path / name).read_text(encoding="utf-8") for name in ("plain.html", "public.html"))
    assert "&lt;b&gt;mine" in plain
    assert plain.count('<circle class="is-better"') == 2
    assert all(word in plain and word not in public for word in ("secret-box", "alice", "mine&lt;"))


def test_an_export_never_replaces_the_record_and_a_newer_record_is_left_alone(stored):
    assert run("report", stored, "-o", stored / SWEEP_NAME).status == 1
    assert run("summary", stored).status == 0

    (stored / SWEEP_NAME).write_text('{"version": 2}')
    assert "newer release" in run("summary", stored).err
