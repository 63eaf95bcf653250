"""Steps of real traces, and of the cases that rebuild public reports."""

from collections import Counter

import pytest

from viewer.analysis.steps.statistics import slowest_beside_typical
from viewer.api import open_capture


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("captures/vllm-cuda-moe-run", {("prefill", "piecewise"): 2, ("decode", "full_graph"): 15}),
        ("captures/vllm-rocm-full-graph", {("decode", "full_graph"): 1}),
        ("captures/vllm-cpu-host-only", {("prefill", "eager"): 2, ("decode", "eager"): 3}),
        ("captures/deepep-train", {("other", "eager"): 1}),
        ("cases/v2-runner", {("prefill", "eager"): 2, ("decode", "full_graph"): 20}),
        ("cases/pooling", {("prefill", "eager"): 8}),
        ("cases/prefill-only", {("prefill", "eager"): 8}),
        ("cases/dp-dummy", {("decode", "full_graph"): 5, ("dummy", "full_graph"): 27}),
    ],
)
def test_each_step_has_its_kind_and_mode(shared, path, expected):
    profile = open_capture(shared / path).load()
    assert Counter(zip(profile.steps["kind"], profile.steps["mode"], strict=True)) == expected


def test_the_slowest_step_of_a_real_run_is_its_first_prefill(captures):
    profile = open_capture(captures / "vllm-cuda-moe-run").load()
    assert slowest_beside_typical(profile)[1] == profile.steps["wall_ns"].argmax() == 0
