"""The rank that the others wait for, and where it lost the time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viewer.analysis.idle.stacks import idle_stacks
from viewer.analysis.ledger.stalls import ALWAYS_A_STALL
from viewer.analysis.lookup import sum_per_group
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import phase_table
from viewer.model.arrays import NONE, Int64s, Span, rows_by
from viewer.model.causes import CAUSES, Cause, Phase
from viewer.model.intervals import Intervals

# With plain jitter every rank is last about as often. A late rank costs this many times the next one.
LATE_RANK_LEAD = 2
# A smaller lead than this must also hold from step to step, by so many standard errors.
BEYOND_CHANCE_LEAD = 8
BEYOND_CHANCE_ERRORS = 4
_FEWEST_STEPS_TO_TEST = 4
GROUP_LEAD = 8  # each other rank waits this many times as long as any of several late ones
FUNCTION_SHARE = 0.25  # of the lateness, for a function to be named
_RUN_UPS_WEIGHED = 5

_RunUp = tuple[Profile, Span]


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
    late_start_ns: int  # how much later its window began, where it was last to the first collective
    cause: Cause | None  # with the most extra idle time
    phase: Phase | None  # in which its host spent the most extra time
    function: str  # what its host did more of in its worst run-ups; "" if nothing stands out
    span: Span | None  # its run-up to the collective at which it was latest, by its own clock
    hosts_compared: bool = True  # False where it, or all that wait, have only a table of kernels
    companions: tuple[int, ...] = ()  # the ranks that are late together with it

    @property
    def ranks(self) -> list[int]:
        return sorted((self.rank, *self.companions))


def caused_waits(parts: pd.DataFrame) -> pd.Series:
    """By rank: how long each of the other ranks waited, on average, where this one came last."""
    matched = parts[parts["last"] != NONE]
    return (matched["wait_ns"] / (matched["ranks"] - 1)).groupby(matched["last"]).sum()


def late_rank(profiles: Sequence[Profile], parts: pd.DataFrame) -> LateRank | None:
    """None unless one rank stands out, or a few together."""
    caused = caused_waits(parts).sort_values(ascending=False)
    if not caused.sum():
        return None
    rank = int(caused.index[0])
    companions = _late_with(rank, parts)
    if not companions and not _stands_out(profiles[rank], parts, caused):
        return None
    calls = parts[parts["last"].isin((rank, *companions)) & ~parts["rank"].isin(companions)]
    shared = calls.groupby("call")["rank"].transform("size") > 1
    calls = calls[shared & calls["call"].isin(calls.loc[calls["rank"] == rank, "call"])]
    own = calls[calls["rank"] == rank].set_index("call")
    waited = calls[calls["rank"] != rank].groupby("call")["wait_ns"].mean().sum()
    traced = [number for number in calls["rank"].unique() if not is_table_only(profiles[number])]
    hosts_compared = rank in traced and len(traced) > 1
    # Against a rank whose host is not known, all of this one's host time would pass for extra.
    peers = calls[calls["rank"].isin(traced)] if hosts_compared else calls
    waiters = peers.loc[peers.groupby("call")["wait_ns"].idxmax()].set_index("call").loc[own.index]
    extra, span, function, late_start = pd.Series(dtype=float), None, "", 0
    if all(profiles[number].activity is not None for number in calls["rank"].unique()):
        extra = _spent(profiles[rank], own)
        for number, rows in rows_by(waiters["rank"].to_numpy()).items():
            extra = extra.sub(_spent(profiles[number], waiters.iloc[rows]), fill_value=0)
        worst = waiters["wait_ns"].nlargest(_RUN_UPS_WEIGHED).index
        run_ups = [_run_ups(profiles, own.loc[[call]], waiters.loc[[call]]) for call in worst]
        span, function = run_ups[0][0][1], _extra_function(run_ups)
        for call in own.index[own["ready_ns"] == NONE][:1]:
            late, span_of_first = _run_ups(profiles, own.loc[[call]], waiters.loc[[call]])[0]
            late_start = max(int(_ready(late, own.loc[[call]])[0]) - span_of_first.start, 0)
    cause, phase = (
        _largest(extra, "cause"),
        _slower_phase(profiles, calls, rank, waiters["rank"].mode().iloc[0]),
    )
    if not hosts_compared:
        cause = phase = function = ""
    return LateRank(
        rank=rank,
        last_count=len(own),
        matched_count=parts.loc[parts["last"] != NONE, "call"].nunique(),
        caused_wait_ns=round(waited if companions else caused.iloc[0]),
        lateness_ns=round(waiters["wait_ns"].sum()),
        extra_idle_ns=int(extra.get(("device", "idle"), 0)),
        extra_computing_ns=int(extra.get(("device", "computing"), 0)),
        late_start_ns=late_start,
        cause=Cause(cause) if cause else None,
        phase=Phase(phase) if phase else None,
        function=function,
        span=span,
        hosts_compared=hosts_compared,
        companions=companions,
    )


def is_table_only(profile: Profile) -> bool:
    return profile.rank.info.format == "kernel_table"


def _late_with(rank: int, parts: pd.DataFrame) -> tuple[int, ...]:
    """The ranks of a slow node take turns at being last, and none of them waits as the others do."""
    own = parts[(parts["rank"] == rank) & (parts["last"] != NONE)]
    widest = own.loc[own["ranks"] == own["ranks"].max(), "call"]
    waits = parts[parts["call"].isin(widest)].groupby("rank")["wait_ns"].sum().sort_values()
    times = waits.to_numpy(float)
    # Beside the shortest waits any ratio is large, so the split goes by the difference.
    count = int(np.diff(times).argmax()) + 1 if len(times) > 1 else 0
    # Where most ranks would be late, it is rather the few others that have too little to do.
    if not 2 <= count <= len(times) / 2 or rank not in waits.index[:count]:
        return ()
    if times[count] < GROUP_LEAD * times[count - 1]:
        return ()
    return tuple(sorted(int(other) for other in waits.index[:count] if other != rank))


def _stands_out(profile: Profile, parts: pd.DataFrame, caused: pd.Series) -> bool:
    """Hosts speed up and slow down from step to step, so over a few steps one can lead by luck."""
    if len(caused) == 1:
        return True
    rank, rival = caused.index[:2]
    if caused[rank] < LATE_RANK_LEAD * caused[rival]:
        return False
    if caused[rank] >= BEYOND_CHANCE_LEAD * caused[rival] or len(profile.steps) < _FEWEST_STEPS_TO_TEST:
        return True
    own = parts[(parts["rank"] == rank) & (parts["last"] != NONE)]
    longest = parts.groupby("call")["wait_ns"].max()[own["call"]].to_numpy()
    sign = (own["last"] == rank).to_numpy(int) - (own["last"] == rival).to_numpy(int)
    step = np.searchsorted(profile.steps["start_ns"].to_numpy(), own["start_ns"].to_numpy(), side="right")
    lead = pd.Series(longest * sign).groupby(step).sum().to_numpy(float)
    is_steady = lead.mean() >= BEYOND_CHANCE_ERRORS * lead.std() / np.sqrt(max(len(lead) - 1, 1))
    least_stall = max(ALWAYS_A_STALL, profile.steps["wall_ns"].median(), caused[rank] / 2)
    return bool(is_steady or lead.max() >= least_stall)


def _ready(profile: Profile, parts: pd.DataFrame) -> Int64s:
    """When each run-up began; the first begins with the window."""
    return np.maximum(
        parts["ready_ns"].to_numpy(), profile.activity.window.start if profile.activity else NONE
    )


def _spent(profile: Profile, parts: pd.DataFrame) -> pd.Series:
    """A rank's time in the run-ups to these parts, by (kind of split, name)."""
    run_ups, pieces = Intervals.merged(_ready(profile, parts), parts["start_ns"].to_numpy()), profile.pieces
    idle = run_ups.covered(pieces.time.start, pieces.time.end)
    computing = profile.activity.computing.intersection(run_ups).total if profile.activity else 0
    splits = {
        "device": pd.Series({"idle": idle.sum(), "computing": computing}),
        "cause": pd.Series(sum_per_group(pieces.cause, idle, len(CAUSES)), index=[str(c) for c in CAUSES]),
    }
    return pd.concat(splits)


