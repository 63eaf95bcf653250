"""Device time by operator, single kernels, and calls on the host."""

from viewer.analysis.absences import why_no_steps
from viewer.analysis.operators.host_calls import HostCalls, why_no_calls
from viewer.analysis.operators.pipes import PIPES
from viewer.analysis.operators.table import Grouping, caveats, group_kernels, kernel_table, why_missing
from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.model.causes import StepKind
from viewer.model.rows import Rows
from viewer.model.slices import LaneKind
from viewer.present.sheet import Column, Kind, Sheet
from viewer.present.tables.parts import part_column
from viewer.support.i18n import N_, _
from viewer.support.units import format_shapes

Source = Grouping | LaneKind | None  # None: single kernels

DEVICE_TABLES: dict[Source, str] = {
    Grouping.TYPE: N_("Kernels by type"),
    Grouping.SHAPE: N_("Kernels by name and shape"),
    Grouping.CORE: N_("Kernels by core"),
    Grouping.OPERATOR: N_("Kernels by framework operator"),
    Grouping.MODULE: N_("Kernels by nn.Module"),
    Grouping.PART: N_("Kernels by part of the model"),
    None: N_("Single kernels"),
    Grouping.COLLECTIVE: N_("Collectives by type"),
}
HOST_TABLES: dict[Source, str] = {
    LaneKind.PYTHON: N_("Host: Python functions"),
    LaneKind.FRAMEWORK: N_("Host: framework operators"),
    LaneKind.RUNTIME: N_("Host: CANN or CUDA calls"),
}


def operators(
    profile: Profile, span: Span | None, group_by: str = Grouping.TYPE, step_kind: str | None = None
) -> Sheet:
    kind = StepKind(step_kind) if step_kind else None
    if group_by in tuple(Grouping):
        rows = group_kernels(profile, Grouping(group_by), span, kind).with_pipes()
        return operators_sheet(profile, Grouping(group_by), rows, kind)
    rows = HostCalls(profile, LaneKind(group_by)).table(span, kind)
    return operators_sheet(profile, LaneKind(group_by), rows, kind)


def kernels(profile: Profile, span: Span | None, step_kind: str | None = None) -> Sheet:
    kind = StepKind(step_kind) if step_kind else None
    return operators_sheet(profile, None, kernel_table(profile, span, kind), kind)


def operators_sheet(profile: Profile, source: Source, rows: Rows, step_kind: StepKind | None) -> Sheet:
    if isinstance(source, LaneKind):
        missing, notes, columns = why_no_calls(profile, source), [], _host_columns()
    else:
        missing, notes = why_missing(profile, source), caveats(profile, source)
        columns = _kernel_columns() if source is None else _group_columns(source, len(profile.steps) > 1)
        columns += _pipe_columns(rows, source)
    missing = missing or (why_no_steps(profile) if step_kind else None)
    empty = _("Nothing of this kind ran in the chosen range and steps.")
    return Sheet(rows, columns, profile.origin_ns, missing, notes, empty)


def _group_columns(source: Grouping, in_steps: bool) -> list[Column]:
    per_step = _("The mean over the whole steps in the chosen range, of the chosen kind.")
    by_shape = source is Grouping.SHAPE
    keys = [
        part_column(),
        Column("name", _("Name")),
        Column("operator", _("Framework operator"), tooltip=_("The operator that launched the kernel.")),
        Column("module", _("nn.Module"), tooltip=_("The class of the innermost module that launched it.")),
        Column("type", _("Type"), visible=not by_shape),
        Column("core", _("Core"), visible=source in (Grouping.TYPE, Grouping.CORE)),
        Column("input_shapes", _("Input shapes"), label=format_shapes),
        Column("input_types", _("Input types"), visible=False),
    ]
    figures = [
        Column("count", _("Count"), Kind.COUNT),
        Column("total_ns", _("Total"), Kind.DURATION, _("In a selected range, only the part inside it.")),
        Column("share", _("Share"), Kind.SHARE, _("Of the total time of all rows.")),
        Column("per_step_ns", _("Time a step"), Kind.DURATION, per_step, in_steps),
        Column("calls_per_step", _("Calls a step"), Kind.NUMBER, per_step, in_steps),
        *_spread_columns(),
    ]
    return [*keys, *figures]


def _kernel_columns() -> list[Column]:
    return [
        Column("name", _("Name")),
        Column("type", _("Type")),
        Column("core", _("Core")),
        Column("start_ns", _("Start"), Kind.TIME),
        Column("duration_ns", _("Duration"), Kind.DURATION),
        Column("share", _("Share"), Kind.SHARE, _("Of the total time of all rows."), visible=False),
        Column("input_shapes", _("Input shapes"), label=format_shapes),
        Column("input_types", _("Input types")),
        Column("input_formats", _("Input formats"), visible=False),
        Column("output_shapes", _("Output shapes"), visible=False, label=format_shapes),
        Column("output_types", _("Output types"), visible=False),
        Column("output_formats", _("Output formats"), visible=False),
        Column("block_num", _("Blocks"), Kind.COUNT, _("How many parts the work was split into."), False),
    ]


def _host_columns() -> list[Column]:
    return [
        Column("name", _("Name")),
        Column("count", _("Count"), Kind.COUNT),
        Column("self_ns", _("Self"), Kind.DURATION, _("Without the calls of the same kind inside it.")),
        Column("share", _("Share"), Kind.SHARE, _("Of the self time of all rows.")),
        Column("total_ns", _("Total"), Kind.DURATION, _("With the calls inside it. Recursion counts once.")),
        *_spread_columns(),
    ]


def _spread_columns() -> list[Column]:
    return [
        Column("mean_ns", _("Mean"), Kind.DURATION),
        Column("min_ns", _("Min"), Kind.DURATION),
        Column("max_ns", _("Max"), Kind.DURATION),
        Column("p50_ns", "p50", Kind.DURATION, _("Half took no longer than this.")),
        Column("p99_ns", "p99", Kind.DURATION, _("99 in 100 took no longer than this.")),
    ]


def _pipe_columns(rows: Rows, source: Source) -> list[Column]:
    inferred = _("Inferred from how busy each hardware pipe was.")
    bound = Column("bound", _("Bound by"), tooltip=inferred, visible=source is not Grouping.COLLECTIVE)
    if not any(pipe.key in rows for pipe in PIPES):
        return [bound]
    left_out = _("Kernels whose counters cannot be true, and are left out.")
    return [
        bound,
        *(Column(pipe.key, _(pipe.label), Kind.SHARE, _(pipe.meaning), visible=False) for pipe in PIPES),
        Column(
            "impossible",
            _("Impossible counters"),
            Kind.COUNT,
            left_out,
            False,
            csv_name="impossible_counters",
        ),
    ]
