"""Tables fit for a spreadsheet: every rank together, no internal indexes, and no -1 for "unknown"."""

from collections.abc import Sequence

import pandas as pd

from viewer.analysis.absences import why_no_gaps, why_no_steps
from viewer.analysis.operators.host_calls import HostCalls, why_no_calls
from viewer.analysis.operators.pipes import PIPES
from viewer.analysis.operators.table import Grouping, caveats, group_kernels, kernel_table, why_missing
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE
from viewer.model.causes import StepKind
from viewer.model.slices import LaneKind
from viewer.support.i18n import _, in_english

_MOMENTS = ("start_ns", "end_ns")
_INDEXES = ("slice", "previous_slice", "next_slice", "sync_slice")
_RATIO_DECIMALS = 6


def export_table(
    profiles: Sequence[Profile], table: str, group_by: str = Grouping.TYPE, step_kind: StepKind | None = None
) -> tuple[pd.DataFrame | None, list[str]]:
    """`table` is operators, kernels, gaps or steps; `group_by` a Grouping or a host LaneKind.

    Returns None if no rank can fill the table, and what the reader should know, such as why.
    """
    parts, problems = [], []
    for profile in profiles:
        problem = _why_missing(profile, table, group_by) or (why_no_steps(profile) if step_kind else None)
        if problem:
            problems.append(f"{profile.rank.source}: {problem}" if len(profiles) > 1 else problem)
            continue
        with in_english():
            rows = _presentable(_rows(profile, table, group_by, step_kind), profile)
        rows.insert(0, "rank", pd.Series(profile.rank.number, rows.index, dtype="Int64"))
        if len(profiles) > 1 and any(other.rank.number is None for other in profiles):
            rows.insert(1, "source", profile.rank.source)
        parts.append(rows.assign(simulated=True) if profile.simulated else rows)
        if table == "kernels" or (table == "operators" and group_by in tuple(Grouping)):
            problems += caveats(profile, Grouping(group_by) if table == "operators" else None)
    if not parts:
        return None, problems or [_("None of its ranks could be read.")]
    filled = [part for part in parts if len(part)] or parts[:1]
    return pd.concat(filled, ignore_index=True), list(dict.fromkeys(problems))


def _why_missing(profile: Profile, table: str, group_by: str) -> str | None:
    if table == "gaps":
        return why_no_gaps(profile)
    if table == "steps":
        return why_no_steps(profile)
    if table == "kernels":
        return why_missing(profile, None)
    if group_by in tuple(Grouping):
        return why_missing(profile, Grouping(group_by))
    return why_no_calls(profile, LaneKind(group_by))


def _rows(profile: Profile, table: str, group_by: str, step_kind: StepKind | None) -> pd.DataFrame:
    steps = profile.steps if step_kind is None else profile.steps[profile.steps["kind"] == step_kind]
    if table == "gaps":
        gaps = profile.gaps if step_kind is None else profile.gaps[profile.gaps["step"].isin(steps.index)]
        return gaps.assign(step=(gaps["step"] + 1).where(gaps["step"] != NONE, NONE))
    if table == "steps":
        return steps.set_axis(steps.index + 1).reset_index(names="step")
    if table == "kernels":
        return kernel_table(profile, None, step_kind)
    if group_by in tuple(Grouping):
        return group_kernels(profile, Grouping(group_by), None, step_kind).with_pipes()
    return HostCalls(profile, LaneKind(group_by)).table(None, step_kind)


def _presentable(rows: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    """Excel keeps 15 digits, so moments count from the rank's first event instead of the epoch."""
    rows = rows.drop(columns=list(_INDEXES), errors="ignore")
    if not any(pipe.key in rows for pipe in PIPES):
        rows = rows.drop(columns="impossible", errors="ignore")
    rows = rows.rename(columns={"impossible": "impossible_counters"})
    for name in rows.columns:
        values = rows[name]
        if pd.api.types.is_integer_dtype(values) or name.endswith("_ns") or name == "block_num":
            values = values.round().astype("Int64")
            rows[name] = values.mask(values == NONE) - (profile.origin_ns if name in _MOMENTS else 0)
        elif pd.api.types.is_float_dtype(values):
            rows[name] = values.astype(float).round(_RATIO_DECIMALS)
    return rows
