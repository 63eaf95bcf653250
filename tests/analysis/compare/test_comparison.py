"""Comparisons of simulated captures, whose true differences are known, and of unlike real ones."""

from dataclasses import replace

import pytest

from tests.report.simulated import SMALL, side, simulate, vllm_result
from viewer.analysis.compare.breakdown import Per
from viewer.analysis.compare.comparison import compare
from viewer.analysis.compare.figure import Outcome
from viewer.analysis.compare.operators import Status
from viewer.demo import generate
from viewer.model.causes import ExecutionMode, Phase
from viewer.readers.sidecars.bench_results import read_bench_results
from viewer.support.units import MS


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return side(simulate(tmp_path_factory.mktemp("base")))


def changes(comparison):
    found = {key for key, figure in comparison.figures.items() if figure.change.is_real}
    for each in comparison.breakdowns:
        found |= {
            part.key for part in (*each.device, *each.host_phases, *each.idle_phases) if part.change.is_real
        }
        found |= {row.type for row in each.operators or () if row.status is not Status.SAME}
    return found


def part(parts, key):
    return next(each.change for each in parts if each.key == key)


@pytest.mark.parametrize(
    "other",
    [{}, {"requests": 6}, {"seed": 2}, {"seed": 3, "requests": 4}],
    ids=["self", "longer", "seed", "both"],
)
def test_the_same_load_shows_no_change(base, tmp_path, other):
    comparison = compare(base, side(simulate(tmp_path, **other)))
    assert changes(comparison) == set()
    assert comparison.verdict == "No change: every difference is within noise."
    assert (comparison.warnings, comparison.differences) == ([], [])
    assert comparison.findings.resolved == comparison.findings.new == []


def test_a_longer_run_with_pauses_is_not_slower(tmp_path):
    short, long = (side(simulate(tmp_path / str(count), requests=count, pause_ms=800)) for count in (2, 5))
    comparison = compare(short, long)
    assert comparison.figures["throughput"].change.relative < -0.2
    assert comparison.outcome is Outcome.SAME


def test_longer_answers_are_not_called_slower(base, tmp_path):
    comparison = compare(base, side(simulate(tmp_path, steps=30, requests=2)))
    assert (comparison.outcome, comparison.figures["e2e"].outcome) == (Outcome.SAME, Outcome.CHANGED)
    assert comparison.warnings == ["The load differs (output length: 8 before, 31 after)."]


def test_a_planted_stall_is_found_at_its_size(base, tmp_path):
    comparison = compare(base, side(simulate(tmp_path, seed=2, requests=3, plant={"gc": 5})))
    decode = comparison.breakdowns[0]
    assert comparison.outcome is Outcome.WORSE
    assert comparison.figures["decode_step"].change.difference == pytest.approx(5 * MS, rel=0.05)
    assert part(decode.device, "gc").after.value == pytest.approx(5 * MS, rel=0.02)
    # The first capture did not record collections, so it cannot be said to have had none.
    assert part(decode.device, "gc").before is None
    assert [finding.id for finding in comparison.findings.new] == ["garbage_collection"]


def test_a_planted_cause_is_the_only_part_that_moves(base, tmp_path):
    decode = compare(base, side(simulate(tmp_path, seed=2, plant={"sync": 4}))).breakdowns[0]
    assert [each.key for each in decode.device if each.change.is_real] == ["sync"]
    assert part(decode.device, "sync").difference == pytest.approx(4 * MS, rel=0.03)
    assert sum(each.change.after.value for each in decode.device) == pytest.approx(decode.total.after.value)


def test_a_slower_operator_is_found_at_its_size(base, tmp_path):
    comparison = compare(base, side(simulate(tmp_path, seed=2, requests=4, slow_operators={"SwiGlu": 2})))
    for breakdown in comparison.breakdowns:
        (moved,) = [row for row in breakdown.operators if row.status is not Status.SAME]
        assert (moved.type, moved.status) == ("SwiGlu", Status.SLOWER)
        assert moved.change.relative == pytest.approx(1, abs=0.06)


def test_a_slower_phase_is_found_at_its_size(base, tmp_path):
    slowed = replace(SMALL, slow_phases={Phase.SAMPLE: 3})
    truths = [generate(tmp_path / str(index), each) for index, each in enumerate((SMALL, slowed))]
    before, after = (truth.ranks[0].phase_host_ns[Phase.SAMPLE] / len(truth.steps) for truth in truths)
    phases = compare(base, side(tmp_path / "1")).breakdowns[0].host_phases
    assert [each.key for each in phases if each.change.is_real] == ["sample"]
    assert part(phases, "sample").difference == pytest.approx(after - before, rel=0.05)


