"""Several runs side by side, through the command."""

import json
from dataclasses import replace

import pytest

from tests.analysis.sweep.levels import level, sweep_of
from tests.released.command_line import printed_json, run
from tests.report.simulated import HOSTILE, edit_record, simulate
from viewer.analysis.sweep.slo import parse_slo
from viewer.model.causes import ExecutionMode
from viewer.store.sweeps import write_sweep


def swept(folder, slots, slo="ttft_p99=100ms", **flags):
    """A request takes 110 ms and gets 11 tokens, so a slot gives 100 tokens a second."""
    flags = {"--max-num-seqs": str(slots), "--dtype": "bfloat16", "--port": str(8000 + slots), **flags}
    sweep = sweep_of(*(level(load, slots) for load in (1, 2, 4, 8, 16)), slo=parse_slo([slo]), flags=flags)
    folder.mkdir(parents=True)
    write_sweep(folder, replace(sweep, label=f"seqs-{slots}"))
    return folder


@pytest.fixture(scope="module")
def sweeps(tmp_path_factory):
    root = tmp_path_factory.mktemp("sweeps")
    return [swept(root / str(slots), slots) for slots in (2, 8, 4)]


@pytest.fixture(scope="module")
def modes(tmp_path_factory):
    root = tmp_path_factory.mktemp("modes")
    chosen = ExecutionMode.EAGER, ExecutionMode.FULL_GRAPH, ExecutionMode.PIECEWISE
    return [simulate(root / mode, label=str(mode), mode=mode, layers=4, stacks=False) for mode in chosen]


def test_sweeps_stand_for_their_best_levels(sweeps):
    found = printed_json("compare", *sweeps)
    assert [each["figures"]["throughput"]["value"] for each in found["runs"]] == pytest.approx(
        [200, 800, 400]
    )
    assert [each["options"] for each in found["runs"]] == [{"--max-num-seqs": count} for count in "284"]
    assert found["best"] == 1
    assert "#2 seqs-8: The best level had 32 requests, too few to tell ttft_p99" in found["warnings"][1]
    assert found["verdict"] == (
        "The best is #2 seqs-8 at concurrency 8. Throughput is 800.0 tokens/s, ×4.0 against #1. "
        "What changed: --max-num-seqs 2 → 8."
    )


def test_all_sweeps_are_held_to_the_first_slo(sweeps, tmp_path):
    found = printed_json("compare", swept(tmp_path / "lax", 2, "ttft_p99=9s"), sweeps[2])
    assert found["slo"] == ["ttft_p99=9000ms"]
    assert "different SLOs" in found["warnings"][0]


def test_a_sweep_that_meets_no_slo_is_left_out_and_fails(sweeps, tmp_path):
    write_sweep(tmp_path, sweep_of(level(64, ttft_ms=500), slo=parse_slo(["ttft_p99=100ms"])))
    outcome = run("compare", sweeps[0], tmp_path, sweeps[2], "--fail-if", "throughput<1")
    assert outcome.status == 3
    assert outcome.out.startswith("The best is #3")
    assert "none meets the SLO" in outcome.out


@pytest.mark.parametrize(
    ("threshold", "failed"),
    [("ttft_p99>5ms", [True, True]), ("ttft_p99>100ms", [False, False]), ("throughput<500", [False, True])],
)
def test_a_threshold_holds_for_each_run_after_the_first(sweeps, threshold, failed):
    outcome = run("compare", *sweeps, "--json", "--fail-if", threshold)
    assert [(each["run"], each["failed"]) for each in json.loads(outcome.out)["thresholds"]] == [
        *enumerate(failed, 1)
    ]
    assert outcome.status == 3 * any(failed)


def test_a_figure_that_a_run_lacks_is_an_error(sweeps):
    outcome = run("compare", *sweeps, "--fail-if", "decode_step>1ms")
    assert outcome.status == 1
    assert "#2 seqs-8 does not record" in outcome.err


def test_options_of_a_pair_are_refused(sweeps):
    assert run("compare", *sweeps[:2], "--per", "step").status == 2


def test_captures_give_one_table_with_the_options_that_differ(modes):
    lines = run("compare", *modes).out.splitlines()
    assert lines[0].startswith("The best is #2 full_graph")
    rows = {line.split("  ")[1]: line.split() for line in lines if line.startswith("  ")}
    assert rows["--enforce-eager"][1:] == ["set", "not", "set", "not", "set"]
    assert {"Time to first token p99", "Typical decode step"} < set(rows)
    assert "--max-num-seqs" not in rows


def test_a_run_with_another_load_does_not_upset_the_ranking(sweeps, modes):
    found = printed_json("compare", *sweeps, modes[0])
    assert (found["best"], found["decided_by"]) == (1, "throughput")
    assert found["verdict"].endswith("Left out for a different load: #4 eager.")


def test_like_captures_have_no_best(modes):
    found = printed_json("compare", *[modes[0]] * 3)
    assert (found["best"], found["options"]) == (None, [])


def test_a_run_whose_requests_failed_does_not_win(modes, tmp_path):
    def fail(record):
        record["profiled"] |= {"tokens_per_second": 1e6, "failed_count": 1}

    failing = edit_record(simulate(tmp_path, layers=1, stacks=False), fail)
    assert printed_json("compare", *modes[:2], failing)["best"] == 1


def test_speculation_without_counters_has_no_best(shared):
    before, after = (shared / "cases/mtp-compare-says-faster" / name for name in ("before", "after"))
    found = printed_json("compare", before, after, before)
    assert found["best"] is None
    assert "accepted tokens" in found["verdict"]


def test_the_report_draws_every_run_and_can_be_anonymous(sweeps, modes, tmp_path):
    private = swept(
        tmp_path / "private", 16, **{"--chat-template": "/home/secret-user/t.jinja", "--x": HOSTILE}
    )
    page = tmp_path / "runs.html"
    assert run("compare", sweeps[0], private, modes[0], "-o", page).status == 0
    text = page.read_text(encoding="utf-8")
    assert (text.count("<polyline"), "secret-user" in text, HOSTILE in text) == (3, True, False)
    assert run("compare", sweeps[0], private, modes[0], "-o", page, "--anonymous").status == 0
    text = page.read_text(encoding="utf-8")
    assert ("--max-num-seqs" in text, "secret-user" in text, "seqs-16" in text) == (True, False, False)
    assert run("compare", *sweeps, "-o", sweeps[0] / "sweep_record.json").status == 1


def test_a_pause_between_requests_is_no_cost_of_a_step(modes):
    figures = printed_json("compare", *modes)["runs"][0]["figures"]
    assert figures["decode_token"]["value"] == pytest.approx(figures["decode_step"]["value"], rel=0.04)
