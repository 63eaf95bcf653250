"""The split of the window, and the sentence that sums it up."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.ledger.rows import clipped, entries_of, time_in
from viewer.analysis.profile import Profile
from viewer.model.accounts import Account, Entry
from viewer.model.arrays import Span
from viewer.model.causes import Cause
from viewer.model.rows import Rows
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import format_duration, format_share

_DOUBT_WORTH_TELLING = 0.05


@dataclass(frozen=True)
class Totals:
    window_ns: int
    computing_ns: int
    communication_ns: int
    communication_exposed_ns: int
    idle_ns: int
    operator_share: float
    serving_share: float | None  # with waiting for requests taken out of the window


def window_in(profile: Profile, span: Span | None = None) -> Span | None:
    """The part of the window that the span covers."""
    if profile.activity is None:
        return None
    window = profile.activity.window
    if span is not None:
        window = Span(max(window.start, span.start), min(window.end, span.end))
    return window if window.length > 0 else None


def totals(profile: Profile, span: Span | None = None) -> Totals | None:
    """None without device times, or for a span outside the window."""
    activity, window, causes = profile.activity, window_in(profile, span), cause_totals(profile, span)
    if activity is None or window is None or causes is None:
        return None
    computing = activity.computing.total_in(window)
    serving = window.length - causes[Cause.WAITING_FOR_WORK]
    serving_known = serving > 0 and Cause.WAITING_FOR_WORK not in profile.causes_not_recorded
    return Totals(
        window_ns=window.length,
        computing_ns=computing,
        communication_ns=activity.communication.total_in(window),
        communication_exposed_ns=activity.exposed.total_in(window),
        idle_ns=activity.idle.total_in(window),
        operator_share=computing / window.length,
        serving_share=computing / serving if serving_known else None,
    )


def usage(profile: Profile, bins: int, span: Span | None = None) -> Rows:
    """The shares of computing and of exposed communication in equal parts of the window."""
    activity, window = profile.activity, window_in(profile, span)
    if activity is None or window is None:
        return Rows(dict.fromkeys(("start_ns", "end_ns", "computing", "communication"), np.empty(0)))
    edges = window.start + np.unique(np.linspace(0, window.length, bins + 1).astype(np.int64))
    return Rows(
        {
            "start_ns": edges[:-1],
            "end_ns": edges[1:],
            "computing": np.diff(activity.computing.covered_before(edges)) / np.diff(edges),
            "communication": np.diff(activity.exposed.covered_before(edges)) / np.diff(edges),
        }
    )


def headline(profile: Profile, span: Span | None = None) -> str:
    split = totals(profile, span)
    if split is None:
        if profile.activity:
            return _("The selected range lies outside the time in which the device was at work.")
        if len(profile.rank.kernels) or profile.rank.operator_totals is not None:
            return _("Operator durations are recorded, but not when they ran, so idle time is not known.")
        return _("Device data is missing: this trace shows the host only.")
    doubted = _doubted_ns(profile, span)
    if doubted >= _DOUBT_WORTH_TELLING * split.window_ns:
        sentence = _(
            "Operators are recorded for {share} of {window}, but {doubted} of that window cannot be "
            "believed: kernels are missing there, or have impossible durations."
        )
    elif not split.communication_exposed_ns:
        sentence = _("Operators ran for {share} of {window}; the {device} was idle for the rest.")
    else:
        sentence = _(
            "Operators ran for {share} of {window}; the {device} spent {exposed} in exposed communication "
            "and was idle for {idle}."
        )
    sentence = sentence.format(
        share=format_share(split.operator_share),
        window=format_duration(split.window_ns),
        device=profile.rank.info.device_kind,
        exposed=format_share(split.communication_exposed_ns / split.window_ns),
        idle=format_share(split.idle_ns / split.window_ns),
        doubted=format_share(doubted / split.window_ns),
    )
    return join_sentences([sentence, _idling_kernels(profile, span, split)])


def _doubted_ns(profile: Profile, span: Span | None) -> int:
    ledger = clipped(profile.ledger, span)
    return time_in(ledger, Entry.LOST_KERNELS, Entry.IMPOSSIBLE_DURATION) if ledger else 0


def _idling_kernels(profile: Profile, span: Span | None, split: Totals) -> str:
    """The vendor counts a kernel as computing even while it waits for a peer or runs on dummy input."""
    if (ledger := clipped(profile.ledger, span)) is None:
        return ""
    working = time_in(ledger, *entries_of(Account.USEFUL), Entry.CONVERSION, Entry.AI_CPU, Entry.EXCHANGE)
    if split.computing_ns - working - _doubted_ns(profile, span) < _DOUBT_WORTH_TELLING * split.window_ns:
        return ""
    text = _(
        "Only {share} was work for requests, since some kernels communicate, wait or run on dummy input."
    )
    return text.format(share=format_share(working / split.window_ns))
