"""Queries over the gaps."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from viewer.analysis.lookup import largest_per_group, sum_per_group
from viewer.analysis.profile import IdlePieces, Profile
from viewer.model.arrays import NONE, Span
from viewer.model.causes import CAUSES, Cause

_BIN_EDGES = np.array([0] + [digit * 10**power for power in range(1, 18) for digit in (1, 2, 5)], np.int64)


def gaps_in(profile: Profile, span: Span | None = None, min_ns: int = 0) -> pd.DataFrame:
    """The gaps that overlap the span, cut to it, under their row numbers."""
    gaps = profile.gaps
    if span is not None and profile.activity:
        inside = profile.activity.idle.clipped(span)
        gaps = gaps.iloc[profile.activity.idle.touching(span)].assign(
            start_ns=inside.start, end_ns=inside.end, duration_ns=inside.end - inside.start
        )
    return gaps[gaps["duration_ns"] >= min_ns] if min_ns else gaps


def pieces_in(profile: Profile, span: Span | None = None) -> IdlePieces:
    pieces = profile.pieces
    if span is None:
        return pieces
    part = pieces.time.touching(span)
    return IdlePieces(
        pieces.time.clipped(span),
        pieces.gap[part],
        pieces.cause[part],
        pieces.phase[part],
        pieces.inferred[part],
    )


def cause_totals(profile: Profile, span: Span | None = None) -> dict[Cause, int] | None:
    """All nine causes, which sum to the idle time; None where that is not known."""
    if profile.activity is None:
        return None
    pieces = pieces_in(profile, span)
    totals = sum_per_group(pieces.cause, pieces.time.end - pieces.time.start, len(CAUSES))
    return dict(zip(CAUSES, totals.tolist(), strict=True))


def histogram(durations_ns: ArrayLike) -> pd.DataFrame:
    """Counts and totals in bins with edges at 1, 2 and 5, from the first that is filled to the last."""
    durations = np.asarray(durations_ns, np.int64).clip(0, _BIN_EDGES[-1] - 1)
    number = np.searchsorted(_BIN_EDGES, durations, side="right") - 1
    bins = len(_BIN_EDGES) - 1
    table = pd.DataFrame(
        {
            "low_ns": _BIN_EDGES[:-1],
            "high_ns": _BIN_EDGES[1:],
            "count": np.bincount(number, minlength=bins),
            "total_ns": sum_per_group(number, durations, bins),
        }
    )
    return table.iloc[number.min(initial=bins) : number.max(initial=0) + 1].reset_index(drop=True)


def recurring(profile: Profile, span: Span | None = None) -> pd.DataFrame:
    """Gaps that come again at the same place in the step: between the same kernels, in the same phase."""
    gaps = gaps_in(profile, span)
    place = gaps.groupby(["previous", "next", "phase"], observed=True, sort=False).ngroup().to_numpy()
    places = int(place.max(initial=-1)) + 1
    duration = gaps["duration_ns"].to_numpy()
    count, total = np.bincount(place, minlength=places), sum_per_group(place, duration, places)
    mean = total / count
    example = largest_per_group(place, -np.abs(duration - mean[place]).astype(np.int64), places)

    def by_most_time(name: str) -> "pd.Series[str]":
        pair, keys = pd.factorize(place.astype(np.int64) << 32 | gaps[name].cat.codes.to_numpy())
        winner = keys[largest_per_group(keys >> 32, sum_per_group(pair, duration, len(keys)), places)]
        return pd.Series(pd.Categorical.from_codes(winner & 0xFFFFFFFF, gaps[name].cat.categories))

    steps = gaps.loc[gaps["step"] != NONE, "step"].nunique()
    table = gaps.iloc[example][["previous", "next", "phase"]].reset_index(drop=True)
    table = table.assign(
        culprit=by_most_time("culprit"),
        cause=by_most_time("cause"),
        count=count,
        per_step=count / steps if steps else np.nan,
        mean_ns=mean,
        total_ns=total,
        gap=gaps.index[example],
    )
    return table[count > 1].sort_values("total_ns", ascending=False, kind="stable", ignore_index=True)
