import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.report.simulated import vllm_result
from viewer.model.record import Latency
from viewer.readers.sidecars.bench_results import read_bench_results
from viewer.support.errors import ViewerError

AIS_TOTALS = {
    "Benchmark Duration": {"total": "20000.0 ms"},
    "Total Requests": {"total": 10},
    "Failed Requests": {"total": 1},
    "Max Concurrency": {"total": 4},
    "Total Input Tokens": {"total": 900},
    "Total Generated Tokens": {"total": 1800},
    "Output Token Throughput": {"total": "90.0 token/s"},
}
AIS_TABLE = (
    "Performance Parameters,Stage,Average,Min,Max,Median,P75,P90,P99,N\r\n"
    "E2EL,total,8000.0 ms,7000.0 ms,9100.0 ms,7900.0 ms,8200.0 ms,8800.0 ms,9000.0 ms,9\r\n"
    "TTFT,total,250.0 ms,100.0 ms,510.0 ms,200.0 ms,300.0 ms,400.0 ms,500.0 ms,9\r\n"
    "InputTokens,total,100.0,100.0,100.0,100.0,100.0,100.0,100.0,9\r\n"
)


def test_vllm_result(tmp_path):
    (record,) = read_bench_results(vllm_result(tmp_path / "r.json", completed=198))
    figures = record.unprofiled
    assert (figures.tokens_per_second, figures.request_count, figures.failed_count) == (100, 200, 2)
    assert figures.time_to_first_token == Latency(0.12, 0.11, 0.19)
    assert figures.end_to_end is None
    assert (record.server.model, record.load.concurrency) == ("Qwen/Qwen2.5-7B-Instruct", 8)


def test_a_latency_of_zero_was_not_measured(tmp_path):
    (record,) = read_bench_results(vllm_result(tmp_path / "r.json", mean_ttft_ms=0.0))
    assert record.unprofiled.time_to_first_token is None


def test_appended_results_are_repeats(tmp_path):
    lines = [vllm_result(tmp_path / "r.json", rate).read_text() for rate in (100, 110)]
    (tmp_path / "r.json").write_text("\n".join(lines), encoding="utf-8-sig")
    assert [each.unprofiled.tokens_per_second for each in read_bench_results(tmp_path / "r.json")] == [
        100,
        110,
    ]


@pytest.mark.parametrize("given_file", ["gsm8k.json", "gsm8k.csv"])
def test_either_ais_bench_file_brings_the_other(tmp_path, given_file):
    (tmp_path / "gsm8k.json").write_text(json.dumps(AIS_TOTALS, indent=4))
    (tmp_path / "gsm8k.csv").write_bytes(AIS_TABLE.encode())
    figures = read_bench_results(tmp_path / given_file)[0].unprofiled
    assert (figures.tokens_per_second, figures.duration_s, figures.failed_count) == (90, 20, 1)
    assert (figures.end_to_end, figures.time_per_token) == (Latency(8, 7.9, 9, 8.8), None)


def test_a_lone_ais_bench_table_has_no_throughput(tmp_path):
    (tmp_path / "gsm8k.csv").write_bytes(AIS_TABLE.encode())
    figures = read_bench_results(tmp_path / "gsm8k.csv")[0].unprofiled
    assert (figures.tokens_per_second, figures.time_to_first_token.mean_s) == (None, 0.25)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (None, "could not be read"),
        ("", "not a result file"),
        ("[" * 100_000, "not a result file"),
        ('{"request_throughput": 1', "cut short"),
        ('{"request_throughput": 0, "output_throughput": 0}', "no request"),
    ],
    ids=["missing", "empty", "nested", "cut", "all failed"],
)
def test_bad_files_are_named(tmp_path, content, says):
    if content is not None:
        (tmp_path / "r.json").write_text(content)
    with pytest.raises(ViewerError, match=says):
        read_bench_results(tmp_path / "r.json")


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("total"), inner),
    max_leaves=3,
)


@given(
    st.dictionaries(
        st.sampled_from([*AIS_TOTALS, "request_throughput", "output_throughput", "completed"]), ANYTHING
    )
)
def test_wrong_types_give_a_result_or_a_clear_error(tmp_path, content):
    (tmp_path / "r.json").write_text(json.dumps(content))
    with suppress(ViewerError):
        assert read_bench_results(tmp_path / "r.json")[0].unprofiled.tokens_per_second > 0
