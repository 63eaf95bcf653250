import numpy as np
import pytest

from viewer.model.nesting import by_start, stack_depths


@pytest.mark.parametrize("longest", [5, 200, 20_000])
def test_no_two_in_a_row_overlap_however_tangled(longest):
    chance = np.random.default_rng(1)
    start = chance.integers(0, 20_000, 5000)
    end = start + chance.integers(0, longest, 5000)
    order = by_start(start, end)
    assert order.tolist() == np.lexsort((-end, start)).tolist()
    start, end = start[order], end[order]
    depth = stack_depths(start, end)
    for row in np.unique(depth):
        assert (start[depth == row][1:] >= end[depth == row][:-1]).all()
