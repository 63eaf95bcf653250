"""What ran in a range, on the lanes that it was dragged over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from viewer.analysis.operators.host_calls import lane_totals
from viewer.model.arrays import NONE, Span, positions
from viewer.model.groups import Groups
from viewer.ui.views.timeline.items import Source, short_name
from viewer.ui.views.timeline.layout import Track
from viewer.ui.views.timeline.rows import DEVICE_KINDS


class Total(NamedTuple):
    name: str
    lane: str
    calls: int
    times: tuple[int, int]  # self and total, inside the range
    source: Source
    slice: int  # a long one


def range_totals(tracks: Sequence[Track], span: Span, most: int) -> list[Total]:
    """One for each name on each lane, with the most self time first."""
    totals = [total for track in tracks for total in _of_lane(track, span, most)]
    return sorted(totals, key=lambda total: -total.times[0])[:most]


def _of_lane(track: Track, span: Span, most: int) -> list[Total]:
    assert track.address is not None
    source, _kind, number = track.address
    rank = source.profile.rank
    lane = rank.slices.lanes[number]
    table = lane_totals(rank.slices, lane, span).sorted_by("-self_ns")
    names = np.array([rank.slices.names[code] for code in table["name"].tolist()], object)
    if lane.kind in DEVICE_KINDS:  # by type, since every collective has a name of its own
        rows = positions(rank.kernels["slice"], table["slice"])
        types = rank.kernels.texts("type")[rows[rows != NONE]].spelled_out()
        names[rows != NONE] = np.where(types == "", names[rows != NONE], types)
    sums = dict.fromkeys(("count", "self_ns", "total_ns"), Groups.sum)
    table = table.assign(name=names).gathered(
        "name", **sums, slice=lambda groups, slices: slices[groups.first]
    )
    longest = table.sorted_by("-self_ns")[:most].tuples("name", "count", "self_ns", "total_ns", "slice")
    return [
        Total(short_name(name), track.full_title, count, (own, total), source, example)
        for name, count, own, total, example in longest
    ]
