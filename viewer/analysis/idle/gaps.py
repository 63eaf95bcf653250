"""Queries over the gaps."""

import numpy as np
from numpy.typing import ArrayLike

from viewer.analysis.profile import IdlePieces, Profile
from viewer.model.arrays import NONE, Span, union
from viewer.model.causes import CAUSES, Cause
from viewer.model.groups import factorise, largest_per_group, sum_per_group
from viewer.model.rows import Rows
from viewer.model.texts import Texts

_BIN_EDGES = np.array([0] + [digit * 10**power for power in range(1, 18) for digit in (1, 2, 5)], np.int64)


def gaps_in(profile: Profile, span: Span | None = None, min_ns: int = 0) -> Rows:
    """The gaps that overlap the span, cut to it, under their row numbers."""
    gaps = profile.gaps
    if span is not None and profile.activity:
        inside = profile.activity.idle.clipped(span)
        gaps = gaps[profile.activity.idle.touching(span)].assign(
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


def histogram(durations_ns: ArrayLike) -> Rows:
    """Counts and totals in bins with edges at 1, 2 and 5, from the first that is filled to the last."""
    durations = np.asarray(durations_ns, np.int64).clip(0, _BIN_EDGES[-1] - 1)
    number = np.searchsorted(_BIN_EDGES, durations, side="right") - 1
    bins = len(_BIN_EDGES) - 1
    table = Rows(
        {
            "low_ns": _BIN_EDGES[:-1],
            "high_ns": _BIN_EDGES[1:],
            "count": np.bincount(number, minlength=bins),
            "total_ns": sum_per_group(number, durations, bins),
        }
    )
    return table[number.min(initial=bins) : number.max(initial=0) + 1].renumbered()


def recurring(profile: Profile, span: Span | None = None) -> Rows:
    """Gaps that come again at the same place in the step: between the same kernels, in the same phase."""
    gaps = gaps_in(profile, span)
    place = factorise(gaps.groups("previous", "next", "phase").number)[0]
    places = int(place.max(initial=-1)) + 1
    duration = gaps["duration_ns"]
    count, total = np.bincount(place, minlength=places), sum_per_group(place, duration, places)
    mean = total / count
    example = largest_per_group(place, -np.abs(duration - mean[place]).astype(np.int64), places)

    def by_most_time(name: str) -> Texts:
        column = gaps.texts(name)
        pair, keys = factorise(place * len(column.names) + column.codes)
        places_of, codes = np.divmod(keys, len(column.names) or 1)
        winner = largest_per_group(places_of, sum_per_group(pair, duration, len(keys)), places)
        return Texts(codes[winner], column.names)

    steps = len(union(gaps["step"][gaps["step"] != NONE]))
    table = gaps.only("previous", "next", "phase")[example]
    table = table.assign(
        culprit=by_most_time("culprit"),
        cause=by_most_time("cause"),
        count=count,
        per_step=count / steps if steps else np.nan,
        mean_ns=mean,
        total_ns=total,
        gap=gaps.numbers[example],
    )
    return table[count > 1].sorted_by("-total_ns")
