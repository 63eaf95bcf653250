"""The lane of requests: each waits, gets its first token, and decodes."""

import heapq

import numpy as np

from viewer.analysis.requests.table import shares_clock
from viewer.model.arrays import NONE, Int64s, Span
from viewer.model.rows import Rows
from viewer.support.i18n import N_, _, pgettext
from viewer.support.palette import CAUSE_COLOURS, STEP_COLOURS
from viewer.support.units import format_count
from viewer.ui.views.timeline.inks import fixed_ink
from viewer.ui.views.timeline.items import Item, Kind, Source, request_title
from viewer.ui.views.timeline.layout import Track
from viewer.ui.views.timeline.raster import Boxes
from viewer.ui.views.timeline.rows import BoxRow

_PREVIEW_ROWS = 4
_STAGES = {"unknown": N_("Waiting"), "prefill": N_("First token"), "decode": N_("Decoding")}  # by their inks


class RequestRow(BoxRow):
    """Requests that do not overlap. Each has a box for each of its stages."""

    def __init__(self, source: Source, requests: Rows, depth: int) -> None:
        start, prefill, first_token, end = (
            requests[key] for key in ("start_ns", "prefill_ns", "first_token_ns", "end_ns")
        )
        first_token = np.where(first_token == NONE, end, first_token)
        edges = np.column_stack([start, np.where(prefill == NONE, first_token, prefill), first_token, end])
        self._rows, self._stages = np.nonzero(np.diff(edges) > 0)
        self._numbers, self._edges, self._depth = requests["request"], edges, depth
        boxes = Boxes(edges[self._rows, self._stages], edges[self._rows, self._stages + 1])
        super().__init__(source, boxes, np.array(list(map(fixed_ink, _STAGES)), np.uint8)[self._stages])

    def item(self, index: int) -> Item:
        return self._request(self._rows[index])

    def label(self, index: int) -> str:
        stage = list(_STAGES.values())[self._stages[index]]
        return f"{request_title(int(self._numbers[self._rows[index]]))} · {_(stage)}"

    def neighbour(self, item: Item, direction: int) -> Item | None:
        row = int(self._numbers.searchsorted(item.number)) + direction
        return self._request(row) if 0 <= row < len(self._numbers) else None

    def _request(self, row: int) -> Item:
        span = Span(int(self._edges[row, 0]), int(self._edges[row, -1]))
        return Item(Kind.REQUEST, self.source, int(self._numbers[row]), span, depth=self._depth)


def requests_track(source: Source) -> Track | None:
    if not shares_clock(source.profile):
        return None
    table = source.requests[source.requests["duration_ns"] > 0]
    depths = _depths(table["start_ns"], table["end_ns"])
    rows = [RequestRow(source, table[depths == depth], depth) for depth in range(depths.max(initial=-1) + 1)]
    tip = _("As the client saw them. Where waiting ends and prefill begins is inferred.")
    track = Track(
        "requests",
        pgettext("lane", "Requests"),
        format_count(len(table)),
        tip,
        rows,
        address=(source, Kind.REQUEST, 0),
    )
    track.legend = [(_(name), (CAUSE_COLOURS | STEP_COLOURS)[ink]) for ink, name in _STAGES.items()]
    track.preview = range(_PREVIEW_ROWS) if len(rows) > _PREVIEW_ROWS + 1 else None
    return track


def _depths(start: Int64s, end: Int64s) -> Int64s:
    """Each request takes the row that has been free the longest, or a new one."""
    depths, free_from = np.zeros(len(start), np.int64), list[tuple[int, int]]()
    for index, (sent, ended) in enumerate(zip(start.tolist(), end.tolist(), strict=True)):
        depth = heapq.heappop(free_from)[1] if free_from and free_from[0][0] <= sent else len(free_from)
        depths[index] = depth
        heapq.heappush(free_from, (ended, depth))
    return depths
