"""What differs in how the two sides were launched, and what makes their comparison unfair."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from viewer.analysis.compare.serving import Serving, lengths_differing
from viewer.analysis.compare.side import Side
from viewer.analysis.profile import Profile
from viewer.model.causes import ExecutionMode
from viewer.model.record import CaptureRecord
from viewer.support.i18n import N_, _, ngettext

_LOAD_DIFFERS = N_("The load differs ({name}: {before} before, {after} after).")
_LENGTHS = {"prompt_tokens": N_("prompt length"), "output_tokens": N_("output length")}
_LOAD_SETTINGS = {
    "kind": N_("kind of load"),
    "concurrency": N_("concurrency"),
}
_PROFILER_SETTINGS = {
    "level": N_("level"),
    "with_stack": N_("Python stacks"),
    "record_shapes": N_("shapes"),
    "profile_memory": N_("memory"),
}


class Group(StrEnum):
    MODE = "mode"
    FLAG = "flag"
    ENVIRONMENT = "environment"
    VERSION = "version"

    @property
    def is_launch_setting(self) -> bool:
        return self in (Group.FLAG, Group.ENVIRONMENT)


@dataclass(frozen=True)
class Difference:
    group: Group
    name: str
    before: str | None  # None where it is not set, "" for a switch
    after: str | None


def differences(before: Profile, after: Profile) -> list[Difference]:
    """Only of what both sides recorded: a flag that was not discovered has not been removed."""
    found = []
    modes = before.execution_mode, after.execution_mode
    if modes[0] != modes[1] and ExecutionMode.UNKNOWN not in modes:
        found.append(Difference(Group.MODE, _("Execution mode of decode"), modes[0].label, modes[1].label))
    first, second = _settings(before), _settings(after)
    for group in (group for group in first if group in second):
        old, new = first[group], second[group]
        names = old.keys() & new.keys() if group is Group.VERSION else old.keys() | new.keys()
        found += [
            Difference(group, name, old.get(name), new.get(name))
            for name in sorted(names)
            if old.get(name) != new.get(name)
        ]
    return found


def flags_are_known(before: Profile, after: Profile) -> bool:
    return all(Group.FLAG in _settings(profile) for profile in (before, after))


def fairness_warnings(before: Side, after: Side, serving: tuple[Serving, Serving]) -> list[str]:
    warnings = list(_mismatches(before.profile, after.profile))
    if before.results and after.results:
        warnings += _record_mismatches(before.results[0], after.results[0])
    for total, (old, new) in lengths_differing(*serving).items():
        warnings.append(_(_LOAD_DIFFERS).format(name=_(_LENGTHS[total]), before=round(old), after=round(new)))
    if len(before.captures[0]) != len(after.captures[0]):
        warnings.append(
            _("The number of ranks differs: {before} before, {after} after.").format(
                before=len(before.captures[0]), after=len(after.captures[0])
            )
        )
    sources = serving[0].source, serving[1].source
    if sources[0] and sources[1] and sources[0] != sources[1]:
        warnings.append(
            _(
                "The serving figures were not measured alike: before from {before}, after from {after}."
            ).format(before=sources[0].label, after=sources[1].label)
        )
    for name, side, served in zip((_("Before"), _("After")), (before, after), serving, strict=True):
        warnings += (
            _("{side}: {warning}").format(side=name, warning=text) for text in _side_warnings(side, served)
        )
    return list(dict.fromkeys(warnings))


def _settings(profile: Profile) -> dict[Group, dict[str, str]]:
    settings = {}
    server = profile.record.server if profile.record else None
    if server and server.flags is not None:
        settings = {Group.FLAG: server.flags, Group.ENVIRONMENT: server.environment}
    return {**settings, Group.VERSION: {**profile.rank.info.versions, **(server.versions if server else {})}}


def _side_warnings(side: Side, serving: Serving) -> Iterator[str]:
    first = side.profile
    if any(differences(first, other) or list(_mismatches(first, other)) for other in side.profiles[1:]):
        yield _("The captures differ in their set-up, so they are not true repeats.")
    if len({profile.rank.source for profile in side.profiles}) < len(side.profiles):
        yield _("A capture is given twice, which understates the noise.")
    if failed := sum(run.failed_count or 0 for run in serving.runs):
        yield ngettext("{count} request failed.", "{count} requests failed.", failed).format(count=failed)


def _mismatches(before: Profile, after: Profile) -> Iterator[str]:
    if before.simulated != after.simulated:
        yield _("One side is simulated and the other is real.")
    devices = [_device(profile) for profile in (before, after)]
    if devices[0] != devices[1]:
        yield _("The devices differ: {before} before, {after} after.").format(
            before=devices[0], after=devices[1]
        )
    if before.record and after.record:
        yield from _record_mismatches(before.record, after.record)
    yield from _differing(
        before.rank.info,
        after.rank.info,
        _PROFILER_SETTINGS,
        _("The profiler's settings, and so its overhead, differ ({name}: {before} before, {after} after)."),
    )


def _record_mismatches(before: CaptureRecord, after: CaptureRecord) -> Iterator[str]:
    models = before.server.model, after.server.model
    if all(models) and models[0] != models[1]:
        yield _("The models differ: {before} before, {after} after.").format(
            before=models[0], after=models[1]
        )
    yield from _differing(before.load, after.load, _LOAD_SETTINGS, _(_LOAD_DIFFERS))


def _differing(before: object, after: object, settings: dict[str, str], message: str) -> Iterator[str]:
    for field, name in settings.items():
        old, new = getattr(before, field, None), getattr(after, field, None)
        if old not in (None, "") and new not in (None, "") and old != new:
            yield message.format(name=_(name), before=_shown(old), after=_shown(new))


def _shown(value: object) -> object:
    return (_("on") if value else _("off")) if isinstance(value, bool) else value


def _device(profile: Profile) -> str:
    rank = profile.rank
    return rank.info.device_kind if len(rank.kernels) or rank.operator_totals is not None else _("host only")
