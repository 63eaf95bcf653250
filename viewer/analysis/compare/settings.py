"""What differs in how the two sides were launched, and what makes their comparison unfair."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from viewer.analysis.compare.options import keys_of
from viewer.analysis.compare.serving import Serving, lengths_differing
from viewer.analysis.compare.side import Side
from viewer.analysis.profile import Profile
from viewer.model.causes import ExecutionMode, StepKind
from viewer.model.rank import RankInfo
from viewer.model.record import CaptureRecord
from viewer.support.i18n import N_, _, ngettext

_LOAD_DIFFERS = N_("The load differs ({name}: {before} before, {after} after).")
_LENGTHS = {"prompt_tokens": N_("prompt length"), "output_tokens": N_("output length")}
_LOAD_SETTINGS = {
    "kind": N_("kind of load"),
    "concurrency": N_("concurrency"),
    "rate": N_("requests a second"),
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


@dataclass(frozen=True)
class SetUp:
    """What is known of how a capture or a sweep was made."""

    record: CaptureRecord | None
    info: RankInfo | None = None
    device: str = ""
    simulated: bool = False

    @classmethod
    def of(cls, profile: Profile) -> "SetUp":
        return cls(profile.record, profile.rank.info, _device(profile), profile.simulated)

    @property
    def settings(self) -> dict[Group, dict[str, str]]:
        settings, server = {}, self.record.server if self.record else None
        if server and server.flags is not None:
            settings = {Group.FLAG: server.flags, Group.ENVIRONMENT: server.environment}
        versions = (self.info.versions if self.info else {}) | (server.versions if server else {})
        return settings | {Group.VERSION: versions}


def differences(before: Profile, after: Profile) -> list[Difference]:
    """Only of what both sides recorded: a flag that was not discovered has not been removed."""
    found = []
    modes = before.execution_mode, after.execution_mode
    if modes[0] != modes[1] and ExecutionMode.UNKNOWN not in modes:
        found.append(Difference(Group.MODE, _("Execution mode of decode"), modes[0].label, modes[1].label))
    first, second = SetUp.of(before).settings, SetUp.of(after).settings
    for group in (group for group in first if group in second):
        old, new = first[group], second[group]
        names = old.keys() & new.keys() if group is Group.VERSION else old.keys() | new.keys()
        found += [
            Difference(group, name, old.get(name), new.get(name))
            for name in sorted(names)
            if name not in old or name not in new or keys_of(name, old[name]) != keys_of(name, new[name])
        ]
    return found


def flags_are_known(before: Profile, after: Profile) -> bool:
    return all(Group.FLAG in SetUp.of(profile).settings for profile in (before, after))


def fairness_warnings(before: Side, after: Side, serving: tuple[Serving, Serving]) -> list[str]:
    warnings = list(mismatches(SetUp.of(before.profile), SetUp.of(after.profile)))
    if before.results and after.results:
        warnings += _record_mismatches(before.results[0], after.results[0])
    warnings += length_mismatches(*serving)
    if len(before.captures[0]) != len(after.captures[0]):
        warnings.append(
            _("The number of ranks differs: {before} before, {after} after.").format(
                before=len(before.captures[0]), after=len(after.captures[0])
            )
        )
    warnings += source_mismatches(*serving)
    for name, side, served in zip((_("Before"), _("After")), (before, after), serving, strict=True):
        warnings += (
            _("{side}: {warning}").format(side=name, warning=text) for text in _side_warnings(side, served)
        )
    return list(dict.fromkeys(warnings))


def length_mismatches(before: Serving, after: Serving) -> Iterator[str]:
    for total, (old, new) in lengths_differing(before, after).items():
        yield _(_LOAD_DIFFERS).format(name=_(_LENGTHS[total]), before=round(old), after=round(new))


def source_mismatches(before: Serving, after: Serving) -> Iterator[str]:
    if before.source and after.source and before.source != after.source:
        text = _("The serving figures were not measured alike: before from {before}, after from {after}.")
        yield text.format(before=before.source.label, after=after.source.label)


def request_warnings(serving: Serving) -> Iterator[str]:
    if failed := sum(run.failed_count or 0 for run in serving.runs):
        yield ngettext("{count} request failed.", "{count} requests failed.", failed).format(count=failed)
    left = sum(run.unfinished_count or 0 for run in serving.runs)
    if left and any(estimate.at_least for estimate in serving.estimates.values() if estimate):
        yield ngettext("{count} request did not finish.", "{count} requests did not finish.", left).format(
            count=left
        )


def _side_warnings(side: Side, serving: Serving) -> Iterator[str]:
    first = side.profile
    if any(
        differences(first, other) or list(mismatches(SetUp.of(first), SetUp.of(other)))
        for other in side.profiles[1:]
    ):
        yield _("The captures differ in their set-up, so they are not true repeats.")
    if len({profile.rank.source for profile in side.profiles}) < len(side.profiles):
        yield _("A capture is given twice, which understates the noise.")
    yield from request_warnings(serving)
    if dummies := sum(int((each.steps["kind"] == StepKind.DUMMY).sum()) for each in side.profiles):
        yield ngettext(
            "{count} dummy batch served no request, and is left out of the steps' figures.",
            "{count} dummy batches served no request, and are left out of the steps' figures.",
            dummies,
        ).format(count=dummies)


def mismatches(before: SetUp, after: SetUp) -> Iterator[str]:
    if before.simulated != after.simulated:
        yield _("One side is simulated and the other is real.")
    if before.device and after.device and before.device != after.device:
        yield _("The devices differ: {before} before, {after} after.").format(
            before=before.device, after=after.device
        )
    if before.record and after.record:
        yield from _record_mismatches(before.record, after.record)
    yield from _differing(
        before.info,
        after.info,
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
