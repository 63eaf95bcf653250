"""The rank that the others wait for, and where it lost the time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viewer.analysis.lookup import sum_per_group
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Int64s, Span
from viewer.model.causes import CAUSES, PHASES, Cause, Phase
from viewer.model.intervals import Intervals

# With plain jitter every rank is last about as often. A late rank costs this many times the next one.
LATE_RANK_LEAD = 2


@dataclass(frozen=True)
class LateRank:
    """The `extra` times compare its run-up to each collective with that of the rank that waited longest."""

    rank: int  # index of the profile
    last_count: int
    matched_count: int
    caused_wait_ns: int  # summed over collectives, of the mean wait of the other ranks
    lateness_ns: int  # the same, of the longest wait
    extra_idle_ns: int
    extra_computing_ns: int
    cause: Cause | None  # this and the next two: with the most extra idle time
    phase: Phase | None
    function: str
    span: Span | None  # its run-up to the collective at which it was latest, by its own clock


def caused_waits(parts: pd.DataFrame) -> pd.Series:
    """By rank: how long each of the other ranks waited, on average, where this one came last."""
    matched = parts[parts["last"] != NONE]
    return (matched["wait_ns"] / (matched["ranks"] - 1)).groupby(matched["last"]).sum()


def late_rank(profiles: Sequence[Profile], parts: pd.DataFrame) -> LateRank | None:
    """None unless one rank stands out."""
    caused = caused_waits(parts).sort_values(ascending=False)
    if not caused.sum() or caused.iloc[0] < LATE_RANK_LEAD * caused.iloc[1:].to_numpy().max(initial=0):
        return None
    rank = int(caused.index[0])
    calls = parts[parts["last"] == rank]
    own = calls[calls["rank"] == rank].set_index("call")
    waiters = calls.loc[calls.groupby("call")["wait_ns"].idxmax()].set_index("call").loc[own.index]
    extra, span = pd.Series(dtype=float), None
    if all(profiles[number].activity is not None for number in calls["rank"].unique()):
        ready = _run_up_starts(profiles, own)
        extra = _spent(profiles[rank], ready, own["start_ns"].to_numpy())
        for number in waiters["rank"].unique():
            theirs = waiters[waiters["rank"] == number]
            spent = _spent(profiles[number], _run_up_starts(profiles, theirs), theirs["start_ns"].to_numpy())
            extra = extra.sub(spent, fill_value=0)
        worst = int(waiters["wait_ns"].to_numpy().argmax())
        arrival, lateness = int(own["start_ns"].iloc[worst]), int(waiters["wait_ns"].iloc[worst])
        span = Span(min(int(ready[worst]), arrival - lateness), arrival)
    cause, phase = _largest(extra, "cause"), _largest(extra, "phase")
    return LateRank(
        rank=rank,
        last_count=len(own),
        matched_count=parts.loc[parts["last"] != NONE, "call"].nunique(),
        caused_wait_ns=round(caused.iloc[0]),
        lateness_ns=round(waiters["wait_ns"].sum()),
        extra_idle_ns=int(extra.get(("device", "idle"), 0)),
        extra_computing_ns=int(extra.get(("device", "computing"), 0)),
        cause=Cause(cause) if cause else None,
        phase=Phase(phase) if phase else None,
        function=_largest(extra, "function"),
        span=span,
    )


def _run_up_starts(profiles: Sequence[Profile], parts: pd.DataFrame) -> Int64s:
    """The first run-up begins with the window. All the parts are of one rank."""
    activity = profiles[parts["rank"].iloc[0]].activity
    return np.maximum(parts["ready_ns"].to_numpy(), activity.window.start if activity else NONE)


def _spent(profile: Profile, start: Int64s, end: Int64s) -> pd.Series:
    """Time within the stretches, by (kind of split, name)."""
    stretches, pieces, gaps = Intervals.merged(start, end), profile.pieces, profile.gaps
    idle = stretches.covered(pieces.time.start, pieces.time.end)
    computing = profile.activity.computing.intersection(stretches).total if profile.activity else 0
    by_gap = pd.Series(sum_per_group(pieces.gap, idle, len(gaps)), index=gaps.index)
    by_function = by_gap.groupby(gaps["culprit"], observed=True).sum()
    splits = {
        "device": pd.Series({"idle": idle.sum(), "computing": computing}),
        "cause": pd.Series(sum_per_group(pieces.cause, idle, len(CAUSES)), index=[str(c) for c in CAUSES]),
        "phase": pd.Series(sum_per_group(pieces.phase, idle, len(PHASES)), index=[str(p) for p in PHASES]),
        "function": by_function.set_axis(by_function.index.astype(str)),
    }
    return pd.concat(splits)


def _largest(extra: pd.Series, split: str) -> str:
    part = extra[(extra.index.get_level_values(0) == split) & (extra > 0)]
    return str(part.droplevel(0).idxmax()) if len(part) else ""
