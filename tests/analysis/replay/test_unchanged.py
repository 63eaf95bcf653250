"""Without edits, the replay must give back what was measured."""

from dataclasses import replace

import numpy as np
import pytest

from viewer.analysis.replay.building import GraphBuilder
from viewer.analysis.replay.edits import ScaleKernels
from viewer.analysis.replay.prediction import Replay
from viewer.analysis.replay.schedule import rebuilt_ns, run_once
from viewer.analysis.steps.statistics import step_span
from viewer.api import open_capture

STALL = "sglang-rocm-one-stall"  # nothing in it says why a launched kernel waited for 463 ms
LINKED = [
    "cuda-alexnet",
    "deepep-train",
    "mlp-cann91",
    STALL,
    "train-db-level0",
    "train-db-level1",
    "train-text-level0",
    "train-text-level1",
    "vllm-cuda-moe-run",
    "vllm-rocm-full-graph",
]


@pytest.mark.parametrize("name", LINKED)
def test_each_real_step_comes_back(captures, name):
    for profile in open_capture(captures / name).load_all():
        builder = GraphBuilder(profile)
        for span in [step_span(profile, row) for row in profile.steps.numbers] or [profile.activity.window]:
            graph = builder.build(span)
            assert rebuilt_ns(graph) == pytest.approx(span.length, rel=0.001)
            if name != STALL:
                assert rebuilt_ns(graph, fitted=False) == pytest.approx(span.length, rel=0.03)


def test_a_run_never_reads_the_measured_starts(captures):
    graph = Replay(open_capture(captures / "vllm-cuda-moe-run").load()).graph
    blind = replace(graph, start=np.full(len(graph.start), np.nan))
    assert run_once(blind, blind.network) == pytest.approx(graph.start, abs=10_000)


@pytest.mark.parametrize(("name", "passes_on"), [("mlp-cann91", 0), ("vllm-cuda-moe-run", 1)])
def test_faster_kernels_shorten_a_real_step_only_where_the_device_sets_its_pace(captures, name, passes_on):
    profile = open_capture(captures / name).load()
    replay = Replay(profile)
    faster = replay.run([ScaleKernels(profile.rank.kernels["slice"], 0.8)])
    saved = replay.run([]).period_ns - faster.period_ns
    assert saved / (0.2 * np.median(replay.steps["device_ns"])) == pytest.approx(passes_on, abs=0.15)


@pytest.mark.parametrize("name", ["vllm-ascend-graph-excerpt", "train-csv-only-cann83", "vllm-cpu-host-only"])
def test_no_prediction_without_both_host_and_device(captures, name):
    assert Replay(open_capture(captures / name).load()).predict([]) is None
