"""Each remedy is offered on its own evidence, and suits the server's release and launch line."""

from dataclasses import replace

import numpy as np
import pytest

from tests.analysis.simulated import healthy, simulate, small
from viewer.analysis.findings import find
from viewer.analysis.findings.recommendation import recommend
from viewer.analysis.findings.remedies import choose_remedy
from viewer.analysis.findings.server import Server
from viewer.analysis.findings.signs import engines_are_uneven
from viewer.api import open_capture
from viewer.model.causes import StepKind
from viewer.model.record import ServerRecord
from viewer.releases.pasting import GivenLaunch

SCENARIOS = {
    "dense": healthy(layers=2, batch=2, requests=2, steps=24),
    "eager": small(images=False, stacks=False),
    "moe": healthy(layers=2, moe=True),
    "converting": healthy(layers=2, plant={"format": 10}),
    "prefill": healthy(
        layers=2, ranks=2, batch=1, requests=3, steps=0, prompt_tokens=2000, plant={"communication": 30}
    ),
    "decode": healthy(layers=2, ranks=2, plant={"communication": 15}),
    "held": healthy(layers=2, moe=True, steps=12, plant={"moe_wait": 60}, plant_steps=3),
    "always held": healthy(layers=2, moe=True, plant={"moe_wait": 60}),
}


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    class Lazy(dict):
        def __missing__(self, name):
            return self.setdefault(name, simulate(tmp_path_factory.mktemp("run"), SCENARIOS[name])[0])

    return Lazy()


def started_with(profile, line, release="0.23.0"):
    return replace(
        profile, record=replace(profile.record, server=GivenLaunch(line, release).onto(ServerRecord()))
    )


def offered(profile, finding_id, options, release="0.23.0", model="m", **values):
    server = Server.of(started_with(profile, f"vllm serve {model} {options}", release))
    return [edit.name for edit in choose_remedy(finding_id, server, **values).edits]


def with_kernels(profile, **columns):
    kernels = profile.rank.kernels.assign(**columns)
    return replace(profile, rank=replace(profile.rank, kernels=kernels))


def test_flashcomm_needs_all_reduce_in_long_prefill_steps(profiles):
    assert offered(profiles["prefill"], "exposed_communication", "-tp 2") == ["flashcomm"]
    assert offered(profiles["decode"], "exposed_communication", "-tp 2") == ["vector_collectives"]
    short = replace(profiles["prefill"], steps=profiles["prefill"].steps.assign(tokens=500))
    assert offered(short, "exposed_communication", "-tp 2") == ["vector_collectives"]


def test_fused_mc2_needs_a_costly_exchange_around_w8a8_experts(profiles):
    kernels = profiles["moe"].rank.kernels
    is_exchange = kernels.texts("type").where(lambda name: "MoeDistribute" in name)
    slow, quick = (np.where(is_exchange, time, kernels["duration_ns"]) for time in (300_000, 1000))
    w8a8 = with_kernels(profiles["moe"], input_types="INT8;INT8", duration_ns=slow)

    assert offered(w8a8, "device_busy", "-dp 8 -ep") == ["fused_mc2"]
    assert offered(w8a8, "device_busy", "-dp 8") == []
    assert offered(with_kernels(w8a8, duration_ns=quick), "device_busy", "-dp 8 -ep") == []
    assert offered(with_kernels(w8a8, input_types="DT_BF16;DT_BF16"), "device_busy", "-dp 8 -ep") == []


@pytest.mark.parametrize(
    ("folder", "waits"),
    [
        ("mla-moe-w4a8-decode-lm-head-a3", True),
        ("sparse-attention-moe-w8a8-multistream-a3", False),  # on a stream of their own already
        ("moe-bf16-decode-graph", False),  # it has none
    ],
)
def test_shared_experts_are_told_in_real_layers(captures, folder, waits):
    path, line = captures / "llm-rows" / folder, "vllm serve m -dp 64 -ep"
    server = Server.of(open_capture(path, launch_line=line, release="0.23.0").load())

    assert ("multistream_overlap_shared_expert" in choose_remedy("device_busy", server).command) == waits


def test_balance_scheduling_needs_engines_that_are_out_of_step(profiles):
    assert offered(profiles["held"], "moe_wait", "-dp 2 -ep") == ["balance_scheduling"]
    assert offered(profiles["held"], "moe_wait", "-tp 2 -ep") == []
    assert offered(profiles["always held"], "moe_wait", "-dp 2 -ep") == []
    one = profiles["moe"]
    other = replace(one, steps=one.steps.assign(kind=StepKind.PREFILL))
    assert (engines_are_uneven([one, other]), engines_are_uneven([one, one])) == (True, False)
    assert offered(one, "late_rank", "-dp 2 -ep", uneven_engines=True) == ["balance_scheduling"]


