"""Time by part and by layer."""

import numpy as np

from tests.analysis.operators.operator_rows import at, between, collective, kernel, profile_of
from tests.analysis.parts.models import GQA, GREEDY, HEAD, INPUTS, MLP, labelled, rows_of
from viewer.analysis.operators.table import Grouping, operator_table
from viewer.analysis.parts.layers import layer_table, typical_layer
from viewer.analysis.parts.stretches import part_stretches
from viewer.analysis.parts.times import part_table
from viewer.api import open_capture
from viewer.api.frames import data_frame
from viewer.model.causes import StepKind
from viewer.support.units import US

STEP = [name for name, _part in labelled([INPUTS, *[GQA, MLP] * 6, HEAD, GREEDY])]
LAYER = len(labelled([GQA, MLP]))


def overlapping():
    return profile_of(
        [
            kernel("RmsNorm", 0, 10),
            kernel("FusedInferAttentionScore", 10, 30),
            kernel("allreduceAicpuKernel", 15, 100, core="AI_CPU"),
            kernel("RopeWithSinCosCache", 20, 5),
            collective("hcom_allReduce__1_1", 30, 20),
        ]
    )


def test_a_moment_elapses_once_although_durations_overlap():
    table = data_frame(part_table(overlapping())).set_index("part")
    assert (table["total_ns"] / US).to_dict() == {"attention": 35, "norm": 10, "communication": 120}
    assert (table["elapsed_ns"] / US).to_dict() == {"attention": 30, "norm": 10, "communication": 10}
    assert table["share"].sum() == 1


def test_a_range_cuts_the_kernels():
    table = data_frame(part_table(overlapping(), between(5, 20))).set_index("part")
    assert (table["elapsed_ns"] / US).to_dict() == {"attention": 10, "norm": 5, "communication": 0}


def test_stretches_join_a_part_and_do_not_overlap():
    stretches = part_stretches(overlapping())
    assert [*map(list, stretches.tuples("start_ns", "end_ns", "part"))] == [
        [at(0), at(10), "norm"],
        [at(10), at(30), "attention"],
        [at(30), at(50), "communication"],
    ]


def test_a_layer_stands_out_when_it_is_slow_in_every_step_but_not_for_one_stall():
    gates = [place for place, name in enumerate(STEP) if name == "SwiGlu"]

    def time_us(place, name):
        return 200 if place % len(STEP) == gates[4] or place == gates[1] else 10

    layers = layer_table(profile_of(rows_of(STEP * 3, time_us)))
    assert list(layers["layer"]) == list(range(6))
    assert [*layers.having(stands_out=True).tuples("layer", "because")] == [(4, "mlp")]
    assert layers["elapsed_ns"][typical_layer(layers)] == LAYER * 10 * US


def test_a_run_that_the_capture_cuts_numbers_no_layer():
    layers = layer_table(
        profile_of(rows_of((STEP * 3)[4 * LAYER :], lambda place, name: 99 if place < 20 else 10))
    )
    assert set(layers["elapsed_ns"]) == {LAYER * 10 * US}


def test_operators_have_time_and_calls_a_step_and_a_grouping_by_part():
    profile = profile_of(rows_of(STEP * 3))
    assert len(profile.steps) == 3
    gate = operator_table(profile).having(type="SwiGlu").row(0)
    assert (gate["calls_per_step"], gate["per_step_ns"]) == (6, 60 * US)
    by_part = data_frame(operator_table(profile, Grouping.PART)).set_index(["part", "type"])["count"]
    assert [by_part[part, "MatMulV2"] for part in ("attention", "mlp", "lm_head")] == [36, 36, 3]
    assert np.isnan(operator_table(profile, step_kind=StepKind.PREFILL)["per_step_ns"]).all()


def test_numbered_variants_are_one_operator():
    names = [
        "reshape_and_cache_200000000",
        "reshape_and_cache_200000001",
        "reshape_and_cache",
        "MatMulV2",
        "l2norm_kernel2",
    ]
    table = operator_table(profile_of(rows_of(names)))
    assert dict(table.tuples("type", "count")) == {
        "reshape_and_cache": 3,
        "MatMulV2": 1,
        "l2norm_kernel2": 1,
    }
    assert np.isnan(table["per_step_ns"]).all()


def test_totals_by_type_keep_their_sum(captures):
    with open_capture(captures / "llm-rows/op-statistic-bf16-910b4") as capture:
        assert round(capture.table("parts")["total_ns"].sum() / US) == 3_413_051
        assert "reshape_and_cache" in set(capture.table("operators")["type"])
