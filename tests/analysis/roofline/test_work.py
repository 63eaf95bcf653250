"""FLOPs and bytes from shapes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.analysis.roofline.tensors import tensors_of
from viewer.analysis.roofline.work import work_of


def work(kind, inputs, types, output, output_type="DT_BF16", formats="", output_format=""):
    return work_of(kind, tensors_of(inputs, types, formats), tensors_of(output, output_type, output_format))


@given(*[st.integers(1, 9000)] * 3, st.booleans(), st.booleans())
def test_transposes_change_nothing(m, k, n, first_turned, second_turned):
    inputs = ";".join(
        f"{b},{a}" if turned else f"{a},{b}" for a, b, turned in ((m, k, first_turned), (k, n, second_turned))
    )
    found = work("MatMulV3", inputs, "DT_BF16;DT_BF16", f"{m},{n}")
    assert (found.flops, found.bytes, found.rows) == (2 * m * k * n, 2 * (m * k + k * n + m * n), m)


@pytest.mark.parametrize(
    ("inputs", "types", "formats", "weight_bytes", "precision"),
    [
        ("16,64;4,8,16,16", "FLOAT16;FLOAT16", "ND;FRACTAL_NZ", 16384, "16-bit"),
        ("4,1,16,16;4,8,16,16", "FLOAT16;FLOAT16", "FRACTAL_NZ;FRACTAL_NZ", 16384, "16-bit"),
        ("16,64;4,4,16,32;128;16", "INT8;INT8;DT_BF16;FLOAT", "ND;FRACTAL_NZ;ND;ND", 8192, "8-bit"),
        ("16,64;64,128", "DT_FLOAT8_E4M3FN;DT_FLOAT8_E4M3FN", "", 8192, "8-bit"),
        ("16,64;64,128", "DT_FLOAT8_E4M3FN;DT_FLOAT4_E2M1", "", 4096, "8-bit"),
        ("16,64;64,128", "DT_BF16;DT_INT4", "", 4096, "16-bit"),
        ("16,64;64,16", "INT8;INT32", "", 4096, "8-bit"),
        ("16,8;64,16", "INT32;INT32", "", 4096, "4-bit"),
        ("1,16,64;64,128", "FLOAT;FLOAT", "", 32768, "32-bit"),
    ],
)
def test_layouts_and_types_of_one_product(inputs, types, formats, weight_bytes, precision):
    found = work("QuantBatchMatmulV3", inputs, types, "16,128", formats=formats)
    assert (found.flops, found.weight_bytes, found.precision) == (2 * 16 * 64 * 128, weight_bytes, precision)


@pytest.mark.parametrize(
    ("kind", "inputs", "output", "flops"),
    [
        ("BatchMatMulV2", "12,2,128;12,128,512", "12,2,512", 2 * 24 * 128 * 512),
        ("BatchMatMulV2", "2,128;12,128,512", "12,2,512", 2 * 24 * 128 * 512),
        ("TransposeBatchMatMul", "12,2,512;12,512,128", "2,12,128", 2 * 24 * 128 * 512),
        ("MatmulReduceScatter", "64,128;128,512", "16,512", 2 * 64 * 128 * 512),
        ("AllGatherMatmul", "16,128;128,512", "64,512", 2 * 64 * 128 * 512),
    ],
)
def test_batches_and_fused_collectives(kind, inputs, output, flops):
    assert work(kind, inputs, "DT_BF16;DT_BF16", output).flops == flops


def test_a_convolution():
    found = work("Conv2D", "2,8,10,10;16,8,3,3", "FLOAT16;FLOAT16", "2,16,8,8", output_format="NCHW")
    assert found.flops == 2 * (2 * 16 * 8 * 8) * (8 * 3 * 3)


def test_a_slice_reads_only_what_it_copies():
    assert work("Slice", "9000,64;2;2", "DT_BF16;INT64;INT64", "4,64").bytes == 2 * 4 * 64 * 2


@pytest.mark.parametrize(
    ("kind", "inputs", "types", "capacity"),
    [
        ("GatherV2", "151936,1024;4;1", "DT_BF16;INT64;INT64", "table"),
        ("SomeNewLookup", "151936,1024;64", "DT_BF16;INT32", "table"),
        ("LightningIndexer", "4,64,128;900,128,1,128;4", "DT_BF16;DT_BF16;INT32", "attention"),
        ("DispatchFFNCombine", "4,4096;32,4096,4096", "DT_BF16;INT8", "experts"),
        ("Transpose", "64,64,64;3", "DT_BF16;INT64", None),
    ],
)
def test_capacities(kind, inputs, types, capacity):
    assert work(kind, inputs, types, "4,64").capacity == capacity


@pytest.mark.parametrize(
    ("inputs", "types"), [("-1,64;64,8", "FLOAT;FLOAT"), ("4,64;64,8", "FLOAT;DT_NEW"), ("4,64", "")]
)
def test_what_is_not_recorded_gives_no_bytes(inputs, types):
    assert work("MatMulV2", inputs, types, "4,8").bytes is None


@given(st.sampled_from(["MatMulV2", "Conv2DBackpropInput", "Add"]), *[st.text("0129,;", max_size=14)] * 2)
def test_any_shapes_give_sound_work(kind, inputs, output):
    found = work(kind, inputs, "INT8;INT8;INT8", output, formats="FRACTAL_NZ", output_format="NC1HWC0")
    assert min(found.flops or 0, found.bytes or 0) >= 0
