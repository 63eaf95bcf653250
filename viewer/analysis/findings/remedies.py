"""What to change for each finding. The first entry that suits the server is used."""

from collections.abc import Callable
from dataclasses import dataclass

from viewer.analysis.findings.server import Server
from viewer.releases import features
from viewer.support.i18n import N_, _

_FULL_DECODE = """--compilation-config '{{"cudagraph_mode":"FULL_DECODE_ONLY"}}'"""
_CPU_BINDING = """--additional-config '{{"enable_cpu_binding":true}}'"""


@dataclass(frozen=True)
class Remedy:
    text: str
    command: str = ""
    when: Callable[[Server], object] = lambda _server: True


def choose_remedy(finding_id: str, server: Server, **values: object) -> tuple[str, str]:
    """The advice and the line to copy."""
    remedy = next(remedy for remedy in REMEDIES[finding_id] if remedy.when(server))
    return _(remedy.text).format(**values), remedy.command.format(**values)


_LEAVE_V0 = (
    Remedy(
        N_(
            "This server runs the V0 engine, which cannot use graphs. Start it with this variable set and "
            "without --enforce-eager, or better, upgrade vllm-ascend to 0.12 or later."
        ),
        "VLLM_USE_V1=1",
        lambda server: server.runs_v0,
    ),
    Remedy(
        N_(
            "This looks like the V0 engine of vllm-ascend 0.9.1 or older (inferred), which cannot use "
            "graphs. Start it with this variable set and without --enforce-eager, or better, upgrade to "
            "0.12 or later."
        ),
        "VLLM_USE_V1=1",
        lambda server: server.may_run_v0,
    ),
)
_LAUNCH_BLOCKING = Remedy(
    N_("ASCEND_LAUNCH_BLOCKING makes the host wait for every kernel. Start the program without it."),
    "unset ASCEND_LAUNCH_BLOCKING",
    lambda server: server.environment.get("ASCEND_LAUNCH_BLOCKING") == "1",
)
_UPGRADE_FOR_GRAPHS = Remedy(
    N_("Upgrade vllm-ascend to 0.12 or later, which can replay a whole decode step as one graph."),
    when=lambda server: server.release.lacks(features.FULL_DECODE_GRAPHS),
)
_FASTER_HOST = (
    Remedy(
        N_(
            "Make the host faster: bind each worker to cores near its NPU with this option, preload "
            "libjemalloc.so.2, and set the CPU governor to performance."
        ),
        _CPU_BINDING,
        lambda server: (
            server.is_vllm
            and server.is_ascend
            and server.release.lacks(features.CPU_BINDING_BY_DEFAULT)
            and not server.mentions("enable_cpu_binding")
        ),
    ),
    Remedy(
        N_(
            "Make the host faster: pin the threads to cores with this variable, preload libjemalloc.so.2, "
            "and set the CPU governor to performance."
        ),
        "CPU_AFFINITY_CONF=1",
        lambda server: server.is_ascend and server.environment.get("CPU_AFFINITY_CONF", "0") in ("", "0"),
    ),
    Remedy(N_("Look for other load on the host's cores, and shorten the functions named under Idle gaps.")),
)
_ADD_GRAPHS = N_("Add this option, so that a decode step is one graph replay.")
_MORE_LOAD = N_("Send more requests at once, and capture again under steady load to see the server's limit.")

