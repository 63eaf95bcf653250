"""What limits the level past the best."""

from dataclasses import replace

import pytest

from tests.analysis.sweep.levels import level, sweep_of
from viewer.analysis.sweep.answer import answer_of
from viewer.analysis.sweep.slo import parse_slo

TTFT, TPOT = parse_slo(["ttft_p99=50ms"]), parse_slo(["tpot_p50=15ms"])
QUICK = level(1, queue_s=0, prefill_s=0.009)


def limit(beyond, slo=TTFT, flags=None):
    answer = answer_of(sweep_of(QUICK, beyond, slo=slo, flags=flags))
    assert answer.best is QUICK
    return answer.findings[0]


def wavering(made):
    """The number that runs is not pinned."""
    samples = [replace(sample, running=sample.running - step) for step, sample in enumerate(made.metrics)]
    return replace(made, metrics=tuple(samples))


@pytest.mark.parametrize(
    ("beyond", "slo", "flags", "expected"),
    [
        (level(8, 4), TTFT, None, "batch_limit"),
        (level(8, 4), TTFT, {"--max-num-seqs": "4"}, "batch_limit"),
        (level(8, 4), TTFT, {"--max-num-seqs": "256"}, "prefill_limit"),
        (level(8, 4, prompt=8000), TTFT, None, "prefill_limit"),
        (wavering(level(16, 8)), TTFT, None, "prefill_limit"),
        (level(8, 4, kv=0.24), TTFT, None, "kv_cache_full"),
        (level(8, 2, kv=0.4), TTFT, None, "kv_cache_full"),
        (level(8, ttft_ms=90, preemptions=3), TTFT, None, "kv_cache_full"),
        (level(8, ttft_ms=90, queue_s=0, prefill_s=0.08), TTFT, None, "prefill_limit"),
        (level(8, ttft_ms=90, queue_s=0, prefill_s=0.04), TTFT, None, "prefill_limit"),
        (level(8, ttft_ms=90, queue_s=0, prefill_s=0.01), TTFT, None, "frontend"),
        (level(8, token_ms=20), TPOT, None, "decode_limit"),
        (level(8, 4, token_ms=20), TPOT, None, "decode_limit"),
        (replace(level(8, token_ms=20), typical_gap_s=0.011), TPOT, None, "prefill_limit"),
        (replace(level(8, ttft_ms=90), client_cpu_share=0.97), TTFT, None, "client_limit"),
        (level(8, 4, gauges=False), TTFT, None, "queue"),
    ],
)
def test_the_limit_is_named(beyond, slo, flags, expected):
    assert limit(beyond, slo, flags).id == expected


def test_a_larger_batch_is_advised_only_as_far_as_the_kv_cache_has_room():
    flags = {"--max-num-seqs": "4"}

    assert limit(level(8, 4)).command == "--max-num-seqs 8"
    assert limit(level(8, 4, kv=0.14), flags=flags).command == (
        """--max-num-seqs 6 --compilation-config '{"cudagraph_capture_sizes":[1,2,4,6,8]}'"""
    )
    assert limit(level(8, 4, kv=0.22), flags=flags).command == ""


def test_the_evidence_names_the_broken_limit_and_the_queue():
    evidence = limit(level(8, 4)).evidence

    assert "ttft_p99 is 120 ms, against a limit of 50.0 ms" in evidence
    assert "ran 4 requests at once, while 4 more waited" in evidence


def test_a_sweep_that_ends_too_low_says_so_unless_its_top_level_queues():
    assert answer_of(sweep_of(level(1), level(2))).findings[0].id == "limit_not_reached"
    assert answer_of(sweep_of(level(4, 6), level(8, 6))).findings[0].id == "batch_limit"


def test_thin_percentiles_many_streams_and_a_warm_cache_are_warned_of():
    few = answer_of(sweep_of(level(2, prefix_cache_hit_share=0.5), slo=TTFT)).warnings
    many = answer_of(sweep_of(level(256), level(257))).warnings

    assert "8 requests, too few to tell ttft_p99" in few[0]
    assert "prefix cache served up to 50.0%" in few[1]
    assert ["From concurrency 257 on" in text for text in many] == [True]


def test_a_client_that_cannot_keep_its_requests_open_is_warned_of():
    full = level(4, token_ms=100)
    halved = [replace(each, ended_ns=(each.sent_ns + each.ended_ns) // 2) for each in full.requests]

    assert answer_of(sweep_of(full)).warnings == []
    assert "kept only 2.0 requests open" in answer_of(sweep_of(replace(full, requests=halved))).warnings[0]
