"""What a reading of /metrics keeps beside the sums."""

from types import SimpleNamespace

from viewer.model.record import CaptureRecord, EngineSample
from viewer.remote.load.sampler import Sampler
from viewer.remote.observer import Observer
from viewer.remote.server.metrics import parse_metrics
from viewer.store.records import read_record, write_record

PAGE = """\
vllm:num_requests_running{engine="10",model_name="m"} 0.0
vllm:num_requests_running{engine="2",model_name="m"} 8.0
vllm:num_requests_waiting{engine="10",model_name="m"} 0.0
vllm:num_requests_waiting{engine="2",model_name="m"} 5.0
vllm:kv_cache_usage_perc{engine="10",model_name="m"} 0.0
vllm:kv_cache_usage_perc{engine="2",model_name="m"} 0.9
vllm:spec_decode_num_drafts_total{engine="2",model_name="m"} 10.0
vllm:spec_decode_num_draft_tokens_total{engine="2",model_name="m"} 30.0
vllm:spec_decode_num_accepted_tokens_total{engine="2",model_name="m"} 12.0
vllm:spec_decode_num_accepted_tokens_per_pos_total{engine="2",model_name="m",position="0"} 7.0
"""


def sample_of(*pages):
    clients = [SimpleNamespace(metrics=lambda page=page: parse_metrics(page)) for page in pages]
    sampler = Sampler(clients, lambda: None, Observer())
    sampler.finish(patience=30)
    return sampler.samples[0]


def test_each_engines_gauges_and_the_speculative_counters_are_stored(tmp_path):
    write_record(tmp_path, CaptureRecord(metrics=(sample_of(PAGE),)))

    (sample,) = read_record(tmp_path).metrics

    assert sample.engines == [EngineSample("2", 8, 5, 0.9), EngineSample("10", 0, 0, 0)]
    assert (sample.running, sample.waiting, sample.kv_cache_usage) == (8, 5, 0.45)
    assert (sample.spec_drafts, sample.spec_draft_tokens, sample.spec_accepted_tokens) == (10, 30, 12)


def test_the_engines_of_two_servers_stay_apart():
    assert [item.engine for item in sample_of(PAGE, PAGE).engines] == ["2", "10", "2:2", "2:10"]


def test_a_page_without_the_label_has_no_engines():
    assert parse_metrics('vllm:num_requests_running{model_name="m"} 1.0').engines == []
