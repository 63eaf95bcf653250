"""The rank that the others wait for, and where it lost the time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from viewer.analysis.idle.stacks import idle_stacks
from viewer.analysis.ledger.stalls import ALWAYS_A_STALL
from viewer.analysis.lookup import commonest
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import phase_table
from viewer.model.arrays import NONE, Int64s, Span, median, positions, rows_by, union
from viewer.model.causes import CAUSES, Cause, Phase
from viewer.model.groups import Groups, repeated, sum_per_group
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows

# With plain jitter every rank is last about as often. A late rank costs this many times the next one.
LATE_RANK_LEAD = 2
# A smaller lead than this must also hold from step to step, by so many standard errors.
BEYOND_CHANCE_LEAD = 8
BEYOND_CHANCE_ERRORS = 4
_FEWEST_STEPS_TO_TEST = 4
GROUP_LEAD = 8  # each other rank waits this many times as long as any of several late ones
FUNCTION_SHARE = 0.25  # of the lateness, for a function to be named
_RUN_UPS_WEIGHED = 5
_IDLE, _COMPUTING = "all idle", "computing"  # beside the causes of idle time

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


def caused_waits(parts: Rows) -> dict[int, float]:
    """By rank, longest first: how long each other rank waited, on average, where this one came last."""
    matched = parts[parts["last"] != NONE]
    each = matched.assign(wait_ns=matched["wait_ns"] / (matched["ranks"] - 1))
    return dict(each.gathered("last", wait_ns=Groups.sum).sorted_by("-wait_ns").tuples("last", "wait_ns"))


def late_rank(profiles: Sequence[Profile], parts: Rows) -> LateRank | None:
    """None unless one rank stands out, or a few together."""
    caused = caused_waits(parts)
    if not any(caused.values()):
        return None
    rank = next(iter(caused))
    companions = _late_with(rank, parts)
    if not companions and not _stands_out(profiles[rank], parts, caused):
        return None
    calls = parts[np.isin(parts["last"], (rank, *companions)) & ~np.isin(parts["rank"], companions)]
    calls = calls[repeated(calls["call"]) & np.isin(calls["call"], calls.having(rank=rank)["call"])]
    own, others = calls.having(rank=rank), calls[calls["rank"] != rank]
    waited = others.groups("call").mean(others["wait_ns"]).sum()
    involved = union(calls["rank"]).tolist()
    traced = [number for number in involved if not is_table_only(profiles[number])]
    hosts_compared = rank in traced and len(traced) > 1
    # Against a rank whose host is not known, all of this one's host time would pass for extra.
    peers = calls[np.isin(calls["rank"], traced)] if hosts_compared else calls
    longest = peers[peers.groups("call").largest(peers["wait_ns"])]
    waiters = longest[positions(longest["call"], own["call"])]  # row for row with `own`
    extra, span, function, late_start = Counter[str](), None, "", 0
    if all(profiles[number].activity is not None for number in involved):
        extra.update(_spent(profiles[rank], own))
        for number, rows in rows_by(waiters["rank"]).items():
            extra.subtract(_spent(profiles[number], waiters[rows]))
        worst = np.argsort(-waiters["wait_ns"], kind="stable")[:_RUN_UPS_WEIGHED]
        run_ups = [_run_ups(profiles, own.row(call), waiters.row(call)) for call in worst]
        span, function = run_ups[0][0][1], _extra_function(run_ups)
        for call in np.flatnonzero(own["ready_ns"] == NONE)[:1]:
            late, span_of_first = _run_ups(profiles, own.row(call), waiters.row(call))[0]
            late_start = max(_window_start(late) - span_of_first.start, 0)
    cause = _largest({str(each): extra[each] for each in CAUSES}, least=1)
    phase = _slower_phase(profiles, calls, rank, commonest(waiters["rank"]))
    if not hosts_compared:
        cause = phase = function = ""
    return LateRank(
        rank=rank,
        last_count=len(own),
        matched_count=len(union(parts["call"][parts["last"] != NONE])),
        caused_wait_ns=round(waited if companions else caused[rank]),
        lateness_ns=round(waiters["wait_ns"].sum()),
        extra_idle_ns=extra[_IDLE],
        extra_computing_ns=extra[_COMPUTING],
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


def _late_with(rank: int, parts: Rows) -> tuple[int, ...]:
    """The ranks of a slow node take turns at being last, and none of them waits as the others do."""
    own = parts[(parts["rank"] == rank) & (parts["last"] != NONE)]
    widest = own.having(ranks=own["ranks"].max())["call"]
    waits = parts[np.isin(parts["call"], widest)].gathered("rank", wait_ns=Groups.sum).sorted_by("wait_ns")
    times = waits["wait_ns"]
    # Beside the shortest waits any ratio is large, so the split goes by the difference.
    count = int(np.diff(times).argmax()) + 1 if len(times) > 1 else 0
    # Where most ranks would be late, it is rather the few others that have too little to do.
    if not 2 <= count <= len(times) / 2 or rank not in waits["rank"][:count]:
        return ()
    if times[count] < GROUP_LEAD * times[count - 1]:
        return ()
    return tuple(sorted(int(other) for other in waits["rank"][:count] if other != rank))


def _stands_out(profile: Profile, parts: Rows, caused: dict[int, float]) -> bool:
    """Hosts speed up and slow down from step to step, so over a few steps one can lead by luck."""
    if len(caused) == 1:
        return True
    rank, rival, *_rest = caused
    if caused[rank] < LATE_RANK_LEAD * caused[rival]:
        return False
    if caused[rank] >= BEYOND_CHANCE_LEAD * caused[rival] or len(profile.steps) < _FEWEST_STEPS_TO_TEST:
        return True
    own = parts[(parts["rank"] == rank) & (parts["last"] != NONE)]
    calls = parts.gathered("call", wait_ns=Groups.max)
    longest = calls["wait_ns"][calls["call"].searchsorted(own["call"])]
    sign = (own["last"] == rank).astype(int) - (own["last"] == rival).astype(int)
    step = np.searchsorted(profile.steps["start_ns"], own["start_ns"], side="right")
    lead = Groups(step).sum(longest * sign)
    is_steady = lead.mean() >= BEYOND_CHANCE_ERRORS * lead.std() / np.sqrt(max(len(lead) - 1, 1))
    least_stall = max(ALWAYS_A_STALL, median(profile.steps["wall_ns"]), caused[rank] / 2)
    return bool(is_steady or lead.max() >= least_stall)


def _window_start(profile: Profile) -> int:
    return profile.activity.window.start if profile.activity else NONE


def _ready(profile: Profile, parts: Rows) -> Int64s:
    """When each run-up began; the first begins with the window."""
    return parts["ready_ns"].clip(_window_start(profile))


def _spent(profile: Profile, parts: Rows) -> dict[str, int]:
    """A rank's time in the run-ups to these parts."""
    run_ups, pieces = Intervals.merged(_ready(profile, parts), parts["start_ns"]), profile.pieces
    idle = run_ups.covered(pieces.time.start, pieces.time.end)
    computing = profile.activity.computing.intersection(run_ups).total if profile.activity else 0
    causes = zip(CAUSES, sum_per_group(pieces.cause, idle, len(CAUSES)).tolist(), strict=True)
    return {_IDLE: int(idle.sum()), _COMPUTING: computing, **dict(causes)}


