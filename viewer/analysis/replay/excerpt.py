"""The tasks that one step issued, and the stretch of the host's time in which it did."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.ledger.rows import among
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Int64s, Span
from viewer.model.tasks import TaskRole

# Waits and records are left out: they take no time of their own, and only some formats have them.
_WORKING = (TaskRole.COMPUTE, TaskRole.COMMUNICATION, TaskRole.COPY)
# A thread that issues less of a step, such as a KV connector's, runs beside the step and does not lead it.
_LEADING_SHARE = 0.15


@dataclass(frozen=True)
class Excerpt:
    span: Span  # the step, as the table of steps has it
    host: Span
    rows: Int64s  # of `rank.tasks`, by start
    earlier: Int64s  # the tasks of the steps before that still ran after the host had begun this one
    threads: list[int]  # those that lead the step


class Timeline:
    """The rank's working tasks by start. Made once, so that a step is found by binary search."""

    def __init__(self, profile: Profile) -> None:
        slices, tasks = profile.rank.slices, profile.rank.tasks
        self._profile = profile
        self._rows = np.flatnonzero(among(tasks.role, _WORKING))
        self._start, self._end = slices.start[tasks.slice[self._rows]], slices.end[tasks.slice[self._rows]]
        self._reach = np.maximum.accumulate(self._end)
        issued = profile.chains.issued[self._rows]
        self._issued = np.where(issued == NONE, self._start, issued)
        self._first_issue_from = np.minimum.accumulate(self._issued[::-1])[::-1]
        is_kernel = tasks.role[self._rows] != TaskRole.COPY
        self._kernel_start = self._start[is_kernel]
        self._first_kernel_issue_from = np.minimum.accumulate(self._issued[is_kernel][::-1])[::-1]

    def count(self, span: Span) -> int:
        return int(np.diff(np.searchsorted(self._start, span))[0])

    def excerpt(self, span: Span) -> Excerpt:
        host = Span(self._host_time(span.start), self._host_time(span.end))
        near = np.arange(
            np.searchsorted(self._reach, host.start), np.searchsorted(self._first_issue_from, host.end)
        )
        issued = self._issued[near]
        rows = self._rows[near[(issued >= host.start) & (issued < host.end)]]
        earlier = self._rows[near[(issued < host.start) & (self._end[near] >= host.start)]]
        threads, counts = np.unique(self._profile.chains.thread[rows], return_counts=True)
        leading = (counts >= _LEADING_SHARE * len(rows)) | (threads == self._profile.main_thread)
        return Excerpt(span, host, rows, earlier, threads[leading & (threads != NONE)].tolist())

    def _host_time(self, edge: int) -> int:
        """Where the host runs ahead, it passes a step's edge when it issues the first kernel beyond it."""
        beyond = int(np.searchsorted(self._kernel_start, edge))
        return int(self._first_kernel_issue_from[beyond : beyond + 1].min(initial=edge))
