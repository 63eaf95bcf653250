"""The verdict on each case and real capture, with what it must say and what no alarm may."""

import re

import pytest

from tests.analysis.findings.situations import words
from tests.analysis.test_verdict import assert_sound
from viewer.analysis.verdict import Diagnosis
from viewer.api import open_capture

HOST_FLAGS = ("cpu_binding", "CPU_AFFINITY", "--async-scheduling")
VERDICTS = {
    "cases/pause-called-underload": ("engine_pause", ["running"], ["under-loaded", "more requests"]),
    "cases/offgrid-max-num-seqs": ("graph_miss", ["--max-num-seqs 12", "8,12]"], ["start-up log"]),
    "cases/one-stall-averaged": ("stall", ["2.08 s", "step 24", "Triton"], HOST_FLAGS),
    "cases/kv-save-called-launch-bound": ("kv_connector", ["wait_for_save"], ["launches", *HOST_FLAGS]),
    "cases/profiler-overhead-ignored": ("profiler_overhead", ["most of the idle time"], ["6.7×"]),
    "cases/graph-miss-line-drops-settings": ("graph_miss", ["512,516,528"], []),
    "cases/sampler-dominates": ("sampling", ["ApplyTopKTopP", "top_k"], ["quantis"]),
    "cases/grammar-mask-on-cpu": ("structured_output", ["Structured output"], HOST_FLAGS),
    "cases/async-sync-not-named": ("synchronisation", ["_update_states_after_model_execute"], HOST_FLAGS),
    "cases/unclosed-python-frame": ("slow_plugin", ["mask_banned_words"], []),
    "cases/dropped-kernels-silent": ("lost_kernels", ["missing"], ["host-bound", *HOST_FLAGS]),
    "cases/ray-pp-rank0": ("pipeline_wait", ["other pipeline stages"], HOST_FLAGS),
    "cases/tq2": ("host_bound_eager", ["TASK_QUEUE_ENABLE=1"], []),
    "cases/async-mtp": ("between_steps", ["Upgrade"], ["--async-scheduling"]),
    "cases/json-replaced": ("between_steps", ["enable_shared_expert_dp"], []),
    "cases/bind-0102": ("between_steps", ["CPU_AFFINITY_CONF"], ["enable_cpu_binding"]),
    "cases/vit-018": ("encoder", ["42.9%"], []),
    "cases/fused-moe": ("device_busy", [], ["other ranks"]),
    "cases/dp-dummy": ("dummy_batches", ["no request"], []),
    "cases/pd-wait": ("kv_transfer", ["prefill node"], HOST_FLAGS),
    "cases/v2-runner": ("between_steps", [], ["eagerly"]),
    "cases/pooling": ("host_bound_prefill", [], ["ecode", "FULL"]),
    "cases/wait-tasks": ("device_wait", ["MEM_WAIT_VALUE"], ["busy"]),
    "cases/graph-aiv-allreduce": ("exposed_communication", ["arrives late"], ["busy", "HCCL_"]),
    "cases/hccl-aicpu": ("exposed_communication", [], ["AI CPU", "data type"]),
    "cases/prefill-only": ("host_bound_prefill", [], ["ecode", "FULL"]),
    "cases/blocking-memcpy": ("synchronisation", ["aclrtMemcpyAsync", "save_layer"], ["host-bound"]),
    "captures/vllm-cuda-moe-run": ("warm_up", ["step 1"], ["host-bound"]),
    "captures/vllm-rocm-full-graph": ("device_busy", [], []),
    "captures/sglang-rocm-one-stall": ("stall", ["One stall of 463 ms"], ["gaps", "Sampling takes"]),
    "captures/deepep-train": ("device_busy", [], ["internode"]),
    "captures/train-text-level1": ("ranks_held_up", [], ["HCCL_"]),
    "captures/vllm-ascend-graph-excerpt": ("moe_wait", ["76.0 ms"], ["×"]),
    "captures/llm-rows/dense-fp16-decode-ge-graph-sampler-910b2": ("unexplained", [], ["×"]),
    "captures/llm-rows/dense-w8a8-decode-lm-head-a3": ("impossible_durations", ["51.2 ms"], ["37.2"]),
    "captures/llm-rows/dense-w8a8-prefill-selected-rows-a3": ("unexplained", ["left out"], ["×"]),
    "captures/llm-rows/linear-attention-mxfp8-decode-a5": ("device_busy", [], ["AI CPU"]),
    "captures/llm-rows/mla-moe-w4a8-decode-lm-head-a3": ("device_busy", [], ["AI CPU"]),
    "captures/llm-rows/moe-bf16-decode-graph": ("moe_wait", ["1.29 ms"], ["1.46 ms"]),
    "captures/llm-rows/sampler-greedy-a3": ("unexplained", [], ["×"]),
    "captures/llm-rows/sparse-attention-moe-w8a8-multistream-a3": ("device_busy", [], ["AI CPU"]),
}


@pytest.mark.parametrize("name", VERDICTS)
def test_the_verdict_is_right(shared, name):
    expected, said, never_said = VERDICTS[name]
    diagnosis = Diagnosis(open_capture(shared / name).load_all())
    lead = diagnosis.verdict.finding
    alarms = " ".join(
        words(finding) for finding in [lead, *diagnosis.findings(0)] if finding.alarm or finding is lead
    )

    assert lead.id == expected
    assert [text for text in said if text not in words(lead)] == []
    assert [text for text in never_said if text in alarms] == []
    assert_sound(diagnosis)


def finding_of(path, finding_id):
    return next(f for f in Diagnosis(open_capture(path).load_all()).findings(0) if f.id == finding_id)


def test_a_stall_does_not_dilute_the_parts_of_its_step(captures):
    title = finding_of(captures / "sglang-rocm-one-stall", "device_busy").title
    assert 40 < float(re.search(r"Attention takes ([\d.]+)%", title)[1]) < 48  # 4.68 of 9.76 ms of kernels


@pytest.mark.parametrize(("case", "is_a_rest"), [("sampler-dominates", True), ("fused-moe", False)])
def test_a_share_of_what_other_findings_leave_says_so(shared, case, is_a_rest):
    assert (
        "remaining operator time" in finding_of(shared / "cases" / case, "device_busy").evidence
    ) == is_a_rest


def test_a_scope_is_not_called_a_function(shared):
    assert "function" not in finding_of(shared / "cases/pooling", "between_steps").evidence


def test_a_stage_that_waits_for_others_is_not_limited_by_its_host(shared):
    line = open_capture(shared / "cases/ray-pp-rank0").summary()["launch_line_gain"]
    assert (line["limit"], line["speedup"]) == (None, None)
    assert "host's code" not in line["text"]
