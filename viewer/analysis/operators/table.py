"""Device time by operator.

In a time range, every kernel that overlaps it counts. `total_ns` and `share` hold only the part inside the
range, so that they agree with the range's totals; the other statistics are of whole kernels.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from viewer.analysis.absences import why_no_kernels, why_no_parts
from viewer.analysis.lookup import number_groups, sum_per_group
from viewer.analysis.operators.durations import duration_statistics, shares_of
from viewer.analysis.operators.launchers import has_modules, modules_of, operators_of
from viewer.analysis.operators.names import without_suffix
from viewer.analysis.operators.pipes import pipe_table
from viewer.analysis.profile import Profile
from viewer.analysis.steps.statistics import served
from viewer.model.arrays import NONE, Bools, Floats, Int64s, Span
from viewer.model.causes import StepKind
from viewer.model.intervals import Intervals
from viewer.model.parts import part_names
from viewer.model.rank import COMMUNICATION_CORE, KERNEL_TEXT_COLUMNS
from viewer.support.i18n import _


class Grouping(StrEnum):
    TYPE = "type"
    SHAPE = "shape"
    CORE = "core"
    OPERATOR = "operator"  # the framework operator that launched the kernel
    MODULE = "module"
    PART = "part"  # of the model. It holds collectives too
    COLLECTIVE = "collective"  # collectives by type; the groupings above PART hold computing kernels only


KEYS = {
    Grouping.TYPE: ("type", "core"),
    Grouping.SHAPE: ("name", "input_shapes", "input_types", "type", "core"),
    Grouping.CORE: ("core",),
    Grouping.OPERATOR: ("operator",),
    Grouping.MODULE: ("module",),
    Grouping.PART: ("part", "type"),
    Grouping.COLLECTIVE: ("type", "core"),
}
STATISTICS = ("count", "total_ns", "share", "mean_ns", "min_ns", "max_ns", "p50_ns", "p99_ns", "slice")
_PER_STEP = ("per_step_ns", "calls_per_step")
_GROUPINGS_OF_TOTALS = (Grouping.TYPE, Grouping.CORE)


@dataclass(frozen=True)
class OperatorGroups:
    table: pd.DataFrame  # the grouping's KEYS, STATISTICS, and time and calls a step; largest first
    kernels: pd.DataFrame  # the rank's
    group: Int64s  # for each kernel row its row of `table`, or len(table) if it is in none

    def members(self, row: int) -> pd.DataFrame:
        return self.kernels.iloc[np.flatnonzero(self.group == row)]

    def with_pipes(self) -> pd.DataFrame:
        """The table, and beside it the columns of `bounds.pipe_table`."""
        return self.table.join(pipe_table(self.kernels, self.group, len(self.table)))


def operator_table(
    profile: Profile,
    grouping: Grouping = Grouping.TYPE,
    span: Span | None = None,
    step_kind: StepKind | None = None,
) -> pd.DataFrame:
    """`slice` is the group's longest kernel. Percentiles are NaN where a capture has only totals."""
    return group_kernels(profile, grouping, span, step_kind).table


def group_kernels(
    profile: Profile, grouping: Grouping, span: Span | None = None, step_kind: StepKind | None = None
) -> OperatorGroups:
    kernels, totals = profile.rank.kernels, profile.rank.operator_totals
    from_totals = grouping in _GROUPINGS_OF_TOTALS and span is None and step_kind is None
    if kernels.empty and totals is not None and from_totals:
        return OperatorGroups(_from_totals(totals, grouping), kernels, np.empty(0, np.int64))
    collective = (kernels["core"] == COMMUNICATION_CORE).to_numpy()
    wanted = collective if grouping is Grouping.COLLECTIVE else ~collective | (grouping is Grouping.PART)
    rows = np.flatnonzero(wanted & in_scope(profile, span, step_kind))
    keys = _keys(profile, grouping, rows)
    code, example = number_groups(keys.values(), len(rows))
    duration = kernels["duration_ns"].to_numpy()[rows]
    table = duration_statistics(code, duration, kernels["slice"].to_numpy()[rows])
    table["total_ns"] = sum_per_group(code, _time_inside(kernels, span)[rows], len(table))
    table["share"] = shares_of(table["total_ns"].to_numpy())
    table["per_step_ns"], table["calls_per_step"] = _per_step(
        profile, span, step_kind, rows, code, len(table)
    )
    for name, values in keys.items():
        table[name] = values[example].remove_unused_categories()
    order = np.argsort(-table["total_ns"].to_numpy(), kind="stable")
    group = np.full(len(kernels), len(table), np.int64)
    group[rows] = np.argsort(order)[code]
    table = table.iloc[order].reset_index(drop=True)
    return OperatorGroups(table[[*keys, *STATISTICS, *_PER_STEP]], kernels, group)


