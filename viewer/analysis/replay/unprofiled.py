"""The step as it runs without the profiler: the host's work, shrunk until it gives the unprofiled pace."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from viewer.analysis.replay.graph import Network, StepGraph, Work
from viewer.analysis.replay.schedule import run_steadily
from viewer.model.arrays import Floats
from viewer.model.record import CaptureRecord, ServingFigures
from viewer.support.units import SECOND

_HALVINGS = 6
_LEAST_LEFT = 0.1  # of a stretch, once the recording of its calls is taken out


def unprofiled_step_ns(record: CaptureRecord | None, step_ns: float, token_a_step: bool) -> float | None:
    """None without an unprofiled run. `token_a_step`: each step gives each request exactly one token."""
    if record is None or record.unprofiled is None:
        return None
    with_profiler, without = token_ns(record.profiled), token_ns(record.unprofiled)
    estimates = []
    if with_profiler and without:
        estimates.append(step_ns * without / with_profiler)
    elif record.profiler_overhead is not None and record.profiler_overhead > -1:
        estimates.append(step_ns / (1 + record.profiler_overhead))
    if without and token_a_step:
        estimates.append(without)
    return min(step_ns, *estimates) if estimates else None


def without_profiler(graph: StepGraph, period_ns: float, wanted_ns: float) -> list[Network]:
    """Two readings of where the profiler's cost lies: evenly on the host, or on each recorded call."""
    duration = graph.network.duration
    if wanted_ns >= period_ns:
        return [graph.network]
    evenly = _fit(graph, period_ns, wanted_ns, lambda cut: duration * np.where(graph.on_device, 1, 1 - cut))
    if not graph.frames.own_code.any():
        return [evenly[0]]
    stretches = np.searchsorted(graph.start[graph.on_host], graph.frames.start, side="right") - 1
    calls = np.bincount(stretches.clip(0), minlength=len(duration)) * (graph.work == Work.HOST)
    most = calls * duration[calls > 0].sum() / max(calls.sum(), 1)
    by_call = _fit(
        graph, period_ns, wanted_ns, lambda cut: np.maximum(duration - cut * most, _LEAST_LEFT * duration)
    )
    return [evenly[0], by_call[0]] if by_call[1] else [evenly[0]]


def _fit(
    graph: StepGraph, period_ns: float, wanted_ns: float, shrunk: Callable[[float], Floats]
) -> tuple[Network, bool]:
    """The network at the cut, from 0 to 1, that gives the wanted pace; and whether any does."""

    def network(cut: float) -> Network:
        return replace(graph.network, duration=shrunk(cut))

    slow, fast = (0.0, period_ns), (1.0, run_steadily(graph, network(1)).period_ns)
    if fast[1] >= wanted_ns:
        return network(1), False
    for _halving in range(_HALVINGS):
        cut = (slow[0] + fast[0]) / 2
        point = cut, run_steadily(graph, network(cut)).period_ns
        slow, fast = (point, fast) if point[1] > wanted_ns else (slow, point)
    return network(float(np.interp(wanted_ns, [fast[1], slow[1]], [fast[0], slow[0]]))), True


def token_ns(figures: ServingFigures | None) -> float | None:
    latency = figures and figures.time_per_token
    return latency.mean_s * SECOND if latency and latency.mean_s > 0 else None
