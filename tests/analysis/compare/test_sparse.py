"""Operators are compared without a table of steps by types."""

import tracemalloc
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viewer.analysis.compare.noise import rate
from viewer.analysis.compare.sparse import sparse_rates


@settings(max_examples=40)
@given(st.integers(1, 45), st.integers(0, 200), st.integers(0, 2**32))
def test_the_rates_are_those_of_the_full_table(samples, calls, seed):
    draw = np.random.default_rng(seed)
    kind, sample = draw.integers(0, 4, calls), draw.integers(0, samples, calls)
    amount, weights = draw.integers(0, 1000, calls) * 1.0, draw.integers(1, 9, samples) * 1.0
    for number, found in enumerate(sparse_rates(kind, sample, amount, weights, 5)):
        expected = rate(np.bincount(sample[kind == number], amount[kind == number], samples) * 1.0, weights)
        for one, other in zip(astuple(found), astuple(expected), strict=True):
            assert one == pytest.approx(other, abs=1e-6)


def test_memory_follows_the_calls():
    count = 5000  # as a full table, 200 MB
    each = np.arange(count)
    tracemalloc.start()
    rates = sparse_rates(each, each, np.full(count, 10.0), np.ones(count), count)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert {rate.value for rate in rates} == {10 / count}
    assert peak < 10_000_000
