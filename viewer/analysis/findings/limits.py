"""What would bring a busy device's typical step nearer to the limits of the chip, or lower them."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from viewer.analysis.findings.case import UNUSUAL_COST, Case, Claim
from viewer.analysis.findings.finding import Finding, Speedup
from viewer.analysis.replay import wording
from viewer.analysis.replay.edits import ScaleKernels
from viewer.analysis.replay.prediction import Replay
from viewer.analysis.roofline import savings
from viewer.analysis.roofline.floor import MeasuredStep
from viewer.analysis.roofline.savings import ANY_CHIP, Saving
from viewer.model.accounts import Entry
from viewer.model.causes import StepKind
from viewer.model.chips import Chip
from viewer.model.parts import Part
from viewer.support.i18n import _
from viewer.support.prose import shortened
from viewer.support.units import format_count, format_duration, format_shapes, format_share

# Shares of the typical step.
LM_HEAD_COST = 0.25
WIDE_WEIGHTS_COST = 0.2
READING_WEIGHTS_COST = 0.4
# Shares of a padded batch, and of the KV cache.
PADDING = 0.2
ROOM_IN_THE_CACHE = 0.5
_FEWEST_PADDED_TOKENS = 4
_MOST_NEW_SIZES = 3
_UNSTALLED = 0.9
_WITH_WEIGHTS = (Part.ATTENTION, Part.MLP, Part.MOE)


def slow_shape(case: Case) -> Finding | None:
    step = _whole_step(case)
    slow = step and savings.slow_shape(step, case.profile.rank.kernels, _chip(case))
    if not step or not slow or not (claim := _claim(case, step, slow.saving.most_ns)):
        return None
    title = _("One shape of {type} runs far below its roof").format(type=shortened(str(slow.call["type"])))
    evidence = _(
        "With the inputs {shapes} it takes {share} of the step and reaches {rates}. With {other}, {type} "
        "reaches {other_rates} in the same step."
    ).format(
        shapes=_shapes(slow.call),
        share=format_share(slow.saving.time_ns / step.wall_ns),
        rates=_rates(slow.call),
        other=_shapes(slow.peer),
        type=shortened(str(slow.peer["type"])),
        other_rates=_rates(slow.peer),
    )
    index = int(slow.call["slice"])
    span = case.profile.rank.slices.span_of(index)
    finding = case.finding("slow_shape", title, [evidence], claim, span, index=index)
    return _with_gain(case, finding, _("Running it as well as the other"), slow.saving)


def lm_head(case: Case) -> Finding | None:
    step = _whole_step(case)
    if not step or (time := step.parts.get(Part.LM_HEAD, 0)) < LM_HEAD_COST * step.wall_ns:
        return None
    if not (claim := _claim(case, step, time)):
        return None
    title = _("The LM head takes {share} of a step").format(share=format_share(time / step.wall_ns))
    evidence = _("Making the logits for the whole vocabulary takes {time} of the step's {step}.").format(
        time=format_duration(time), step=format_duration(step.wall_ns)
    )
    rows = np.fmax.reduce(step.calls.table["rows"][step.calls.group[step.part == Part.LM_HEAD.code]])
    tokens, requests = (case.profile.steps[name][step.row] for name in ("tokens", "requests"))
    for_prompts = bool(step.kind is StepKind.PREFILL and rows >= tokens > max(requests, 0))
    saving = savings.in_8_bits(step, Part.LM_HEAD)
    finding = case.finding(
        "lm_head",
        title,
        [evidence],
        claim,
        step.span,
        for_prompts=for_prompts,
        wide_weights=saving.time_ns > 0,
    )
    return (
        _with_gain(case, finding, _("An LM head in 8 bits"), saving)
        if saving.time_ns and not for_prompts
        else finding
    )


def graph_padding(case: Case) -> Finding | None:
    step, decode = _whole_step(case), case.steps_of(StepKind.DECODE)
    spare = decode["padded_tokens"] - decode["tokens"]
    padded = decode[
        (decode["tokens"] > 0) & (spare >= (PADDING * decode["padded_tokens"]).clip(_FEWEST_PADDED_TOKENS))
    ]
    if not step or step.row not in padded.numbers or 2 * len(padded) < len(decode):
        return None
    tokens, size = (int(case.profile.steps[name][step.row]) for name in ("tokens", "padded_tokens"))
    saving = savings.without_padding(step, _chip(case), tokens, size)
    title = _("Graphs pad a batch of {tokens} tokens to {size}").format(tokens=tokens, size=size)
    evidence = _("A batch runs in the next larger graph, so {share} of the rows are computed for nothing.")
    evidence = evidence.format(share=format_share(1 - tokens / size))
    if claim := _claim(case, step, saving.most_ns):
        sizes = tuple(
            sorted(n for n, _count in Counter(padded["tokens"].tolist()).most_common(_MOST_NEW_SIZES))
        )
        finding = case.finding("graph_padding", title, [evidence], claim, step.span, sizes=sizes, size=size)
        return _with_gain(case, finding, _("A graph of the batch's own size"), saving)
    if not savings.reading_weights(step, _chip(case)).any():
        return None
    cheap = _("That costs little, because reading the weights takes as long for few tokens as for many.")
    return case.finding("graph_padding", title, [evidence, cheap], None, step.span, size=size)


def unquantised_weights(case: Case) -> Finding | None:
    if not (saving := wide_weights(case)):
        return None
    step = case.typical_step
    times = {
        part: int(step.elapsed[saving.chosen & (step.part == part.code)].sum()) for part in _WITH_WEIGHTS
    }
    largest = sorted(filter(times.get, times), key=lambda part: -times[part])
    evidence = _("Products with weights of 16 bits or more take {share} of the step: {parts}.").format(
        share=format_share(saving.time_ns / step.wall_ns),
        parts=_(", ").join(f"{part.label} {format_duration(times[part])}" for part in largest),
    )
    partly = savings.has_narrow_weights(step)
    title = _("Some weights were left in 16 bits") if partly else _("The weights are not quantised")
    finding = case.finding("unquantised_weights", title, [evidence], None, step.span, partly=partly)
    return _with_gain(case, finding, _("Having these weights in 8 bits"), saving)


def larger_batch(case: Case, finding_id: str) -> Finding | None:
    if not batch_has_room(case):
        return None
    step, chip = case.typical_step, _chip(case)
    requests = int(case.profile.steps["requests"][step.row])
    evidence = _(
        "The typical decode step has a batch size of {count}, and {share} of it goes to products that mostly "
        "read their weights, which takes no longer for more tokens."
    ).format(
        count=format_count(requests),
        share=format_share(step.elapsed[savings.reading_weights(step, chip)].sum() / step.wall_ns),
    )
    hopeful, cautious = (time / step.wall_ns for time in savings.with_twice_the_batch(step, chip))
    gain = _(
        "Twice the batch would give {low}–{high}× the tokens a second, while each request's tokens come "
        "{least}–{most} slower (estimated)."
    ).format(
        low=f"{2 / cautious:.1f}",
        high=f"{2 / hopeful:.1f}",
        least=f"{hopeful - 1:.0%}",
        most=f"{cautious - 1:.0%}",
    )
    title = _("Decode is bound by memory, so a larger batch costs little")
    return replace(case.finding(finding_id, title, [evidence], None, step.span), gain=gain)


RULES = (slow_shape, lm_head, unquantised_weights, graph_padding)


def wide_weights(case: Case) -> Saving | None:
    """Where the launch line names a quantisation that no shape shows, the shapes are not trusted."""
    step = _whole_step(case)
    if not step or (case.server.is_quantised and not savings.has_narrow_weights(step)):
        return None
    saving = savings.in_8_bits(step, *_WITH_WEIGHTS)
    return saving if saving.time_ns >= WIDE_WEIGHTS_COST * step.wall_ns else None


def batch_has_room(case: Case) -> bool:
    """Decode mostly reads weights, no request waits, and the KV cache could hold twice as much."""
    step = _whole_step(case)
    if not step or step.kind is not StepKind.DECODE or case.profile.steps["requests"][step.row] <= 0:
        return False
    metrics = case.profile.record.metrics if case.profile.record else ()
    crowded = [
        sample for sample in metrics if sample.waiting or (sample.kv_cache_usage or 0) > ROOM_IN_THE_CACHE
    ]
    reading = step.elapsed[savings.reading_weights(step, _chip(case))].sum()
    return bool(2 * len(crowded) <= len(metrics) and reading >= READING_WEIGHTS_COST * step.wall_ns)


def _whole_step(case: Case) -> MeasuredStep | None:
    """A few layers, or a step that the capture cuts, would give wrong shares."""
    if not case.is_busy or case.is_excerpt or (step := case.typical_step).row is None:
        return None
    return step if case.profile.steps["measured"][step.row] else None


def _chip(case: Case) -> Chip:
    return case.hardware.fastest or ANY_CHIP


def _claim(case: Case, step: MeasuredStep, cost_ns: int) -> Claim | None:
    """This much of each step of the typical one's kind, out of the model's time."""
    steps = case.steps.having(kind=step.kind)
    rows = case.entered(Entry.MODEL) & case.in_steps(steps) & ~case.ledger.stall
    share = cost_ns / step.wall_ns * steps["wall_ns"].clip(max=step.wall_ns).sum() / max(case.left(rows), 1)
    claim = case.claim(rows, share=min(float(share), 1.0))
    return claim if case.matters(claim.ns, UNUSUAL_COST) else None


def _with_gain(case: Case, finding: Finding, change: str, saving: Saving) -> Finding:
    step = case.typical_step
    slices = case.profile.rank.kernels["slice"][step.calls.rows[saving.chosen]]
    replay = Replay(case.profile, case.profile.steps[case.profile.steps.numbers == step.row])
    edit = ScaleKernels(slices, saving.factors[0], saving.factors[1])
    # A stall in the step would hide whatever its kernels gain.
    prediction = None if step.wall_ns < _UNSTALLED * replay.step_ns else replay.predict([edit])
    if prediction is None or not (profiled := prediction.profiled.narrow):
        gain = _("{change} would save at most {time} of the step's {step}.").format(
            change=change, time=format_duration(saving.most_ns), step=format_duration(step.wall_ns)
        )
        return replace(finding, gain=gain)
    speedup = Speedup(profiled, prediction.unprofiled.narrow if prediction.unprofiled else None)
    return replace(finding, gain=wording.gain_sentences(change, prediction), speedup=speedup)


def _shapes(call: dict[str, Any]) -> str:
    return shortened(format_shapes(";".join(str(call["input_shapes"]).split(";")[:2])))


def _rates(call: dict[str, Any]) -> str:
    mean = call["total_ns"] / call["count"]
    return _("{tflops} TFLOP/s and {rate} GB/s").format(
        tflops=f"{call['flops'] / mean / 1000:,.1f}", rate=f"{call['bytes'] / mean:,.0f}"
    )
