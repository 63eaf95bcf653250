"""Changes to a step's graph. Where a cost is assumed it is a range, and `caution` picks from it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from viewer.analysis.replay.graph import EngineWait, Network, StepGraph, Work
from viewer.model.arrays import NONE, Bools, Floats, Int64s, positions, take
from viewer.model.causes import Phase
from viewer.model.intervals import Intervals

# What asynchronous scheduling adds to the host's work, and leaves of a worker's wait for its engine.
_ASYNC_HOST_FACTOR = (1.0, 1.05)
_ENGINE_WAIT_LEFT = {EngineWait.RECORDED: (0.1, 0.4), EngineWait.INFERRED: (0.35, 0.75)}
# Ranks that are all on time still differ a little, and the slowest sets the pace.
_SLOWEST_HOST_FACTOR = (1.0, 1.08)


def assumed(bounds: tuple[float, float], caution: float) -> float:
    """The first bound is the hopeful one, at a caution of 0; the second holds at 1."""
    return bounds[0] + caution * (bounds[1] - bounds[0])


class Edit(ABC):
    stage: ClassVar[int] = 0  # edits are applied by stage, so that the order in which they are given is moot

    @abstractmethod
    def apply(self, graph: StepGraph, network: Network, caution: float) -> Network: ...

    def suits(self, graph: StepGraph) -> bool:
        """False if the step lacks what the edit is about, which must not read as a gain of nothing."""
        old, new = graph.network, self.apply(graph, graph.network, 0)
        return not (
            np.array_equal(old.duration, new.duration) and np.array_equal(old.edges.back, new.edges.back)
        )


@dataclass(frozen=True)
class ScaleOperator(Edit):
    """The kernels of one type take `factor` times as long."""

    operator: str
    factor: float

    def apply(self, graph: StepGraph, network: Network, caution: float) -> Network:
        return _scale_tasks(graph, network, graph.operator == self.operator, self.factor)


@dataclass(frozen=True, eq=False)
class ScaleKernels(Edit):
    """These kernels take `factor` times as long. `slices` may cover the whole capture."""

    slices: Int64s
    factor: float
    cautious_factor: float | None = None  # where the factor is an assumption

    def apply(self, graph: StepGraph, network: Network, caution: float) -> Network:
        factor = assumed((self.factor, self.cautious_factor or self.factor), caution)
        return _scale_tasks(graph, network, graph.on_device & np.isin(graph.slice, self.slices), factor)


@dataclass(frozen=True)
class ScaleFunction(Edit):
    """A function's host time is multiplied by `factor`. Its kernels, and its waits for them, stay."""

    function: str
    factor: float
    with_callees: bool = True  # otherwise without the functions of vLLM or the user that it calls

    def apply(self, graph: StepGraph, network: Network, caution: float) -> Network:
        share = share_inside(graph, graph.frames.time_in(self.function, self.with_callees))
        return replace(network, duration=network.duration * (1 + share * (self.factor - 1)))

    def suits(self, graph: StepGraph) -> bool:
        """A function that issues most of the kernels is the model, and no fix makes that free."""
        share = share_inside(graph, graph.frames.time_in(self.function, self.with_callees))
        return bool(share.any() and share[graph.issuer[graph.on_device]].mean() < 0.5)


@dataclass(frozen=True)
class RemoveSync(Edit):
    """The host goes on without waiting for the device: in one function, or wherever it need not wait."""

    function: str | None = None
    stage = 2

    def apply(self, graph: StepGraph, network: Network, caution: float) -> Network:
        removed = avoidable_waits(graph)
        if self.function:
            removed &= graph.frames.time_in(self.function).contains(_last_instants(graph))
        return without_waits(graph, network, removed)


