"""A busy device: the costliest part of the model, the distance from the floor, and the next thing to try."""

from itertools import islice
from typing import Any

import numpy as np

from viewer.analysis.findings import sentences
from viewer.analysis.findings.case import UNUSUAL_COST, Case
from viewer.analysis.findings.finding import Finding
from viewer.analysis.findings.limits import batch_has_room, wide_weights
from viewer.analysis.ledger.device import serves_collective
from viewer.analysis.operators.pipes import bound_of
from viewer.analysis.roofline.floor import MeasuredStep, floor_of, why_no_floor
from viewer.analysis.roofline.savings import has_narrow_weights
from viewer.analysis.roofline.wording import distance_sentence, floor_sentences
from viewer.model.causes import StepKind
from viewer.model.parts import Part
from viewer.model.rows import Rows
from viewer.support.i18n import N_, _
from viewer.support.prose import shortened
from viewer.support.units import format_share

_COSTLIEST = {
    None: N_("{part} takes {share} of the time"),
    StepKind.PREFILL: N_("{part} takes {share} of a prefill step"),
    StepKind.DECODE: N_("{part} takes {share} of a decode step"),
}
_TOP = 3
_NEARLY_ALL = 0.99
# From this share of a step, the attention kernels leave little to gain from the weights.
_MOSTLY_ATTENTION = 0.4


def busy(case: Case) -> Finding | None:
    if not case.is_busy:
        return None
    computing = ~serves_collective(case.kernels)
    kernels = sentences.kernels_during(case, case.claim(case.during(case.working)), computing)
    if not len(kernels):
        return None
    times, step = sentences.time_by_type(kernels), case.typical_step
    span, index = sentences.longest_kernel(case, kernels.having(type=next(iter(times))))
    floor = floor_of(step, case.hardware)
    distance = [floor_sentences(floor), distance_sentence(floor)] if floor else []
    parts = [part for part in step.parts if part not in (Part.OTHER, Part.COMMUNICATION)]
    # Where the rules explain less than they leave out, the operators say more than the parts.
    if not parts or step.parts[parts[0]] < step.parts.get(Part.OTHER, 0):
        evidence = [*_operator_sentences(case, kernels, times, _TOP), *distance]
        values: dict[str, Any] = {
            "has_shapes": _has_shapes(step),
            "not_serving": not parts and not case.profile.is_vllm,
        }
        return case.finding("device_busy", _plain_title(case), evidence, None, span, index=index, **values)
    evidence = [*distance, *_operator_sentences(case, kernels, times, 1 if floor else _TOP)]
    if not floor and case.device == "NPU":
        evidence.append(why_no_floor(case.profile, case.hardware) or "")
    title, values = _title(case, step, parts[0]), _what_is_left(case, step, parts[0])
    return case.finding("device_busy", title, evidence, None, span, index=index, **values)


def _title(case: Case, step: MeasuredStep, part: Part) -> str:
    share = format_share(step.parts[part] / step.wall_ns)
    text = _(_COSTLIEST[step.kind]) if step.kind in _COSTLIEST else _("{part} takes {share} of a step")
    costliest = text.format(part=part.label, share=share)
    title = (
        _("The {{device}} is busy: {text}")
        if _is_whole(case)
        else _("Otherwise the {{device}} is busy: {text}")
    )
    return title.format(text=costliest)


def _plain_title(case: Case) -> str:
    if _is_whole(case):
        title = _("The {{device}} is busy: operators run for {share} of the time")
    else:
        title = _("Otherwise the {{device}} is busy: operators run for {share} of the remaining time")
    return title.format(share=format_share(min(case.working.total / case.steady_ns, 1)))


def _is_whole(case: Case) -> bool:
    return case.steady_ns > (1 - UNUSUAL_COST) * case.window_ns


def _operator_sentences(case: Case, kernels: Rows, times: dict[str, int], count: int) -> list[str]:
    """Other findings may have claimed some kernels, and the shares then differ from the operator table's."""
    all_ns, left_ns = case.kernels["duration_ns"][~serves_collective(case.kernels)].sum(), sum(times.values())
    whole = _("the operator time") if left_ns >= _NEARLY_ALL * all_ns else _("the remaining operator time")
    found = []
    for name, time in islice(times.items(), count):
        bound = bound_of(case.profile.rank.kernels[kernels.having(type=name).numbers])
        sentence = (
            _("{type} takes {share} of {whole} and is bound by {bound}.")
            if bound
            else _("{type} takes {share} of {whole}.")
        )
        share = format_share(time / left_ns)
        found.append(sentence.format(type=shortened(name), share=share, whole=whole, bound=bound))
    return found


def _what_is_left(case: Case, step: MeasuredStep, costliest: Part) -> dict[str, Any]:
    """The values by which the remedy is chosen."""
    attends = (step.calls.table["capacity"] == "attention")[step.calls.group]
    quantised = has_narrow_weights(step) or case.server.is_quantised
    return {
        f"mostly_{costliest}": True,
        "long_contexts": bool(step.elapsed[attends].sum() >= _MOSTLY_ATTENTION * step.wall_ns),
        "quantised": quantised,
        "wide_weights": not quantised and wide_weights(case) is not None,
        "batch_has_room": batch_has_room(case),
        "has_shapes": _has_shapes(step),
    }


def _has_shapes(step: MeasuredStep) -> bool:
    return bool(np.isfinite(step.calls.table["weight_bytes"]).any())