def _slower_phase(profiles: Sequence[Profile], calls: Rows, late: int, early: int) -> str:
    """Idle time would mislead: a host that has fallen behind leaves its device idle in every later phase."""
    extra = Counter[str]()
    for rank, count in ((late, extra.update), (early, extra.subtract)):
        parts = calls.having(rank=rank)
        span = Span(
            int(_ready(profiles[rank], parts).min()), int((parts["start_ns"] + parts["duration_ns"]).max())
        )
        count(dict(phase_table(profiles[rank], span).tuples("phase", "host_ns")))
    return _largest(extra, least=1)


def _run_ups(
    profiles: Sequence[Profile], own: dict[str, Any], waiter: dict[str, Any]
) -> tuple[_RunUp, _RunUp]:
    """The late and the waiting rank's way to one collective, both from the same moment."""
    late, early = profiles[own["rank"]], profiles[waiter["rank"]]
    arrival, early_arrival = own["start_ns"], waiter["start_ns"]
    early_span = Span(min(max(waiter["ready_ns"], _window_start(early)), early_arrival), early_arrival)
    length = early_span.length + int(waiter["wait_ns"])
    return (late, Span(arrival - length, arrival)), (early, early_span)


def _extra_function(run_ups: list[tuple[_RunUp, _RunUp]]) -> str:
    extra = Counter[str]()
    for late, early in run_ups:
        extra.update(_functions(*late))
        extra.subtract(_functions(*early))
    lateness = sum(late[1].length - early[1].length for late, early in run_ups)
    return _largest(extra, least=FUNCTION_SHARE * lateness)


def _functions(profile: Profile, span: Span) -> dict[str, int]:
    """The idle time in the span by host function."""
    return dict(idle_stacks(profile, span).functions.tuples("name", "idle_ns"))


def _largest(times: Mapping[str, int], least: float) -> str:
    return max((name for name in times if times[name] >= least), key=times.__getitem__, default="")