@dataclass(frozen=True)
class OverlapHost(Edit):
    """Asynchronous scheduling: the host reads a step's tokens only after it has issued the next step."""

    stage = 3

    def apply(self, graph: StepGraph, network: Network, caution: float) -> Network:
        edges = network.edges
        later = token_waits(graph)[edges.target] & graph.on_device[edges.source] & (edges.back == 0)
        factor = np.where(graph.work == Work.HOST, assumed(_ASYNC_HOST_FACTOR, caution), 1)
        if left := _ENGINE_WAIT_LEFT.get(graph.engine_wait):
            factor[between_steps(graph)] = assumed(left, caution)
        return Network(network.duration * factor, network.hold, replace(edges, back=edges.back + later))


@dataclass(frozen=True, eq=False)
class PeersOnTime(Edit):
    """No collective waits for another rank. Measured waits, by slice, replace the step's own estimate."""

    slices: Int64s | None = None
    wait_ns: Int64s | None = None
    # The engine goes on once every rank has answered. This share of the wait for it is the late rank's doing.
    engine_share: float = 0
    stage = 4

    def apply(self, graph: StepGraph, network: Network, caution: float) -> Network:
        waits = graph.peer_wait
        if self.slices is not None and self.wait_ns is not None:
            waits = take(self.wait_ns, positions(self.slices, graph.slice), 0).astype(float)
        own = (graph.network.duration - waits).clip(0, network.duration)
        duration = np.where(waits > 0, own, network.duration)
        duration[between_steps(graph)] *= 1 - self.engine_share
        duration[graph.on_host] *= assumed(_SLOWEST_HOST_FACTOR, caution)
        return replace(network, duration=duration)


def between_steps(graph: StepGraph) -> Bools:
    return np.asarray((graph.work == Work.HOST) & (graph.phase == Phase.SCHEDULE.code))


def token_waits(graph: StepGraph) -> Bools:
    """The waits in which the host reads the step's result: those after which it issues no kernel."""
    kernels = graph.on_device & (graph.work != Work.COPY)
    waits: Bools = graph.work == Work.SYNC
    waits[: graph.issuer[kernels].max(initial=NONE) + 1] = False
    return waits


def avoidable_waits(graph: StepGraph) -> Bools:
    """A server must wait once for its tokens, and vllm-ascend once before it replays a full graph."""
    waits: Bools = graph.work == Work.SYNC
    if not graph.is_vllm:
        return waits
    if not graph.reads_output_late:
        waits &= ~token_waits(graph)
    else:
        # The wait for the tokens is then the one for an event, or for the step before.
        edges = graph.network.edges
        waits[
            edges.target[graph.on_device[edges.source] & (edges.back > 0) & token_waits(graph)[edges.target]]
        ] = False
    in_graph = np.flatnonzero(graph.replayed & graph.attention)
    if graph.is_npu and len(in_graph):
        replay = graph.issuer[graph.replayed].min()
        before = np.flatnonzero(waits[: replay + 1] & (graph.phase[: replay + 1] == Phase.FORWARD.code))
        waits[before[-1:]] = False
    return waits


def without_waits(graph: StepGraph, network: Network, waits: Bools) -> Network:
    edges = network.edges
    kept = edges.where(~(waits[edges.target] & graph.on_device[edges.source]))
    kept = replace(kept, lag=np.where(waits[kept.target], 0, kept.lag))
    return Network(np.where(waits, 0, network.duration), np.where(waits, 0, network.hold), kept)


def share_inside(graph: StepGraph, time: Intervals) -> Floats:
    """For each stretch of host code, how much of it lies in this time; 0 for the other activities."""
    start, length = graph.start.astype(np.int64), graph.network.duration.astype(np.int64)
    return np.where(graph.work == Work.HOST, time.covered(start, start + length) / np.maximum(length, 1), 0)


def _last_instants(graph: StepGraph) -> Int64s:
    return (graph.start + graph.network.duration).astype(np.int64) - 1


def _scale_tasks(graph: StepGraph, network: Network, chosen: Bools, factor: float) -> Network:
    """A faster collective still waits as long for the other ranks."""
    own = (network.duration - graph.peer_wait).clip(0)
    return replace(network, duration=network.duration + chosen * own * (factor - 1))
