"""Which parts of the model gained or lost."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from viewer.analysis.compare.noise import Change, Estimate, change, over_runs
from viewer.analysis.compare.samples import Samples
from viewer.analysis.lookup import totals_by
from viewer.analysis.parts.times import elapsed_of, part_table
from viewer.analysis.profile import Profile
from viewer.model.arrays import Floats
from viewer.model.intervals import Intervals
from viewer.model.kernel_roles import Role
from viewer.model.parts import PARTS, Part
from viewer.releases.vocabulary import role_of

_SMALL_PART = 0.1  # of the time of all parts


def parts_per_unit(before: Sequence[Samples], after: Sequence[Samples]) -> dict[Part, Change]:
    """Elapsed time a step or a token. Empty unless every capture's parts are known."""
    if not all(run.profile.parts.found for run in (*before, *after)):
        return {}
    first, second = (
        [[run.per_unit(times) for times in _times_by_sample(run)] for run in side] for side in (before, after)
    )
    return _changes(first, second)


def parts_of_whole(before: Sequence[Profile], after: Sequence[Profile]) -> dict[Part, Change]:
    """For captures without steps: each is scaled to as many calls of attention as the first side has."""
    profiles = [*before, *after]
    calls = list(map(_attention_calls, profiles))
    # Totals by type leave every product in OTHER, so they do not compare with kernel rows.
    if not all(calls) or len({profile.rank.kernels.empty for profile in profiles}) > 1:
        return {}
    if any(len(profile.rank.kernels) and not profile.parts.found for profile in profiles):
        return {}
    usual, runs = fmean(calls[: len(before)]), []
    for profile, count in zip(profiles, calls, strict=True):
        table = part_table(profile)
        times = totals_by(table.texts("part"), table["elapsed_ns"])
        runs.append([Estimate(times.get(part, 0) * usual / count) for part in PARTS])
    return _changes(runs[: len(before)], runs[len(before) :])


def _times_by_sample(run: Samples) -> Floats:
    start = run.profile.rank.kernels["start_ns"]
    rows = np.flatnonzero(Intervals.merged(run.start, run.end).contains(start))
    sample = np.searchsorted(run.start, start[rows], side="right") - 1
    cell = run.profile.parts.part[rows].astype(np.int64) * len(run.start) + sample
    times = np.bincount(cell, elapsed_of(run.profile, rows), len(PARTS) * len(run.start))
    return times.astype(np.float64).reshape(len(PARTS), len(run.start))


def _attention_calls(profile: Profile) -> int:
    kernels, totals = profile.rank.kernels, profile.rank.operator_totals
    if len(kernels) or totals is None:
        return len(profile.parts.layers)
    roles = [role_of(kind, kind) for kind in totals["type"]]
    return int(totals["count"][[role is Role.ATTENTION for role in roles]].sum()) * (
        Role.BACKWARD not in roles
    )


def _changes(
    before: Sequence[Sequence[Estimate | None]], after: Sequence[Sequence[Estimate | None]]
) -> dict[Part, Change]:
    first, second = (
        [over_runs(estimates) for estimates in zip(*side, strict=True)] for side in (before, after)
    )
    whole = _SMALL_PART * sum(estimate.value for estimate in first if estimate)
    changes = {
        part: change(one, other, whole)
        for part, one, other in zip(PARTS, first, second, strict=True)
        if any(side and side.value for side in (one, other))
    }
    return dict(sorted(changes.items(), key=lambda item: -abs(item[1].difference or 0)))
