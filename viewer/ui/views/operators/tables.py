"""The tables that the view offers: their names, their columns and how each is filled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from viewer.analysis.operators.host_calls import HostCalls
from viewer.analysis.operators.pipes import PIPES
from viewer.analysis.operators.table import Grouping, group_kernels, kernel_table
from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.model.causes import StepKind
from viewer.model.slices import LaneKind
from viewer.support.i18n import N_, _
from viewer.support.units import format_shapes
from viewer.ui.widgets.table import Column, Kind

Source = Grouping | LaneKind | None  # None: single kernels

DEVICE_TABLES: dict[Source, str] = {
    Grouping.TYPE: N_("Kernels by type"),
    Grouping.SHAPE: N_("Kernels by name and shape"),
    Grouping.CORE: N_("Kernels by core"),
    Grouping.OPERATOR: N_("Kernels by framework operator"),
    Grouping.MODULE: N_("Kernels by nn.Module"),
    None: N_("Single kernels"),
    Grouping.COLLECTIVE: N_("Collectives by type"),
}
HOST_TABLES: dict[Source, str] = {
    LaneKind.PYTHON: N_("Host: Python functions"),
    LaneKind.FRAMEWORK: N_("Host: framework operators"),
    LaneKind.RUNTIME: N_("Host: CANN or CUDA calls"),
}


class Query(NamedTuple):
    profile: Profile
    source: Source
    thread: int | None  # of a host table; None for all
    span: Span | None
    step_kind: StepKind | None


@dataclass(frozen=True)
class Filled:
    profile: Profile
    source: Source
    frame: pd.DataFrame
    members: Callable[[int], pd.DataFrame]  # the kernels or calls behind a row: slice, duration_ns, ...
    calls: HostCalls | None = None


def fill(query: Query, last: Filled | None = None) -> Filled:
    """What was prepared for the `last` table is used again where it fits."""
    profile, source, thread, span, step_kind = query
    if isinstance(source, LaneKind):
        fits = last and last.profile is profile and last.source is source
        kept = last.calls if last and fits else None
        host = kept if kept and kept.thread == thread else HostCalls(profile, source, thread)
        frame = host.table(span, step_kind)
        return Filled(
            profile,
            source,
            frame,
            lambda row: host.calls_like(frame["slice"].iloc[row], span, step_kind),
            host,
        )
    if source is not None:
        groups = group_kernels(profile, source, span, step_kind)
        return Filled(profile, source, groups.with_pipes(), groups.members)
    kernels = kernel_table(profile, span, step_kind)

    def alike(row: int) -> pd.DataFrame:
        types, shapes = kernels["type"], kernels["input_shapes"]
        return kernels.iloc[np.flatnonzero((types == types.iloc[row]) & (shapes == shapes.iloc[row]))]

    return Filled(profile, source, kernels, alike)


def columns_of(source: Source) -> list[Column]:
    if isinstance(source, LaneKind):
        return _host_columns()
    if source is None:
        return _kernel_columns()
    by_shape = source is Grouping.SHAPE
    keys = [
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
        *_spread_columns(),
    ]
    return [*keys, *figures, *([] if source is Grouping.COLLECTIVE else _pipe_columns())]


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
        *_pipe_columns(),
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


def _pipe_columns() -> list[Column]:
    return [
        Column("bound", _("Bound by"), tooltip=_("Inferred from how busy each hardware pipe was.")),
        *(Column(pipe.key, _(pipe.label), Kind.SHARE, _(pipe.meaning), visible=False) for pipe in PIPES),
    ]
