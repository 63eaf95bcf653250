"""The idle flame graph, cut down to what a report can carry."""

from typing import Any

import numpy as np

from viewer.analysis.profile import FlameGraph
from viewer.support.i18n import _
from viewer.support.units import format_count, format_duration


def flame_data(flame: FlameGraph, max_nodes: int) -> dict[str, Any] | None:
    if len(flame.name) < 2 or not flame.idle_ns[0]:
        return None
    # A parent is at least as heavy as its children and comes before them, so it is never the one dropped.
    kept = np.sort(np.argsort(-flame.idle_ns, kind="stable")[:max_nodes])
    names: dict[str, int] = {}
    numbers = [names.setdefault(flame.name[node], len(names)) for node in kept.tolist()]
    note = ""
    if len(kept) < len(flame.name):
        note = _("Left out: {count} frames with at most {duration} of idle time each.").format(
            count=format_count(len(flame.name) - len(kept)),
            duration=format_duration(flame.idle_ns[kept].min()),
        )
    return {
        "names": list(names),
        "name": numbers,
        "parent": np.searchsorted(kept, flame.parent[kept]).tolist(),
        "idle": flame.idle_ns[kept].tolist(),
        "note": note,
    }