def test_new_and_gone_operators(base, tmp_path):
    other = side(simulate(tmp_path, plant={"format": 1}))
    for pair, status in (((base, other), Status.NEW), ((other, base), Status.GONE)):
        assert {row.type: row.status for row in compare(*pair).breakdowns[0].operators}["TransData"] is status


def test_eager_against_graph_mode(tmp_path):
    eager = side(simulate(tmp_path / "eager", layers=8, requests=2))
    comparison = compare(
        eager, side(simulate(tmp_path / "graph", layers=8, requests=2, mode=ExecutionMode.FULL_GRAPH))
    )
    assert comparison.verdict.startswith("Faster: throughput")
    assert ("--enforce-eager", "", None) in [
        (each.name, each.before, each.after) for each in comparison.differences
    ]
    assert comparison.findings.resolved
    assert comparison.aligned[0].length > comparison.aligned[1].length


def test_other_batch_sizes_are_compared_per_token(tmp_path):
    load = {"batch": 8, "requests": 8, "images": False}
    small, large = (side(simulate(tmp_path / str(size), max_num_seqs=size, **load)) for size in (2, 8))
    comparison = compare(small, large)
    assert comparison.breakdowns[0].per is Per.TOKEN
    assert comparison.figures["decode_token"].outcome is Outcome.BETTER
    assert comparison.figures["decode_step"].outcome is not Outcome.WORSE
    assert "--max-num-seqs" in [each.name for each in comparison.differences]
    assert compare(small, large, Per.STEP).breakdowns[0].per is Per.STEP


def test_warns_when_model_load_or_profiler_differ(base, tmp_path):
    other = simulate(tmp_path, model=SMALL.model._replace(name="other"), prompt_tokens=900, stacks=False)
    warnings = "\n".join(compare(base, side(other)).warnings)
    for words in (
        "models differ",
        "prompt length: 300 before, 900 after",
        "Python stacks: on before, off after",
    ):
        assert words in warnings


def test_a_difference_within_the_spread_of_repeats_is_noise(tmp_path):
    paths = {scale: simulate(tmp_path / str(scale), host_scale=scale) for scale in (0.85, 1, 1.15, 1.1)}
    assert compare(side(paths[1]), side(paths[1.1])).outcome is Outcome.WORSE
    repeated = compare(side(paths[1], paths[0.85], paths[1.15]), side(paths[1.1]))
    assert repeated.outcome is Outcome.SAME
    assert len(repeated.figures["decode_step"].change.before.runs) == 3


def test_attached_results_take_the_place_of_the_record(base, tmp_path):
    before, after = (read_bench_results(vllm_result(tmp_path / "r.json", rate)) for rate in (100, 150))
    comparison = compare(replace(base, results=before), replace(base, results=after))
    assert comparison.verdict == "Faster: throughput went from 100.0 tokens/s to 150.0 tokens/s (+50.0%)."
    assert comparison.figures["e2e"].outcome is Outcome.NOT_RECORDED
    assert "not measured alike" in compare(base, replace(base, results=after)).warnings[-1]


@pytest.mark.parametrize(
    "name", ["train-text-level1", "train-csv-only-cann83", "vllm-cpu-host-only", "cuda-alexnet"]
)
def test_a_real_capture_equals_itself(captures, name):
    comparison = compare(side(captures / name), side(captures / name))
    assert (comparison.outcome, changes(comparison)) == (Outcome.SAME, set())
    assert comparison.figures["throughput"].outcome is Outcome.NOT_RECORDED


def test_against_a_host_only_trace_only_the_host_is_compared(base, captures):
    comparison = compare(base, side(captures / "vllm-cpu-host-only"))
    decode = comparison.breakdowns[0]
    assert comparison.figures["operator_share"].outcome is Outcome.NOT_RECORDED
    assert {each.outcome for each in decode.device} == {Outcome.NOT_RECORDED}
    assert part(decode.host_phases, "forward").difference is not None
    assert (decode.operators, comparison.findings) == (None, None)
    assert "The devices differ: NPU before, host only after." in comparison.warnings


def test_a_gpu_s_operators_are_not_called_new(captures):
    comparison = compare(side(captures / "mlp-cann91"), side(captures / "cuda-alexnet"))
    assert [(each.per, each.operators) for each in comparison.breakdowns] == [(Per.KERNEL, None)]
    assert "The devices differ: NPU before, GPU after." in comparison.warnings