def test_speculation_needs_small_batches_on_a_busy_device(profiles):
    dense, model = profiles["dense"], "deepseek-ai/DeepSeek-V3.1"
    crowded = replace(dense, steps=dense.steps.assign(requests=64))

    assert offered(dense, "device_busy", "", model=model) == ["mtp"]
    assert offered(dense, "device_busy", "--async-scheduling", "0.11.0", model) == []
    assert offered(dense, "device_busy", "", model="DeepSeek-R1-Distill-Qwen-7B") == []
    assert "EAGLE" in choose_remedy("device_busy", Server.of(dense)).text
    assert "EAGLE" not in choose_remedy("device_busy", Server.of(crowded)).text
    assert offered(crowded, "device_busy", "", model=model) == []
    assert offered(profiles["eager"], "device_busy", "", model=model) == []


def test_nz_weights_need_conversions_of_weights(profiles):
    converting = profiles["converting"]
    kernels = converting.rank.kernels
    shapes = np.where(kernels["type"] == "TransData", "8,5120", kernels["input_shapes"])

    assert offered(converting, "format_conversion", "") == ["nz_weights"]
    assert offered(converting, "format_conversion", "-q ascend") == []  # these are NZ by default
    assert offered(with_kernels(converting, input_shapes=shapes), "format_conversion", "") == []


def test_the_media_cache_needs_media_and_to_be_off(profiles):
    off = "-dp 8 --mm-processor-cache-gb 0"

    assert offered(profiles["eager"], "frontend", off, modality="image") == ["media_cache"]
    assert offered(profiles["eager"], "frontend", off) == []
    assert offered(profiles["eager"], "frontend", "-dp 8", modality="image") == []


@pytest.mark.parametrize(
    ("options", "release", "model", "expected"),
    [
        ("", "0.23.0", "m", "full_graphs"),
        ("""--kv-transfer-config '{"kv_role":"kv_producer"}'""", "0.23.0", "m", "task_queue"),
        ("--runner pooling --max-num-seqs 512", "0.23.0", "m", "piecewise_graphs"),
        ("--runner pooling --max-num-seqs 8", "0.23.0", "m", "task_queue"),
        ("", "0.9.2", "DeepSeek-V3", "task_queue"),
        ("", "0.9.2", "m", "piecewise_graphs"),
    ],
)
def test_the_second_task_queue_needs_a_model_that_must_stay_eager(
    profiles, options, release, model, expected
):
    assert offered(profiles["eager"], "host_bound_eager", f"--enforce-eager {options}", release, model) == [
        expected
    ]


def test_a_faster_host_needs_time_that_is_spread_thinly(profiles):
    server = Server.of(profiles["eager"])

    assert choose_remedy("graph_update", server, thinly_spread=True).command == "CPU_AFFINITY_CONF=1"
    advice = choose_remedy("graph_update", server, thinly_spread=False, function="my/plugin.py(3): slow")
    assert (advice.edits, "slow (plugin.py)" in advice.text) == ((), True)


@pytest.mark.parametrize(
    ("case", "has", "lacks"),
    [
        ("offgrid-max-num-seqs", ['"FULL_DECODE_ONLY"', "[1,2,4,8,12"], ["--max-num-seqs 30"]),
        (
            "graph-miss-line-drops-settings",
            ['"FULL_DECODE_ONLY"', "[1,2,4,8,", "496,512,516,528]", '"mtp"'],
            [],
        ),
        ("tq2", ["TASK_QUEUE_ENABLE=1", "FULL_DECODE_ONLY"], ["TASK_QUEUE_ENABLE=2", "--enforce-eager"]),
        ("async-mtp", ["deepseek_mtp"], ["--async-scheduling"]),
        ("json-replaced", ["[8,16,400]", "FULL_DECODE_ONLY", '"enable_shared_expert_dp":false'], []),
        ("bind-0102", ["--async-scheduling"], ["enable_cpu_binding"]),
        ("pooling", ["--runner pooling"], ["FULL"]),
        ("prefill-only", ["TASK_QUEUE_ENABLE=2", "--enforce-eager"], ["cudagraph"]),
    ],
)
def test_the_line_for_each_rebuilt_report(shared, case, has, lacks):
    profile = open_capture(shared / "cases" / case).load()
    findings = find(profile)

    line = recommend(profile, findings).line

    assert [text for text in has if text not in line] == []
    commands = [line, *(finding.command for finding in findings)]
    assert [text for text in lacks if any(text in command for command in commands)] == []
