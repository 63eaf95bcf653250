"""The markers that the user has put on the timeline, with their notes."""

from collections.abc import Sequence

import numpy as np

from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.model.markers import Marker
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.present.sheet import Column, Kind, Sheet
from viewer.store.markers import CaptureMarkers
from viewer.support.errors import ViewerError
from viewer.support.i18n import _


def markers_of(profile: Profile) -> list[Marker]:
    """Those of the whole capture, in time order. A damaged file raises ViewerError."""
    return CaptureMarkers(profile.rank, profile.capture_paths).read()


def markers(profiles: Sequence[Profile], span: Span | None) -> Sheet:
    try:
        found, missing = markers_of(profiles[0]), None
    except ViewerError as error:
        found, missing = [], _("Markers are not available. {reason}").format(reason=error)
    found = [each for each in found if not span or (each.start_ns <= span.end and each.end_ns >= span.start)]
    start = np.array([marker.start_ns for marker in found], np.int64)
    end = np.array([marker.end_ns for marker in found], np.int64)
    rows = Rows(
        {
            "name": Texts.of([marker.name for marker in found]),
            "start_ns": start,
            "end_ns": end,
            "duration_ns": end - start,
            "note": Texts.of([marker.note for marker in found]),
        }
    )
    columns = [
        Column("name", _("Name")),
        Column("start_ns", _("Start"), Kind.TIME),
        Column("end_ns", _("End"), Kind.TIME, visible=False),
        Column("duration_ns", _("Duration"), Kind.DURATION),
        Column("note", _("Note")),
    ]
    empty = _("There are no markers here. Press K on the timeline to add one.")
    return Sheet(rows, columns, profiles[0].origin_ns, missing, empty=empty)
