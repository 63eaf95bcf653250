"""The host's call stacks, weighted by the device's idle time beneath them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from viewer.analysis.profile import FlameGraph, IdleStacks, Profile
from viewer.model.arrays import NONE, Int32s, Int64s, Span, rows_by, take
from viewer.model.groups import factorise, largest_per_group, sum_per_group
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows
from viewer.model.slices import Lane, LaneKind, Slices
from viewer.releases import vocabulary
from viewer.support.progress import Progress

# Bounds the working memory, and the time for a range, which weighs the batches at its ends anew.
_SLICES_PER_BATCH = 100_000
_ROOT = 0


@dataclass(frozen=True)
class StackBatch:
    """The idle time directly beneath each call path of one thread, in one stretch of time."""

    thread: int
    span: Span
    node: Int32s
    idle_ns: Int64s
    longest_ns: Int64s  # its longest piece
    example: Int32s  # the slice on top in that piece


@dataclass(frozen=True)
class WeighedStacks(IdleStacks):
    """With their makings, so that a range has to weigh only the batches that it cuts."""

    parent: Int32s  # by node, of all call paths
    name: Int32s
    batches: tuple[StackBatch, ...]


def idle_stacks(profile: Profile, span: Span | None = None, progress: Progress | None = None) -> IdleStacks:
    whole = profile.stacks
    if span is None or profile.activity is None:
        return whole
    assert isinstance(whole, WeighedStacks)
    gaps, slices, progress = profile.activity.idle, profile.rank.slices, progress or Progress()
    near, gaps_of = gaps.clipped(span), rows_by(profile.gaps["thread"][gaps.touching(span)])
    idle_of: dict[int, Intervals] = {}
    tree = _CallTree(slices)
    tree.restore(whole)
    for batch in whole.batches:
        progress.check()
        inside = Span(max(span.start, batch.span.start), min(span.end, batch.span.end))
        if inside == batch.span:
            tree.add(batch)
        elif inside.length > 0 and (lane := stack_lane(slices, batch.thread)):
            if batch.thread not in idle_of:
                idle_of[batch.thread] = near.where(gaps_of.get(batch.thread, np.empty(0, np.int64)))
            tree.weigh(lane, idle_of[batch.thread].clipped(inside), inside)
    return tree.stacks(gaps.total_in(span))


def stack_lane(slices: Slices, thread: int) -> Lane | None:
    """A thread's Python stack; without one, its scopes and operators."""
    return next(iter(slices.lanes_of(LaneKind.PYTHON, LaneKind.FRAMEWORK, thread=thread)), None)


def function_at(slices: Slices, thread: int, time: int) -> str:
    """The function that stands for the thread's stack at a time, or ""."""
    lane = stack_lane(slices, thread)
    names = [slices.name_of(index) for index in slices.stack_at(lane, time)] if lane else []
    return next(filter(vocabulary.is_own_code, reversed(names)), names[-1] if names else "")


def weigh_stacks(
    slices: Slices, gaps: Intervals, threads: Int64s, progress: Progress
) -> tuple[IdleStacks, Int64s]:
    """The stacks of each gap's thread, and for each gap the name of the function that fills most of it."""
    tree = _CallTree(slices)
    culprit = np.full(len(gaps), NONE, np.int64)
    for thread, numbers in rows_by(threads, threads != NONE).items():
        if (lane := stack_lane(slices, thread)) is None:
            continue
        idle, going_on = gaps.where(numbers), np.empty((3, 0), np.int64)
        for span in _batches(slices, lane, Span(int(idle.start[0]), int(idle.end[-1]))):
            progress.check()
            shares = _sum_pairs(*np.concatenate([going_on, tree.weigh(lane, idle, span)], axis=1))
            gap, function, length = shares
            if len(gap):
                largest = largest_per_group(gap - gap[0], length, gap[-1] - gap[0] + 1)
                culprit[numbers[gap[0] : gap[-1] + 1]] = take(function, largest)
                going_on = shares[:, gap == gap[-1]]  # the next batch may hold more of this gap
    return tree.stacks(gaps.total), culprit


