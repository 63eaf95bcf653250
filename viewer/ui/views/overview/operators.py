"""The operators that took the most time."""

from collections.abc import Callable
from functools import partial
from typing import Any

from viewer.model.arrays import NONE
from viewer.present.overview import Content
from viewer.support.i18n import _, ngettext
from viewer.support.palette import ACTIVITY_COLOURS
from viewer.support.units import format_count, format_duration
from viewer.ui.views.overview.ranking import Entry, Ranking
from viewer.ui.widgets.cards import Card

_SHOWN = 8


def operators_card(content: Content, reveal: Callable[[int], object]) -> Card | None:
    """`reveal` takes the slice of an operator's longest call."""
    if content.operators.empty:
        return None
    entries = [_entry(operator, reveal) for operator in content.operators[:_SHOWN].records()]
    meaning = _("Time on the device by operator type, and its share of all operators' time.")
    return Card(_("Top operators"), Ranking(entries, ACTIVITY_COLOURS["computing"]), tooltip=meaning)


def _entry(operator: dict[str, Any], reveal: Callable[[int], object]) -> Entry:
    placed = operator["slice"] != NONE
    lines = (
        operator["core"],
        _("Mean: {time}").format(time=format_duration(operator["mean_ns"])),
        _("Click to see its longest call on the timeline.") if placed else "",
    )
    return Entry(
        name=operator["type"],
        note=ngettext("{count} call", "{count} calls", operator["count"]).format(
            count=format_count(operator["count"])
        ),
        time_ns=operator["total_ns"],
        share=operator["share"],
        tooltip="\n".join(filter(None, lines)),
        on_click=partial(reveal, operator["slice"]) if placed else None,
    )
