"""The requests of the load."""

from collections.abc import Sequence

from viewer.analysis.profile import Profile
from viewer.analysis.requests.table import OUTCOME_LABELS, request_table, shares_clock, why_no_requests
from viewer.model.arrays import Span
from viewer.present.sheet import Column, Kind, Sheet
from viewer.support.i18n import _, pgettext


def requests(profiles: Sequence[Profile], span: Span | None) -> Sheet:
    """Every rank serves the same requests. Their steps and stalls are those of the first."""
    profile = profiles[0]
    rows, aligned, notes = request_table(profile), shares_clock(profile), []
    if span and aligned:
        rows = rows[(rows["end_ns"] > span.start) & (rows["start_ns"] < span.end)]
    if (rows["outcome"] != "ok").any():
        notes.append(_("A request that failed or did not finish would have taken at least the time shown."))
    if not aligned:
        notes.append(_("The requests' times lie outside the trace, so they count from the first request."))
    elif profile.record and profile.record.clock_offset_ns is None:
        notes.append(_("The server's clock was not compared with the client's, and is taken to be the same."))
    columns = [
        Column("request", pgettext("a step's number", "No."), Kind.STEP),
        Column("start_ns", _("Start"), Kind.TIME),
        Column("ttft_ns", _("Time to first token"), Kind.DURATION),
        Column("end_ns", _("End"), Kind.TIME, visible=False),
        Column("duration_ns", _("End-to-end latency"), Kind.DURATION),
        Column("time_per_token_ns", _("Time per token"), Kind.DURATION),
        Column("prompt_tokens", _("Prompt tokens"), Kind.COUNT),
        Column("output_tokens", _("Output tokens"), Kind.COUNT),
        Column("outcome", _("Result"), label=lambda key: _(OUTCOME_LABELS[key])),
        Column("steps", _("Steps"), Kind.COUNT, _("Those that ran while it was open."), aligned),
        Column("stall_ns", _("Stalled"), Kind.DURATION, _("The stalls that it lived through."), aligned),
        Column("error", _("Error"), visible=False),
    ]
    origin = profile.origin_ns if aligned or rows.empty else int(rows["start_ns"][0])
    empty = _("No request was open in the selected range.")
    return Sheet(
        rows.only(*(each.key for each in columns)), columns, origin, why_no_requests(profile), notes, empty
    )