def kernel_table(
    profile: Profile, span: Span | None = None, step_kind: StepKind | None = None
) -> pd.DataFrame:
    """Computing kernels and collectives in time order: slice, start_ns, duration_ns, the text columns,
    share (of the rows' time), block_num where recorded, and the columns of `bounds.pipe_table`.
    """
    chosen = in_scope(profile, span, step_kind)
    kernels = profile.rank.kernels if chosen.all() else profile.rank.kernels[chosen]
    kernels = kernels.reset_index(drop=True)
    columns = ["slice", "start_ns", "duration_ns", *KERNEL_TEXT_COLUMNS]
    table = kernels[[*columns, *kernels.columns.intersection(["block_num"])]]
    table = table.assign(share=shares_of(_time_inside(kernels, span)))
    return table.join(pipe_table(kernels, np.arange(len(kernels)), len(kernels)))


def main_parts(kernels: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The distinct values of some columns, each with its `share` of these kernels' time; largest first."""
    parts = (
        kernels.groupby(keys, observed=True)["duration_ns"].sum().sort_values(ascending=False).reset_index()
    )
    return parts.assign(share=shares_of(parts["duration_ns"].to_numpy()))


def time_in_steps(profile: Profile, step_kind: StepKind) -> Intervals:
    steps = profile.steps[profile.steps["kind"] == step_kind]
    return Intervals.merged(steps["start_ns"].to_numpy(), steps["end_ns"].to_numpy())


def why_missing(profile: Profile, grouping: Grouping | None) -> str | None:
    """Why a capture cannot fill a grouping (None: single kernels), and the setting that records it."""
    kernels, info = profile.rank.kernels, profile.rank.info
    if kernels.empty:
        from_totals = profile.rank.operator_totals is not None and grouping in _GROUPINGS_OF_TOTALS
        return None if from_totals else why_no_kernels(profile)
    if grouping is Grouping.COLLECTIVE and not (kernels["core"] == COMMUNICATION_CORE).any():
        return _("This rank ran no collectives. They appear when a model is spread over several devices.")
    if grouping is Grouping.PART:
        return why_no_parts(profile)
    if grouping is Grouping.CORE and kernels["core"].isin(["", COMMUNICATION_CORE]).all():
        return _("Cores were not recorded. Profile an NPU with profiler_level=ProfilerLevel.Level1.")
    if grouping in (Grouping.OPERATOR, Grouping.MODULE) and (profile.chains.thread == NONE).all():
        return _(
            "Nothing ties these kernels to the host. Profile with ProfilerActivity.CPU among the "
            "activities, and open the capture with its trace_view.json."
        )
    if grouping is Grouping.MODULE and not has_modules(profile):
        if info.with_stack:
            return _("The Python stacks of this capture hold no nn.Module call.")
        return _(
            "Modules were not recorded. Profile with with_modules=True; in vLLM, turn on "
            "torch_profiler_with_stack."
        )
    return None


def caveats(profile: Profile, grouping: Grouping | None) -> list[str]:
    """What to bear in mind when reading a table that could be filled."""
    kernels, notes = profile.rank.kernels, []
    if kernels.empty:
        return [_("Percentiles and single kernels need kernel_details.csv, which this capture lacks.")]
    if profile.rank.info.types_inferred and grouping in (Grouping.TYPE, Grouping.SHAPE, None):
        notes.append(_("Types are inferred from kernel names."))
    if grouping in (Grouping.SHAPE, None) and (kernels["input_shapes"] == "").all():
        notes.append(_("Shapes were not recorded. Profile an NPU with profiler_level=ProfilerLevel.Level1."))
    if grouping is Grouping.PART:
        notes.append(_("Parts are inferred from the names and the order of the kernels."))
    if grouping in (Grouping.OPERATOR, Grouping.MODULE) and profile.chains.replayed.any():
        notes.append(_("Kernels inside a graph count under the call that replayed it."))
    return notes


def in_scope(profile: Profile, span: Span | None, step_kind: StepKind | None) -> Bools:
    kernels = profile.rank.kernels
    start = kernels["start_ns"].to_numpy()
    chosen = np.ones(len(kernels), bool)
    if span is not None:
        end = start + np.maximum(kernels["duration_ns"].to_numpy(), 1)
        chosen &= (start != NONE) & (start < span.end) & (end > span.start)
    if step_kind is not None:
        chosen &= time_in_steps(profile, step_kind).contains(start)
    return chosen


def _per_step(
    profile: Profile, span: Span | None, step_kind: StepKind | None, rows: Int64s, code: Int64s, size: int
) -> tuple[Floats, Floats]:
    """Each group's time and calls in the steps, over their number. What runs between steps does not count."""
    steps, kernels = served(profile.steps[profile.steps["kernels"] > 0]), profile.rank.kernels
    steps = steps if step_kind is None else profile.steps[profile.steps["kind"] == step_kind]
    start, end = steps["start_ns"].to_numpy(), steps["end_ns"].to_numpy()
    if span is not None:
        whole = (start >= span.start) & (end <= span.end)
        start, end = start[whole], end[whole]
    inside = Intervals.merged(start, end).contains(kernels["start_ns"].to_numpy()[rows])
    time = sum_per_group(code[inside], kernels["duration_ns"].to_numpy()[rows][inside], size)
    count = len(start) or np.nan
    return time / count, np.bincount(code[inside], minlength=size) / count


def _time_inside(kernels: pd.DataFrame, span: Span | None) -> Int64s:
    start: Int64s = kernels["start_ns"].to_numpy()
    duration: Int64s = kernels["duration_ns"].to_numpy()
    if span is None:
        return duration
    return np.asarray(np.minimum(start + duration, span.end) - np.maximum(start, span.start), np.int64)


def _keys(profile: Profile, grouping: Grouping, rows: Int64s) -> dict[str, pd.Categorical]:
    kernels = profile.rank.kernels
    if grouping in (Grouping.OPERATOR, Grouping.MODULE):
        launchers = operators_of if grouping is Grouping.OPERATOR else modules_of
        return {KEYS[grouping][0]: launchers(profile, kernels["slice"].to_numpy()[rows])}
    if grouping is Grouping.PART:
        part = part_names(profile.parts.part[rows])
        return {"part": part, "type": without_suffix(kernels["type"])[rows]}
    keys = {name: pd.Categorical(kernels[name])[rows] for name in KEYS[grouping]}
    return keys | {name: without_suffix(keys[name]) for name in ("name", "type") if name in keys}


def _from_totals(totals: pd.DataFrame, grouping: Grouping) -> pd.DataFrame:
    keys = list(KEYS[grouping])
    totals = totals.assign(type=without_suffix(totals["type"]))
    table = totals.groupby(keys, observed=True, as_index=False).agg(
        count=("count", "sum"),
        total_ns=("total_ns", "sum"),
        min_ns=("min_ns", "min"),
        max_ns=("max_ns", "max"),
    )
    table = table.assign(
        share=shares_of(table["total_ns"].to_numpy()),
        mean_ns=(table["total_ns"] / table["count"].clip(lower=1)).round(),
        p50_ns=np.nan,
        p99_ns=np.nan,
        slice=NONE,
        **dict.fromkeys(_PER_STEP, np.nan),
    )
    return table.sort_values("total_ns", ascending=False, ignore_index=True)[[*keys, *STATISTICS, *_PER_STEP]]
