"""Where a difference came from, for each kind of step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from viewer.analysis.compare.figure import Outcome, outcome_of
from viewer.analysis.compare.noise import Change, Estimate, change, over_runs
from viewer.analysis.compare.operators import OperatorChange, operators_per_call, operators_per_unit
from viewer.analysis.compare.parts import parts_of_whole, parts_per_unit
from viewer.analysis.compare.samples import Samples
from viewer.analysis.compare.work import same_work, work_of
from viewer.analysis.profile import Profile
from viewer.model.arrays import Floats
from viewer.model.causes import CAUSES, PHASES, Cause, Phase, StepKind
from viewer.model.parts import Part as ModelPart
from viewer.support.i18n import _

_SMALL_PART = 0.2  # of a step


class Per(StrEnum):
    STEP = "step"
    TOKEN = "token"
    KERNEL = "kernel"  # without steps in common


@dataclass(frozen=True)
class Part:
    key: str  # "computing", "communication", a cause or a phase
    title: str
    change: Change
    judged: bool = True  # False where the steps do different work

    @property
    def outcome(self) -> Outcome:
        return Outcome.CHANGED if self.change.is_real and not self.judged else outcome_of(self.change)


@dataclass(frozen=True)
class Breakdown:
    """Means per unit over the steady steps, so that the parts add up."""

    kind: StepKind | None  # None for the whole capture
    per: Per
    steps: tuple[int, int]  # before and after
    tokens_per_step: tuple[float | None, float | None]
    total: Change
    device: list[Part]  # computing, exposed communication and the idle causes
    host_phases: list[Part]
    idle_phases: list[Part]
    operators: list[OperatorChange] | None  # None where they cannot be compared
    model_parts: list[Part]  # attention, MLP and the rest; empty unless both sides have them
    judged: bool = True

    @property
    def whole(self) -> Part:
        return Part("total", _("Total"), self.total, self.judged)

    @property
    def title(self) -> str:
        if self.kind is None:
            return _("Whole capture, per kernel")
        if self.kind is StepKind.OTHER:
            return _("Per step") if self.per is Per.STEP else _("Per token")
        title = _("{kind}, per step") if self.per is Per.STEP else _("{kind}, per token")
        return title.format(kind=self.kind.label)


def common_kinds(profiles: Sequence[Profile]) -> list[StepKind]:
    kinds = (StepKind.DECODE, StepKind.PREFILL, StepKind.OTHER)
    return [kind for kind in kinds if all((profile.steps["kind"] == kind).any() for profile in profiles)]


def breakdowns(before: Sequence[Profile], after: Sequence[Profile], per: Per | None) -> list[Breakdown]:
    """`per` overrides the choice between step and token, as far as token counts are known."""
    kinds = common_kinds([*before, *after])
    return [_of_steps(before, after, kind, per) for kind in kinds] or [_of_whole(before, after)]


def _of_steps(
    before: Sequence[Profile], after: Sequence[Profile], kind: StepKind, per: Per | None
) -> Breakdown:
    work = work_of(before, kind), work_of(after, kind)
    sizes, alike = (work[0].tokens, work[1].tokens), same_work(*work)
    per_token = all(sizes) and (per is Per.TOKEN or (per is None and not alike))
    first, second = (
        [Samples.of_steps(profile, kind, per_token) for profile in side] for side in (before, after)
    )
    timed = all(profile.activity for profile in (*before, *after))
    return Breakdown(
        kind,
        Per.TOKEN if per_token else Per.STEP,
        (sum(len(run.units) for run in first), sum(len(run.units) for run in second)),
        sizes,
        *_parts(first, second, alike or per_token),
        operators_per_unit(first, second) if timed and _share_operators([*before, *after]) else None,
        _model_parts(parts_per_unit(first, second) if timed else {}, alike or per_token),
        judged=alike or per_token,
    )


def _of_whole(before: Sequence[Profile], after: Sequence[Profile]) -> Breakdown:
    first, second = ([Samples.of_kernels(profile) for profile in side] for side in (before, after))
    operators = operators_per_call(before, after) if _share_operators([*before, *after]) else None
    model_parts = _model_parts(parts_of_whole(before, after))
    return Breakdown(None, Per.KERNEL, (0, 0), (None, None), *_parts(first, second), operators, model_parts)


def _model_parts(changes: dict[ModelPart, Change], judged: bool = True) -> list[Part]:
    return [Part(part.value, part.label, moved, judged) for part, moved in changes.items()]


def _share_operators(profiles: Sequence[Profile]) -> bool:
    """An NPU and a GPU name the same work differently, which would read as all new and all gone."""
    ranks = [profile.rank for profile in profiles]
    recorded = all(len(rank.kernels) or rank.operator_totals is not None for rank in ranks)
    return recorded and len({rank.info.device_kind for rank in ranks}) == 1


def _parts(
    before: Sequence[Samples], after: Sequence[Samples], judged: bool = True
) -> tuple[Change, list[Part], list[Part], list[Part]]:
    def estimate(side: Sequence[Samples], measure: Callable[[Samples], Floats | None]) -> Estimate | None:
        return over_runs([run.per_unit(measure(run)) for run in side])

    total = change(estimate(before, lambda run: run.wall), estimate(after, lambda run: run.wall))
    whole = total.before.value * _SMALL_PART if total.before else 0.0

    def parts(measures: list[tuple[str, str, Callable[[Samples], Floats | None]]]) -> list[Part]:
        found = [
            Part(key, title, change(estimate(before, measure), estimate(after, measure), whole), judged)
            for key, title, measure in measures
        ]
        return [
            part
            for part in found
            if any(side and side.value for side in (part.change.before, part.change.after))
        ]

    idle = _("Idle ({cause})")
    causes = [cause for cause in reversed(CAUSES) if cause is not Cause.WAITING_FOR_WORK]
    phases = [phase for phase in PHASES if phase is not Phase.WAITING_FOR_WORK]
    return (
        total,
        parts(
            [
                ("computing", _("Computing"), Samples.computing),
                ("communication", _("Exposed communication"), Samples.communication),
                *(
                    (cause.value, idle.format(cause=cause.label), partial(Samples.idle, cause=cause))
                    for cause in causes
                ),
            ]
        ),
        parts([(phase.value, phase.label, partial(Samples.host_in, phase=phase)) for phase in phases]),
        parts([(phase.value, phase.label, partial(Samples.idle_in, phase=phase)) for phase in phases]),
    )
