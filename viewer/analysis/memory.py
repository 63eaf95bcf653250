"""Device memory: its curves, their peaks and the largest allocations."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Floats, Int64s, Span
from viewer.model.groups import Groups
from viewer.model.rank import Counter
from viewer.model.rows import Rows
from viewer.support.i18n import _

ALLOCATED, RESERVED = "Allocated", "Reserved"
_GROUP = "Memory"
CURVE_BINS = 1000


@dataclass(frozen=True)
class Curve:
    """Each value holds until the next time. Thinned to the extremes of CURVE_BINS stretches."""

    time: Int64s
    size_bytes: Floats
    peak_ns: int  # when the peak was first reached
    peak_bytes: int


@dataclass(frozen=True)
class MemoryUse:
    span: Span | None  # of the curves
    curves: dict[str, Curve]  # ALLOCATED and RESERVED, where recorded
    # Those alive at some time in the range, largest first, with lifetime_ns (NONE if never released)
    # and at_peak (alive at the peak of ALLOCATED). None if not recorded.
    allocations: Rows | None


def why_no_memory(profile: Profile) -> str | None:
    if _counters(profile) or profile.rank.allocations is not None:
        return None
    if profile.rank.info.profile_memory:
        return _(
            "Memory was profiled, but memory_record.csv and operator_memory.csv are not in this capture."
        )
    return _("Profile with profile_memory=True; in vLLM, turn on torch_profiler_with_memory.")


def memory_use(profile: Profile, span: Span | None = None) -> MemoryUse:
    counters = _counters(profile)
    drawn = span
    if span is None and counters:
        drawn = Span(min(int(c.time[0]) for c in counters), max(int(c.time[-1]) for c in counters) + 1)
    curves = {c.name: _curve(c, drawn) for c in counters if drawn and c.time[0] < drawn.end}
    allocations = profile.rank.allocations
    if allocations is not None:
        allocations = _allocations(allocations, span, curves.get(ALLOCATED))
    return MemoryUse(drawn, curves, allocations)


def _counters(profile: Profile) -> list[Counter]:
    counters = profile.rank.counters
    return [c for c in counters if c.group == _GROUP and c.name in (ALLOCATED, RESERVED) and len(c.time)]


def _curve(counter: Counter, span: Span) -> Curve:
    # From the reading that is in force when the span starts.
    before = int(np.searchsorted(counter.time, span.start)) - 1
    starts_on_reading = before + 1 < len(counter.time) and counter.time[before + 1] == span.start
    part = slice(max(before + starts_on_reading, 0), int(np.searchsorted(counter.time, span.end)))
    time, size = np.maximum(counter.time[part], span.start), counter.value[part]
    peak = int(size.argmax())
    bins = Groups(((time - span.start) / span.length * CURVE_BINS).astype(np.int64))
    kept = np.unique(
        np.concatenate([[0], bins.largest(-size), bins.largest(size), np.cumsum(bins.sizes) - 1])
    )
    return Curve(
        np.append(time[kept], span.end), np.append(size[kept], size[-1]), int(time[peak]), round(size[peak])
    )


def _allocations(rows: Rows, span: Span | None, allocated: Curve | None) -> Rows:
    start, released = rows["allocated_ns"], rows["released_ns"]
    end = np.where(released != NONE, released, np.iinfo(np.int64).max)
    rows = rows.assign(lifetime_ns=np.where(released != NONE, released - start, NONE))
    if allocated:
        rows = rows.assign(at_peak=(start <= allocated.peak_ns) & (allocated.peak_ns < end))
    if span is not None:
        rows = rows[(start < span.end) & (end > span.start)]
    return rows.sorted_by("-size_bytes")
