"""What to change when the device waits for the host."""

from viewer.analysis.findings.remedy import Remedy, Values
from viewer.analysis.findings.server import Server
from viewer.releases import deployment, features
from viewer.releases.conflicts import async_conflict
from viewer.releases.edits import Edit
from viewer.support.i18n import N_


def _may_be_full(server: Server) -> bool:
    limit = server.number("--max-num-seqs")
    return bool(limit and server.graph_sizes and not server.signs.decode_sizes and server.misses_graph(limit))


def _sizes(server: Server, values: Values) -> tuple[int, ...]:
    return tuple(values.get("sizes") or server.signs.decode_sizes)


def _full_graphs(server: Server, values: Values) -> Edit:
    return Edit("full_graphs", _sizes(server, values))


def _decodes(server: Server) -> bool:
    return not server.never_decodes


def _on_ascend(server: Server) -> bool:
    return server.is_vllm and server.is_ascend


def _lacks_full_graphs(server: Server) -> bool:
    return server.release.lacks(features.FULL_DECODE_GRAPHS)


def _asks_for_full_graphs(server: Server) -> bool:
    return server.launch.known and deployment.has_full_graphs(server.launch)


def _is_overridden(server: Server) -> bool:
    line = server.launch
    is_named = line.is_on(features.EAGER) and line.given(features.GRAPH_MODE)
    return bool(is_named and deployment.has_full_graphs(line.without(features.EAGER)))


def _upgrade_brings_async(server: Server) -> bool:
    conflict = async_conflict(server.launch)
    is_lifted_later = conflict and (conflict.where.before or server.release.lacks(features.RAY_V2_BY_DEFAULT))
    return bool(is_lifted_later and server.release.version())


_LEAVE_V0 = (
    Remedy(
        N_(
            "This server runs the V0 engine, which cannot use graphs. Start it with this variable set and "
            "without --enforce-eager, or better, upgrade vllm-ascend to 0.12 or later."
        ),
        when=lambda server: server.runs_v0 and not server.must_stay_eager,
        edit=Edit("use_v1"),
    ),
    Remedy(
        N_(
            "This looks like the V0 engine of vllm-ascend 0.9.1 or older (inferred), which cannot use "
            "graphs. Start it with this variable set and without --enforce-eager, or better, upgrade to "
            "0.12 or later."
        ),
        when=lambda server: server.may_run_v0,
        edit=Edit("use_v1"),
    ),
)
_LAUNCH_BLOCKING = Remedy(
    N_("ASCEND_LAUNCH_BLOCKING makes the host wait for every kernel. Start the program without it."),
    edit=Edit("launch_blocking_off"),
)
_QUEUE_OFF = Remedy(
    N_("The task queue is off, so Python makes every launch itself. Turn it on."),
    when=lambda server: server.is_ascend,
    edit=Edit("task_queue", 1),
)
_STAYS_EAGER = Remedy(
    N_(
        "Graphs cannot help this server, so let the task queue take more of each launch off the Python "
        "thread. This takes some device memory, and works only in eager mode."
    ),
    when=lambda server: _on_ascend(server) and server.must_stay_eager,
    edit=Edit("task_queue", 2),
)
_POOLING_GRAPHS = Remedy(
    N_(
        "Remove --enforce-eager, so that the server replays piecewise graphs: the only kind for a pooling "
        "model."
    ),
    when=lambda server: server.is_pooling and not server.must_stay_eager,
    edit=Edit("piecewise_graphs"),
)
_UPGRADE_FOR_GRAPHS = Remedy(
    N_("Upgrade vllm-ascend to 0.12 or later, which can replay a whole decode step as one graph."),
    when=lambda server: _lacks_full_graphs(server) and not server.never_decodes,
)
_MORE_SIZES = Remedy(
    N_(
        "Capture graphs for these batches too, beside the sizes that work now, or lower --max-num-seqs "
        "until a full batch has a graph. Too many sizes exhaust the device's streams."
    ),
    edit=lambda server, values: Edit("graph_sizes", _sizes(server, values)),
)
FASTER_HOST = (
    Remedy(
        N_(
            "Make the host faster: bind each worker to cores near its NPU with this option, preload "
            "libjemalloc.so.2, and set the CPU governor to performance."
        ),
        when=_on_ascend,
        needs=("thinly_spread",),
        edit=Edit("cpu_binding"),
    ),
    Remedy(
        N_(
            "Make the host faster: pin the threads to cores with this variable, preload libjemalloc.so.2, "
            "and set the CPU governor to performance."
        ),
        when=lambda server: server.is_ascend,
        needs=("thinly_spread",),
        edit=Edit("cpu_affinity"),
    ),
    Remedy(
        N_("Shorten {function}, or move its work out of the step. No launch option removes it."),
        needs=("function",),
    ),
    Remedy(
        N_("Look for other load on the host's cores, and shorten the functions named under Idle gaps."),
        needs=("thinly_spread",),
    ),
    Remedy(
        N_(
            "The capture does not show what takes this time. Look for other load on the host, and sample the "
            "engine's process with py-spy."
        )
    ),
)
_PIECEWISE = N_(
    "Start the server without --enforce-eager, so that it replays piecewise graphs. "
    "Full decode graphs gain more, and need vllm-ascend 0.12 or later."
)
_WITHOUT_DECODE = (_POOLING_GRAPHS, _QUEUE_OFF, _STAYS_EAGER)

