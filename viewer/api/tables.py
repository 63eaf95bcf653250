"""A profile's tables by name, for notebooks."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from viewer.analysis.idle.gaps import gaps_in, recurring
from viewer.analysis.idle.stacks import idle_stacks
from viewer.analysis.operators.table import kernel_table, operator_table
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.steps.statistics import steps_in
from viewer.model.arrays import Span
from viewer.model.slices import LaneKind


def table_of(profile: Profile, name: str, span: Span | None = None) -> pd.DataFrame:
    """A copy, which the caller may change."""
    if name not in _MAKERS:
        raise ValueError(f"no table {name!r}; choose from {', '.join(TABLES)}")
    return _MAKERS[name](profile, span and Span(int(span[0]), int(span[1]))).copy()


def _slice_table(profile: Profile, span: Span | None) -> pd.DataFrame:
    slices = profile.rank.slices
    rows = [(lane, depth, row) for lane in slices.lanes for depth, row in enumerate(lane.rows)]
    index = np.arange(len(slices))
    if span:
        index = index[(slices.end > span.start) & (slices.start < span.end)]
    row = np.searchsorted([row.stop for _lane, _depth, row in rows], index, side="right")
    lanes = pd.DataFrame(
        {
            "kind": pd.Categorical([lane.kind.value for lane, *_rest in rows], [k.value for k in LaneKind]),
            "lane": pd.Categorical([lane.name for lane, *_rest in rows]),
            "depth": np.array([depth for _lane, depth, _row in rows], np.int32),
        }
    )
    table = lanes.iloc[row].set_axis(pd.Index(index, name="slice"))
    return table.assign(
        name=pd.Categorical.from_codes(slices.name[index], pd.Index(slices.names)),
        start_ns=slices.start[index],
        duration_ns=slices.end[index] - slices.start[index],
    )


_MAKERS: dict[str, Callable[[Profile, Span | None], pd.DataFrame]] = {
    "operators": lambda profile, span: operator_table(profile, span=span),
    "kernels": kernel_table,
    "gaps": gaps_in,
    "recurring_gaps": recurring,
    "steps": steps_in,
    "phases": phase_table,
    "idle_functions": lambda profile, span: idle_stacks(profile, span).functions,
    "slices": _slice_table,
}
TABLES = tuple(_MAKERS)
