"""Waits in collectives that only stand in for idle time.

Ranks that launch kernels one by one are never quite level, so all but the last spend their gaps inside a
collective. With the last one on time they would idle just as long, because their own hosts are as slow.
"""

import numpy as np

from viewer.analysis.idle.host import sync_calls
from viewer.analysis.ledger.rows import among, entries_of, rows_in, stretches
from viewer.analysis.lookup import time_of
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


def hidden_waits(profile: Profile, ledger: Ledger) -> Bools:
    waits = (ledger.entry == Entry.COLLECTIVE_WAIT) & ~ledger.stall
    if not waits.any():
        return waits
    steps, never = profile.steps, np.zeros(len(waits), bool)
    launched = steps["mode"].isin((ExecutionMode.EAGER, ExecutionMode.PIECEWISE))
    steps = steps[launched & (steps["kind"] == StepKind.DECODE)]
    time = Intervals.merged(steps["start_ns"].to_numpy(), steps["end_ns"].to_numpy())
    rows = rows_in(ledger, time) & ~ledger.stall
    time = stretches(ledger, rows)
    issued = union(profile.chains.issued)
    issued = issued[(issued != NONE) & time.contains(issued)]
    if len(steps) < _FEWEST_STEPS or len(issued) <= len(steps):
        return never
    pace, slices = np.diff(issued), profile.rank.slices
    blocked = time_of(slices, sync_calls(slices, profile.main_thread)).covered(issued[:-1], issued[1:])
    launching = (pace - blocked)[pace <= _LONGEST_LAUNCH * np.median(pace)].sum()
    working = among(ledger.entry, entries_of(Account.USEFUL, Account.OVERHEAD, Account.TRANSFER))
    work = stretches(ledger, rows & working).total
    return waits & rows if launching >= max(LAUNCHING_SHARE * time.total, LAUNCHING_LEAD * work) else never
