"""All ranks side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer.analysis.findings.finding import Finding
from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.profile import Profile
from viewer.analysis.ranks.advice import findings_for
from viewer.analysis.ranks.collectives import Collectives, call_table
from viewer.analysis.ranks.late_rank import LateRank, caused_waits, late_rank
from viewer.analysis.totals import totals
from viewer.model.arrays import NONE, Floats, Span, recorded
from viewer.model.causes import CAUSES
from viewer.model.groups import sum_per_group
from viewer.model.rows import Rows

_TOTALS = ("window_ns", "computing_ns", "communication_exposed_ns", "idle_ns", "operator_share")
_PARALLEL_FLAGS = ("--tensor-parallel-size", "--pipeline-parallel-size")
_MOST_RANKS = 100_000  # a damaged rank number must not fill the memory


@dataclass(frozen=True)
class RankComparison:
    """`table` has a row for each profile, in their order, with NaN for what is not recorded:

    rank (its number, NONE if unknown), source, window_ns, computing_ns, communication_exposed_ns, idle_ns,
    operator_share, idle_<cause>_ns, and of its matched collectives wait_ns, transfer_ns, other_wait_ns,
    last_count and caused_wait_ns.
    """

    table: Rows
    parts: Rows  # of `Collectives`, within the range
    calls: Rows  # `collectives.call_table`
    late: LateRank | None
    missing: list[int]
    findings: list[Finding]  # costliest first; a span is by the late rank's clock

    def parts_of(self, index: int) -> Rows:
        first, stop = self.parts["rank"].searchsorted([index, index + 1])
        return self.parts[first:stop]


def compare_ranks(
    profiles: Sequence[Profile], collectives: Collectives, span: Span | None = None, clock_of: int = 0
) -> RankComparison:
    """`span` is by the clock of the profile `clock_of`; the same moment is found on every other rank."""
    offsets = (collectives.clock_offsets_ns - collectives.clock_offsets_ns[clock_of]).tolist()
    spans = [None if span is None else Span(span.start + offset, span.end + offset) for offset in offsets]
    parts = collectives.within(spans)
    table, late, missing = _table(profiles, spans, parts), late_rank(profiles, parts), missing_ranks(profiles)
    findings = findings_for(profiles, table, parts, late, missing)
    return RankComparison(table, parts, call_table(parts), late, missing, findings)


def missing_ranks(profiles: Sequence[Profile]) -> list[int]:
    """Those known to be absent: by the world size, the server's flags, or a hole in the numbers."""
    present = {profile.rank.number for profile in profiles if profile.rank.number is not None}
    if len(present) < len(profiles) or not present:
        return []
    size = max(max(present) + 1, *(_world_size(profile) for profile in profiles))
    return [number for number in range(min(size, _MOST_RANKS)) if number not in present]


def _world_size(profile: Profile) -> int:
    flags = (profile.record.server.flags if profile.record else None) or {}
    sizes = [flags[flag] for flag in _PARALLEL_FLAGS if flag in flags]
    return profile.rank.info.world_size or math.prod(int(size) for size in sizes if size.isdecimal())


def _table(profiles: Sequence[Profile], spans: Sequence[Span | None], parts: Rows) -> Rows:
    table = Rows.of([_row(profile, span) for profile, span in zip(profiles, spans, strict=True)])
    matched, caused = parts[parts["last"] != NONE], caused_waits(parts)

    def per_rank(values: Floats) -> Floats:
        ranks = matched["rank"][~np.isnan(values)]
        sums = sum_per_group(ranks, recorded(values), len(table))
        return np.where(np.bincount(ranks, minlength=len(table)) > 0, sums, np.nan)

    last_count = per_rank((matched["rank"] == matched["last"]) * 1.0)
    caused_wait = np.round([caused.get(rank, 0) for rank in range(len(table))])
    return table.assign(
        **{key: per_rank(matched[key]) for key in ("wait_ns", "transfer_ns", "other_wait_ns")},
        last_count=last_count,
        caused_wait_ns=np.where(np.isnan(last_count), np.nan, caused_wait),
    )


def _row(profile: Profile, span: Span | None) -> dict[str, object]:
    rank, split, causes = profile.rank, totals(profile, span), cause_totals(profile, span)
    row: dict[str, object] = {"rank": NONE if rank.number is None else rank.number, "source": rank.source}
    for name in _TOTALS:
        value = getattr(split, name) if split else None
        row[name] = np.nan if value is None else float(value)
    for cause in CAUSES:
        known = causes is not None and (causes[cause] or cause not in profile.causes_not_recorded)
        row[f"idle_{cause}_ns"] = float(causes[cause]) if causes and known else np.nan
    return row
