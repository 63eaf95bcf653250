"""Running a step's graph: once, after what the capture shows before it, or over and over."""

from dataclasses import dataclass, replace

import numpy as np

from viewer.analysis.replay.graph import NEVER, Network, StepGraph, Work
from viewer.model.arrays import NONE, Floats, Int64s

_FEWEST_PASSES, _MOST_PASSES = 3, 8
_SETTLED = 0.002


@dataclass(frozen=True)
class Steady:
    """The same step repeated until its pace has settled, as a server under steady load repeats it."""

    period_ns: float
    network: Network
    passes: list[Floats]  # the starts in each


def run_once(graph: StepGraph, network: Network) -> Floats:
    """Each activity's start. The only times given are those at which the step before let go."""
    edges = network.edges
    carried = edges.where(edges.back > 0)
    earliest = np.full(len(network.duration), NEVER)
    np.maximum.at(earliest, carried.target, carried.outside_end + carried.lag)
    return _Relaxation(graph, network).run(earliest, earliest[0])


def rebuilt_ns(graph: StepGraph, fitted: bool = True) -> float:
    """The step's length by its dependencies, to set beside the measured one.

    Unless `fitted`, no delay of a single activity is taken from the capture: only durations and usual lags.
    """
    network = graph.network
    if not fitted:
        edges = replace(network.edges, lag=graph.usual_lag).where(~network.edges.guessed)
        network = Network(network.duration, np.zeros(len(network.hold)), edges)
    end = run_once(graph, network) + network.duration
    return float(end[graph.on_host | (graph.on_device & (graph.work != Work.COPY))].max())


def run_steadily(graph: StepGraph, network: Network) -> Steady:
    edges, relaxation = network.edges, _Relaxation(graph, network)
    carried = [edges.where(edges.back == back) for back in range(1, min(edges.back.max(), _MOST_PASSES) + 1)]
    passes: list[Floats] = []
    while len(passes) < _MOST_PASSES:
        earliest = np.full(len(network.duration), NEVER)
        for group, before in zip(carried, reversed(passes), strict=False):
            np.maximum.at(earliest, group.target, (before + network.duration)[group.source] + group.lag)
        passes.append(relaxation.run(earliest, max(earliest[0], 0)))
        paces = np.diff([(start + network.duration).max() for start in passes[-3:]])
        if len(passes) >= _FEWEST_PASSES and np.ptp(paces) <= _SETTLED * paces[-1]:
            break
    # A host that is only a little slower than the device takes many steps to use up its lead.
    return Steady(max(float(paces.mean()), busiest_chain_ns(graph, network), 1.0), network, passes)


def busiest_chain_ns(graph: StepGraph, network: Network) -> float:
    return float(np.bincount(graph.chain - graph.chain.min(), network.duration).max())


def critical_path(steady: Steady) -> tuple[Int64s, Floats]:
    """The activities that set the pace, and how much of a step each accounts for, with its delay."""
    network, count = steady.network, len(steady.network.duration)
    edges, start = network.edges, np.concatenate(steady.passes)
    end = start + np.tile(network.duration, len(steady.passes))
    offsets = count * np.arange(len(steady.passes))[:, None]
    source, target = (offsets + edges.source - count * edges.back).ravel(), (offsets + edges.target).ravel()
    ready = end[source.clip(0)] + np.tile(edges.lag + network.hold[edges.target], len(steady.passes))
    binding = (source >= 0) & (ready >= start[target] - 0.5)
    cause = np.full(len(start), NONE)
    cause[target[binding]] = source[binding]

    causes, path = cause.tolist(), [len(end) - 1 - int(end[::-1].argmax())]
    while (before := causes[path[-1]]) != NONE:
        path.append(before)
    nodes = np.array(path[::-1])
    # The last pass ends with work that no later step waits for, so take the period before it.
    until = end.max() - steady.period_ns
    reach = np.maximum.accumulate(end[nodes]).clip(until - steady.period_ns, until)
    time = np.bincount(nodes % count, np.diff(reach, prepend=until - steady.period_ns), count)
    return np.flatnonzero(time > 0), time[time > 0].astype(float)


class _Relaxation:
    """Longest paths. Each start needs the ones before it, so this is a loop, over one step's edges only."""

    def __init__(self, graph: StepGraph, network: Network) -> None:
        inner = np.flatnonzero(network.edges.back == 0)
        edges = network.edges.where(inner[np.argsort(graph.order[network.edges.target[inner]])])
        weight = network.duration[edges.source] + edges.lag + network.hold[edges.target]
        self._edges = list(zip(edges.source.tolist(), edges.target.tolist(), weight.tolist(), strict=True))
        self._hold = network.hold
        self._is_root = np.bincount(edges.target, minlength=len(network.hold)) == 0

    def run(self, earliest: Floats, begin: float) -> Floats:
        start = (np.where(self._is_root & (earliest == NEVER), begin, earliest) + self._hold).tolist()
        for source, target, weight in self._edges:
            if (time := start[source] + weight) > start[target]:
                start[target] = time
        return np.array(start)
