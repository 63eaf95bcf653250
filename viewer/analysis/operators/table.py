"""Device time by operator.

In a time range, every kernel that overlaps it counts. `total_ns` and `share` hold only the part inside the
range, so that they agree with the range's totals; the other statistics are of whole kernels.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from viewer.analysis.absences import why_no_kernels, why_no_parts
from viewer.analysis.lookup import number_groups
from viewer.analysis.operators.durations import duration_statistics, shares_of
from viewer.analysis.operators.launchers import has_modules, modules_of, operators_of
from viewer.analysis.operators.names import without_suffix
from viewer.analysis.operators.pipes import pipe_table
from viewer.analysis.profile import Profile
from viewer.analysis.steps.statistics import served
from viewer.model.arrays import NONE, Bools, Floats, Int64s, Span
from viewer.model.causes import StepKind
from viewer.model.groups import Groups, sum_per_group
from viewer.model.intervals import Intervals
from viewer.model.parts import part_names
from viewer.model.rank import COMMUNICATION_CORE, KERNEL_TEXT_COLUMNS, summed_totals
from viewer.model.rows import Rows
from viewer.model.texts import Texts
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
    table: Rows  # the grouping's KEYS, STATISTICS, and time and calls a step; largest first
    kernels: Rows  # the rank's
    group: Int64s  # for each kernel row its row of `table`, or len(table) if it is in none

    def members(self, row: int) -> Rows:
        return self.kernels[np.flatnonzero(self.group == row)]

    def with_pipes(self) -> Rows:
        """The table, and beside it the columns of `bounds.pipe_table`."""
        return self.table.assign(**pipe_table(self.kernels, self.group, len(self.table)).columns)


def operator_table(
    profile: Profile,
    grouping: Grouping = Grouping.TYPE,
    span: Span | None = None,
    step_kind: StepKind | None = None,
) -> Rows:
    """`slice` is the group's longest kernel. Percentiles are NaN where a capture has only totals."""
    return group_kernels(profile, grouping, span, step_kind).table


def group_kernels(
    profile: Profile, grouping: Grouping, span: Span | None = None, step_kind: StepKind | None = None
) -> OperatorGroups:
    kernels, totals = profile.rank.kernels, profile.rank.operator_totals
    from_totals = grouping in _GROUPINGS_OF_TOTALS and span is None and step_kind is None
    if kernels.empty and totals is not None and from_totals:
        return OperatorGroups(_from_totals(totals, grouping), kernels, np.empty(0, np.int64))
    collective = kernels.texts("core") == COMMUNICATION_CORE
    wanted = collective if grouping is Grouping.COLLECTIVE else ~collective | (grouping is Grouping.PART)
    rows = np.flatnonzero(wanted & in_scope(profile, span, step_kind))
    keys = _keys(profile, grouping, rows)
    code, example = number_groups(keys.values())
    duration = kernels["duration_ns"][rows]
    table = duration_statistics(code, duration, kernels["slice"][rows])
    total = sum_per_group(code, _time_inside(kernels, span)[rows], len(table))
    time, calls = _per_step(profile, span, step_kind, rows, code, len(table))
    table = table.assign(total_ns=total, share=shares_of(total), per_step_ns=time, calls_per_step=calls)
    table = table.assign(**{name: values[example].tidied() for name, values in keys.items()})
    order = np.argsort(-total, kind="stable")
    group = np.full(len(kernels), len(table), np.int64)
    group[rows] = np.argsort(order)[code]
    return OperatorGroups(table.only(*keys, *STATISTICS, *_PER_STEP)[order].renumbered(), kernels, group)


def kernel_table(profile: Profile, span: Span | None = None, step_kind: StepKind | None = None) -> Rows:
    """Computing kernels and collectives in time order: slice, start_ns, duration_ns, the text columns,
    share (of the rows' time), block_num where recorded, and the columns of `bounds.pipe_table`.
    """
    chosen = in_scope(profile, span, step_kind)
    kernels = profile.rank.kernels if chosen.all() else profile.rank.kernels[chosen]
    columns = ["slice", "start_ns", "duration_ns", *KERNEL_TEXT_COLUMNS, *{"block_num"}.intersection(kernels)]
    pipes = pipe_table(kernels, np.arange(len(kernels)), len(kernels))
    return (
        kernels.only(*columns)
        .renumbered()
        .assign(share=shares_of(_time_inside(kernels, span)), **pipes.columns)
    )


def main_parts(kernels: Rows, keys: list[str]) -> Rows:
    """The distinct values of some columns, each with its `share` of these kernels' time; largest first."""
    parts = kernels.gathered(*keys, duration_ns=Groups.sum).sorted_by("-duration_ns")
    return parts.assign(share=shares_of(parts["duration_ns"]))


