"""Collectives matched across ranks, with waiting told from transfer.

A collective ends on all its ranks together, so the rank on which it is shortest came last, and whatever it
takes longer on another rank is waiting. That needs durations only, so the hosts' clocks need not agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from viewer.analysis.ledger.device import is_collective
from viewer.analysis.ledger.doubts import has_impossible_duration
from viewer.analysis.lookup import matching
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Bools, Int64s, Span, rows_by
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

    parts: pd.DataFrame
    clock_offsets_ns: Int64s  # for each rank, its clock minus the first rank's; 0 where that is not known

    def within(self, spans: Sequence[Span | None]) -> pd.DataFrame:
        """The parts of every collective that overlaps the span of one of its ranks."""
        if spans[0] is None:
            return self.parts
        parts = self.parts
        low, high = np.array(spans, np.int64)[parts["rank"].to_numpy()].T
        inside = (parts["start_ns"] < high) & (parts["start_ns"] + parts["duration_ns"] > low)
        return parts[parts["call"].isin(parts["call"][inside])]


def match_collectives(profiles: Sequence[Profile]) -> Collectives:
    parts = pd.concat([_parts_of(profile, rank) for rank, profile in enumerate(profiles)], ignore_index=True)
    parts = parts.astype(dict.fromkeys(("name", "type", "link"), "category"))
    # A name holds the communicator and a serial number, but every replay of a graph repeats its names.
    repeat = parts.groupby(["rank", "name"], observed=True).cumcount()
    numbered = parts.groupby([parts["name"], repeat], observed=True).ngroup()
    # The two sides of a send and a receive need not end together.
    call = _set_apart(
        numbered, matching(parts["type"], POINT_TO_POINT) | parts.pop("impossible").to_numpy(bool)
    )
    offsets = _clock_offsets(parts, call, profiles)
    call = _set_apart(call, ~_end_together(parts, call, offsets))
    duration = parts["duration_ns"].groupby(call)
    shortest, ranks = duration.transform("min"), duration.transform("size")
    matched = ranks > 1
    transit = parts.pop("transit_ns").clip(upper=shortest)
    transfer = transit.fillna(shortest.where(matched))
    end = (parts["start_ns"] + parts["duration_ns"]).where(matched, NONE)
    parts = parts.assign(
        call=call,
        ranks=ranks,
        last=np.where(matched, parts["rank"].to_numpy()[duration.transform("idxmin").to_numpy(int)], NONE),
        ready_ns=end.groupby(parts["rank"]).cummax().groupby(parts["rank"]).shift(fill_value=NONE),
        wait_ns=(parts["duration_ns"] - shortest).where(matched),
        transfer_ns=transfer,
        other_wait_ns=shortest - transit,
    )
    return Collectives(parts, offsets)


def call_table(parts: pd.DataFrame) -> pd.DataFrame:
    """One row for each collective, as the rank that waited longest saw it. Longest wait first."""
    longest = parts.loc[parts.groupby("call")["duration_ns"].idxmax()]
    return longest.sort_values(["wait_ns", "duration_ns"], ascending=False, ignore_index=True)


def _parts_of(profile: Profile, rank: int) -> pd.DataFrame:
    kernels = profile.rank.kernels
    # The vendor counts MoE dispatch and combine as computing, but they wait for every rank too.
    wanted = is_collective(kernels) | matching(kernels["type"], MOE_EXCHANGE)
    parts = kernels.loc[wanted, ["name", "type", "slice", "start_ns", "duration_ns"]]
    parts = parts.astype({"name": str, "type": str}).assign(rank=rank)
    parts["impossible"] = has_impossible_duration(profile.rank)[wanted]
    figures = ["size_bytes", "transit_ns", "bandwidth_gb_s"]
    transfers = profile.rank.transfers
    if transfers is None:
        return parts.assign(link="", **dict.fromkeys(figures, np.nan))
    # Where a name repeats, nothing says which of its calls the vendor's figures describe.
    known = transfers.astype({"name": str, "link": object}).drop_duplicates("name", keep=False)
    parts = parts.merge(known[["name", "link", *figures]], on="name", how="left")
    parts = parts.astype(dict.fromkeys(figures, float))
    parts.loc[parts["name"].duplicated(keep=False) | (parts["transit_ns"] <= 0), "transit_ns"] = np.nan
    return parts.assign(link=parts["link"].fillna("").astype(str))


def _set_apart(call: ArrayLike, alone: Bools) -> Int64s:
    """Numbers of their own, above any that a group of rows can have."""
    return np.where(alone, np.arange(len(alone), 2 * len(alone)), call)


def _clock_offsets(parts: pd.DataFrame, call: Int64s, profiles: Sequence[Profile]) -> Int64s:
    """The median distance between the ends of the collectives that a rank shares with one already placed."""
    end = (parts["start_ns"] + parts["duration_ns"]).to_numpy()
    rows_of = rows_by(parts["rank"].to_numpy(), (parts["start_ns"] != NONE).to_numpy())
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


def _end_together(parts: pd.DataFrame, call: Int64s, offsets: Int64s) -> Bools:
    """Guards against ranks that began recording at different collectives, which shifts their numbers."""
    end = (parts["start_ns"] + parts["duration_ns"] - offsets[parts["rank"].to_numpy()]).groupby(call)
    spread = end.transform("max") - end.transform("min")
    allowed = parts["duration_ns"].groupby(call).transform("min").clip(lower=END_TOLERANCE_NS)
    untimed = (parts["start_ns"] == NONE).groupby(call).transform("any")
    return ((spread <= allowed) | untimed).to_numpy()
