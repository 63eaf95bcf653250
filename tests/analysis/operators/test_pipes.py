import numpy as np
import pytest

from tests.analysis.operators.operator_rows import kernel, kernel_frame
from viewer.analysis.operators.pipes import bound_of, pipe_table
from viewer.analysis.operators.table import kernel_table
from viewer.api import open_capture


@pytest.mark.parametrize(
    ("duration_us", "columns", "bound"),
    [
        (100, {"aic_mac_ratio": 0.2, "aic_mte2_ratio": 0.9}, "memory loads"),
        (100, {"aic_mac_ratio": 0.85, "aic_mte2_ratio": 0.95}, "matrix compute"),
        (100, {"aic_fixpipe_ratio": 0.8, "aic_scalar_ratio": 0.9}, "memory stores"),
        (100, {"aiv_vec_ratio": 0.1, "aiv_scalar_ratio": 0.8}, "scalar code"),
        (100, {"vec_ratio": 0.7, "mte2_ratio": 0.3}, "vector compute"),
        (100, {"aiv_vec_ratio": 0.3, "aiv_mte2_ratio": 0.3}, "no single pipe"),
        (2, {"aiv_vec_ratio": 0.1, "aiv_scalar_ratio": 0.8}, "start-up cost"),
        (100, {"core": "AI_CPU"}, "the AI CPU"),
        (100, {}, None),
        (100, {"aic_mac_ratio": 0.0}, None),
        (100, {"aic_mac_ratio": 1.7}, None),
        (100, {"aic_mac_ratio": 0.9, "aicore_time(us)": 7000.0, "aiv_vec_ratio": 0.1}, None),
    ],
)
def test_the_bound_of_one_kernel(duration_us, columns, bound):
    assert bound_of(kernel_frame([kernel("K", 0, duration_us, **columns)])) == bound


def test_ratios_are_weighted_by_duration_and_leave_out_the_impossible():
    rows = [kernel("K", 0, 30, aic_mac_ratio=0.8), kernel("K", 40, 10, aic_mac_ratio=0.4)]
    rows.append(kernel("K", 60, 500, aic_mac_ratio=-3.0))
    row = pipe_table(kernel_frame(rows), np.zeros(3, int), 1).row(0)
    assert (row["cube_mac"], row["impossible"]) == (pytest.approx(0.7), 1)


def test_a_small_kernel_on_another_core_does_not_name_the_bound():
    rows = [kernel("MatMul", 0, 20, aic_mac_ratio=0.9), kernel("Add", 30, 980, aiv_mte2_ratio=0.7)]
    assert bound_of(kernel_frame(rows)) == "memory loads"


def test_only_real_garbage_counts_as_impossible(captures):
    for name in ("mlp-cann91", "train-text-level1", "train-csv-only-cann83"):
        assert not kernel_table(open_capture(captures / name).load())["impossible"].any()
    kernels = kernel_table(open_capture(captures / "vllm-ascend-graph-excerpt").load())
    (attention,) = kernels.having(type="FusedInferAttentionScore").records()
    assert (attention["impossible"], attention["bound"]) == (1, "")
    assert np.isnan(attention["cube_mac"])
