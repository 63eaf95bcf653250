"""What a server's launch options say about the steps that it can run."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

# vLLM v0.18.0, engine/arg_utils.py. Older releases chose pooling with --task.
_POOLING_TASKS = ("embed", "embedding", "classify", "score", "reward")


@dataclass(frozen=True)
class ServingRole:
    """The defaults say nothing."""

    pools: bool = False
    prefill_only: bool = False
    may_run_dummy_batches: bool = False  # and is its only pipeline stage, so that it samples all real steps
    largest_decode_batch: int | None = None  # in tokens
    tokens_per_request: int = 1  # in a decode step
    prefills_in_full_graphs: bool | None = None
    pads_by_default: bool = False  # to vLLM's own graph sizes, and not to another rank's batch


def serving_role(flags: Mapping[str, str] | None) -> ServingRole:
    if flags is None:
        return ServingRole()
    drafted = _number(_key(flags, "--speculative-config", "num_speculative_tokens"))
    tokens_per_request = 1 + (drafted or _number(flags.get("--num-speculative-tokens")) or 0)
    sequences = _number(flags.get("--max-num-seqs"))
    data_parallel = (_number(flags.get("--data-parallel-size")) or 1) > 1
    graphs = _key(flags, "--compilation-config", "cudagraph_mode")
    sizes = _key(flags, "--compilation-config", "cudagraph_capture_sizes")
    return ServingRole(
        pools=flags.get("--runner") == "pooling"
        or any(flags.get(option) in _POOLING_TASKS for option in ("--task", "--convert")),
        prefill_only=_key(flags, "--kv-transfer-config", "kv_role") == "kv_producer",
        may_run_dummy_batches=data_parallel and (_number(flags.get("--pipeline-parallel-size")) or 1) == 1,
        largest_decode_batch=sequences and sequences * tokens_per_request,
        tokens_per_request=tokens_per_request,
        # vLLM v0.18.0, config/compilation.py, CUDAGraphMode: only FULL replays mixed batches as one graph.
        prefills_in_full_graphs=None if graphs is None else str(graphs).upper() == "FULL",
        pads_by_default=not (data_parallel or sizes or any("capture-sizes" in flag for flag in flags)),
    )


def _key(flags: Mapping[str, str], option: str, key: str) -> object:
    for dotted in (f"{option}.{key}", f"{option}.{key.replace('_', '-')}"):
        if dotted in flags:
            return flags[dotted]
    try:
        value = json.loads(flags.get(option, "{}"))
    except ValueError:
        return None
    return value.get(key) if isinstance(value, dict) else None


def _number(value: object) -> int | None:
    return int(str(value)) if str(value).isdecimal() else None
