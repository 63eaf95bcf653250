"""Reading and rewriting a ledger's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from viewer.analysis.profile import Ledger
from viewer.model.accounts import ACCOUNTS, ENTRIES_PER_ACCOUNT, Account, Entry
from viewer.model.arrays import Bools, Int8s, Int64s, Span, union
from viewer.model.causes import Cause
from viewer.model.groups import sum_per_group
from viewer.model.intervals import Intervals


@dataclass(frozen=True)
class Posting:
    """Moves time to an entry, but only from the entries in `over` and, if given, only of these causes."""

    entry: Entry
    time: Intervals
    over: tuple[Entry, ...]
    causes: tuple[Cause, ...] = ()
    inferred: bool = False


def posted(ledger: Ledger, postings: Sequence[Posting]) -> Ledger:
    """The postings applied in their order."""
    postings = [posting for posting in postings if len(posting.time)]
    if not postings:
        return ledger
    ledger = cut(ledger, [posting.time for posting in postings])
    entry, inferred = ledger.entry.copy(), ledger.inferred.copy()
    for posting in postings:
        moved = rows_in(ledger, posting.time) & among(entry, posting.over)
        if posting.causes:
            moved &= among(ledger.cause, [cause.code for cause in posting.causes])
        entry[moved], inferred[moved] = posting.entry, posting.inferred
    return replace(ledger, entry=entry, inferred=inferred)


def cut(ledger: Ledger, times: Sequence[Intervals]) -> Ledger:
    """The same ledger with a row's edge at each edge of these times."""
    old = ledger.edges
    new = union(*(edge for part in times for edge in (part.start, part.end)))
    new = new[(new > old[0]) & (new < old[-1])]
    place = np.searchsorted(old, new)
    missing = old[place] != new
    if not missing.any():
        return ledger
    copies = 1 + np.bincount(place[missing] - 1, minlength=len(ledger.entry))
    edges = np.insert(old, place[missing], new[missing])
    return _with_rows(ledger, edges, np.repeat(np.arange(len(copies)), copies))


def clipped(ledger: Ledger | None, span: Span | None) -> Ledger | None:
    """The part within a span; None if that is nothing."""
    if ledger is None or span is None:
        return ledger
    if min(span.end, ledger.edges[-1]) <= max(span.start, ledger.edges[0]):
        return None
    rows = ledger.time.touching(span)
    return _with_rows(ledger, ledger.edges[rows.start : rows.stop + 1].clip(*span), rows)


def rows_in(ledger: Ledger, time: Intervals) -> Bools:
    """Whether each row starts within the time."""
    firsts = np.searchsorted(ledger.edges[:-1], np.column_stack([time.start, time.end]).ravel())
    inside = np.arange(len(firsts) + 1) % 2 == 1
    return np.repeat(inside, np.diff(np.maximum.accumulate(firsts), prepend=0, append=len(ledger.entry)))


def among(codes: Int8s, wanted: Sequence[int]) -> Bools:
    """Comparing bytes is many times quicker than looking each up."""
    found = np.zeros(len(codes), bool)
    for code in wanted:
        found |= codes == int(code)
    return found


def entries_of(*accounts: Account) -> tuple[Entry, ...]:
    return tuple(entry for entry in Entry if entry.account in accounts)


def stretches(ledger: Ledger, rows: Bools) -> Intervals:
    """The time of these rows, with neighbours joined."""
    changes = ledger.edges[np.flatnonzero(np.diff(rows, prepend=False, append=False))]
    return Intervals(changes[::2], changes[1::2])


def time_in(ledger: Ledger, *entries: Entry) -> int:
    rows = among(ledger.entry, entries)
    return int(np.einsum("i,i", np.diff(ledger.edges), rows)) if rows.any() else 0


def account_totals(ledger: Ledger) -> dict[Account, int]:
    totals = sum_per_group(ledger.entry // ENTRIES_PER_ACCOUNT, np.diff(ledger.edges), len(ACCOUNTS))
    return dict(zip(ACCOUNTS, totals.tolist(), strict=True))


def _with_rows(ledger: Ledger, edges: Int64s, rows: Int64s | slice) -> Ledger:
    return Ledger(
        edges,
        ledger.entry[rows],
        ledger.cause[rows],
        ledger.phase[rows],
        ledger.gap[rows],
        ledger.inferred[rows],
        ledger.stall[rows],
    )
