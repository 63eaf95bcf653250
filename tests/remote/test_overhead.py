import pytest

from viewer.model.record import Latency, ServingFigures
from viewer.remote.load.figures import profiler_overhead


def run(mean_s):
    # The other figures would give other answers.
    return ServingFigures(tokens_per_second=50, time_per_token=Latency(mean_s, p50_s=0.03, p99_s=0.09))


@pytest.mark.parametrize(("profiled_s", "overhead"), [(0.026, 0.3), (0.02, 0), (0.019, -0.05)])
def test_the_overhead_is_how_much_longer_a_token_took_under_the_profiler(profiled_s, overhead):
    assert profiler_overhead(run(profiled_s), run(0.02)) == pytest.approx(overhead)


@pytest.mark.parametrize("unprofiled", [None, ServingFigures(), run(0)])
def test_without_an_unprofiled_time_the_overhead_is_not_recorded(unprofiled):
    assert profiler_overhead(run(0.02), unprofiled) is None
