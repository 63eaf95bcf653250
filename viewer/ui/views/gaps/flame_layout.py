"""Where each node of a flame graph lies, in nanoseconds of idle time from its left edge."""

import numpy as np

from viewer.analysis.profile import FlameGraph
from viewer.analysis.search import Pattern, searchable
from viewer.model.arrays import NONE, Bools, Int64s
from viewer.model.texts import Texts
from viewer.releases.vocabulary import short_function

# Above this share of its ancestor a frame tells nothing new: it is part of the trunk.
_TRUNK_SHARE = 0.9


class FlameLayout:
    """Siblings lie widest first. Needs no Qt, so it is built in a job."""

    def __init__(self, flame: FlameGraph) -> None:
        self.flame = flame
        self.left = np.zeros(len(flame.name), np.int64)
        self.rows: list[Int64s] = [np.zeros(1, np.int64)]  # the nodes of each depth, from left to right
        by_depth = np.argsort(flame.depth, kind="stable")
        for nodes in np.split(by_depth, np.flatnonzero(np.diff(flame.depth[by_depth])) + 1)[1:]:
            nodes = nodes[np.lexsort((-flame.idle_ns[nodes], self.left[flame.parent[nodes]]))]
            parent, width = flame.parent[nodes], flame.idle_ns[nodes]
            before = np.cumsum(width) - width
            before -= np.maximum.accumulate(before * (np.diff(parent, prepend=NONE) != 0))  # each eldest's
            self.left[nodes] = self.left[parent] + before
            self.rows.append(nodes)
        names = Texts.of(flame.name)
        self._name_number = names.codes
        self._texts = searchable(f"{name}\n{short_function(name)}" for name in names.names)

    def right(self, node: int) -> int:
        return int(self.left[node] + self.flame.idle_ns[node])

    def across(self, depth: int, focus: int) -> Int64s:
        """The nodes of a row that lie above or below the focus."""
        nodes = self.rows[depth]
        left = self.left[nodes]
        overlaps: Bools = (left < self.right(focus)) & (left + self.flame.idle_ns[nodes] > self.left[focus])
        return nodes[overlaps]

    def node_at(self, depth: int, place: float) -> int:
        if not 0 <= depth < len(self.rows):
            return NONE
        nodes = self.rows[depth]
        found = int(np.searchsorted(self.left[nodes], place, side="right")) - 1
        return int(nodes[found]) if found >= 0 and place < self.right(nodes[found]) else NONE

    def depth_below(self, focus: int) -> int:
        """How many rows hold the focus, its ancestors and its descendants."""
        return next((d for d in range(len(self.rows)) if not len(self.across(d, focus))), len(self.rows))

    def trunk_end(self, focus: int) -> int:
        """The first row under the focus in which the time divides."""
        for depth in range(int(self.flame.depth[focus]) + 1, len(self.rows)):
            widest = self.flame.idle_ns[self.across(depth, focus)].max(initial=0)
            if widest < _TRUNK_SHARE * self.flame.idle_ns[focus]:
                return depth
        return len(self.rows)

    def search(self, text: str) -> tuple[Bools, Int64s]:
        """Which nodes match, and the outermost of those, widest first: their times add up without overlap."""
        matches = Pattern(text).among(self._texts)[self._name_number]
        under_match = np.zeros(len(matches), bool)
        for nodes in self.rows[1:]:
            under_match[nodes] = (under_match | matches)[self.flame.parent[nodes]]
        outermost = np.flatnonzero(matches & ~under_match)
        return matches, outermost[np.argsort(-self.flame.idle_ns[outermost], kind="stable")]

    def example(self, node: int) -> int:
        """A slice of the node; if no idle time lies directly beneath it, one of its widest descendant."""
        while self.flame.example[node] == NONE:
            child = self.node_at(int(self.flame.depth[node]) + 1, self.left[node])
            if child == NONE:
                break
            node = child
        return int(self.flame.example[node])
