"""A few typical steps, replayed with and without some edits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viewer.analysis.ledger.rows import clipped, time_in
from viewer.analysis.lookup import totals_by
from viewer.analysis.profile import Profile
from viewer.analysis.replay.edits import Edit, PeersOnTime
from viewer.analysis.replay.graph import Network, StepGraph
from viewer.analysis.replay.samples import Sample, samples_of
from viewer.analysis.replay.schedule import Steady, critical_path, run_steadily
from viewer.analysis.replay.unprofiled import unprofiled_step_ns, without_profiler
from viewer.analysis.steps.statistics import measured, served, steps_in
from viewer.model.accounts import Entry
from viewer.model.arrays import Span, median
from viewer.model.causes import ExecutionMode, Phase, StepKind
from viewer.model.rows import Rows
from viewer.support.units import SECOND

WIDEST = 1.4  # a range whose high is more than this times its low is no prediction
_MARGIN = 1.03  # two runs of one server differ by about this much
_NEARLY_ALL = 0.8
_PACED_BY_A_PEER = 0.2  # of the step


@dataclass(frozen=True)
class Gain:
    """How many times as fast a step of `before_ns` becomes."""

    before_ns: float
    low: float
    high: float

    @property
    def narrow(self) -> tuple[float, float] | None:
        return (round(self.low, 3), round(self.high, 3)) if self.high <= WIDEST * self.low else None

    @property
    def after_ns(self) -> tuple[float, float]:
        return self.before_ns / self.high, self.before_ns / self.low


@dataclass(frozen=True)
class Prediction:
    edits: tuple[Edit, ...]
    profiled: Gain
    unprofiled: Gain | None  # None if the record has no unprofiled run

    @property
    def leading(self) -> Gain:
        return self.unprofiled or self.profiled


def typical_steps(profile: Profile, span: Span | None = None) -> Rows:
    """The steps that a prediction is about: of the commonest kind, in the mode that takes the most time."""
    steps = served(steps_in(profile, span))
    if not len(steps):
        return steps
    steps = measured(steps.having(kind=steps.texts("kind").commonest()[-1]))
    return steps.having(mode=next(iter(totals_by(steps.texts("mode"), steps["wall_ns"]))))


class Replay:
    """Holds the graphs of a few of these steps, so that each further prediction is quick."""

    def __init__(self, profile: Profile, steps: Rows | None = None) -> None:
        self.profile = profile
        self.steps = typical_steps(profile) if steps is None else steps

    @property
    def possible(self) -> bool:
        return bool(self._samples)

    @property
    def graph(self) -> StepGraph:
        """Of the step nearest the median."""
        return self._samples[0].graph

    @property
    def step_ns(self) -> float:
        return median(self.steps["wall_ns"])

    @property
    def kind(self) -> StepKind:
        return StepKind(self.steps["kind"][0])

    @property
    def mode(self) -> ExecutionMode:
        return ExecutionMode(self.steps["mode"][0])

    @property
    def unprofiled_step_ns(self) -> float | None:
        # The load's time per token says nothing of steps that are only a part of its decoding.
        are_most = len(self.steps) >= _NEARLY_ALL * (self.profile.steps["kind"] == StepKind.DECODE).sum()
        return unprofiled_step_ns(self.profile.record, self.step_ns, self._token_a_step and are_most)

    @cached_property
    def tokens_a_step(self) -> float | None:
        """Output tokens of a decode step, prompt tokens of a prefill."""
        count = median(self.steps["tokens" if self.kind is StepKind.PREFILL else "requests"])
        if count <= 0 or self.kind not in (StepKind.PREFILL, StepKind.DECODE):
            return None
        if self.kind is StepKind.PREFILL or self._token_a_step:
            return count
        # With speculation, only the client knows how many drafts were accepted.
        figures = self.profile.record and self.profile.record.profiled
        latency = figures and figures.time_per_token
        return count * self.step_ns / (latency.mean_s * SECOND) if latency and latency.mean_s else None

    @property
    def waits_for_a_peer(self) -> bool:
        return self._peer_share > _PACED_BY_A_PEER

    @property
    def host_waits_for_a_peer(self) -> bool:
        """The graph holds such a wait as host code, so its critical path names the wrong limit."""
        return self._peer_share_on_host > _PACED_BY_A_PEER

    def predict(self, edits: Iterable[Edit]) -> Prediction | None:
        """None if no typical step can be replayed."""
        if not self.possible:
            return None
        edits = tuple(edits)
        ratios = np.array([_ratios(graph, graph.network, period, edits) for graph, period in self._samples])
        profiled = self._gain(self.step_ns, np.median(ratios, axis=0).tolist(), edits)
        if (real_ns := self.unprofiled_step_ns) is None:
            return Prediction(edits, profiled, None)
        real = [ratio for each in self._unprofiled for ratio in _ratios(self.graph, *each, edits)]
        return Prediction(edits, profiled, self._gain(real_ns, real, edits))

    def run(self, edits: Iterable[Edit], unprofiled: bool = False) -> Steady:
        """The median step with these edits, and with each assumption in the middle of its range."""
        network = self._unprofiled[0][0] if unprofiled and self._unprofiled else self.graph.network
        return run_steadily(self.graph, _edited(self.graph, network, edits, 0.5))

    def _gain(self, before_ns: float, ratios: Sequence[float], edits: Sequence[Edit]) -> Gain:
        if not edits:
            return Gain(before_ns, 1, 1)
        low, high = min(ratios), max(ratios)
        if self.waits_for_a_peer and not any(isinstance(edit, PeersOnTime) for edit in edits):
            # The other rank's step cannot be seen from here: it may gain nothing, or more than this one.
            low, high = min(low, 1), high / (1 - min(self._peer_share, 0.9))
        return Gain(before_ns, float(low / _MARGIN), float(high * _MARGIN))

    @cached_property
    def _peer_share(self) -> float:
        """How much of the step passes in waiting for other ranks: in collectives, or on the host."""
        nodes, time = critical_path(self.run([]))
        graph = self.graph
        on_the_path = np.minimum(graph.peer_wait[nodes], time).sum()
        # The engine waits for the late rank too, so the path can run through the pause between the steps.
        paused = time[graph.on_host[nodes] & (graph.phase[nodes] == Phase.SCHEDULE.code)].sum()
        in_collectives = min(on_the_path + paused, graph.peer_wait.sum())
        return float(in_collectives / time.sum()) + self._peer_share_on_host

    @cached_property
    def _peer_share_on_host(self) -> float:
        ledger = clipped(self.profile.ledger, self.graph.span)
        return time_in(ledger, Entry.AGREEMENT, Entry.PIPELINE) / self.graph.span.length if ledger else 0

    @property
    def _token_a_step(self) -> bool:
        return self.kind is StepKind.DECODE and not self.steps["speculative"].any()

    @cached_property
    def _samples(self) -> list[Sample]:
        return samples_of(self.profile, self.steps)

    @cached_property
    def _unprofiled(self) -> list[tuple[Network, float]]:
        if (real_ns := self.unprofiled_step_ns) is None:
            return []
        graph, period = self._samples[0]
        networks = without_profiler(graph, period, period * real_ns / self.step_ns)
        return [(network, run_steadily(graph, network).period_ns) for network in networks]


def _edited(graph: StepGraph, network: Network, edits: Iterable[Edit], caution: float) -> Network:
    if caution < 1:
        network = replace(network, edges=network.edges.where(~network.edges.guessed))
    for edit in sorted(edits, key=lambda edit: edit.stage):
        network = edit.apply(graph, network, caution)
    return network


def _ratios(graph: StepGraph, network: Network, period_ns: float, edits: Sequence[Edit]) -> list[float]:
    return [period_ns / run_steadily(graph, _edited(graph, network, edits, c)).period_ns for c in (0, 1)]