def _sum_pairs(gap: Int64s, function: Int64s, length: Int64s) -> Int64s:
    """Each distinct pair of gap and named function with its summed length, as three rows."""
    known = function != NONE
    number, keys = factorise(gap[known] << 32 | function[known])
    return np.stack([keys >> 32, keys & 0xFFFFFFFF, sum_per_group(number, length[known], len(keys))])


def _batches(slices: Slices, lane: Lane, span: Span) -> Iterator[Span]:
    stride = 1000
    sample = np.sort(slices.start[lane.indexes][::stride])
    cuts = sample[(sample > span.start) & (sample < span.end)][:: _SLICES_PER_BATCH // stride][1:]
    return (Span(*edges) for edges in pairwise([span.start, *np.unique(cuts).tolist(), span.end]))


class _CallTree:
    """The distinct call paths seen so far, as columns by node."""

    def __init__(self, slices: Slices) -> None:
        self.slices = slices
        self._is_own_code = slices.names_where(vocabulary.is_own_code, LaneKind.PYTHON)
        self._is_step_mark = slices.names_where(vocabulary.STEP_MARK.search, LaneKind.FRAMEWORK)
        self._is_step_mark |= slices.names_where(vocabulary.STEP_ANNOTATION.match, LaneKind.FRAMEWORK)
        self._nodes: dict[tuple[int, int], int] = {}
        self._parent, self._name, self._depth, self._function = [NONE], [NONE], [0], [NONE]
        self._batches: list[StackBatch] = []

    @property
    def function(self) -> Int64s:
        """For each node, the name of its innermost frame outside torch and Python, else its own."""
        return np.array(self._function, np.int64)

    def restore(self, whole: WeighedStacks) -> None:
        """The same nodes under the same numbers, without their idle time."""
        for parent, name in zip(whole.parent[1:].tolist(), whole.name[1:].tolist(), strict=True):
            self._child(parent, name)

    def add(self, batch: StackBatch) -> None:
        self._batches.append(batch)

    def weigh(self, lane: Lane, idle: Intervals, span: Span) -> tuple[Int64s, Int64s, Int64s]:
        """Add a batch. Returns its idle time cut at every call and return: interval, function, length."""
        stretches, node, leaf = self._innermost(lane, span)
        pieces, interval, stretch = idle.overlaps(stretches)
        (number, used), length = factorise(node[stretch]), pieces.end - pieces.start
        total, longest = (
            sum_per_group(number, length, len(used)),
            largest_per_group(number, length, len(used)),
        )
        example = leaf[stretch[longest]].astype(np.int32)
        self.add(StackBatch(lane.thread, span, used.astype(np.int32), total, length[longest], example))
        function = np.array([self._function[each] for each in used.tolist()], np.int64)
        return interval, function[number], length

    def _innermost(self, lane: Lane, span: Span) -> tuple[Intervals, Int64s, Int64s]:
        """The span cut at every call and return, with the node and the slice on top in each stretch."""
        slices = self.slices
        above: list[tuple[slice, Int64s]] = []
        calls, returns = [], []
        for row in (slices.within(whole, span) for whole in lane.rows):
            if row.stop == row.start:
                continue
            start, end = slices.start[row], slices.end[row]
            parent, parent_node = self._parents(above, start + (end - start) // 2, span)
            node = self._children(parent_node, slices.name[row])
            above.append((row, node))
            real = end > start
            calls.append((start[real], node[real], np.arange(row.start, row.stop)[real]))
            returns.append((end[real], parent_node[real], parent[real]))
        if not calls:
            return Intervals.empty(), np.empty(0, np.int64), np.empty(0, np.int64)
        # At one instant, returns come first from the inside out, then calls from the outside in.
        time, node, leaf = map(np.concatenate, zip(*reversed(returns), *calls, strict=True))
        order = np.argsort(time, kind="stable")
        time = time[order].clip(span.start, span.end)
        lasting = np.flatnonzero(time[1:] > time[:-1])
        return Intervals(time[lasting], time[lasting + 1]), node[order[lasting]], leaf[order[lasting]]

    def stacks(self, all_idle: int) -> WeighedStacks:
        idle, longest = np.zeros((2, len(self._parent)), np.int64)
        example = np.full(len(idle), NONE, np.int64)
        for batch in self._batches:
            idle[batch.node] += batch.idle_ns
            better = batch.longest_ns > longest[batch.node]
            longest[batch.node[better]] = batch.longest_ns[better]
            example[batch.node[better]] = batch.example[better]
        return WeighedStacks(
            flame=self._flame_graph(idle, example, all_idle),
            functions=self._functions(idle, longest, example),
            parent=np.array(self._parent, np.int32),
            name=np.array(self._name, np.int32),
            batches=tuple(self._batches),
        )

    def _flame_graph(self, idle: Int64s, example: Int64s, all_idle: int) -> FlameGraph:
        parent, depth, total = np.array(self._parent), np.array(self._depth), idle.copy()
        for level in reversed([*rows_by(depth).values()][1:]):
            np.add.at(total, parent[level], total[level])
        total[_ROOT] = all_idle
        kept = np.flatnonzero((total > 0) | (depth == 0))
        return FlameGraph(
            parent=np.where(kept == _ROOT, NONE, np.searchsorted(kept, parent[kept])).astype(np.int32),
            depth=depth[kept].astype(np.int32),
            name=["", *(self.slices.names[self._name[node]] for node in kept[1:])],
            idle_ns=total[kept],
            example=example[kept].astype(np.int32),
        )

    def _functions(self, idle: Int64s, longest: Int64s, example: Int64s) -> Rows:
        nodes = np.flatnonzero((idle > 0) & (self.function != NONE))
        number, names = factorise(self.function[nodes])
        best = nodes[largest_per_group(number, longest[nodes], len(names))]
        table = Rows(
            {
                "name": [self.slices.names[name] for name in names],
                "idle_ns": sum_per_group(number, idle[nodes], len(names)),
                "slice": example[best],
            }
        )
        return table.sorted_by("-idle_ns")

    def _parents(
        self, above: list[tuple[slice, Int64s]], middle: Int64s, span: Span
    ) -> tuple[Int64s, Int64s]:
        """A slice that overlaps its neighbour lies a row too deep, so its parent may be further up."""
        middle = middle.clip(span.start, span.end - 1)
        parent, node = np.full(len(middle), NONE, np.int64), np.full(len(middle), _ROOT, np.int64)
        orphans = np.arange(len(middle))
        for row, nodes in reversed(above):
            found = self.slices.covering(row, middle[orphans])
            adopted = found != NONE
            parent[orphans[adopted]], node[orphans[adopted]] = (
                found[adopted],
                nodes[found[adopted] - row.start],
            )
            if not len(orphans := orphans[~adopted]):
                break
        return parent, node

    def _children(self, parents: Int64s, names: np.ndarray) -> Int64s:
        number, keys = factorise(parents << 32 | names)
        return np.array([self._child(key >> 32, key & 0xFFFFFFFF) for key in keys.tolist()], np.int64)[number]

    def _child(self, parent: int, name: int) -> int:
        # Step marks are numbered, and would split every path by step.
        if self._is_step_mark[name]:
            return parent
        if (parent, name) not in self._nodes:
            self._nodes[parent, name] = len(self._parent)
            owner = self._function[parent]
            inherits = owner != NONE and self._is_own_code[owner] and not self._is_own_code[name]
            self._parent.append(parent)
            self._name.append(name)
            self._depth.append(self._depth[parent] + 1)
            self._function.append(owner if inherits else name)
        return self._nodes[parent, name]
