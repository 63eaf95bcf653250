"""Reading /metrics."""

from viewer.remote.server.metrics import parse_metrics


def test_a_real_servers_metrics(shared):
    reading = parse_metrics((shared / "vllm" / "metrics.txt").read_text())

    assert reading.server_started == 1798190012.96
    figures = reading.figures
    assert (figures["prompt_tokens"], figures["generation_tokens"], figures["finished"]) == (110, 15, 5)
    assert figures["time_per_token_count"] == 10


def test_engines_are_summed_but_old_and_new_names_are_not():
    page = (
        'vllm:prefix_cache_hits_total{engine="0"} 2\n'
        'vllm:prefix_cache_hits_total{engine="1"} 3\n'
        "vllm:gpu_prefix_cache_hits_total 5\nvllm:num_requests_running{broken\n"
        "vllm:num_requests_waiting NaN\n"
        'vllm:gpu_cache_usage_perc{engine="0"} 0.25\nvllm:gpu_cache_usage_perc{engine="1"} 0.75\n'
    )

    assert parse_metrics(page).figures == {"prefix_cache_hits": 5, "kv_cache_usage": 0.5}