def time_in_steps(profile: Profile, step_kind: StepKind) -> Intervals:
    steps = profile.steps.having(kind=step_kind)
    return Intervals.merged(steps["start_ns"], steps["end_ns"])


def why_missing(profile: Profile, grouping: Grouping | None) -> str | None:
    """Why a capture cannot fill a grouping (None: single kernels), and the setting that records it."""
    kernels, info = profile.rank.kernels, profile.rank.info
    if kernels.empty:
        from_totals = profile.rank.operator_totals is not None and grouping in _GROUPINGS_OF_TOTALS
        return None if from_totals else why_no_kernels(profile)
    if grouping is Grouping.COLLECTIVE and not (kernels.texts("core") == COMMUNICATION_CORE).any():
        return _("This rank ran no collectives. They appear when a model is spread over several devices.")
    if grouping is Grouping.PART:
        return why_no_parts(profile)
    if grouping is Grouping.CORE and kernels.texts("core").isin(["", COMMUNICATION_CORE]).all():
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
    if grouping in (Grouping.SHAPE, None) and (kernels.texts("input_shapes") == "").all():
        notes.append(_("Shapes were not recorded. Profile an NPU with profiler_level=ProfilerLevel.Level1."))
    if grouping is Grouping.PART:
        notes.append(_("Parts are inferred from the names and the order of the kernels."))
    if grouping in (Grouping.OPERATOR, Grouping.MODULE) and profile.chains.replayed.any():
        notes.append(_("Kernels inside a graph count under the call that replayed it."))
    return notes


def in_scope(profile: Profile, span: Span | None, step_kind: StepKind | None) -> Bools:
    kernels = profile.rank.kernels
    start = kernels["start_ns"]
    chosen = np.ones(len(kernels), bool)
    if span is not None:
        end = start + np.maximum(kernels["duration_ns"], 1)
        chosen &= (start != NONE) & (start < span.end) & (end > span.start)
    if step_kind is not None:
        chosen &= time_in_steps(profile, step_kind).contains(start)
    return chosen


def _per_step(
    profile: Profile, span: Span | None, step_kind: StepKind | None, rows: Int64s, code: Int64s, size: int
) -> tuple[Floats, Floats]:
    """Each group's time and calls in the steps, over their number. What runs between steps does not count."""
    steps, kernels = served(profile.steps[profile.steps["kernels"] > 0]), profile.rank.kernels
    steps = steps if step_kind is None else profile.steps.having(kind=step_kind)
    start, end = steps["start_ns"], steps["end_ns"]
    if span is not None:
        whole = (start >= span.start) & (end <= span.end)
        start, end = start[whole], end[whole]
    inside = Intervals.merged(start, end).contains(kernels["start_ns"][rows])
    time = sum_per_group(code[inside], kernels["duration_ns"][rows][inside], size)
    count = len(start) or np.nan
    return time / count, np.bincount(code[inside], minlength=size) / count


def _time_inside(kernels: Rows, span: Span | None) -> Int64s:
    start: Int64s = kernels["start_ns"]
    duration: Int64s = kernels["duration_ns"]
    if span is None:
        return duration
    return np.asarray(np.minimum(start + duration, span.end) - np.maximum(start, span.start), np.int64)


def _keys(profile: Profile, grouping: Grouping, rows: Int64s) -> dict[str, Texts]:
    kernels = profile.rank.kernels
    if grouping in (Grouping.OPERATOR, Grouping.MODULE):
        launchers = operators_of if grouping is Grouping.OPERATOR else modules_of
        return {KEYS[grouping][0]: launchers(profile, kernels["slice"][rows])}
    if grouping is Grouping.PART:
        part = part_names(profile.parts.part[rows])
        return {"part": part, "type": without_suffix(kernels.texts("type"))[rows]}
    keys = {name: kernels.texts(name)[rows] for name in KEYS[grouping]}
    return keys | {name: without_suffix(keys[name]) for name in ("name", "type") if name in keys}


def _from_totals(totals: Rows, grouping: Grouping) -> Rows:
    keys = KEYS[grouping]
    table = summed_totals(totals.assign(type=without_suffix(totals.texts("type"))), *keys)
    table = table.assign(
        share=shares_of(table["total_ns"]),
        mean_ns=(table["total_ns"] / table["count"].clip(1)).round(),
        p50_ns=np.nan,
        p99_ns=np.nan,
        slice=NONE,
        **dict.fromkeys(_PER_STEP, np.nan),
    )
    return table.only(*keys, *STATISTICS, *_PER_STEP)
