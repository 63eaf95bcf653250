"""Collectives matched across ranks, with waiting told from transfer.

A collective ends on all its ranks together, so the rank on which it is shortest came last, and whatever it
takes longer on another rank is waiting. That needs durations only, so the hosts' clocks need not agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewer.analysis.ledger.device import is_collective
from viewer.analysis.ledger.doubts import has_impossible_duration
from viewer.analysis.lookup import matching, recorded_transfers
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Bools, Int64s, Span, rows_by
from viewer.model.groups import Groups
from viewer.model.rows import Rows
from viewer.releases.vocabulary import MOE_EXCHANGE, POINT_TO_POINT
from viewer.support.units import US

# Ends further apart than this, and than the collective is long, belong to different calls.
END_TOLERANCE_NS = 200 * US


@dataclass(frozen=True)
class Collectives:
    """`parts` has a row for each rank's part in each collective, by rank and start:

    - rank (index of the profile), call (shared by the parts of one collective), name, type, slice,
      start_ns, duration_ns, and ready_ns (when the rank left its previous matched collective, or NONE);
    - ranks (how many took part), last (the rank that came last, NONE if unmatched);
    - wait_ns (for the ranks opened), transfer_ns and other_wait_ns, which add up to the duration.
      Without the vendor's transit time, transfer is the shortest part and other_wait_ns is NaN;
    - size_bytes, bandwidth_gb_s and link, as recorded.
    """

    parts: Rows
    clock_offsets_ns: Int64s  # for each rank, its clock minus the first rank's; 0 where that is not known

    def within(self, spans: Sequence[Span | None]) -> Rows:
        """The parts of every collective that overlaps the span of one of its ranks."""
        if spans[0] is None:
            return self.parts
        parts = self.parts
        low, high = np.array(spans, np.int64)[parts["rank"]].T
        inside = (parts["start_ns"] < high) & (parts["start_ns"] + parts["duration_ns"] > low)
        return parts[np.isin(parts["call"], parts["call"][inside])]


def match_collectives(profiles: Sequence[Profile]) -> Collectives:
    parts = Rows.stacked([_parts_of(profile, rank) for rank, profile in enumerate(profiles)])
    parts = parts.assign(**{key: parts.texts(key).tidied() for key in ("name", "type", "link")})
    # A name holds the communicator and a serial number, but every replay of a graph repeats its names.
    numbered = Groups(parts.texts("name"), parts.groups("rank", "name").place).number
    # The two sides of a send and a receive need not end together.
    call = _set_apart(numbered, matching(parts.texts("type"), POINT_TO_POINT) | parts["impossible"])
    offsets = _clock_offsets(parts, call, profiles)
    call = _set_apart(call, ~_end_together(parts, call, offsets))
    calls, duration = Groups(call), parts["duration_ns"]
    quickest = calls.largest(-duration)[calls.number]
    shortest, ranks = duration[quickest], calls.sizes[calls.number]
    matched = ranks > 1
    transit = np.minimum(parts["transit_ns"], shortest)
    transfer = np.where(np.isnan(transit) & matched, shortest, transit)
    end = np.where(matched, parts["start_ns"] + duration, NONE)
    parts = parts.without("impossible", "transit_ns").assign(
        call=call,
        ranks=ranks,
        last=np.where(matched, parts["rank"][quickest], NONE),
        ready_ns=parts.groups("rank").reach(end, NONE),
        wait_ns=np.where(matched, duration - shortest, np.nan),
        transfer_ns=transfer,
        other_wait_ns=shortest - transit,
    )
    return Collectives(parts, offsets)


def call_table(parts: Rows) -> Rows:
    """One row for each collective, as the rank that waited longest saw it. Longest wait first."""
    return parts[parts.groups("call").largest(parts["duration_ns"])].sorted_by("-wait_ns", "-duration_ns")


def _parts_of(profile: Profile, rank: int) -> Rows:
    kernels = profile.rank.kernels
    # The vendor counts MoE dispatch and combine as computing, but they wait for every rank too.
    wanted = is_collective(kernels) | matching(kernels.texts("type"), MOE_EXCHANGE)
    parts = kernels.only("name", "type", "slice", "start_ns", "duration_ns")[wanted]
    names = parts.texts("name").tidied()
    return parts.assign(
        name=names,
        rank=rank,
        impossible=has_impossible_duration(profile.rank)[wanted],
        **recorded_transfers(profile.rank, names).columns,
    )


def _set_apart(call: ArrayLike, alone: Bools) -> Int64s:
    """Numbers of their own, above any that a group of rows can have."""
    return np.where(alone, np.arange(len(alone), 2 * len(alone)), call)


def _clock_offsets(parts: Rows, call: Int64s, profiles: Sequence[Profile]) -> Int64s:
    """The median distance between the ends of the collectives that a rank shares with one already placed."""
    end = parts["start_ns"] + parts["duration_ns"]
    rows_of = rows_by(parts["rank"], (parts["start_ns"] != NONE))
    offsets = np.zeros(len(profiles), np.int64)
    hosts: dict[str | None, int] = {}
    placed = np.full(call.max(initial=NONE) + 1, NONE, np.int64)  # by call, its end on the first rank's clock
    for rank, profile in enumerate(profiles):
        own, host = rows_of.get(rank, np.empty(0, np.int64)), profile.rank.info.host
        shared, new = own[placed[call[own]] != NONE], own[placed[call[own]] == NONE]
        if host and host in hosts:
            offsets[rank] = offsets[hosts[host]]
        elif len(shared):
            offsets[rank] = np.sort(end[shared] - placed[call[shared]])[len(shared) // 2]
        hosts.setdefault(host, rank)
        placed[call[new]] = end[new] - offsets[rank]
    return offsets


def _end_together(parts: Rows, call: Int64s, offsets: Int64s) -> Bools:
    """Guards against ranks that began recording at different collectives, which shifts their numbers."""
    calls, end = Groups(call), parts["start_ns"] + parts["duration_ns"] - offsets[parts["rank"]]
    allowed = np.maximum(calls.min(parts["duration_ns"]), END_TOLERANCE_NS)
    together: Bools = (calls.max(end) - calls.min(end) <= allowed) | (calls.min(parts["start_ns"]) == NONE)
    return together[calls.number]
