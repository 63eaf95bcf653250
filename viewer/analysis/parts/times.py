"""Time by part of the model."""

import numpy as np

from viewer.analysis.ledger.rows import clipped, stretches
from viewer.analysis.operators.durations import shares_of
from viewer.analysis.parts.labels import parts_of_types
from viewer.analysis.profile import Profile
from viewer.analysis.steps.statistics import steps_in
from viewer.model.accounts import Entry
from viewer.model.arrays import NONE, Int64s, Ints, Span, take
from viewer.model.causes import StepKind
from viewer.model.groups import sum_per_group
from viewer.model.intervals import Intervals
from viewer.model.parts import PARTS, Part, part_names
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.releases import vocabulary

_KINDS = [*map(str, StepKind), ""]


def part_table(profile: Profile, span: Span | None = None) -> Rows:
    """A row for each kind of step ("" outside steps) and part: step_kind, part, count, total_ns (the sum of
    the durations), elapsed_ns, share (of the kind's elapsed time), per_step_ns, steps and layers.
    """
    kernels, totals = profile.rank.kernels, profile.rank.operator_totals
    if kernels.empty and totals is not None:
        part = np.array([each.code for each in parts_of_types(list(totals["type"]))], np.int64)
        time, kind = totals["total_ns"].astype(np.int64), np.full(len(totals), _KINDS.index(""))
        return _summed(profile, kind, part, totals["count"].astype(np.int64), time, time, None)
    rows = rows_in(profile, span)
    start, duration = (kernels[name][rows] for name in ("start_ns", "duration_ns"))
    if span is not None:
        duration = np.minimum(start + duration, span.end) - np.maximum(start, span.start)
    kind = take(profile.steps.texts("kind").codes_in(_KINDS), step_of(profile, rows), _KINDS.index(""))
    elapsed, count = elapsed_of(profile, rows, span), np.ones(len(rows), np.int64)
    return _summed(profile, kind, profile.parts.part[rows], count, duration, elapsed, span)


def rows_in(profile: Profile, span: Span | None) -> Int64s:
    """The kernel rows that overlap a range."""
    kernels = profile.rank.kernels
    if span is None:
        return np.arange(len(kernels))
    start = kernels["start_ns"]
    stop = int(np.searchsorted(start, span.end))
    end = start[:stop] + np.maximum(kernels["duration_ns"][:stop], 1)
    return np.flatnonzero((end > span.start) & (start[:stop] != NONE))


def step_of(profile: Profile, rows: Int64s) -> Int64s:
    """The row of `Profile.steps` in which each of these kernels starts, or NONE."""
    start, steps = profile.rank.kernels["start_ns"][rows], profile.steps
    step = np.searchsorted(steps["start_ns"], start, side="right") - 1
    return np.where(start < take(steps["end_ns"], step), step, NONE)


def elapsed_of(profile: Profile, rows: Int64s, span: Span | None = None) -> Int64s:
    """Each kernel's time, with every moment counted once: for computing before communication, and
    otherwise for the kernel that started first. The AI CPU tasks that drive collectives get none.
    """
    kernels = profile.rank.kernels
    start, duration = (kernels[name][rows] for name in ("start_ns", "duration_ns"))
    talks = profile.parts.part[rows] == Part.COMMUNICATION.code
    drives = talks & (kernels.texts("core") == vocabulary.AI_CPU_CORE)[rows]
    if (start == NONE).any():
        return np.where(drives, 0, duration)
    start, end = np.clip([start, start + duration], *span) if span else (start, start + duration)
    elapsed, taken = np.zeros(len(rows), np.int64), not_recorded(profile, span)
    for chosen in (~talks, talks & ~drives):
        reach = np.maximum.accumulate(np.append(0, end[chosen]))[:-1]
        own = np.clip(reach, start[chosen], end[chosen])
        elapsed[chosen] = end[chosen] - own - taken.covered(own, end[chosen])
        taken = taken.union(Intervals.merged(own, end[chosen]))
    return elapsed


def not_recorded(profile: Profile, span: Span | None) -> Intervals:
    """The time that only a duration which cannot be true would fill."""
    ledger = clipped(profile.ledger, span)
    return stretches(ledger, ledger.entry == Entry.IMPOSSIBLE_DURATION) if ledger else Intervals.empty()


def _summed(
    profile: Profile,
    kind: Int64s,
    part: Ints,
    count: Int64s,
    total: Int64s,
    elapsed: Int64s,
    span: Span | None,
) -> Rows:
    size, group = len(_KINDS) * len(PARTS), kind.astype(np.int64) * len(PARTS) + part
    kinds, parts = np.divmod(np.arange(size), len(PARTS))
    counted = np.bincount(steps_in(profile, span).texts("kind").codes_in(_KINDS), minlength=len(_KINDS))
    steps = np.where(counted > 0, counted, np.nan)[kinds]
    elapsed = sum_per_group(group, elapsed, size)
    layers = profile.parts.layers_by_part
    table = Rows(
        {
            "step_kind": Texts(kinds, _KINDS),
            "part": part_names(parts),
            "count": sum_per_group(group, count, size),
            "total_ns": sum_per_group(group, total, size),
            "elapsed_ns": elapsed,
            "share": np.concatenate([shares_of(times) for times in elapsed.reshape(len(_KINDS), -1)]),
            "per_step_ns": elapsed / steps,
            "steps": steps,
            "layers": np.array([layers.get(each, np.nan) for each in PARTS])[parts],
        }
    )
    return table[table["count"] > 0].sorted_by("step_kind", "-elapsed_ns")
