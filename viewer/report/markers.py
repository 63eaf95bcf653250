"""The user's markers, as a table and as places on a report's timeline."""

from dataclasses import replace
from typing import Any

from viewer.model.arrays import Span
from viewer.present.cells import Table
from viewer.present.sheet import Sheet
from viewer.present.shown import as_cells
from viewer.report.timeline import Detail
from viewer.support.i18n import _
from viewer.support.units import US

_MOST_IN_DETAIL = 6
_AROUND_A_POINT = 500 * US


def markers_table(markers: Sheet, origin_ns: int) -> Table:
    return as_cells("markers", _("Markers"), replace(markers, origin_ns=origin_ns))


def marker_places(markers: Sheet, origin_ns: int) -> list[dict[str, Any]]:
    rows = markers.rows.tuples("name", "note", "start_ns", "end_ns")
    return [
        {"name": name, "note": note, "start": start - origin_ns, "end": end - origin_ns}
        for name, note, start, end in rows
    ]


def marker_details(markers: Sheet) -> list[Detail]:
    """What someone took the trouble to mark should be there in full."""
    details = []
    for number, place in enumerate(marker_places(markers, 0)[:_MOST_IN_DETAIL], 1):
        margin = 0 if place["end"] > place["start"] else _AROUND_A_POINT
        details.append(
            Detail(f"marker-{number}", place["name"], Span(place["start"] - margin, place["end"] + margin))
        )
    return details
