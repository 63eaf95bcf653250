"""On the sketched trace, whose steps can be worked out on paper. It shares nothing with the simulator."""

import numpy as np
import pytest

from tests.analysis.sketches import FRAMES, Sketch, write
from viewer.analysis.replay.edits import OverlapHost, ScaleFunction, ScaleKernels, ScaleOperator
from viewer.analysis.replay.graphs_on import GraphsOn
from viewer.analysis.replay.path import Resource, limit_of, path_table
from viewer.analysis.replay.prediction import Gain, Replay
from viewer.api import open_capture


def replay_of(folder, **options):
    write(folder, Sketch(frames=FRAMES, **options))
    return Replay(open_capture(folder).load())


@pytest.fixture(scope="module")
def host_bound(tmp_path_factory):
    return replay_of(tmp_path_factory.mktemp("host"), kernel_us=40, between_us=1000)


@pytest.fixture(scope="module")
def device_bound(tmp_path_factory):
    return replay_of(tmp_path_factory.mktemp("device"), kernel_us=300, between_us=1000)


def saved_us(replay, *edits):
    return (replay.run([]).period_ns - replay.run(edits).period_ns) / 1000


def function(replay, name):
    return next(each for each in replay.graph.frames.name if each.endswith(f": {name}"))


def test_a_function_between_steps_gives_back_its_time(host_bound):
    schedule = function(host_bound, "schedule")
    assert saved_us(host_bound, ScaleFunction(schedule, 0)) == pytest.approx(1000, rel=0.01)
    assert saved_us(host_bound, ScaleFunction(schedule, 1.5)) == pytest.approx(-500, rel=0.01)


def test_a_function_without_its_callees_is_only_its_own_code(host_bound):
    outer = function(host_bound, "execute_model")
    assert saved_us(host_bound, ScaleFunction(outer, 0, with_callees=False)) < 200
    assert saved_us(host_bound, ScaleFunction(outer, 0)) > 1000


def test_kernels_count_only_where_the_device_sets_the_pace(host_bound, device_bound):
    count = (device_bound.graph.operator == "MatMulV2").sum()
    assert saved_us(device_bound, ScaleOperator("MatMulV2", 0.5)) == pytest.approx(150 * count, rel=0.01)
    assert saved_us(host_bound, ScaleOperator("MatMulV2", 0.5)) == pytest.approx(0, abs=1)


def test_a_set_of_kernels_is_scaled_like_their_operator(device_bound):
    kernels = device_bound.profile.rank.kernels
    chosen = ScaleKernels(kernels["slice"][kernels["type"] == "MatMulV2"], 0.5)
    assert saved_us(device_bound, chosen) == saved_us(device_bound, ScaleOperator("MatMulV2", 0.5))


def test_overlap_hides_the_host_only_behind_a_busy_device(host_bound, device_bound):
    kernels_ns = np.median(device_bound.steps["device_ns"])
    assert device_bound.run([OverlapHost()]).period_ns == pytest.approx(kernels_ns, rel=0.02)
    assert host_bound.predict([OverlapHost()]).profiled.high < 1.06


def test_gains_do_not_add_up_and_their_order_is_moot(device_bound):
    free, overlap = ScaleFunction(function(device_bound, "schedule"), 0), OverlapHost()
    both = saved_us(device_bound, free, overlap)
    assert both == saved_us(device_bound, overlap, free) == pytest.approx(saved_us(device_bound, overlap))


def test_graphs_are_predicted_as_the_sketch_replays_them(host_bound, tmp_path):
    graphs = replay_of(tmp_path, kernel_us=40, between_us=1000, mode="full_graph", update_us=100)
    low, high = host_bound.predict([GraphsOn()]).profiled.narrow
    assert low <= host_bound.step_ns / graphs.step_ns <= high
    assert saved_us(graphs, GraphsOn()) == 0


def test_the_critical_path_fills_the_step_and_names_its_limit(host_bound, device_bound):
    for replay, resource in ((host_bound, Resource.HOST), (device_bound, Resource.KERNELS)):
        path = path_table(replay.graph, replay.run([]))
        assert path["time_ns"].sum() == pytest.approx(replay.step_ns, rel=0.01)
        assert limit_of(replay, path).resource is resource


def test_a_wide_range_is_no_prediction():
    assert Gain(1e6, 2, 2.8).narrow == (2, 2.8)
    assert Gain(1e6, 2, 2.81).narrow is None
