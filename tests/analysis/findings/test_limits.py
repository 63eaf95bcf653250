"""Findings on a busy device, each beside its opposite."""

from dataclasses import replace

import numpy as np
import pytest

from tests.analysis.operators.operator_rows import kernel, profile_of
from tests.analysis.roofline.products import product, shaped
from tests.analysis.simulated import healthy, simulate
from viewer.analysis.findings import find
from viewer.analysis.findings.recommendation import recommend
from viewer.api import open_capture
from viewer.demo.scenario import LARGE_MODEL
from viewer.model.record import CaptureRecord, MetricsSample, ServerRecord

WIDE, NARROW = "DT_BF16;DT_BF16", "INT8;INT8"
HIDDEN, INNER = 4096, 16384


def decoding(attention=WIDE, mlp=WIDE, vocabulary=32000, attention_us=30, slow=1, tokens=8, **columns):
    """Six steps of four layers, whose products read their weights at 1,000 GB/s."""
    rows = []

    def add(make, *arguments, **more):
        now = (rows[-1]["start_ns"] + rows[-1]["duration_ns"] - rows[0]["start_ns"]) / 1000 if rows else 0
        rows.append(make(now, *arguments, **more))

    def multiply(depth, width, types, factor=1, **more):
        weights = depth * width * (2 if types == WIDE else 1)
        add(product, factor * weights / 1e6, tokens, depth, width, types, **more)

    def vector(kind, time_us=3, width=HIDDEN):
        add(lambda now: shaped(kind, now, time_us, f"{tokens},{width}", f"{tokens},{width}", "DT_BF16"))

    for _step in range(6):
        add(lambda now: kernel("GatherV2", now, 3, name="aclnnEmbedding_GatherV2AiCore_GatherV2"))
        for _layer in range(4):
            vector("AddRmsNorm")
            multiply(HIDDEN, 4 * HIDDEN, attention)
            vector("ScatterPaKvCache")
            vector("FusedInferAttentionScore", attention_us)
            multiply(HIDDEN, HIDDEN, attention)
            vector("AddRmsNorm")
            multiply(HIDDEN, 2 * INNER, mlp)
            vector("SwiGlu")
            multiply(INNER, HIDDEN, mlp, slow, **columns)
        vector("AddRmsNorm")
        multiply(HIDDEN, vocabulary, WIDE)
        vector("ArgMaxV2", width=vocabulary)
    return replace(profile_of(rows), chip="910B3")


def found(profile):
    return {finding.id: finding for finding in find(profile)}


def test_a_busy_device_names_its_costliest_part_its_floor_and_what_to_try():
    findings = found(decoding())
    assert list(findings) == ["device_busy", "unquantised_weights", "larger_batch"]
    assert not any(finding.alarm for finding in findings.values())
    busy = findings["device_busy"]
    assert busy.title == "The NPU is busy: MLP takes 59.6% of a decode step"
    assert "The weights alone (2.54 GB) take 1.59 ms to read; the step takes 2.72 ms" in busy.evidence
    assert "W8A8" in busy.remedy


def test_a_quantised_model_is_not_told_to_quantise():
    by_shapes = found(decoding(NARROW, NARROW, vocabulary=20000))
    flagged = CaptureRecord(server=ServerRecord(flags={"--quantization": "ascend"}))
    for findings in (by_shapes, found(replace(decoding(), record=flagged))):
        assert "unquantised_weights" not in findings
        assert "W8A8" not in findings["device_busy"].remedy


def test_only_the_weights_that_were_left_out_are_named():
    findings = found(decoding(mlp=NARROW))
    assert findings["unquantised_weights"].evidence.endswith(": Attention 671 µs.")
    assert "quantised already" in findings["unquantised_weights"].remedy
    assert "W8A8" not in findings["device_busy"].remedy


def test_long_contexts_get_no_advice_about_weights_first():
    findings = found(decoding(attention_us=3000))
    assert list(findings) == ["device_busy"]
    assert "context" in findings["device_busy"].remedy


@pytest.mark.parametrize(
    "sample", [MetricsSample(0, kv_cache_usage=0.8), MetricsSample(0, running=8, waiting=5)]
)
def test_no_larger_batch_is_advised_without_room_for_it(sample):
    assert "larger_batch" not in found(replace(decoding(), record=CaptureRecord(metrics=(sample,))))


def test_no_larger_batch_is_advised_once_arithmetic_bounds_decode():
    assert "larger_batch" not in found(decoding(tokens=256))


def test_a_slow_shape_is_named_unless_it_only_waited_for_the_cores():
    slow = found(decoding(slow=4))["slow_shape"]
    assert slow.alarm
    assert "[8,16384] [4096,16384]" in slow.evidence
    assert "slow_shape" not in found(decoding(slow=4, **{"aicore_time(us)": 134}))


def test_two_alarms_share_the_time_between_them():
    profile = decoding(vocabulary=260_000, slow=4)
    findings = found(profile)
    head, slow = (
        findings[name].cost_ns / profile.activity.window.length for name in ("lm_head", "slow_shape")
    )
    assert (head, slow) == pytest.approx((2130 / 6197, 1570 / 6197), rel=0.03)


def test_an_excerpt_gets_no_advice_from_its_shares(captures):
    assert "lm_head" not in found(open_capture(captures / "llm-rows/mla-moe-w4a8-decode-lm-head-a3").load())


def test_the_gain_promised_for_padding_arrives(tmp_path):
    model = LARGE_MODEL._replace(vocabulary=32000)
    scenario = healthy(
        model=model,
        layers=3,
        steps=5,
        batch=264,
        requests=264,
        prompt_tokens=4,
        max_num_seqs=512,
        host_scale=0.05,
    )
    before, _truth = simulate(tmp_path / "before", replace(scenario, capture_sizes=(8, 512)))
    after, _truth = simulate(tmp_path / "after", replace(scenario, capture_sizes=(8, 264, 512)))
    padding = found(before)["graph_padding"]
    assert padding.alarm
    assert "[8,264,512]" in recommend(before, [padding]).line.replace(" ", "")
    first, second = (np.median(each.steps.having(kind="decode")["wall_ns"]) for each in (before, after))
    assert padding.speedup.profiled[0] <= first / second <= padding.speedup.profiled[1]
    assert "graph_padding" not in found(after)
