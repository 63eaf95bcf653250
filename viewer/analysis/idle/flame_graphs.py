"""Idle stacks made easier to read."""

import numpy as np

from viewer.analysis.operators.launchers import without_instance
from viewer.analysis.profile import FlameGraph, IdleStacks
from viewer.model.arrays import NONE, rows_by
from viewer.model.groups import factorise, largest_per_group, sum_per_group
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.support.i18n import _


def with_remainder(stacks: IdleStacks) -> IdleStacks:
    """Names the idle time beneath no call. Without Python stacks that is most of it."""
    flame = stacks.flame
    rest = int(flame.idle_ns[0] - flame.idle_ns[flame.depth == 1].sum())
    if rest <= 0 or stacks.functions.empty:
        return stacks
    name = _("(no recorded call)")
    graph = FlameGraph(
        parent=np.append(flame.parent, np.int32(0)),
        depth=np.append(flame.depth, np.int32(1)),
        name=[*flame.name, name],
        idle_ns=np.append(flame.idle_ns, rest),
        example=np.append(flame.example, np.int32(NONE)),
    )
    remainder = Rows({"name": [name], "idle_ns": rest, "slice": NONE})
    return IdleStacks(graph, Rows.stacked([stacks.functions, remainder]).sorted_by("-idle_ns"))


def merge_layers(flame: FlameGraph) -> FlameGraph:
    """Each `nn.Module` instance has its own frame name, which cuts a decoder into slivers."""
    names = Texts.of(map(without_instance, flame.name))
    name = names.codes
    merged, count = np.zeros(len(name), np.int64), 1
    for nodes in rows_by(flame.depth, flame.depth > 0).values():
        number, paths = factorise(merged[flame.parent[nodes]] << 32 | name[nodes])
        merged[nodes] = count + number
        count += len(paths)
    widest = largest_per_group(merged, np.where(flame.example == NONE, 0, flame.idle_ns), count)
    return FlameGraph(
        parent=np.append(NONE, merged[flame.parent[widest[1:]]]).astype(np.int32),
        depth=flame.depth[widest],
        name=list(names[widest]),
        idle_ns=sum_per_group(merged, flame.idle_ns, count),
        example=flame.example[widest],
    )
