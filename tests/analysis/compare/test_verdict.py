"""Stalls, dummy batches, speculation and options in the verdict, on sketches whose times are known."""

from dataclasses import replace

import pytest

from tests.analysis.sketches import DECODE, DUMMY
from tests.analysis.steps.deployments import Batch, profile_of
from tests.report.simulated import side, vllm_result
from viewer.analysis.compare.comparison import compare
from viewer.analysis.compare.figure import Outcome
from viewer.analysis.compare.serving import estimates_of
from viewer.analysis.compare.side import Side
from viewer.analysis.compare.thresholds import judge, parse_threshold
from viewer.model.latency import latency_of
from viewer.model.record import CaptureRecord, MetricsSample, ServerRecord, ServingFigures
from viewer.present.comparison_content import comparison_content
from viewer.readers.sidecars.bench_results import read_bench_results
from viewer.support.units import MS

STEP, DRAFTING = Batch(DECODE, 4, 4), Batch(DECODE, 12, 4)


@pytest.fixture(scope="module")
def sketch(tmp_path_factory):
    return lambda plan, **options: profile_of(tmp_path_factory.mktemp("side"), plan, stacks=True, **options)


@pytest.fixture(scope="module")
def plain(sketch):
    return sketch((STEP,) * 12)


@pytest.fixture(scope="module")
def drafting(sketch):
    """A step takes about 1.45 times as long, and verifies three tokens for each request."""
    return sketch((DRAFTING,) * 12, drafts=2)


def compared(*profiles):
    return compare(*(Side("side", [[profile]]) for profile in profiles))


def recorded(profile, **fields):
    return replace(profile, record=CaptureRecord(**fields))


def accepting(profile, accepted):
    counters = [(1000, 2000, 1900), (1100, 2200, 1900 + accepted)]
    names = ("spec_drafts", "spec_draft_tokens", "spec_accepted_tokens")
    return recorded(
        profile, metrics=tuple(MetricsSample(0, **dict(zip(names, each, strict=True))) for each in counters)
    )


@pytest.fixture(scope="module")
def stalled(sketch):
    return sketch((*[STEP] * 5, STEP._replace(stall_us=80_000), *[STEP] * 6))


def test_one_stall_is_not_a_slower_server(plain, stalled):
    slow, fast = (ServingFigures(tokens_per_second=rate) for rate in (400, 1000))
    comparison = compared(recorded(plain, profiled=fast), recorded(stalled, profiled=slow))
    assert comparison.verdict.startswith("Steady speed is unchanged.")
    assert "no stall before, and 1 stall of 80" in comparison.verdict
    assert comparison.figures["decode_token"].outcome is Outcome.SAME
    assert not [part for part in comparison.breakdowns[0].device if part.change.is_real]


def test_stalls_that_recur_count_against_throughput(plain, sketch):
    freezing = sketch((STEP, STEP, STEP._replace(stall_us=30_000), STEP, STEP) * 3)
    slow, fast = (ServingFigures(tokens_per_second=rate) for rate in (400, 1000))
    comparison = compared(recorded(plain, profiled=fast), recorded(freezing, profiled=slow))
    assert (comparison.outcome, comparison.circumstances.stalls[1].count) == (Outcome.WORSE, 3)


def test_lost_steps_are_not_slow_steps(plain, sketch):
    comparison = compared(plain, sketch((STEP,) * 12, lost=(4, 5, 6)))
    assert not [part for part in comparison.breakdowns[0].device if part.change.is_real]
    assert comparison.outcome is Outcome.SAME


def test_dummy_batches_give_no_output(plain, sketch):
    comparison = compared(plain, sketch((*[STEP] * 6, *[Batch(DUMMY)] * 20)))
    assert comparison.figures["decode_token"].outcome is Outcome.SAME
    assert comparison.breakdowns[0].steps == (12, 6)
    assert "After: 20 dummy batches served no request" in comparison.warnings[0]


def test_a_rank_that_served_is_compared(plain, sketch):
    assert Side("job", [[sketch((Batch(DUMMY),) * 4), plain]]).profile is plain


@pytest.mark.parametrize("turned_on", [True, False])
def test_speculation_without_counters_gives_no_verdict(plain, drafting, turned_on):
    comparison = compared(*[plain, drafting][:: 1 if turned_on else -1])
    assert comparison.outcome is Outcome.NOT_RECORDED
    assert "rests on the accepted tokens" in comparison.verdict
    assert "keeps 1.4 of the 3 tokens" in comparison.verdict
    assert comparison.figures["decode_token"].outcome is Outcome.NOT_RECORDED


@pytest.mark.parametrize(
    ("accepted", "kept", "outcome"), [(10, 1.1, Outcome.WORSE), (150, 2.5, Outcome.BETTER)]
)
def test_accepted_tokens_are_the_output(plain, drafting, accepted, kept, outcome):
    comparison = compared(plain, accepting(drafting, accepted))
    step, token = (comparison.figures[key].change.after.value for key in ("decode_step", "decode_token"))
    assert token == pytest.approx(step / (4 * kept), rel=0.02)
    assert comparison.outcome is outcome


