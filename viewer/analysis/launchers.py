"""The framework operator and the `nn.Module` from which each kernel was launched."""

import re

import numpy as np
import pandas as pd

from viewer.analysis.lookup import positions
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Bools, Int64s, Ints, take
from viewer.model.slices import LaneKind, Slices
from viewer.support.i18n import _

_MODULE_PREFIX = "nn.Module: "
_INSTANCE_NUMBER = re.compile(r"_\d+$")


def operators_of(profile: Profile, kernel_slices: Ints) -> pd.Categorical:
    """The trace links a kernel to its `aclnn` wrapper; people know the `aten::` operator around that."""
    slices, tasks = profile.rank.slices, positions(profile.rank.tasks.slice, kernel_slices)
    linked = take(profile.chains.operator, tasks)
    around = _innermost(
        slices,
        LaneKind.FRAMEWORK,
        slices.names_where(lambda name: "::" in name),
        slices.threads_of(linked),
        take(slices.start, linked),
        take(slices.end, linked),
    )
    name = take(slices.name, np.where(around != NONE, around, linked))
    name[(name == NONE) & take(profile.chains.replayed, tasks, False)] = len(slices.names)
    return _labelled(name, [*slices.names, _("(graph replay)"), _("(not linked)")])


def modules_of(profile: Profile, kernel_slices: Ints) -> pd.Categorical:
    """The class of the innermost module, so that a model's repeated layers add up."""
    slices, tasks = profile.rank.slices, positions(profile.rank.tasks.slice, kernel_slices)
    issued = take(profile.chains.issued, tasks)
    threads = take(profile.chains.thread, tasks)
    module = _innermost(slices, LaneKind.PYTHON, slices.names_where(_is_module), threads, issued, issued + 1)
    classes = [
        _INSTANCE_NUMBER.sub("", name.removeprefix(_MODULE_PREFIX)) if _is_module(name) else ""
        for name in slices.names
    ]
    name = take(slices.name, module)
    name[(name == NONE) & take(profile.chains.replayed, tasks, False)] = len(classes)
    return _labelled(name, [*classes, _("(graph replay)"), _("(outside any module)")])


def has_modules(profile: Profile) -> bool:
    return any(map(_is_module, profile.rank.slices.names))


def _is_module(name: str) -> bool:
    return name.startswith(_MODULE_PREFIX)


def _innermost(
    slices: Slices, kind: LaneKind, wanted_names: Bools, threads: Int64s, start: Int64s, end: Int64s
) -> Int64s:
    """For each stretch of a thread's time, the deepest slice with a wanted name that holds it, or NONE."""
    found = np.full(len(start), NONE, np.int64)
    for lane in slices.lanes_of(kind):
        unplaced = np.flatnonzero(threads == lane.thread)
        for row in reversed(lane.rows):
            if not len(unplaced):
                break
            wanted = row.start + np.flatnonzero(wanted_names[slices.name[row]])
            if not len(wanted):
                continue
            before = np.searchsorted(slices.start[wanted], start[unplaced], side="right") - 1
            holds = (before >= 0) & (slices.end[wanted][before] >= end[unplaced])
            found[unplaced[holds]] = wanted[before[holds]]
            unplaced = unplaced[~holds]
    return found


def _labelled(index: Ints, labels: list[str]) -> pd.Categorical:
    """NONE takes the last label."""
    codes, distinct = pd.factorize(np.array(labels, object))
    return pd.Categorical.from_codes(codes[index], pd.Index(distinct))
