"""Which ink each slice name gets on each kind of lane."""

from collections.abc import Callable

import numpy as np

from viewer.model.rank import Rank
from viewer.model.slices import OVERLAP_COMPUTING, OVERLAP_FREE, LaneKind
from viewer.model.tasks import TaskRole
from viewer.ui.views.timeline.inks import Family, Inks, fixed_ink
from viewer.ui.views.timeline.rows import DEVICE_KINDS

_UNSET = 255
_OVERLAP_KEYS = {OVERLAP_COMPUTING: "computing", OVERLAP_FREE: "idle"}
_ROLE_KEYS = {
    TaskRole.COMMUNICATION: "communication",
    TaskRole.COMMUNICATION_PART: "communication",
    TaskRole.COPY: "copy",
    TaskRole.WAIT: "wait",
    TaskRole.BOOKKEEPING: "wait",
}
_CHOOSERS: dict[LaneKind, Callable[[str], int]] = {
    LaneKind.PYTHON: Family.PYTHON.ink_of,
    LaneKind.FRONTEND: Family.PYTHON.ink_of,
    LaneKind.FRAMEWORK: Family.FRAMEWORK.ink_of,
    LaneKind.QUEUE: Family.LAUNCH.ink_of,
    LaneKind.RUNTIME: Family.LAUNCH.ink_of,
    LaneKind.DEVICE: Family.KERNEL.ink_of,
    LaneKind.GC: lambda name: fixed_ink("gc"),
    LaneKind.OVERLAP: lambda name: fixed_ink(_OVERLAP_KEYS.get(name, "communication")),
}


def name_inks(rank: Rank) -> dict[LaneKind, Inks]:
    """For each kind of lane, the ink of each name that occurs on it."""
    slices, tasks, tables = rank.slices, rank.tasks, {}
    unset = np.full(len(slices.names), _UNSET, np.uint8)
    by_role = unset.copy()
    for role, key in _ROLE_KEYS.items():
        by_role[slices.name[tasks.slice[tasks.role == role]]] = fixed_ink(key)
    for kind in {lane.kind for lane in slices.lanes}:
        inks = tables[kind] = (by_role if kind in DEVICE_KINDS else unset).copy()
        used = np.zeros(len(inks), bool)
        for lane in slices.lanes_of(kind):
            used[slices.name[lane.indexes]] = True
        choose = _CHOOSERS.get(kind, Family.OTHER.ink_of)
        codes = np.flatnonzero(used & (inks == _UNSET))
        inks[codes] = [choose(slices.names[code]) for code in codes.tolist()]
    return tables
