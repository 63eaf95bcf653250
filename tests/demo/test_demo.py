"""The ready-made scenarios, the serving record, and making the demo once."""

from dataclasses import replace

import pytest

from tests.demo.written import simulate
from viewer.demo import DEMO, GRAPH_DEMO, HEALTHY, Scenario, demo_capture, generate
from viewer.model.causes import Cause, ExecutionMode, StepKind
from viewer.store.records import find_record
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.progress import Progress

SMALL = Scenario(layers=1, steps=2)


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_demo_is_host_bound_at_20_tokens_a_second_and_graphs_help(tmp_path):
    eager, graph = generate(tmp_path / "eager", DEMO), generate(tmp_path / "graph", GRAPH_DEMO)
    [rank] = eager.ranks
    assert rank.operator_share == pytest.approx(0.10, abs=0.01)
    assert eager.record.profiled.tokens_per_second == pytest.approx(20, abs=1)
    assert rank.idle_causes_ns[Cause.HOST] > 0.75 * rank.idle_ns
    assert (eager.step_count(StepKind.PREFILL), eager.step_count(StepKind.DECODE)) == (2, 36)
    assert (eager.mode, graph.mode) == (ExecutionMode.EAGER, ExecutionMode.FULL_GRAPH)
    assert "--enforce-eager" in eager.record.server.flags
    assert "--enforce-eager" not in graph.record.server.flags
    assert graph.record.profiled.tokens_per_second > 50


def test_the_healthy_server_keeps_its_device_busy(tmp_path):
    assert generate(tmp_path, replace(HEALTHY, layers=8, steps=6)).ranks[0].operator_share > 0.95


@pytest.mark.parametrize(
    "options",
    [{}, {"batch": 3, "requests": 7, "stagger": 2, "max_num_seqs": 2}, {"draft_tokens": 3, "steps": 9}],
)
def test_the_record_agrees_with_the_trace(tmp_path, options):
    truth, written = simulate(tmp_path, **options)
    record = find_record(written.output / "trace_view.json")
    assert record == truth.record
    assert (
        record.profile_started_ns
        <= written.slices[0].start
        < written.slices[-1].end
        < record.profile_stopped_ns
    )
    outputs = [
        copy.end for copy in written.named("MEMCPY_ASYNC") if copy.args["operation"] == "device to host"
    ]
    for request in record.requests:
        for time in (request.first_token_ns, request.ended_ns):
            assert any(0 < time - output < 2_000_000 for output in outputs)
    figures, last = record.profiled, record.metrics[-1]
    assert figures.request_count == len(record.requests) == options.get("requests", 2)
    assert (
        figures.output_tokens == last.generation_tokens == sum(each.output_tokens for each in record.requests)
    )
    assert figures.prompt_tokens == last.prompt_tokens == 300 * figures.request_count
    assert figures.tokens_per_second == pytest.approx(figures.output_tokens / figures.duration_s)
    if "draft_tokens" not in options:
        assert figures.output_tokens == sum(step.requests for step in truth.steps)


@pytest.mark.parametrize(("delay", "in_flight"), [("pause_ms", 0), ("frontend_ms", 1)])
def test_metrics_tell_light_load_from_requests_held_in_the_frontend(tmp_path, delay, in_flight):
    truth, written = simulate(tmp_path, **{delay: 1000})
    wait = written.named("_process_input_queue")[-1]
    during = [each for each in truth.record.metrics if wait.start + 1e6 < each.time_ns < wait.end - 40e6]
    assert len(during) >= 9
    assert {(each.in_flight, each.running, each.waiting) for each in during} == {(in_flight, 0, 0)}


def test_requests_queue_behind_a_low_sequence_limit(tmp_path):
    truth, _written = simulate(tmp_path, batch=8, requests=8, steps=12, max_num_seqs=2)
    assert {step.requests for step in truth.steps} == {2}
    assert max(each.waiting for each in truth.record.metrics) == 6


def test_a_target_size_is_met_within_a_step(tmp_path):
    truth = generate(tmp_path, replace(SMALL, size_mb=4))
    assert 4e6 <= (truth.ranks[0].path / "ASCEND_PROFILER_OUTPUT/trace_view.json").stat().st_size < 4.4e6
    assert len(truth.record.requests) > SMALL.requests


def test_the_seed_decides_every_byte(tmp_path):
    first, again, other = (
        contents(generate(tmp_path / name, replace(SMALL, seed=seed)).folder)
        for name, seed in (("first", 1), ("again", 1), ("other", 2))
    )
    assert first == again != other


@pytest.mark.parametrize(
    "options",
    [
        {"plant": {"gremlins": 1}},
        {"plant": {"communication": 1}},
        {"plant": {"waiting_for_work": 1}, "batch": 2},
        {"v0": True, "mode": ExecutionMode.PIECEWISE},
        {"ranks": 2, "late_rank": 2},
        {"layers": 0},
    ],
    ids=str,
)
def test_an_impossible_scenario_is_refused(options):
    with pytest.raises(ValueError, match=r"\w"):
        Scenario(**options)


def test_the_demo_is_made_once_and_again_when_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path))
    reports = []
    progress = Progress(lambda _text, share: reports.append(share))
    folder = demo_capture(progress, SMALL)
    whole, made_once = contents(folder), list(reports)
    assert made_once == sorted(made_once) != []
    assert demo_capture(progress, SMALL) == folder
    assert reports == made_once
    next(folder.rglob("trace_view.json")).write_text("[")
    assert contents(demo_capture(progress, SMALL)) == whole


def test_a_cancelled_demo_is_never_served(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path / "cache"))
    progress = Progress(lambda _text, share: share > 0.3 and progress.cancel())
    with pytest.raises(Cancelled):
        demo_capture(progress, SMALL)
    assert contents(demo_capture(scenario=SMALL)) == contents(generate(tmp_path / "whole", SMALL).folder)


def test_a_folder_that_cannot_be_made_gets_a_clear_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(tmp_path / "file"))
    with pytest.raises(ViewerError, match="ASCEND_VIEWER_CACHE_DIR"):
        demo_capture()
    with pytest.raises(ViewerError, match="could not be written"):
        generate(tmp_path / "file", SMALL)
