"""The SLO, the best level, and the way to it."""

from dataclasses import replace

import pytest

from tests.analysis.sweep.levels import level
from viewer.analysis.sweep.queues import falls_behind
from viewer.analysis.sweep.search import best_level, next_load
from viewer.analysis.sweep.slo import goodput, meets_slo, objective_text, parse_slo
from viewer.model.latency import latency_of
from viewer.model.record import RequestRecord
from viewer.model.sweep import Objective
from viewer.support.errors import ViewerError
from viewer.support.units import MS, SECOND


def search(make, slo=(), most=1024):
    levels, tried = [], []
    while load := next_load(levels, slo, most):
        tried.append(load)
        levels = sorted([*levels, make(load)], key=lambda each: each.load)
    best = best_level(levels, slo)
    return tried, best and best.load


def arrivals(rate, capacity):
    """Evenly spaced, at a server that answers one at a time."""
    sent = [round(number * SECOND / rate) for number in range(30)]
    ends = [round(number * SECOND / min(rate, capacity) + SECOND / capacity) for number in range(30)]
    made = level(1)
    return replace(
        made,
        concurrency=None,
        rate=rate,
        requests=tuple(RequestRecord(start, end, end) for start, end in zip(sent, ends, strict=True)),
        serving=replace(made.serving, tokens_per_second=min(rate, capacity)),
    )


def test_an_slo_is_read_as_people_write_it():
    slo = parse_slo(["ttft_p99=500ms", "TPOT_mean <= 0.05 s，e2el_median:2s"])

    assert slo == (Objective("ttft", "p99", 0.5), Objective("tpot", "mean", 0.05), Objective("e2e", "p50", 2))
    assert parse_slo(list(map(objective_text, slo))) == slo


@pytest.mark.parametrize("text", ["ttft=5ms", "ttft_p99=500", "ttft_p99=0ms", "speed_p99=1s", "ttft_p99>1s"])
def test_a_bad_slo_is_refused_with_an_example(text):
    with pytest.raises(ViewerError, match="ttft_p99=500ms"):
        parse_slo([text])


@pytest.mark.parametrize("gauges", [True, False], ids=["metrics", "no metrics"])
@pytest.mark.parametrize("slots", [1, 2, 3, 4, 6, 13, 24, 100])
def test_the_search_finds_the_number_of_slots(slots, gauges):
    tried, best = search(lambda load: level(load, slots, gauges=gauges))

    assert best == slots
    assert max(tried) <= 2 * slots


def test_the_search_narrows_in_on_the_slo():
    tried, best = search(lambda load: level(load, ttft_ms=10 * load), parse_slo(["ttft_p99=115ms"]))

    assert (tried, best) == ([1, 2, 4, 8, 16, 12, 10, 11], 11)


def test_the_search_narrows_in_on_a_knee_without_a_queue():
    assert search(lambda load: level(load, ttft_ms=0, token_ms=10 * max(load / 12, 1)))[1] == 12


def test_the_search_ends_at_its_ceiling_and_where_nothing_passes():
    assert search(level, most=6) == ([1, 2, 4, 6], 6)
    assert search(level, parse_slo(["ttft_p50=1ms"])) == ([1], None)


def test_noise_does_not_make_a_level_with_a_queue_the_best():
    lucky = level(8, 4)
    lucky = replace(lucky, serving=replace(lucky.serving, tokens_per_second=440))

    assert best_level([level(2, 4), level(4, 4), lucky], ()).load == 4


@pytest.mark.parametrize("capacity", [0.6, 10])
def test_a_rate_that_the_server_falls_behind_is_not_the_best(capacity):
    best = search(lambda load: arrivals(load, capacity) if load != 1 else arrivals(1.0, capacity))[1]

    assert 0.85 * capacity <= best <= 1.1 * capacity
    assert falls_behind(arrivals(2 * capacity, capacity))


def test_goodput_counts_the_requests_within_every_limit():
    queued = level(8, 4)  # only the first four start at once

    assert goodput(queued, parse_slo(["ttft_p99=10ms"])) == 4 / queued.serving.duration_s
    assert goodput(queued, ()) == pytest.approx(queued.serving.requests_per_second)


def test_a_lower_bound_or_a_figure_not_measured_meets_no_slo():
    made, slo = level(1), parse_slo(["ttft_p99=1s"])

    def with_first_token(latency):
        return replace(made, serving=replace(made.serving, time_to_first_token=latency))

    assert meets_slo(made, slo)
    assert meets_slo(with_first_token(latency_of([MS] * 9, [5 * MS])), slo) is False
    assert meets_slo(with_first_token(None), slo) is None
