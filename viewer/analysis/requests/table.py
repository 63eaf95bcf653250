"""Each request of the load, placed on the trace's clock."""

import numpy as np

from viewer.analysis.ledger.stalls import stall_times
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Int64s
from viewer.model.causes import StepKind
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.support.i18n import N_, _

OUTCOME_LABELS = {"ok": N_("Answered"), "failed": N_("Failed"), "unfinished": N_("Unfinished")}


def why_no_requests(profile: Profile) -> str | None:
    if profile.record and profile.record.requests:
        return None
    return _("Single requests are not recorded. They are when ascend-viewer capture sends the load itself.")


def shares_clock(profile: Profile) -> bool:
    """Whether the requests can be laid beside the trace."""
    record, extent = profile.record, profile.rank.slices.extent
    if not record or not extent:
        return False
    offset = record.clock_offset_ns or 0
    return any(
        request.sent_ns + offset < extent.end and (request.ended_ns or extent.end) + offset > extent.start
        for request in record.requests
    )


def stalls_of(profile: Profile) -> Intervals:
    return stall_times(profile.ledger) if profile.ledger else Intervals.empty()


def request_table(profile: Profile) -> Rows:
    """In the order of sending. NONE stands for what is not known.

    A request waits from `start_ns`, is prefilled from `prefill_ns` (inferred), and decodes from
    `first_token_ns` to `end_ns`. `steps` and `stall_ns` are those that it lived through.
    """
    record = profile.record
    requests = sorted(record.requests if record else (), key=lambda request: request.sent_ns)
    offset = (record and record.clock_offset_ns) or 0

    def column(name: str, shift: int = 0) -> Int64s:
        values = (getattr(request, name) for request in requests)
        return np.array([NONE if value is None else round(value) + shift for value in values], np.int64)

    start, first_token, end = (column(name, offset) for name in ("sent_ns", "first_token_ns", "ended_ns"))
    stopped = record.profile_stopped_ns + offset if record and record.profile_stopped_ns else 0
    end = np.maximum.reduce([np.where(end == NONE, stopped, end), first_token, start])
    steps, aligned = profile.steps, shares_clock(profile)
    begun = steps["start_ns"].searchsorted(end)
    over = np.sort(steps["end_ns"]).searchsorted(start, "right")
    return Rows(
        {
            "request": np.arange(len(requests)),
            "start_ns": start,
            "ttft_ns": column("ttft_ns"),
            "end_ns": end,
            "duration_ns": end - start,
            "time_per_token_ns": column("time_per_token_ns"),
            "prompt_tokens": column("prompt_tokens"),
            "output_tokens": column("output_tokens"),
            "outcome": Texts.of([request.outcome for request in requests], list(OUTCOME_LABELS)),
            "steps": (begun - over).clip(0) if aligned and len(steps) else NONE,
            "stall_ns": stalls_of(profile).covered(start, end) if aligned and profile.ledger else NONE,
            "error": Texts.of([request.error or "" for request in requests]),
            "prefill_ns": _prefill_starts(steps, start, first_token),
            "first_token_ns": first_token,
        }
    )


def _prefill_starts(steps: Rows, sent: Int64s, first_token: Int64s) -> Int64s:
    """A first token comes of the last prefill step that was at least half done by then."""
    prefills = steps.having(kind=StepKind.PREFILL)
    start, end = prefills["start_ns"], prefills["end_ns"]
    last = np.sort(start + (end - start) // 2).searchsorted(first_token) - 1
    began, ended = np.append(start, NONE)[last], np.append(end, NONE)[last]
    return np.where((first_token != NONE) & (ended > sent), np.maximum(began, sent), NONE)