_FOR_ANY_SERVER = {
    "dummy_batches": _MORE_LOAD,
    "waiting_for_requests": _MORE_LOAD,
    "small_batches": N_(
        "A step costs nearly the same for many requests as for one. For more throughput use more "
        "clients, and raise --max-num-seqs if requests then wait."
    ),
    "preemptions": N_("Raise --gpu-memory-utilization, or lower --max-num-seqs or --max-num-batched-tokens."),
    "compilation": N_(
        "Warm up with the same shapes, then capture again. If it still compiles, shapes keep "
        "changing: pad them to a few sizes."
    ),
    "copies": N_("Copy less, or from pinned memory with non_blocking=True on a stream of its own."),
    "device_wait": N_(
        "Open the evidence and look at the other streams for the event that it waits on. "
        "If there is none, the kernels are too small: fuse them or use larger batches."
    ),
    "unexplained": N_(
        "Open the whole capture with its trace_view.json, recorded at Level1 with both CPU and NPU "
        "activities: it ties each kernel to the host."
    ),
    "ai_cpu": N_(
        "Use an operator or a data type that the AI Core supports, such as int32 in place of int64, "
        "or try a newer CANN."
    ),
    "format_conversion": N_(
        "Convert weights once when they are loaded, and keep one data type through the model."
    ),
    "moe_wait": N_(
        "Open all ranks and find the one that arrives last: its host or its experts are the limit."
    ),
    "device_busy": N_("Further gains must come from these operators: try quantisation or larger batches."),
    "device_data_missing": N_(
        "On Ascend, profile with the NPU activity and run analyse() where CANN is installed; "
        "ascend-viewer doctor says what is missing."
    ),
}
REMEDIES: dict[str, tuple[Remedy, ...]] = {
    **{finding: (Remedy(text),) for finding, text in _FOR_ANY_SERVER.items()},
    "host_bound_eager": (
        *_LEAVE_V0,
        _LAUNCH_BLOCKING,
        Remedy(
            N_(
                "Start the server without --enforce-eager, so that it replays piecewise graphs. "
                "Full decode graphs gain more, and need vllm-ascend 0.12 or later."
            ),
            when=lambda server: (
                _UPGRADE_FOR_GRAPHS.when(server) and (server.flags is None or server.has("--enforce-eager"))
            ),
        ),
        _UPGRADE_FOR_GRAPHS,
        Remedy(
            N_("Remove --enforce-eager: it overrides the graph mode that the launch line asks for."),
            when=lambda server: server.has("--enforce-eager") and server.mentions("FULL"),
        ),
        Remedy(
            N_("Remove --enforce-eager and add this option, so that a decode step is one graph replay."),
            _FULL_DECODE,
            lambda server: server.has("--enforce-eager"),
        ),
        Remedy(
            N_(
                "The launch line asks for graphs, but none was replayed. Look in the server's start-up log "
                "for why this model fell back to eager mode, and try a newer vllm-ascend."
            ),
            when=lambda server: server.mentions("FULL"),
        ),
        Remedy(_ADD_GRAPHS, _FULL_DECODE, lambda server: server.flags is not None),
        Remedy(
            N_(
                "Remove --enforce-eager if it is set, and add this option (vllm-ascend 0.11 or later), "
                "so that a decode step is one graph replay."
            ),
            _FULL_DECODE,
        ),
    ),
    "host_bound_piecewise": (
        _UPGRADE_FOR_GRAPHS,
        Remedy(
            N_(
                "The launch line asks for full graphs, but piecewise ones ran. Look in the server's start-up "
                "log for why this model fell back, and try a newer vllm-ascend."
            ),
            when=lambda server: server.mentions("FULL"),
        ),
        Remedy(_ADD_GRAPHS, _FULL_DECODE),
    ),
    "graph_miss": (
        Remedy(
            N_(
                "Add these batch sizes to cudagraph_capture_sizes, beside those that you use now. "
                "Too many sizes exhaust the device's streams."
            ),
            """--compilation-config '{{"cudagraph_capture_sizes":[{sizes}]}}'""",
        ),
    ),
    **dict.fromkeys(("graph_update", "host_bound_prefill", "late_rank", "ranks_out_of_step"), _FASTER_HOST),
    "host_bound": (
        _LAUNCH_BLOCKING,
        Remedy(
            N_(
                "Give each launch more work (larger batches, fused operators) or replay the work as a graph, "
                "and shorten the functions named under Idle gaps."
            )
        ),
    ),
    "between_steps": (
        *_LEAVE_V0,
        Remedy(
            N_(
                "Upgrade vllm-ascend to 0.10.2 or later, which can prepare the next step while this one runs."
            ),
            when=lambda server: server.release.lacks(features.ASYNC_SCHEDULING),
        ),
        Remedy(
            N_("Replace --no-async-scheduling with this option, so that the next step is prepared early."),
            "--async-scheduling",
            lambda server: server.has("--no-async-scheduling"),
        ),
        Remedy(
            N_(
                "Add this option, so that the next step is prepared while this one runs. "
                "From vLLM 0.14 it is on by default."
            ),
            "--async-scheduling",
            lambda server: (
                not server.has("--async-scheduling") and not server.release.has(features.ASYNC_BY_DEFAULT)
            ),
        ),
        *_FASTER_HOST,
    ),
    "encoder": (
        Remedy(
            N_(
                "Send smaller images or cap their size with this option. Under tensor parallelism, "
                "also try --mm-encoder-tp-mode data."
            ),
            """--mm-processor-kwargs '{{"max_pixels":401408}}'""",
        ),
    ),
    "frontend": (
        Remedy(
            N_(
                "Send smaller media, or cap images with max_pixels in --mm-processor-kwargs. With many "
                "clients, spread preprocessing over more API server processes with this option."
            ),
            "--api-server-count 4",
            lambda server: not server.has("--api-server-count") and not server.runs_v0,
        ),
        Remedy(N_("Send smaller media, or cap images with max_pixels in --mm-processor-kwargs.")),
    ),
    "batch_limit": (
        Remedy(
            N_("Let more requests run at once. This takes more KV cache, so watch for preemptions."),
            "--max-num-seqs {limit}",
        ),
    ),
    "chunked_prefill": (
        Remedy(
            N_(
                "Allow larger chunks with this option, which costs memory. If prompts share a prefix, "
                "keep prefix caching on (--enable-prefix-caching, the default from 0.11)."
            ),
            "--max-num-batched-tokens {limit}",
        ),
    ),
    "synchronisation": (
        _LAUNCH_BLOCKING,
        Remedy(
            N_(
                "Keep values on the device there: .item(), .tolist(), .cpu(), nonzero() and a tensor in an "
                "if each make the host wait. If a wait follows every kernel, unset ASCEND_LAUNCH_BLOCKING."
            ),
            when=lambda server: server.is_ascend,
        ),
        Remedy(
            N_(
                "Keep values on the device there: .item(), .tolist(), .cpu(), nonzero() and a tensor in an "
                "if each make the host wait."
            )
        ),
    ),
    "slow_launch": (
        Remedy(
            N_("The task queue is off, so Python makes every launch itself. Turn it on."),
            "TASK_QUEUE_ENABLE=1",
            lambda server: server.environment.get("TASK_QUEUE_ENABLE") == "0",
        ),
        *_FASTER_HOST,
    ),
    "garbage_collection": (
        Remedy(
            N_("After start-up, freeze long-lived objects as below, or raise the collector's thresholds."),
            "import gc; gc.collect(); gc.freeze()",
        ),
    ),
    "exposed_communication": (
        Remedy(
            N_(
                "A collective's time includes waiting for the last rank, so open all ranks and rule out a "
                "late one first. Then try running collectives on the vector cores."
            ),
            "HCCL_OP_EXPANSION_MODE=AIV",
            lambda server: server.is_ascend and server.environment.get("HCCL_OP_EXPANSION_MODE") != "AIV",
        ),
        Remedy(
            N_(
                "A collective's time includes waiting for the last rank, so open all ranks and rule out a "
                "late one first. Then try fewer devices for each model copy."
            )
        ),
    ),
}
