"""Waits in collectives that only stand in for idle time.

Ranks that launch kernels one by one are never quite level, so all but the last spend their gaps inside a
collective. With the last one on time they would idle just as long, because their own hosts are as slow.
"""

import numpy as np

from viewer.analysis.idle.host import blocked
from viewer.analysis.ledger.rows import among, entries_of, rows_in, stretches
from viewer.analysis.profile import Ledger, Profile
from viewer.model.accounts import Account, Entry
from viewer.model.arrays import NONE, Bools, union
from viewer.model.causes import ExecutionMode, StepKind
from viewer.model.intervals import Intervals

# The host sets the pace if launching fills this much of the steps, and this many times their real work.
LAUNCHING_SHARE = 0.5
LAUNCHING_LEAD = 2
# A longer time between two launches, in usual ones, may be a wait for room in the task queue.
_LONGEST_LAUNCH = 25
_FEWEST_STEPS = 3
_WITHOUT_A_REQUEST = (Entry.NO_REQUEST, Entry.FRONTEND)


def hidden_waits(profile: Profile, ledger: Ledger) -> Bools:
    waits: Bools = (ledger.entry == Entry.COLLECTIVE_WAIT) & ~ledger.stall
    hidden = np.zeros(len(waits), bool)
    if not waits.any():
        return hidden
    steps = profile.steps[profile.steps.texts("mode").isin((ExecutionMode.EAGER, ExecutionMode.PIECEWISE))]
    for kind in steps.texts("kind").distinct():
        alike = steps.having(kind=kind)
        if profile.is_vllm and kind != StepKind.DUMMY and len(alike) >= _FEWEST_STEPS:
            rows = rows_in(ledger, Intervals.merged(alike["start_ns"], alike["end_ns"]))
            hidden |= waits & rows & _host_sets_the_pace(profile, ledger, rows & ~ledger.stall)
    return hidden


def _host_sets_the_pace(profile: Profile, ledger: Ledger, rows: Bools) -> bool:
    time, issued = stretches(ledger, rows), union(profile.chains.issued)
    issued = issued[(issued != NONE) & time.contains(issued)]
    if len(issued) < 2:
        return False
    pace = np.diff(issued)
    waited = blocked(profile.rank.slices, profile.main_thread).covered(issued[:-1], issued[1:])
    launching = (pace - waited)[pace <= _LONGEST_LAUNCH * np.median(pace)].sum()
    working = among(ledger.entry, entries_of(Account.USEFUL, Account.OVERHEAD, Account.TRANSFER))
    serving = time.total - stretches(ledger, rows & among(ledger.entry, _WITHOUT_A_REQUEST)).total
    work = stretches(ledger, rows & working).total
    return bool(launching >= max(LAUNCHING_SHARE * serving, LAUNCHING_LEAD * work))
