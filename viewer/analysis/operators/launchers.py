"""The framework operator and the `nn.Module` from which each kernel was launched."""

import re
from collections.abc import Callable

import numpy as np

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Bools, Int64s, Ints, positions, rows_by, take
from viewer.model.groups import factorise
from viewer.model.slices import LaneKind, Slices
from viewer.model.texts import Texts
from viewer.support.i18n import _

MODULE_PREFIX = "nn.Module: "
_REPLAYED = NONE - 1  # in place of a name
_INSTANCE_NUMBER = re.compile(r"_\d+$")


def operators_of(profile: Profile, kernel_slices: Ints) -> Texts:
    """The trace links a kernel to its `aclnn` wrapper; people know the `aten::` operator around that."""
    slices, tasks = profile.rank.slices, positions(profile.rank.tasks.slice, kernel_slices)
    linked = take(profile.chains.operator, tasks)
    around = _innermost(
        slices,
        LaneKind.FRAMEWORK,
        slices.names_where(lambda name: "::" in name, LaneKind.FRAMEWORK),
        slices.threads_of(linked),
        take(slices.start, linked),
        take(slices.end, linked),
    )
    operator = np.where(around != NONE, around, linked)
    return _labelled(profile, tasks, operator, str, _("(not linked)"))


def modules_of(profile: Profile, kernel_slices: Ints) -> Texts:
    """The class of the innermost module, so that a model's repeated layers add up."""
    slices, tasks = profile.rank.slices, positions(profile.rank.tasks.slice, kernel_slices)
    issued = take(profile.chains.issued, tasks)
    threads = take(profile.chains.thread, tasks)
    modules = slices.names_where(_is_module, LaneKind.PYTHON)
    module = _innermost(slices, LaneKind.PYTHON, modules, threads, issued, issued + 1)
    return _labelled(profile, tasks, module, _module_class, _("(outside any module)"))


def has_modules(profile: Profile) -> bool:
    return bool(profile.rank.slices.names_where(_is_module, LaneKind.PYTHON).any())


def without_instance(frame: str) -> str:
    """`nn.Module: Linear_3` is an `nn.Module: Linear`."""
    return _INSTANCE_NUMBER.sub("", frame) if _is_module(frame) else frame


def _module_class(frame: str) -> str:
    return without_instance(frame).removeprefix(MODULE_PREFIX)


def _is_module(name: str) -> bool:
    return name.startswith(MODULE_PREFIX)


def _innermost(
    slices: Slices, kind: LaneKind, wanted_names: Bools, threads: Int64s, start: Int64s, end: Int64s
) -> Int64s:
    """For each stretch of a thread's time, the deepest slice with a wanted name that holds it, or NONE."""
    found = np.full(len(start), NONE, np.int64)
    stretches_of = rows_by(threads)
    for lane in slices.lanes_of(kind):
        unplaced = stretches_of.get(lane.thread, np.empty(0, np.int64))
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


def _labelled(
    profile: Profile, tasks: Int64s, launcher: Ints, label: Callable[[str], str], otherwise: str
) -> Texts:
    """Each launcher's slice by its label. A replayed kernel may have none, and is called that."""
    slices = profile.rank.slices
    name = take(slices.name, launcher)
    name[(name == NONE) & take(profile.chains.replayed, tasks, False)] = _REPLAYED
    number, used = factorise(name)
    stand_ins = {NONE: otherwise, _REPLAYED: _("(graph replay)")}
    labels = [stand_ins.get(each) or label(slices.names[each]) for each in used.tolist()]
    return Texts.of(labels)[number]
