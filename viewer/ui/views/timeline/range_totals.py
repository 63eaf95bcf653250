"""What ran in a range, on the lanes that it was dragged over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from viewer.analysis.lookup import positions
from viewer.analysis.operators.host_calls import lane_totals
from viewer.model.arrays import NONE, Span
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
    table = lane_totals(rank.slices, lane, span).sort_values("self_ns", ascending=False, kind="stable")
    names = np.array([rank.slices.names[code] for code in table["name"].tolist()], object)
    if lane.kind in DEVICE_KINDS:  # by type, since every collective has a name of its own
        rows = positions(rank.kernels["slice"].to_numpy(), table["slice"].to_numpy())
        types = rank.kernels["type"].iloc[rows[rows != NONE]].to_numpy(object)
        names[rows != NONE] = np.where(types == "", names[rows != NONE], types)
    sums = {"count": "sum", "self_ns": "sum", "total_ns": "sum", "slice": "first"}
    table = (
        table.groupby(pd.Series(names, table.index, object), sort=False).agg(sums).nlargest(most, "self_ns")
    )
    return [
        Total(short_name(name), track.full_title, count, (own, total), source, example)
        for name, count, own, total, example in table.itertuples()
    ]
