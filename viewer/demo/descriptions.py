"""What is written about a capture: the profiler's own notes, and the serving record."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from viewer.demo.scenario import DEMO, Scenario
from viewer.demo.scheduler import Scheduler
from viewer.model.causes import ExecutionMode
from viewer.model.latency import latency_of
from viewer.model.record import (
    CaptureRecord,
    LoadRecord,
    RequestRecord,
    ServerRecord,
    ServingFigures,
)

_PROFILE_DIR = "/workspace/profile"
_VERSIONS = {"vllm": "0.23.0", "vllm_ascend": "0.23.0", "torch_npu": "2.10.0.post4", "cann": "9.1.0"}
_V0_VERSIONS = {"vllm": "0.9.1", "vllm_ascend": "0.9.1", "torch_npu": "2.5.1.post1", "cann": "8.2.RC1"}
_GRAPH_MODES = {ExecutionMode.PIECEWISE: "PIECEWISE", ExecutionMode.FULL_GRAPH: "FULL_DECODE_ONLY"}
_UPTIME_NS = 337_705_564_493_460


def rank_folder_name(scenario: Scenario, rank: int, pid: int, start: int) -> str:
    worker = "simulated" if scenario.v0 else f"rank{rank}"
    return f"{worker}_{pid}_{_moment(start):%Y%m%d%H%M%S}000_ascend_pt"


def write_profiler_notes(folder: Path, scenario: Scenario, rank: int, start: int, end: int) -> None:
    has_pipes = scenario.level > 0 and not scenario.v0
    info = {
        "config": {
            "common_config": {
                "activities": ["ProfilerActivity.CPU", "ProfilerActivity.NPU"],
                "schedule": {},
                "record_shapes": False,
                "profile_memory": False,
                "with_stack": False,
                "with_flops": False,
                "with_modules": scenario.records_stacks,  # where vllm-ascend puts its stack option
            },
            "experimental_config": {
                "_profiler_level": f"Level{scenario.level}",
                "_aic_metrics": "ACL_AICORE_PIPE_UTILIZATION" if has_pipes else "ACL_AICORE_NONE",
                "_l2_cache": False,
                "_data_simplification": True,
                "_export_type": ["text"],
                "_gc_detect_threshold": 1.0 if scenario.records_gc else None,
            },
        },
        "start_info": {"syscnt_enable": False, "freq": 100, "start_cnt": 0, "start_monotonic": _UPTIME_NS},
        "end_info": {"collectionTimeEnd": end, "MonotonicTimeEnd": _UPTIME_NS + end - start},
        "torch_npu_version": _versions(scenario)["torch_npu"],
        "cann_version": _versions(scenario)["cann"],
        "rank_id": rank,
    }
    group = {"group_name": "tp", "group_rank": rank, "global_ranks": list(range(scenario.ranks))}
    metadata = {
        "simulated": True,
        "ENV_VARIABLES": {"ASCEND_LAUNCH_BLOCKING": "", "PYTORCH_NPU_ALLOC_CONF": "expandable_segments:True"},
        "parallel_group_info": {"group_name_3": group},
    }
    (folder / f"profiler_info_{rank}.json").write_text(json.dumps(info, indent=4), encoding="utf-8")
    (folder / "profiler_metadata.json").write_text(json.dumps(metadata), encoding="utf-8")


def capture_record(
    scenario: Scenario, scheduler: Scheduler, outputs: Sequence[str], start: int, end: int
) -> CaptureRecord:
    requests = sorted(scheduler.ended, key=lambda request: request.sent_ns)
    return CaptureRecord(
        label=scenario.label,
        created=_moment(start).isoformat(),
        outputs=tuple(outputs),
        simulated=True,
        server=ServerRecord(
            url="http://simulated.invalid:8000",
            model=scenario.model.name,
            profile_dir=_PROFILE_DIR,
            versions=dict(_versions(scenario)),
            flags=_flags(scenario),
            environment=_environment(scenario),
        ),
        load=LoadRecord(
            "image" if scenario.images else "text",
            len(requests),
            scenario.batch,
            scenario.prompt_tokens,
            1 + scenario.steps + (scenario.batch - 1) * scenario.stagger,
        ),
        profile_started_ns=start,
        profile_stopped_ns=end,
        clock_offset_ns=0,
        profiled=_figures(requests),
        requests=tuple(requests),
        metrics=tuple(scheduler.metrics),
    )


def _moment(ns: int) -> datetime:
    return datetime.fromtimestamp(ns // 10**9, UTC)


def _versions(scenario: Scenario) -> dict[str, str]:
    return _V0_VERSIONS if scenario.v0 else _VERSIONS


def _flags(scenario: Scenario) -> dict[str, str]:
    flags = {
        "--model": scenario.model.name,
        "--max-num-seqs": str(scenario.max_num_seqs),
        "--max-num-batched-tokens": str(scenario.max_num_batched_tokens),
    }
    if scenario.mode is ExecutionMode.EAGER:
        flags["--enforce-eager"] = ""
    else:
        compilation: dict[str, object] = {"cudagraph_mode": _GRAPH_MODES[scenario.mode]}
        if scenario.capture_sizes != DEMO.capture_sizes:
            compilation["cudagraph_capture_sizes"] = scenario.capture_sizes
        flags["--compilation-config"] = _compact(compilation)
    if scenario.ranks > 1:
        flags["--tensor-parallel-size"] = str(scenario.ranks)
    elif scenario.worker_process:
        flags["--distributed-executor-backend"] = "mp"
    if scenario.has_experts:
        flags["--enable-expert-parallel"] = ""
    if scenario.draft_tokens:
        flags["--speculative-config"] = _compact(
            {"method": "eagle", "num_speculative_tokens": scenario.draft_tokens}
        )
    if not scenario.v0:
        flags["--async-scheduling" if scenario.async_scheduling else "--no-async-scheduling"] = ""
        flags["--profiler-config"] = _compact(
            {
                "profiler": "torch",
                "torch_profiler_dir": _PROFILE_DIR,
                "torch_profiler_with_stack": scenario.stacks,
            }
        )
    return flags


def _environment(scenario: Scenario) -> dict[str, str]:
    environment = {"TASK_QUEUE_ENABLE": "1"}
    if scenario.v0:
        environment["VLLM_TORCH_PROFILER_DIR"] = _PROFILE_DIR
    elif scenario.scopes:
        environment["VLLM_CUSTOM_SCOPES_FOR_PROFILING"] = "1"
    return environment


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _figures(requests: Sequence[RequestRecord]) -> ServingFigures | None:
    if not requests:
        return None
    sent, first, ended, prompt, output = np.array(
        [
            (each.sent_ns, each.first_token_ns, each.ended_ns, each.prompt_tokens, each.output_tokens)
            for each in requests
        ]
    ).T
    duration_s = int(ended.max() - sent.min()) / 1e9
    several = output > 1
    return ServingFigures(
        duration_s=duration_s,
        request_count=len(requests),
        failed_count=0,
        prompt_tokens=int(prompt.sum()),
        output_tokens=int(output.sum()),
        tokens_per_second=int(output.sum()) / duration_s,
        time_to_first_token=latency_of((first - sent).tolist()),
        time_per_token=latency_of(((ended - first)[several] / (output[several] - 1)).tolist()),
        end_to_end=latency_of((ended - sent).tolist()),
        unfinished_count=0,
        requests_per_second=len(requests) / duration_s,
    )
