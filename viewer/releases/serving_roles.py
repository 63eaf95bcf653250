"""What a server's launch options say about the steps that it can run."""

from dataclasses import dataclass

from viewer.releases import deployment, features
from viewer.releases.launch import whole_number
from viewer.releases.line import Line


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


def serving_role(line: Line) -> ServingRole:
    if not line.known:
        return ServingRole()
    tokens_per_request = deployment.tokens_per_request(line)
    sequences = whole_number(line.given(features.BATCH_LIMIT))
    data_parallel = (line.number(features.DATA_PARALLEL) or 1) > 1
    graphs = line.given(features.GRAPH_MODE)
    return ServingRole(
        pools=deployment.is_pooling(line),
        prefill_only=line.value(features.KV_ROLE) == "kv_producer",
        may_run_dummy_batches=data_parallel and (line.number(features.PIPELINE_PARALLEL) or 1) == 1,
        largest_decode_batch=sequences and sequences * tokens_per_request,
        tokens_per_request=tokens_per_request,
        # vLLM v0.18.0, config/compilation.py, CUDAGraphMode: only FULL replays mixed batches as one graph.
        prefills_in_full_graphs=None if graphs is None else str(graphs).upper() == "FULL",
        pads_by_default=not data_parallel and deployment.listed_sizes(line) is None,
    )
