"""What the server did while one request was open."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.ledger.stalls import SIDE_WORK
from viewer.analysis.profile import Profile
from viewer.analysis.requests.table import stalls_of
from viewer.model.accounts import Account, Entry
from viewer.model.arrays import NONE, Span
from viewer.model.causes import CAUSES, Cause
from viewer.model.rows import Rows
from viewer.support.i18n import N_, _

# The worker only waited then, so its own cause and function would mislead.
_REASONS = {
    **dict.fromkeys((Entry.ENGINE_PAUSE, Entry.NEXT_STEP), N_("The engine sent no step")),
    **dict.fromkeys((Entry.FRONTEND, Entry.NO_REQUEST), N_("The request had not reached the engine")),
    **dict.fromkeys(SIDE_WORK, N_("An unusually long kernel")),
}


@dataclass(frozen=True)
class Stall:
    span: Span
    reason: str  # in words
    cause: Cause | None  # None for a wait inside a kernel
    culprit: str
    next_slice: int  # the task that ended it, or NONE


def steps_during(profile: Profile, span: Span) -> Rows:
    steps = profile.steps
    return steps[(steps["end_ns"] > span.start) & (steps["start_ns"] < span.end)]


def stalls_during(profile: Profile, span: Span, most: int) -> list[Stall]:
    """The longest first, each cut to the span."""
    time = stalls_of(profile).clipped(span)
    longest = np.argsort(time.start - time.end, kind="stable")[:most]
    return [stall_at(profile, Span(int(time.start[index]), int(time.end[index]))) for index in longest]


def stall_at(profile: Profile, span: Span) -> Stall:
    ledger = profile.ledger
    assert ledger
    rows = ledger.time.touching(span)
    row = rows.start + int(np.diff(ledger.edges[rows.start : rows.stop + 1].clip(*span)).argmax())
    cause = None if ledger.cause[row] == NONE else CAUSES[ledger.cause[row]]
    entry = Entry(ledger.entry[row])
    reason = cause.label if cause and entry.account is Account.IDLE else entry.account.label
    reason = _(_REASONS[entry]) if entry in _REASONS else reason
    if ledger.gap[row] == NONE:
        return Stall(span, reason, cause, "", NONE)
    gap = profile.gaps.row(ledger.gap[row])
    only_waited = entry in _REASONS or entry is Entry.LATE_RANK
    return Stall(span, reason, cause, "" if only_waited else gap["culprit"], int(gap["next_slice"]))