def _slower_phase(profiles: Sequence[Profile], calls: pd.DataFrame, late: int, early: int) -> str:
    """Idle time would mislead: a host that has fallen behind leaves its device idle in every later phase."""
    times = []
    for rank in (late, early):
        parts = calls[calls["rank"] == rank]
        span = Span(
            int(_ready(profiles[rank], parts).min()), int((parts["start_ns"] + parts["duration_ns"]).max())
        )
        table = phase_table(profiles[rank], span)
        times.append(pd.Series(table["host_ns"].to_numpy(), index=table["phase"].astype(str)))
    extra = times[0].sub(times[1], fill_value=0)
    return str(extra.idxmax()) if extra.max() > 0 else ""


def _run_ups(profiles: Sequence[Profile], own: pd.DataFrame, waiter: pd.DataFrame) -> tuple[_RunUp, _RunUp]:
    """The late and the waiting rank's way to one collective, both from the same moment."""
    late, early = profiles[own["rank"].iloc[0]], profiles[waiter["rank"].iloc[0]]
    arrival, early_arrival = int(own["start_ns"].iloc[0]), int(waiter["start_ns"].iloc[0])
    early_span = Span(min(int(_ready(early, waiter)[0]), early_arrival), early_arrival)
    length = early_span.length + int(waiter["wait_ns"].iloc[0])
    return (late, Span(arrival - length, arrival)), (early, early_span)


def _extra_function(run_ups: list[tuple[_RunUp, _RunUp]]) -> str:
    extra = pd.Series(dtype=float)
    for late, early in run_ups:
        extra = extra.add(_functions(*late), fill_value=0).sub(_functions(*early), fill_value=0)
    lateness = sum(late[1].length - early[1].length for late, early in run_ups)
    return str(extra.idxmax()) if extra.max() >= FUNCTION_SHARE * lateness else ""


def _functions(profile: Profile, span: Span) -> pd.Series:
    """The idle time in the span by host function."""
    return idle_stacks(profile, span).functions.set_index("name")["idle_ns"]


def _largest(extra: pd.Series, split: str) -> str:
    part = extra[(extra.index.get_level_values(0) == split) & (extra > 0)]
    return str(part.droplevel(0).idxmax()) if len(part) else ""