HOST_REMEDIES: dict[str, tuple[Remedy, ...]] = {
    "host_bound_eager": (
        *_LEAVE_V0,
        Remedy(
            N_("Remove --enforce-eager: it overrides the graph mode that the launch line asks for."),
            when=lambda server: _decodes(server) and _is_overridden(server),
            edit=_full_graphs,
        ),
        Remedy(
            N_("Remove --enforce-eager and add this option, so that a decode step is one graph replay."),
            when=lambda server: _decodes(server) and server.has("--enforce-eager"),
            edit=_full_graphs,
        ),
        _MORE_SIZES,
        Remedy(
            N_("Add this option, so that a decode step is one graph replay."),
            when=lambda server: _decodes(server) and server.launch.known,
            edit=_full_graphs,
        ),
        Remedy(
            N_(
                "Remove --enforce-eager if it is set, and add this option (vllm-ascend 0.11 or later), "
                "so that a decode step is one graph replay."
            ),
            when=lambda server: _decodes(server) and not server.launch.known,
            edit=_full_graphs,
        ),
        Remedy(
            _PIECEWISE,
            when=lambda server: _decodes(server) and _lacks_full_graphs(server),
            edit=lambda server, values: Edit("piecewise_graphs", _sizes(server, values)),
        ),
        Remedy(_PIECEWISE, when=lambda server: _lacks_full_graphs(server) and not server.launch.known),
        _LAUNCH_BLOCKING,
        *_WITHOUT_DECODE,
        _UPGRADE_FOR_GRAPHS,
        Remedy(
            N_(
                "No graph was replayed, and the batch sizes are not recorded. The likeliest cause is that a "
                "full batch, at --max-num-seqs, is larger than any captured size (inferred). Add that size "
                "to cudagraph_capture_sizes. If the batch was not full, look in the server's start-up log."
            ),
            when=lambda server: _decodes(server) and _asks_for_full_graphs(server) and _may_be_full(server),
        ),
        Remedy(
            N_(
                "The launch line asks for graphs, but none was replayed. Look in the server's start-up log "
                "for why this model fell back to eager mode, and try a newer vllm-ascend."
            ),
            when=lambda server: _decodes(server) and _asks_for_full_graphs(server),
        ),
        Remedy(
            N_(
                "Remove --enforce-eager if it is set, and set cudagraph_mode to FULL_DECODE_ONLY in the "
                "JSON of --compilation-config."
            ),
            when=lambda server: _decodes(server) and not server.launch.is_on(features.TORCHAIR),
        ),
        *FASTER_HOST,
    ),
    "host_bound_piecewise": (
        _UPGRADE_FOR_GRAPHS,
        Remedy(
            N_("Add this option, so that a decode step is one graph replay."),
            when=_decodes,
            edit=_full_graphs,
        ),
        Remedy(
            N_(
                "The launch line asks for full graphs, but piecewise ones ran. Look in the server's start-up "
                "log for why this model fell back, and try a newer vllm-ascend."
            ),
            when=lambda server: _decodes(server) and _asks_for_full_graphs(server),
        ),
        *FASTER_HOST,
    ),
    "graph_miss": (
        _MORE_SIZES,
        Remedy(
            N_(
                "These batches are no larger than the captured sizes. A step that mixes prefill with "
                "decode has no full graph; for other reasons, look in the server's start-up log."
            ),
            when=lambda server: (
                server.graph_sizes and not any(map(server.misses_graph, server.signs.decode_sizes))
            ),
            needs=("sizes",),
        ),
        Remedy(
            N_(
                "Add these batch sizes to cudagraph_capture_sizes, beside those that you use now. "
                "Too many sizes exhaust the device's streams."
            )
        ),
    ),
    "host_bound_prefill": (_LAUNCH_BLOCKING, *_WITHOUT_DECODE, *FASTER_HOST),
    "graph_update": FASTER_HOST,
    "slow_launch": (_QUEUE_OFF, *FASTER_HOST),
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
            when=lambda server: server.has("--no-async-scheduling"),
            edit=Edit("async_scheduling"),
        ),
        Remedy(
            N_("Add this option, so that the next step is prepared while this one runs."),
            when=lambda server: server.launch.known and server.release.version(),
            edit=Edit("async_scheduling"),
        ),
        Remedy(
            N_(
                "Add this option, so that the next step is prepared while this one runs. From vLLM 0.14 it "
                "is on by default. Older releases do not start with it under speculation, pipeline stages "
                "or Ray."
            ),
            when=lambda server: not server.speculates,
            edit=Edit("async_scheduling"),
        ),
        Remedy(
            N_(
                "With this server's speculation, pipeline stages or Ray, its release cannot prepare the "
                "next step while this one runs. Upgrade vllm-ascend for that."
            ),
            when=_upgrade_brings_async,
            goes_on=True,
        ),
        *FASTER_HOST,
    ),
    "synchronisation": (
        _LAUNCH_BLOCKING,
        Remedy(
            N_(
                "That function is the server's own. Try a newer release, or run without the feature that "
                "calls it. A patch must keep the value on the device."
            ),
            needs=("in_the_server",),
        ),
        Remedy(
            N_(
                "Keep values on the device there: .item(), .tolist(), .cpu(), nonzero() and a tensor in an "
                "if each make the host wait. If a wait follows every kernel, unset ASCEND_LAUNCH_BLOCKING."
            ),
            when=lambda server: server.is_ascend and not server.launch.known,
        ),
        Remedy(
            N_(
                "Keep values on the device there: .item(), .tolist(), .cpu(), nonzero() and a tensor in an "
                "if each make the host wait."
            )
        ),
    ),
    "garbage_collection": (
        Remedy(
            N_("After start-up, freeze long-lived objects as below, or raise the collector's thresholds."),
            "import gc; gc.collect(); gc.freeze()",
        ),
    ),
}
