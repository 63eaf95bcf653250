"""Which operators are new, gone, slower or faster."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

import numpy as np

from viewer.analysis.compare.noise import Change, Direction, Estimate, change, over_runs, rate
from viewer.analysis.compare.samples import Samples
from viewer.analysis.operators.names import without_suffix
from viewer.analysis.profile import Profile
from viewer.model.arrays import rows_by
from viewer.model.rank import summed_totals

_SMALL_OPERATOR = 0.05  # of the time of all operators


class Status(StrEnum):
    NEW = "new"
    GONE = "gone"
    SLOWER = "slower"
    FASTER = "faster"
    SAME = "same"


@dataclass(frozen=True)
class OperatorChange:
    type: str
    change: Change  # of the time per unit, or per call where there are no steps
    calls: tuple[float, float]  # before and after: per unit, or in the capture where there are no steps
    status: Status


def operators_per_unit(before: Sequence[Samples], after: Sequence[Samples]) -> list[OperatorChange]:
    """Largest difference first."""
    sides = [
        [(run.operators(), run.per_unit(np.zeros(len(run.units)))) for run in side]
        for side in (before, after)
    ]
    whole = fmean(sum(time.value for time, _calls in table.values()) for table, _never in sides[0])
    changes = []
    for name in {name for side in sides for table, _never in side for name in table}:
        held = [[table.get(name) or (never, 0.0) for table, never in side] for side in sides]
        times = [over_runs([time for time, _calls in side]) for side in held]
        calls = [fmean(calls for _time, calls in side) for side in held]
        moved = change(times[0], times[1], whole * _SMALL_OPERATOR)
        # One that runs in a few steps only may be missing from a capture by chance.
        regular = abs(moved.difference or 0) > (moved.noise or 0)
        status = _status(moved, calls[0], calls[1]) if regular else Status.SAME
        changes.append(OperatorChange(name, moved, (calls[0], calls[1]), status))
    return sorted(
        changes, key=lambda row: (row.status is Status.SAME, -abs(row.change.difference or 0), row.type)
    )


def operators_per_call(before: Sequence[Profile], after: Sequence[Profile]) -> list[OperatorChange]:
    """For captures without steps. The largest effect on the total comes first."""
    sides = [[_calls_of(profile) for profile in side] for side in (before, after)]
    changes = []
    for name in {name for side in sides for table in side for name in table}:
        times = [over_runs([table.get(name) for table in side]) for side in sides]
        calls = [fmean(table[name].samples if name in table else 0 for table in side) for side in sides]
        moved = change(times[0], times[1], whole=0)
        changes.append(OperatorChange(name, moved, (calls[0], calls[1]), _status(moved, calls[0], calls[1])))

    def effect(row: OperatorChange) -> float:
        first, second = (side.value if side else 0 for side in (row.change.before, row.change.after))
        return abs(second - first) * max(row.calls)

    return sorted(changes, key=lambda row: (row.status is Status.SAME, -effect(row), row.type))


def _calls_of(profile: Profile) -> dict[str, Estimate]:
    kernels, totals = profile.rank.kernels, profile.rank.operator_totals
    if kernels.empty and totals is not None:
        sums = summed_totals(totals.assign(type=without_suffix(totals.texts("type"))), "type")
        return {
            name: Estimate(total / count, samples=count)
            for name, total, count in sums.tuples("type", "total_ns", "count")
            if count
        }
    types, durations = without_suffix(kernels.texts("type")), kernels["duration_ns"].astype(float)
    return {
        types.names[code]: estimate
        for code, rows in rows_by(types.codes).items()
        if (estimate := rate(durations[rows], np.ones(len(rows))))
    }


def _status(moved: Change, calls_before: float, calls_after: float) -> Status:
    if not calls_before:
        return Status.NEW
    if not calls_after:
        return Status.GONE
    return {Direction.UP: Status.SLOWER, Direction.DOWN: Status.FASTER}.get(moved.direction, Status.SAME)
