"""The forward pass replayed as a graph, in place of Python launching its kernels.

In vllm-ascend (vllm_ascend/compilation/acl_graph.py, ACLGraphWrapper.__call__ and update_full_graph_params)
a full graph starts after a stream synchronisation, and the host then issues each attention operator again
to give it the step's lengths. Piecewise graphs leave attention to Python, and replay what lies between.
"""

from dataclasses import dataclass, replace

import numpy as np

from viewer.analysis.replay.edits import Edit, assumed, without_waits
from viewer.analysis.replay.graph import Edges, Network, StepGraph, Work
from viewer.model.arrays import Bools, Floats, Int64s
from viewer.model.causes import ExecutionMode, Phase
from viewer.support.units import US

# Assumed, from hopeful to cautious.
_REPLAY_NS = (80 * US, 250 * US)  # the host's work to start a full graph
_PIECE_REPLAY_NS = (50 * US, 200 * US)
# An update costs about as much as issuing that operator eagerly did, but is only one operator's call.
_UPDATE_FACTOR = (0.9, 1.3)
_LONGEST_UPDATE_NS = (500 * US, 800 * US)
# In real kernel rows of graph decode on the 910B, A3 and A5, the mean gap is 0.25 to 1.7 us.
_SPACING_NS = (0.25 * US, 1.7 * US)
_EAGER_AROUND_ATTENTION = 3  # a layout change, the KV write and the attention itself


@dataclass(frozen=True)
class GraphsOn(Edit):
    mode: ExecutionMode = ExecutionMode.FULL_GRAPH
    stage = 1

    def apply(self, graph: StepGraph, network: Network, caution: float) -> Network:
        forward = graph.phase == Phase.FORWARD.code
        tasks = np.flatnonzero(forward & graph.on_device)
        attention = graph.attention[tasks]
        whole = self.mode is ExecutionMode.FULL_GRAPH
        replayed = graph.replayed[tasks]
        if not len(tasks) or (replayed[attention].any() if whole and attention.any() else replayed.any()):
            return network
        network = without_waits(graph, network, forward & (graph.work == Work.SYNC))
        duration = np.where(forward & ~graph.on_device, 0, network.duration)
        first = int(np.flatnonzero(forward & graph.on_host)[0])
        issuers = graph.issuer[tasks[attention]]
        if whole:
            if graph.is_npu:
                eager = network.duration[issuers] * assumed(_UPDATE_FACTOR, caution)
                duration[issuers] = np.minimum(eager, assumed(_LONGEST_UPDATE_NS, caution))
            duration[first] += assumed(_REPLAY_NS, caution)
        else:
            eager_tasks = np.flatnonzero(attention)[:, None] - np.arange(_EAGER_AROUND_ATTENTION)
            kept = graph.issuer[tasks[eager_tasks.clip(0)]]
            duration[kept] = network.duration[kept]
            duration[np.append(first, issuers + 1)] += assumed(_PIECE_REPLAY_NS, caution)
        duration -= _waits_for_peers_python(graph, network, tasks)
        edges = _back_to_back(graph, network.edges, forward, assumed(_SPACING_NS, caution))
        if whole and graph.is_npu:
            edges = Edges.joined([edges, _stream_synchronisation(graph, first)])
        return Network(duration, np.where(forward, 0, network.hold), edges)


def _back_to_back(graph: StepGraph, edges: Edges, forward: Bools, spacing_ns: float) -> Edges:
    """Nothing is handed from thread to thread any more."""
    inside = forward[edges.target] & ~graph.on_host[edges.target]
    return replace(edges, lag=np.where(inside, graph.on_device[edges.source] * spacing_ns, edges.lag))


def _waits_for_peers_python(graph: StepGraph, network: Network, tasks: Int64s) -> Floats:
    """The other ranks replay graphs too. Only the first collective still waits for one that starts late."""
    later = tasks[graph.work[tasks] == Work.COLLECTIVE][1:]
    gone = np.zeros(len(graph.work))
    gone[later] = np.minimum(graph.peer_wait, network.duration)[later]
    return gone


def _stream_synchronisation(graph: StepGraph, replay: int) -> Edges:
    tasks = np.flatnonzero(graph.on_device)
    end = graph.start + graph.network.duration
    before = tasks[graph.order[tasks] < graph.order[replay]]
    if len(before):
        return Edges.of(before[end[before].argmax()], replay)
    return Edges.of(tasks[end[tasks].argmax()], replay, back=1)
