"""No request vanishes from a percentile."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from viewer.analysis.provenance import serving_facts
from viewer.model.latency import PERCENTILES, latency_of, recounted, request_latencies
from viewer.model.record import CaptureRecord, Latency, RequestRecord, ServingFigures
from viewer.support.units import SECOND

TIMES = st.lists(st.integers(1, 10**10), min_size=1, max_size=20)


@given(TIMES, TIMES, st.integers(1, 10**10))
def test_a_figure_is_exact_or_marked_as_a_lower_bound(measured, waited, further):
    truth = np.array(measured + [time + further for time in waited]) / SECOND

    latency = latency_of(measured, waited)

    assert latency.count == len(truth)
    for name, rank in PERCENTILES.items():
        short = np.percentile(truth, rank) - latency.seconds(name)
        assert short >= -1e-12 if name in latency.at_least else abs(short) < 1e-12


def test_a_failure_counts_as_the_slowest_and_thin_percentiles_are_marked():
    latency = latency_of([SECOND] * 18 + [3 * SECOND], failed_ns=[1])

    assert (latency.p50_s, latency.p99_s, latency.count) == (1, 3, 20)
    assert (latency.at_least, latency.too_few) == (["mean", "p95", "p99"], ["p99"])


def test_a_long_wait_that_began_before_the_profile_counts_from_its_start():
    queued, quick = (
        RequestRecord(1, 9 * SECOND, 10 * SECOND),
        RequestRecord(5 * SECOND, 6 * SECOND, 7 * SECOND),
    )

    first_token, _whole = request_latencies([queued, quick], 4 * SECOND, 10 * SECOND)

    assert (first_token.mean_s, "mean" in first_token.at_least) == (3, True)


def test_an_early_record_is_counted_again_from_its_requests():
    answered = [RequestRecord(SECOND, 2 * SECOND, 6 * SECOND)] * 2
    queued = [RequestRecord(SECOND, None, 11 * SECOND, cut_short=True)] * 6
    figures = ServingFigures(duration_s=10, request_count=8, time_to_first_token=Latency(1, 1, 1))
    record = CaptureRecord(profile_started_ns=SECOND, profiled=figures, requests=(*answered, *queued))

    facts = dict(serving_facts(recounted(record)))

    assert "p99 at least 10.0 s" in facts["Time to first token"]
    assert facts["Unfinished requests"] == "6"