def test_counters_that_fell_tell_nothing(plain, drafting):
    assert compared(plain, accepting(drafting, -500)).outcome is Outcome.NOT_RECORDED


def test_speculation_that_cannot_pay_is_slower(plain, sketch):
    comparison = compared(plain, sketch((DRAFTING,) * 6, drafts=2, host_us=400))
    assert comparison.verdict.startswith("Slower, however many drafted tokens were accepted")


def test_like_speculation_is_compared_by_its_steps(drafting, sketch):
    comparison = compared(drafting, sketch((DRAFTING,) * 6, drafts=2, host_us=50))
    assert comparison.outcome is Outcome.BETTER
    assert comparison.verdict.endswith("which is unknown.")


def test_the_case_of_mtp_has_no_verdict(shared):
    comparison = compare(
        *(side(shared / "cases/mtp-compare-says-faster" / name) for name in ("before", "after"))
    )
    assert "keeps 2.6 of the 4 tokens" in comparison.verdict
    assert "faster" not in comparison.verdict.lower()


@pytest.mark.parametrize("host_us", [100, 11], ids=["host-bound", "device-bound"])
def test_slower_kernels_do_not_make_a_better_share(sketch, host_us):
    comparison = compared(*(sketch((STEP,) * 6, kernel_us=us, host_us=host_us) for us in (10, 30)))
    share = comparison.figures["operator_share"]
    assert (share.change.difference > 0.1, share.outcome) == (True, Outcome.CHANGED)
    assert comparison.outcome is Outcome.WORSE or "the kernels' time went from" in comparison.verdict


def test_less_idle_time_makes_a_better_share(plain, sketch):
    assert (
        compared(plain, sketch((STEP,) * 6, host_us=20)).figures["operator_share"].outcome is Outcome.BETTER
    )


def test_the_verdict_names_the_options_and_keys_that_changed(plain):
    config = '{"cudagraph_mode": "%s", "pass_config": {"fuse": true}}'
    before = {
        "--enforce-eager": "",
        "--port": "1",
        "--compilation-config": config % "NONE",
        "--x": '{"a":1,"b":2}',
    }
    after = {"--port": "2", "--compilation-config": config % "FULL", "--x": '{"b": 2, "a": 1}'}
    servers = ServerRecord(flags=before), ServerRecord(flags=after, environment={"TASK_QUEUE_ENABLE": "1"})
    assert compared(*(recorded(plain, server=server) for server in servers)).verdict.endswith(
        "What changed: --compilation-config.cudagraph_mode NONE → FULL; --enforce-eager removed; "
        "TASK_QUEUE_ENABLE=1 added."
    )


def served(profile, times_ms, unfinished_ms=()):
    latency = latency_of([ms * MS for ms in times_ms], [ms * MS for ms in unfinished_ms])
    count, left = len(times_ms) + len(unfinished_ms), len(unfinished_ms)
    figures = ServingFigures(request_count=count, unfinished_count=left, time_to_first_token=latency)
    return recorded(profile, unprofiled=figures)


def test_percentiles_are_compared_and_limited(plain):
    comparison = compared(served(plain, [40] * 990 + [45] * 10), served(plain, [40] * 980 + [90] * 20))
    assert "“Time to first token p99” went from 40.0 ms to 90.0 ms" in comparison.verdict
    limits = {"ttft_p99>80ms": True, "ttft_p99>100ms": False, "TTFT_p50>80ms": False, "ttft_p99:20%": True}
    assert {text: judge(parse_threshold(text), comparison.figures).failed for text in limits} == limits


def test_a_lower_bound_is_never_better_and_keeps_no_limit(plain):
    comparison = compared(served(plain, [90] * 100), served(plain, [20] * 94, unfinished_ms=[50] * 6))
    outcomes = [comparison.figures[key].outcome for key in ("ttft_p50", "ttft_p99")]
    assert outcomes == [Outcome.BETTER, Outcome.NOT_RECORDED]
    assert comparison_content(comparison).percentiles.rows[-1][2].text == "at least 50.0 ms"
    assert judge(parse_threshold("ttft_p99>100ms"), comparison.figures).failed
    assert comparison.warnings == ["After: 6 requests did not finish."]


def test_a_benchmark_s_failed_requests_fill_the_tail(tmp_path):
    (record,) = read_bench_results(vllm_result(tmp_path / "r.json", completed=194, p90_ttft_ms=150))
    found = estimates_of(record.unprofiled)
    assert found["ttft_p90"].value == 150 * MS
    assert [found[key].at_least for key in ("ttft", "ttft_p90", "ttft_p99")] == [True, False, True]
