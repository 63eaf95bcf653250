"""Rates, the chip and the floor."""

from dataclasses import replace

import numpy as np
import pytest

from tests.analysis.operators.operator_rows import collective, kernel, profile_of
from tests.analysis.roofline.products import product, shaped
from viewer.analysis.roofline.chip import find_hardware
from viewer.analysis.roofline.floor import floors
from viewer.analysis.roofline.table import roofline
from viewer.analysis.roofline.wording import chip_sentences, floor_sentences
from viewer.api import ViewerError, open_capture
from viewer.api.frames import data_frame
from viewer.model.chips import chips_chosen
from viewer.model.record import CaptureRecord, ServerRecord
from viewer.support.units import US

# Worked out from the rows as 2·M·K·N, and as the two operands and the output.
REAL_PRODUCTS = [
    ("dense-fp16-decode-ge-graph-sampler-910b2", 211_812_352, 212_021_248, 1360),
    ("dense-w8a8-decode-lm-head-a3", 10_171_187_200, 637_849_600, 1054),
    ("dense-w8a8-prefill-selected-rows-a3", 730_144_440_320, 229_113_856, 143),
    ("linear-attention-mxfp8-decode-a5", 1_426_063_360, 44_924_928, 2263),
    ("moe-bf16-decode-graph", 4_831_838_208, 106_168_320, None),
    ("mla-moe-w4a8-decode-lm-head-a3", 5_637_144_576, 1_235_156_992, None),
    ("sparse-attention-moe-w8a8-multistream-a3", 1_610_612_736, 537_165_824, None),
]
SMI = """\
| NPU   Name                | Health        | Power(W)    Temp(C)           Hugepages-Usage(page)|
| 0     {name:<20}| OK            | 93.2        41                0    / 0             |
| 0                         | 0000:01:00.0  | 0           0    / 0          2820 / 32768         |
| NPU     Chip              | Process id    | Process name             | Process memory(MB)      |
| 0       0                 | 910123        | python                   | 111                     |
"""


def counted(cores, mhz, duration_us=100):
    """The counters of a kernel that used all the cube cores all the time."""
    cycles = float(cores * mhz * duration_us)
    return {
        "aic_total_cycles": cycles,
        "aicore_time(us)": duration_us,
        "block_num": cores,
        "cube_utilization(%)": 100,
    }


def on(name=None, chip="", rows=None, **counters):
    record = CaptureRecord(server=ServerRecord(npu_smi=SMI.format(name=name))) if name else None
    return replace(profile_of(rows or [product(0, 100, 4, 4096, 4096, **counters)]), record=record, chip=chip)


def names(profile):
    return [chip.name for chip in find_hardware(profile).chips]


@pytest.mark.parametrize(("folder", "flops", "size", "gb_per_s"), REAL_PRODUCTS)
def test_real_rows_have_the_right_work_and_no_impossible_rate(captures, folder, flops, size, gb_per_s):
    table = open_capture(captures / "llm-rows" / folder).table("roofline")
    row = table[(table["flops"] == flops) & (table["bytes"] == size)].iloc[0]
    assert row["upper_bound"] == (gb_per_s is None)
    assert gb_per_s is None or round(row["gb_per_s"]) == gb_per_s
    assert table.loc[table["upper_bound"], ["tflops", "gb_per_s", "peak_share"]].isna().all(axis=None)
    assert not (table["peak_share"] > 1).any()
    assert table["gb_per_s"].max() < 2300


def test_prefill_is_bound_by_compute_and_decode_by_memory(captures):
    table = open_capture(captures / "llm-rows/dense-w8a8-prefill-selected-rows-a3").table("roofline")
    bounds = table[table["flops"] > 0].groupby("rows")["bound"].agg(set).to_dict()
    assert bounds == {4: {"memory"}, 8192: {"compute"}}


def test_training_gets_a_roofline_at_the_captures_own_clock(captures):
    found = roofline(open_capture(captures / "train-csv-only-cann83").load())
    assert (found.hardware.tflops, found.hardware.ambiguous) == (270.3, True)
    assert 200 < np.nanmax(found.table["tflops"]) < 270
    assert set(found.table["part"]) == {"other"}


def test_a_rate_above_the_peak_is_kept_and_explained():
    rows = [
        product(0, 10, 4, 4096, 4096),
        product(100, 300, 4, 8192, 65536),
        shaped("SomeNewPoolReader", 500, 20, "90000,128,512", "4,512", "DT_BF16"),
    ]
    table = data_frame(roofline(on(chip="910B4", rows=rows)).table).set_index("note")
    assert round(table["gb_per_s"]["cached"]) == 3362
    assert round(table["peak_share"]["above_peak"], 1) == 4.5
    assert table["upper_bound"]["table"]


def test_npu_smi_names_the_chip_and_the_counters_narrow_a_family():
    assert names(on("910B4-1")) == ["910B4-1"]
    assert names(on("Ascend910", **counted(20, 1800))) == ["910_9372"]
    assert names(on("Ascend910", chip="310P3")) == ["310P3"]


def test_an_ambiguous_chip_is_said_and_gives_no_share_that_depends_on_it():
    profile = on(**counted(20, 1500))
    assert names(profile) == ["910B4", "910B4-1", "910_9362"]
    assert "800–1,600 GB/s. That is ambiguous" in chip_sentences(find_hardware(profile))
    assert "a 910B4 has 800 GB/s" in floor_sentences(floors(profile)[0])
    assert np.isnan(roofline(profile).table["peak_share"]).all()


def test_a_large_product_rules_out_a_slow_memory():
    assert "910B4" not in names(on(rows=[product(0, 1000, 4, 8192, 65536, **counted(20, 1500, 1000))]))


def test_without_evidence_there_are_rates_but_no_floor():
    assert (names(on()), floors(on())) == ([], [])
    assert [*roofline(on()).table.tuples("bound", "gb_per_s")] == [("memory", pytest.approx(336, abs=0.5))]


def test_a_choice_that_the_counters_contradict_is_doubted():
    assert "may be the wrong chip" in chip_sentences(find_hardware(on(chip="910B4", **counted(24, 1800))))
    assert "wrong" not in chip_sentences(find_hardware(on(chip="910B2", **counted(24, 1800))))


@pytest.mark.parametrize("text", ["Ascend 910b3", "ascend910B3", "tflops=294.912, gb_per_s=1600"])
def test_spellings_of_a_chip(text):
    assert [(chip.tflops, chip.gb_per_s) for chip in chips_chosen(text)] == [(294.912, 1600)]


@pytest.mark.parametrize("text", ["H100", "-", "tflops=0,gb_per_s=1", "tflops=1.2.3,gb_per_s=1", "tflops=9"])
def test_an_unknown_chip_is_refused_with_the_choices(text):
    with pytest.raises(ViewerError, match="910B4-1"):
        chips_chosen(text)


def test_the_floor_and_the_distance_add_up_to_the_step():
    rows = [
        product(0, 50, 1, 4000, 4000),
        kernel("Cast", 50, 4),
        kernel("FusedInferAttentionScore", 60, 30),
        collective("hcom_allReduce__1_1", 80, 20),
    ]
    [floor] = floors(on(chip="tflops=100,gb_per_s=1000", rows=rows))
    assert (floor.weight_bytes, floor.weights_ns, floor.step.wall_ns) == (32_000_000, 32 * US, 100 * US)
    assert floor.shares == {
        "floor": 32_016,
        "below_roof": 17_984,
        "small_kernels": 4 * US,
        "unrated": 30 * US,
        "communication": 10 * US,
        "idle": 6 * US,
    }
