"""From a step of the capture to its graph."""

from dataclasses import replace

import numpy as np

from viewer.analysis.profile import Profile
from viewer.analysis.replay.device import (
    StepTasks,
    device_edges,
    kernel_rows_of,
    last_in,
    previous_in,
    step_tasks,
)
from viewer.analysis.replay.excerpt import Excerpt, Timeline
from viewer.analysis.replay.graph import NEVER, Edges, Network, StepGraph, Work
from viewer.analysis.replay.host import Stretches, cut_stretches, engine_wait, step_frames, wait_edges
from viewer.analysis.replay.waits import WAKE_NS, WaitFinder, Waits, phases_at
from viewer.model.arrays import NONE, Floats, Int8s, Int64s, Span, positions, take
from viewer.model.groups import Groups
from viewer.model.intervals import Intervals
from viewer.support.units import US

_USUAL_HANDOVER_NS = 5 * US  # from one thread to the next, or from a launch call to an idle device
# Now and then a rank comes last to a collective, and then it takes only as long as the transfer.
_TRANSFER_QUANTILE = 0.02
_HOST_CHAIN = -1


class GraphBuilder:
    """`alike` is the time of steps whose collectives move as much data as those of the steps to build."""

    def __init__(self, profile: Profile, alike: Intervals | None = None) -> None:
        self._profile, self._alike = profile, alike
        self.timeline = Timeline(profile)
        self._waits = WaitFinder(profile)
        queue, slices = profile.rank.queue, profile.rank.slices
        whole = (queue.enqueue != NONE) & (queue.dequeue != NONE)
        self._enqueued, self._dequeue = slices.start[queue.enqueue[whole]], queue.dequeue[whole]

    def build(self, span: Span) -> StepGraph | None:
        """None if the step has no task, or if most of its tasks are not tied to the host."""
        profile, slices, origin = self._profile, self._profile.rank.slices, span.start
        excerpt = self.timeline.excerpt(span)
        if 2 * np.count_nonzero(profile.chains.issued[excerpt.rows] != NONE) <= len(excerpt.rows):
            return None
        waits, kernel_row = self._waits.find(excerpt), kernel_rows_of(profile, excerpt)
        tasks = step_tasks(profile, excerpt, waits, kernel_row)
        entries = np.flatnonzero((self._enqueued >= excerpt.host.start) & (self._enqueued < excerpt.host.end))
        entries = entries[np.argsort(slices.start[self._dequeue[entries]], kind="stable")]
        enqueued, dequeue = self._enqueued[entries], self._dequeue[entries]
        host = cut_stretches(profile, excerpt, waits, np.append(tasks.released, enqueued))
        first = len(host) + len(dequeue)

        waiting = np.flatnonzero(host.wait != NONE)
        for_device, let_go = wait_edges(profile, excerpt, waits, tasks, first, self._waits.reads_output_late)
        host_start = host.start.copy()
        host_start[waiting] = let_go
        start = np.concatenate([host_start, slices.start[dequeue], tasks.start]) - origin
        end = np.concatenate([host.end, slices.end[dequeue], tasks.end]) - origin
        launch_chain = slices.lane_numbers(dequeue)
        launch_turn = Groups(launch_chain).running_max(enqueued)
        # At one instant the launch thread goes first, then the device, and then the host goes on.
        stage = np.repeat([2, 0, 1], [len(host), len(dequeue), len(tasks)])
        order = np.argsort(np.lexsort((stage, np.concatenate([host.start, launch_turn, tasks.turn]))))

        edges = Edges.joined(
            [
                Edges.of(np.arange(len(host) - 1), np.arange(1, len(host))),
                Edges.of(len(host) - 1, 0, 0, 1, start[0]),
                replace(for_device, target=waiting),
                self._queue_edges(excerpt, host, enqueued, dequeue),
                self._launch_edges(excerpt, host, waits, tasks, dequeue),
                device_edges(profile, excerpt, tasks, first),
            ]
        )
        edges = edges.where((edges.back > 0) | (order[edges.source] < order[edges.target]))

        def column(of_tasks: np.ndarray, others: object) -> np.ndarray:
            return np.concatenate([np.full(first, others, of_tasks.dtype), of_tasks])

        work, index = column(tasks.work, Work.LAUNCH), column(tasks.slice, NONE)
        work[: len(host)] = np.where(host.wait == NONE, Work.HOST, Work.SYNC)
        index[waiting] = waits.call
        middle = host.start + (host.end - host.start) // 2
        phase = phases_at(profile, np.concatenate([middle, enqueued, tasks.turn]))
        frames = step_frames(profile, excerpt)
        return StepGraph(
            span=span,
            work=work,
            chain=np.concatenate([np.full(len(host), _HOST_CHAIN), launch_chain, tasks.stream]),
            order=order,
            start=start.astype(float),
            phase=phase,
            slice=index,
            operator=column(tasks.operator, ""),
            issuer=column(host.ending_by(tasks.turn), NONE),
            attention=column(tasks.attention, False),
            replayed=column(tasks.replayed, False),
            peer_wait=column(self._peer_waits(tasks, kernel_row, phase[first:]), 0),
            network=_measured(edges, start.astype(float), end.astype(float)),
            frames=frames,
            usual_lag=edges.lag,
            is_npu=profile.rank.info.device_kind == "NPU",
            is_vllm=profile.is_vllm,
            reads_output_late=self._waits.reads_output_late,
            engine_wait=engine_wait(profile, frames),
        )

    def _queue_edges(self, excerpt: Excerpt, host: Stretches, enqueued: Int64s, dequeue: Int64s) -> Edges:
        slices, number = self._profile.rank.slices, len(host) + np.arange(len(dequeue))
        chain, start = slices.lane_numbers(dequeue), slices.start[dequeue]
        before, issuer = previous_in(chain), host.ending_by(enqueued)
        follows = before != NONE
        was_free = take(slices.end[dequeue], before) <= enqueued
        heads = dequeue[~follows]
        tails = number[last_in(chain, chain[~follows])]
        left_off = slices.end[heads - 1]
        recorded = (slices.lane_numbers(heads - 1) == chain[~follows]) & (left_off <= start[~follows])
        left_off = np.where(recorded, left_off - excerpt.span.start, NEVER)
        return Edges.joined(
            [
                Edges.of(issuer, number, enqueued - host.end[issuer] + _usual((start - enqueued)[was_free])),
                Edges.of(len(host) + before[follows], number[follows]),
                Edges.of(tails, number[~follows], 0, 1, left_off),
            ]
        )

    def _launch_edges(
        self, excerpt: Excerpt, host: Stretches, waits: Waits, tasks: StepTasks, dequeue: Int64s
    ) -> Edges:
        chains, slices = self._profile.chains, self._profile.rank.slices
        entry = np.where(tasks.updated, NONE, positions(dequeue, chains.dequeue[excerpt.rows]))
        issuer = host.ending_by(tasks.released)
        source = np.where(entry != NONE, len(host) + entry, issuer)
        source_end = np.where(entry != NONE, take(slices.end[dequeue], entry), host.end[issuer])
        # A blocking call hands its task over when it begins, and returns when that is done.
        at_once = tasks.updated | ((entry == NONE) & waits.time.contains(tasks.released))
        launched = np.where(
            at_once, tasks.released, np.maximum(chains.launched[excerpt.rows], tasks.released)
        )
        tied = tasks.released != NONE
        was_idle = tied & (np.append(NONE, np.maximum.accumulate(tasks.end)[:-1]) < launched)
        lag = launched - source_end + _usual((tasks.start - launched)[was_idle])
        return Edges.of(source[tied], len(host) + len(dequeue) + np.flatnonzero(tied), lag[tied])

    def _peer_waits(self, tasks: StepTasks, kernel_row: Int64s, phase: Int8s) -> Floats:
        """What each collective takes beyond the quickest of its type and size, in its phase of such steps."""
        profile, waits = self._profile, np.zeros(len(tasks))
        own = np.flatnonzero((tasks.work == Work.COLLECTIVE) & (kernel_row != NONE))
        if self._alike is None or not len(own) or not profile.is_vllm:
            return waits
        kernels, mine = profile.rank.kernels, kernel_row[own]
        types, shapes, duration = kernels.texts("type"), kernels.texts("input_shapes"), kernels["duration_ns"]
        pool = np.flatnonzero(types.isin(types[mine].distinct()))
        pool = pool[self._alike.contains(kernels["start_ns"][pool])]
        issued = take(profile.chains.issued, positions(profile.rank.tasks.slice, kernels["slice"][pool]))
        both = np.append(pool, mine)
        like = Groups(types[both], shapes[both], np.append(phases_at(profile, issued), phase[own])).number
        pooled = Groups(like[: len(pool)])
        quickest = pooled.quantile(duration[pool], _TRANSFER_QUANTILE)
        transfer = take(quickest, positions(like[pooled.first], like[len(pool) :]), np.nan)
        waits[own] = np.fmax(duration[mine] - transfer, 0)
        return waits


def _usual(delays: Int64s) -> float:
    return min(float(np.median(delays)), WAKE_NS) if len(delays) else _USUAL_HANDOVER_NS


def _measured(edges: Edges, start: Floats, end: Floats) -> Network:
    """Each edge comes with its usual lag. The one that held its target up gets the lag that it had here.

    The others keep their slack, which is what lets hidden work gain nothing.
    """
    source_end = np.where(edges.back > 0, edges.outside_end, end[edges.source])
    room = start[edges.target] - source_end
    slack = np.where(edges.guessed, np.inf, room - edges.lag)
    least = np.full(len(start), np.inf)
    np.minimum.at(least, edges.target, slack)
    delay = np.where(np.isfinite(least), least.clip(0), 0)
    # A long delay that nothing explains would not go away if its last dependency came sooner.
    hold = np.where(delay > WAKE_NS, delay, 0)
    lag = edges.lag + np.where(slack == least[edges.target], (delay - hold)[edges.target], 0)
    return Network(end - start, hold, replace(edges, lag=np.minimum(lag, room - hold[edges.target])))
