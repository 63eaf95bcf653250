import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.operators.operator_rows import between, collective, kernel, profile_of
from tests.analysis.simulated import FULL, simulate, small
from viewer.analysis.operators.durations import duration_statistics, spread
from viewer.analysis.operators.table import (
    Grouping,
    caveats,
    group_kernels,
    kernel_table,
    operator_table,
    why_missing,
)
from viewer.api import open_capture
from viewer.model.causes import StepKind

KERNELS = [
    kernel("MatMul", 0, 10, input_shapes="1,8"),
    kernel("MatMul", 20, 30, input_shapes="9,8"),
    kernel("Add", 60, 5, core="AI_VECTOR_CORE"),
    kernel("MatMul", 70, 20, input_shapes="1,8"),
    collective("hcom_allReduce__1_0_1", 100, 400),
]


def test_types_come_largest_first_without_collectives():
    profile = profile_of(KERNELS)
    table = operator_table(profile)
    assert table["type"].tolist() == ["MatMul", "Add"]
    figures = next(table.tuples("count", "total_ns", "mean_ns", "min_ns", "max_ns", "p50_ns", "p99_ns"))
    assert figures == (3, 60_000, 20_000, 10_000, 30_000, 20_000, 29_800)
    assert table["share"].tolist() == [60 / 65, 5 / 65]
    assert profile.rank.slices.span_of(table["slice"][0]) == between(20, 50)
    assert operator_table(profile, Grouping.COLLECTIVE)["total_ns"].tolist() == [400_000]


def test_shapes_split_a_type_and_each_row_knows_its_kernels():
    groups = group_kernels(profile_of(KERNELS), Grouping.SHAPE)
    assert groups.table["input_shapes"].tolist() == ["1,8", "9,8", ""]
    assert groups.members(0)["duration_ns"].tolist() == [10_000, 20_000]


def test_a_range_cuts_totals_but_not_the_kernels_own_durations():
    profile = profile_of(KERNELS)
    (row,) = operator_table(profile, span=between(40, 60)).records()
    assert (row["type"], row["count"], row["total_ns"], row["max_ns"]) == ("MatMul", 1, 10_000, 30_000)
    assert kernel_table(profile, between(62, 101))["type"].tolist() == ["Add", "MatMul", "hcom_allReduce"]
    for grouping in Grouping:
        assert group_kernels(profile, grouping, between(10, 20)).with_pipes().empty


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 99) | st.integers(0, 2**60)), max_size=7))
def test_statistics_equal_numpys(rows):
    group, duration = np.array(rows, np.int64).reshape(-1, 2).T
    table = duration_statistics(group, duration, np.arange(len(rows)))
    assert table.numbers.tolist() == sorted(set(group))
    for number, row in zip(table.numbers, table.records(), strict=True):
        own = duration[group == number]
        assert (row["count"], row["min_ns"], row["max_ns"]) == (len(own), own.min(), own.max())
        expected = [own.mean(), *np.percentile(own, [50, 99])]
        assert [row["mean_ns"], row["p50_ns"], row["p99_ns"]] == pytest.approx(expected, abs=0.51, rel=1e-9)
        assert (group[row["slice"]], duration[row["slice"]]) == (number, own.max())


@given(st.lists(st.integers(1, 20) | st.integers(1, 10**13), min_size=1))
def test_every_duration_falls_in_its_bin(durations):
    bins = spread(np.array(durations))
    expected = [sum(low <= d < high for d in durations) for low, high in bins.tuples("low_ns", "high_ns")]
    assert bins["count"].tolist() == expected
    assert bins["total_ns"].sum() == sum(durations)


@pytest.mark.parametrize("name", ["mlp-cann91", "train-text-level1", "train-csv-only-cann83"])
def test_rows_equal_the_vendors_statistics(captures, name):
    capture = open_capture(captures / name)
    vendor = pd.read_csv(min((captures / name).rglob("op_statistic.csv"))).set_index(["OP Type", "Core Type"])
    table = capture.table("operators").set_index(["type", "core"])
    assert sorted(table.index) == sorted(vendor.index)
    table = table.loc[vendor.index]
    assert table["count"].tolist() == vendor["Count"].tolist()
    assert table["total_ns"].to_numpy() == pytest.approx(vendor["Total Time(us)"] * 1000, abs=10)
    assert table["share"].to_numpy() == pytest.approx(vendor["Ratio(%)"] / 100, abs=1e-5)


def test_lone_statistics_give_rows_without_percentiles(captures, tmp_path):
    source = next((captures / "mlp-cann91").rglob("op_statistic.csv"))
    (tmp_path / source.name).write_bytes(source.read_bytes())
    profile = open_capture(tmp_path / source.name).load()
    table = operator_table(profile)
    assert [*table.tuples("type", "count")] == [("MatMulV2", 20), ("Gelu", 15)]
    assert np.isnan([table["p50_ns"], table["p99_ns"]]).all()
    assert "kernel_details.csv" in why_missing(profile, Grouping.SHAPE)
    assert "kernel_details.csv" in caveats(profile, Grouping.TYPE)[0]


def test_kernels_group_under_the_torch_operator_and_the_module_class(captures):
    profile = open_capture(captures / "mlp-cann91").load()
    by_operator = operator_table(profile, Grouping.OPERATOR)
    assert [*by_operator.tuples("operator", "count")] == [("aten::addmm", 20), ("aten::gelu", 15)]
    by_module = operator_table(profile, Grouping.MODULE)
    assert [*by_module.tuples("module", "count")] == [("Linear", 20), ("GELU", 15)]


def test_what_is_not_recorded_names_its_setting(captures):
    level0 = open_capture(captures / "train-text-level0").load()
    assert "Level1" in why_missing(level0, Grouping.CORE)
    assert "inferred" in caveats(level0, Grouping.TYPE)[0]
    assert "trace_view.json" in why_missing(profile_of(KERNELS), Grouping.OPERATOR)
    assert "ProfilerActivity.NPU" in why_missing(profile_of(calls=[("f", 0, 1)]), Grouping.TYPE)


def test_prefill_and_decode_share_out_the_kernels_and_replays_are_named(tmp_path):
    profile, truth = simulate(tmp_path, small(mode=FULL, stacks=False))
    samples = {
        kind: dict(operator_table(profile, step_kind=kind).tuples("type", "count"))["ArgMaxV2"]
        for kind in (StepKind.PREFILL, StepKind.DECODE)
    }
    assert samples == {kind: truth.step_count(kind) for kind in samples}
    assert "(graph replay)" in operator_table(profile, Grouping.OPERATOR)["operator"].tolist()
    assert "torch_profiler_with_stack" in why_missing(profile, Grouping.MODULE)
