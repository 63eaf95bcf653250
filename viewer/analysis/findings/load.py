"""Findings about the requests that the server was given, and how it batched them. None needs device data."""

import numpy as np

from viewer.analysis.findings.case import USUAL_COST, Case, Claim
from viewer.analysis.findings.finding import Finding
from viewer.analysis.findings.limits import larger_batch
from viewer.model.accounts import Entry
from viewer.model.arrays import NONE, median
from viewer.model.causes import StepKind
from viewer.model.record import EngineSample
from viewer.support.i18n import _
from viewer.support.units import format_count, format_duration

SMALL_BATCH = 4
SMALLEST_CHUNK = 128
# From this size on a chunk keeps the device busy, so a larger one saves next to nothing.
EFFICIENT_CHUNK = 2048
FULL_KV_CACHE = 0.9

_NOT_STEPS = (
    Entry.NO_REQUEST,
    Entry.FRONTEND,
    Entry.KV_TRANSFER,
    Entry.LOST_KERNELS,
    Entry.IMPOSSIBLE_DURATION,
)


def queue(case: Case) -> Finding | None:
    readings = _readings(case)
    queued = [
        max(queues, key=_waiting) for reading in readings if (queues := list(filter(_waiting, reading)))
    ]
    if 2 * len(queued) <= len(readings):
        return None
    most = max(engine.running or 0 for reading in readings for engine in reading)
    limit = min(case.server.number("--max-num-seqs") or most, most + 1)
    short_of_cache = [engine for engine in queued if (engine.kv_cache_usage or 0) >= FULL_KV_CACHE]
    at_limit = [
        engine for engine in queued if engine not in short_of_cache and (engine.running or 0) >= limit
    ]
    engines = max(map(len, readings))
    evidence = _("{running} requests ran at once while {waiting} more waited.")
    if engines > 1:
        evidence = _(
            "On the fullest of the {engines} engines, {running} requests ran while {waiting} more waited."
        )
    typical = max(at_limit, short_of_cache, key=len) or queued
    running, waiting = (
        round(np.mean(values))
        for values in zip(*((e.running or 0, _waiting(e)) for e in typical), strict=True)
    )
    evidence = evidence.format(running=format_count(running), waiting=format_count(waiting), engines=engines)
    span = case.typical_span(case.steps_of(StepKind.DECODE))
    if 2 * (len(at_limit) + len(short_of_cache)) <= len(readings):
        title = _("Requests queue, although the batch is not full and KV cache is free")
        remedy = _(
            "They wait for their prefill, or for a cache from elsewhere. A sweep shows the load that fits."
        )
        return case.finding("queue", title, [evidence], None, span, remedy=remedy)
    claim, gain = _time_in_the_queue(case, running, waiting)
    if typical is short_of_cache:
        title = _("Requests queue because the KV cache is full")
        remedy = _(
            "Raise --gpu-memory-utilization, shorten the requests, or spread the model over more devices."
        )
        return case.finding("kv_cache_full", title, [evidence], claim, span, gain=gain, remedy=remedy)
    title = _("Requests queue because the batch is at its limit")
    told = [
        evidence,
        _("There was KV cache to spare.") if any(e.kv_cache_usage is not None for e in typical) else "",
    ]
    return case.finding("batch_limit", title, told, claim, span, gain=gain, limit=2 * (running + waiting))


def small_batches(case: Case) -> Finding | None:
    decode, readings = case.steps_of(StepKind.DECODE), _readings(case)
    requests = decode["requests"][decode["requests"] != NONE]
    has_queue = 2 * sum(any(map(_waiting, reading)) for reading in readings) > len(readings)
    if not len(requests) or has_queue:
        return None
    if median(requests) > SMALL_BATCH:
        return larger_batch(case, "larger_batch")
    if on_a_busy_device := larger_batch(case, "small_batches"):
        return on_a_busy_device
    evidence = _("The typical decode step has a batch size of {count}.").format(count=int(median(requests)))
    return case.finding("small_batches", _("Batches are small"), [evidence], None, case.typical_span(decode))


def chunked_prefill(case: Case) -> Finding | None:
    """Prompts longer than the token budget fill step after step to the same size."""
    steps = case.steps
    tokens = np.where(steps["kind"] == StepKind.PREFILL, steps["tokens"], 0)
    known = case.server.number("--max-num-batched-tokens")
    budget = known or int(tokens.max(initial=0))
    # Prompts of one length look the same. A limit is a round number, and V0 does not chunk by default.
    if not known and ((budget % 64 and budget % 100) or case.server.runs_v0 or case.server.may_run_v0):
        return None
    full = tokens == budget
    chunks = steps[full & (np.append(full[1:], False) | np.append(False, full[:-1]))]
    if budget < SMALLEST_CHUNK or not len(chunks) or case.server.is_pooling:
        return None
    if not (claim := case.steady(case.in_steps(chunks), USUAL_COST)):
        return None
    evidence = _(
        "{count} prefill steps followed one another at the limit of {tokens} tokens, {time} each."
    ).format(
        count=format_count(len(chunks)),
        tokens=format_count(budget),
        time=format_duration(median(chunks["wall_ns"])),
    )
    return case.finding(
        "chunked_prefill",
        _("Long prompts are prefilled in many chunks"),
        [evidence, "" if known else _("This is inferred from the nearest evidence.")],
        claim if known and budget < EFFICIENT_CHUNK else None,
        case.typical_span(chunks),
        gain=_("At most {time}. The prompts must still be computed, so expect much less.").format(
            time=format_duration(claim.ns)
        ),
        limit=budget * 4,
    )


def preemptions(case: Case) -> Finding | None:
    record = case.profile.record
    counts = [s.preemptions for s in record.metrics if s.preemptions is not None] if record else []
    if not case.profile.is_vllm or not counts or counts[-1] <= counts[0]:
        return None
    evidence = _("The server's counter of preemptions rose by {count} during the capture.").format(
        count=format_count(int(counts[-1] - counts[0]))
    )
    title = _("Requests were preempted for lack of KV cache, and must be prefilled again")
    prefill = case.steps_of(StepKind.PREFILL)
    claim = case.claim(case.in_steps(prefill) & ~case.entered(*_NOT_STEPS) & ~case.ledger.stall)
    return case.finding("preemptions", title, [evidence], claim, case.typical_span(prefill))


RULES = (preemptions, chunked_prefill, queue, small_batches)


def _waiting(engine: EngineSample) -> float:
    return engine.waiting or 0


def _readings(case: Case) -> list[list[EngineSample]]:
    """Each engine's gauges, for each reading at which a request ran. Old records hold only their sums."""
    record, engines = case.profile.record, case.server.data_parallel or 1
    return [
        sample.engines
        or [
            EngineSample("", sample.running / engines, (sample.waiting or 0) / engines, sample.kv_cache_usage)
        ]
        * engines
        for sample in (record.metrics if record else ())
        if sample.running
    ]


def _time_in_the_queue(case: Case, running: int, waiting: int) -> tuple[Claim, str]:
    """Had they all run together, at no extra cost a step, this part of the decode time would go."""
    decode, share = case.steps_of(StepKind.DECODE), waiting / max(running + waiting, 1)
    rows = ~case.entered(*_NOT_STEPS) & ~case.ledger.stall
    claim = case.claim(rows & case.in_steps(decode) if len(decode) else rows, share=share)
    gain = _(
        "At most {factor}× the tokens a second, if a step took no longer with the waiting requests in it."
    )
    return claim, gain.format(factor=f"{1 + waiting / max(running, 1):.1f}")
