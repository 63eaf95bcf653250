"""The parts as stretches of time, for a lane of the timeline."""

import numpy as np

from viewer.analysis.parts.times import elapsed_of
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, take
from viewer.model.parts import part_names
from viewer.model.rows import Rows
from viewer.support.units import US

# Kernels of one part that follow each other this closely form one stretch.
_LONGEST_BRIDGED_GAP = 20 * US


def part_stretches(profile: Profile) -> Rows:
    """In time order and without overlaps: start_ns, end_ns, part and layer (NONE outside the layers)."""
    kernels, parts = profile.rank.kernels, profile.parts
    rows = np.arange(len(kernels) if parts.found and profile.activity else 0)
    rows = rows[elapsed_of(profile, rows) > 0]
    start = kernels["start_ns"][rows]
    end = start + kernels["duration_ns"][rows]
    place = np.searchsorted(parts.layers["first"], rows, side="right") - 1
    whole = parts.runs["layers"][parts.layers["run"]] == parts.layer_count
    inside = (rows < take(parts.layers["stop"], place)) & take(whole, place, False)
    layer, part = np.where(inside, take(parts.layers["number"], place), NONE), parts.part[rows]
    opens = np.ones(len(rows), bool)
    opens[1:] = (np.diff(part) != 0) | (np.diff(layer) != 0) | (start[1:] - end[:-1] > _LONGEST_BRIDGED_GAP)
    first = np.flatnonzero(opens)
    end = np.maximum.reduceat(end, first) if len(first) else end
    end[:-1] = np.minimum(end[:-1], start[first[1:]])
    table = Rows(
        {
            "start_ns": start[first],
            "end_ns": end,
            "part": part_names(part[first]),
            "layer": layer[first],
        }
    )
    return table[table["end_ns"] > table["start_ns"]].renumbered()
