"""Every event on the timeline."""

import numpy as np

from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.model.rows import Rows
from viewer.model.slices import LaneKind
from viewer.model.texts import Texts
from viewer.present.sheet import Column, Kind, Sheet
from viewer.support.i18n import _


def slices(profile: Profile, span: Span | None) -> Sheet:
    columns = [
        Column("kind", _("Kind")),
        Column("lane", _("Lane")),
        Column("depth", _("Depth"), Kind.COUNT),
        Column("name", _("Name")),
        Column("start_ns", _("Start"), Kind.TIME),
        Column("duration_ns", _("Duration"), Kind.DURATION),
    ]
    missing = None if len(profile.rank.slices) else _("This capture has no timed events.")
    return Sheet(_slice_table(profile, span), columns, profile.origin_ns, missing)


def _slice_table(profile: Profile, span: Span | None) -> Rows:
    slices = profile.rank.slices
    rows = [(lane, depth, row) for lane in slices.lanes for depth, row in enumerate(lane.rows)]
    index = np.arange(len(slices))
    if span:
        index = index[(slices.end > span.start) & (slices.start < span.end)]
    row = np.searchsorted([row.stop for _lane, _depth, row in rows], index, side="right")
    return Rows(
        {
            "kind": Texts.of([lane.kind for lane, *_rest in rows], LaneKind)[row],
            "lane": Texts.of([lane.name for lane, *_rest in rows])[row],
            "depth": np.array([depth for _lane, depth, _row in rows], np.int32)[row],
            "name": Texts(slices.name[index], slices.names),
            "start_ns": slices.start[index],
            "duration_ns": slices.end[index] - slices.start[index],
        },
        index,
    )
