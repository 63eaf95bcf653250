"""Findings about the requests that the server was given, and how it batched them."""

import numpy as np

from viewer.analysis.findings.case import USUAL_COST, Case, gain_sentence
from viewer.analysis.findings.finding import Finding
from viewer.analysis.findings.remedies import choose_remedy
from viewer.analysis.findings.server import Server
from viewer.analysis.lookup import longest_of, named, time_of
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import time_in_phase
from viewer.analysis.steps.statistics import step_span, typical_row
from viewer.analysis.totals import window_in
from viewer.model.arrays import NONE, Span
from viewer.model.causes import Cause, Phase, StepKind
from viewer.model.intervals import Intervals
from viewer.model.record import CaptureRecord
from viewer.model.slices import LaneKind
from viewer.releases.vocabulary import DUMMY_BATCH
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import format_count, format_duration, format_share

SMALL_BATCH = 4
SMALLEST_CHUNK = 128
FULL_KV_CACHE = 0.9


def waiting(case: Case) -> Finding | None:
    if case.waiting_ns < USUAL_COST * case.totals.window_ns:
        return None
    mask = case.caused_by(Cause.WAITING_FOR_WORK)
    finding_id, title, evidence, cost = _explain_waiting(
        case.pieces.time.where(mask), case.totals.window_ns, case.profile.record
    )
    serving = _("While it was serving, operators ran for {share}.").format(
        share=format_share(case.totals.serving_share)
    )
    evidence = [*evidence, serving, case.inferred_sentence(mask)]
    return case.finding(
        finding_id, title, evidence, cost, case.gap_span(case.largest_gap(mask)), of_window=True
    )


def dummy_batches(case: Case) -> Finding | None:
    profile, slices = case.profile, case.profile.rank.slices
    frames = time_of(slices, named(slices, DUMMY_BATCH, LaneKind.PYTHON, thread=profile.main_thread))
    if not len(frames) or (window := window_in(profile, case.span)) is None:
        return None
    # The device can still be at work on a batch that the host has left.
    tasks = profile.rank.tasks.slice[frames.contains(profile.chains.issued)]
    runs = frames.union(time_of(slices, tasks)).clipped(window)
    if not case.matters(runs.total, USUAL_COST):
        return None
    title = _("This rank runs dummy batches: it has no request, but must keep step with the other ranks")
    evidence = [_no_request(runs, window.length)]
    return case.finding("dummy_batches", title, evidence, runs.total, longest_of(runs))


def batch_size(case: Case) -> Finding | None:
    decode = case.steps_of(StepKind.DECODE)
    if not len(decode):
        return None
    span = step_span(case.profile, typical_row(decode))
    record, limit = case.profile.record, case.server.number("--max-num-seqs")
    samples = [sample for sample in record.metrics if sample.running] if record else []
    most = max((int(sample.running or 0) for sample in samples), default=0)
    queued = [
        sample.waiting
        for sample in samples
        if sample.waiting
        and sample.running == (limit or most)
        and (sample.kv_cache_usage or 0) < FULL_KV_CACHE
    ]
    if 2 * len(queued) > len(samples):
        queue = float(np.mean(queued))
        evidence = _(
            "{running} requests ran at once while {waiting} more waited, with KV cache to spare."
        ).format(running=format_count(most), waiting=format_count(round(queue)))
        # Had they all run together, at no extra cost a step, this part of the decode time would go.
        cost = decode["wall_ns"].sum() * queue / (most + queue)
        title = _("Requests queue because the batch is at its limit")
        return case.finding("batch_limit", title, [evidence], cost, span, limit=2 * (most + round(queue)))
    requests = decode.loc[decode["requests"] != NONE, "requests"]
    if not len(requests) or requests.median() > SMALL_BATCH:
        return None
    evidence = _("The typical decode step has a batch size of {count}.").format(count=int(requests.median()))
    return case.finding("small_batches", _("Batches are small"), [evidence], 0, span, alarm=False)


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
    in_a_row = full & (np.append(full[1:], False) | np.append(False, full[:-1]))
    chunks = steps[in_a_row]
    if budget < SMALLEST_CHUNK or not case.matters(chunks["wall_ns"].sum(), USUAL_COST):
        return None
    evidence = _(
        "{count} prefill steps followed one another at the limit of {tokens} tokens, {time} each."
    ).format(
        count=format_count(len(chunks)),
        tokens=format_count(budget),
        time=format_duration(chunks["wall_ns"].median()),
    )
    return case.finding(
        "chunked_prefill",
        _("Long prompts are prefilled in many chunks"),
        [evidence, "" if known else _("This is inferred from the nearest evidence.")],
        chunks["wall_ns"].sum(),
        step_span(case.profile, typical_row(chunks)),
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
    cost = case.steps_of(StepKind.PREFILL)["wall_ns"].sum()
    return case.finding("preemptions", title, [evidence], cost, None, alarm=bool(cost))


RULES = (waiting, dummy_batches, batch_size, chunked_prefill, preemptions)


def host_only_findings(profile: Profile, span: Span | None) -> list[Finding]:
    extent = span or profile.rank.slices.extent
    if extent is None or len(profile.rank.kernels):
        return []
    server, found = Server.of(profile), []
    waits = time_in_phase(profile.phases, Phase.WAITING_FOR_WORK).clipped(extent)
    if len(waits) and waits.total >= USUAL_COST * extent.length:
        finding_id, title, evidence, cost = _explain_waiting(waits, extent.length, profile.record)
        gain, remedy = gain_sentence(cost, extent.length), choose_remedy(finding_id, server)
        found.append(
            Finding(
                finding_id, title, join_sentences(evidence), gain, remedy.text, "", cost, longest_of(waits)
            )
        )
    title = _("Device data is missing, so idle time cannot be measured")
    missing = _("The trace holds the host's events and no kernel.")
    remedy = choose_remedy("device_data_missing", server)
    return [*found, Finding("device_data_missing", title, missing, "", remedy.text, alarm=False)]


def _no_request(waits: Intervals, whole_ns: int) -> str:
    return _("The engine had no request for {time}, which is {share} of the time.").format(
        time=format_duration(waits.total), share=format_share(waits.total / whole_ns)
    )


def _explain_waiting(
    waits: Intervals, whole_ns: int, record: CaptureRecord | None
) -> tuple[str, str, list[str], int]:
    waited = _no_request(waits, whole_ns)
    held = _time_with_requests_in_flight(waits, record) if record else 0
    if 2 * held < waits.total:
        return (
            "waiting_for_requests",
            _("The server is under-loaded: it waited for requests"),
            [waited],
            waits.total,
        )
    in_flight = _("For {time} of that, requests had been sent and had not reached the engine.").format(
        time=format_duration(held)
    )
    title = _("Requests are held up in the frontend, by media preprocessing or tokenising")
    return "frontend", title, [waited, in_flight], held


def _time_with_requests_in_flight(waits: Intervals, record: CaptureRecord) -> int:
    offset = record.clock_offset_ns
    answered = [(r.sent_ns, r.first_token_ns) for r in record.requests if r.first_token_ns]
    if answered and (offset is not None or not record.metrics):
        sent, first_token = np.array(answered, np.int64).T + (offset or 0)
        return waits.intersection(Intervals.merged(sent, first_token)).total
    # Without a common clock, go by how often the server's own gauges missed requests of ours.
    starved = [s for s in record.metrics if s.running == 0 and not s.waiting and s.in_flight is not None]
    return waits.total * sum(bool(s.in_flight) for s in starved) // len(starved) if starved else 0
