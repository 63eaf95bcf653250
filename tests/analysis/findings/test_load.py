"""Idle is not always light load, and a queue needs no device data."""

from dataclasses import replace

import pytest

from tests.analysis.findings.situations import capture, server
from viewer.analysis.findings import find
from viewer.analysis.ledger.rows import stretches
from viewer.analysis.ledger.witnesses import Deployment, witnessed
from viewer.analysis.lookup import longest_of
from viewer.api import open_capture
from viewer.model.accounts import Entry
from viewer.model.record import CaptureRecord, EngineSample, MetricsSample, ServerRecord
from viewer.support.units import MS


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    return capture(tmp_path_factory.mktemp("busy"), server(1))[0]


def with_gauges(profile, engines, flags, apart=True):
    engines = [EngineSample(str(number), *gauges) for number, gauges in enumerate(engines)]
    sample = MetricsSample(
        0,
        running=sum(engine.running for engine in engines),
        waiting=sum(engine.waiting for engine in engines),
        kv_cache_usage=max(engine.kv_cache_usage for engine in engines),
        engines=engines if apart else [],
    )
    record = CaptureRecord(server=ServerRecord(flags=flags), metrics=(sample,) * 4)
    return {finding.id: finding for finding in find(replace(profile, record=record))}


@pytest.mark.parametrize("apart", [True, False])
def test_every_engine_at_its_limit_is_seen_through_the_sum(busy, apart):
    flags = {"--max-num-seqs": "16", "--data-parallel-size": "4"}
    limit = with_gauges(busy, [(16, 8, 0.3)] * 4, flags, apart)["batch_limit"]
    assert "16 requests ran while 8 more waited" in limit.evidence
    assert "1.5×" in limit.gain


@pytest.mark.parametrize(
    ("engines", "expected"),
    [
        ([(16, 9, 0.3), (2, 0, 0.1)], {"batch_limit"}),
        ([(11, 9, 0.97), (12, 3, 0.95)], {"kv_cache_full"}),
        ([(8, 2, 0.3), (8, 2, 0.3)], {"queue"}),
        ([(16, 0, 0.3), (16, 0, 0.3)], set()),
    ],
)
def test_a_queue_is_blamed_on_what_is_full(busy, engines, expected):
    found = with_gauges(busy, engines, {"--max-num-seqs": "16", "--data-parallel-size": "2"})
    assert found.keys() & {"batch_limit", "kv_cache_full", "queue"} == expected


def test_a_queue_is_a_finding_without_device_data(shared):
    profile = open_capture(shared / "captures/vllm-cpu-host-only").load()
    found = with_gauges(profile, [(2, 6, 0.1)], {"--max-num-seqs": "2"})
    assert found["batch_limit"].alarm
    assert "4.0×" in found["batch_limit"].gain
    assert "device_data_missing" in found


@pytest.mark.parametrize(("running", "expected"), [(3, "engine_pause"), (0, "waiting_for_requests")])
@pytest.mark.parametrize("offset", [0, None])
def test_the_gauges_speak_for_someone_elses_traffic(tmp_path, running, expected, offset):
    def theirs(record):
        metrics = tuple(
            replace(sample, in_flight=None, running=running, waiting=0) for sample in record.metrics
        )
        return replace(record, requests=(), metrics=metrics, clock_offset_ns=offset)

    scenario = server(2, batch=1, requests=3, steps=3, pause_ms=1200, worker_process=True)
    assert find(capture(tmp_path, scenario, record=theirs)[0])[0].id == expected


def test_the_frontends_own_trace_shows_what_the_engine_waited_for(shared):
    profile = open_capture(shared / "captures/vllm-cpu-host-only").load()
    frontend = profile.ledger.time.where(profile.ledger.entry == Entry.FRONTEND)
    assert 0 < frontend.total < 0.01 * profile.rank.slices.extent.length
    assert find(profile)[0].id == "waiting_for_requests"


@pytest.mark.parametrize(("before_the_end_ms", "is_frozen"), [(2, False), (100, True)])
def test_a_reading_at_the_end_of_a_pause_counts_the_request_that_ends_it(
    tmp_path, before_the_end_ms, is_frozen
):
    scenario = server(2, layers=2, steps=3, batch=1, requests=2, worker_process=True, pause_ms=300)
    (profile,) = capture(tmp_path, scenario, record=lambda _record: None)
    pause = longest_of(stretches(profile.ledger, profile.ledger.entry == Entry.NO_REQUEST))
    record = CaptureRecord(
        clock_offset_ns=0, metrics=(MetricsSample(pause.end - before_the_end_ms * MS, running=1, waiting=0),)
    )
    ledger = witnessed(replace(profile, record=record), Deployment())
    assert (ledger.entry == Entry.ENGINE_PAUSE).any() == is_frozen
