"""Fills the view's table, and keeps what is needed to find the kernels or calls behind a row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from viewer.analysis.operators.host_calls import HostCalls
from viewer.analysis.operators.table import group_kernels, kernel_table
from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.model.causes import StepKind
from viewer.model.rows import Rows
from viewer.model.slices import LaneKind
from viewer.present.sheet import Sheet
from viewer.present.tables.operators import Source, operators_sheet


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
    sheet: Sheet
    members: Callable[[int], Rows]  # the kernels or calls behind a row: slice, duration_ns, ...
    calls: HostCalls | None = None

    @property
    def frame(self) -> Rows:
        return self.sheet.rows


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
            operators_sheet(profile, source, frame, step_kind),
            lambda row: host.calls_like(frame["slice"][row], span, step_kind),
            host,
        )
    if source is not None:
        groups = group_kernels(profile, source, span, step_kind)
        sheet = operators_sheet(profile, source, groups.with_pipes(), step_kind)
        return Filled(profile, source, sheet, groups.members)
    kernels = kernel_table(profile, span, step_kind)

    def alike(row: int) -> Rows:
        return kernels.having(**{key: kernels.texts(key)[row] for key in ("type", "input_shapes")})

    return Filled(profile, source, operators_sheet(profile, source, kernels, step_kind), alike)
