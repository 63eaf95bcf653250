"""Findings for the time in which the engine gave this rank no request to work on."""

import numpy as np

from viewer.analysis.findings import sentences
from viewer.analysis.findings.case import UNUSUAL_COST, USUAL_COST, Case, Claim
from viewer.analysis.findings.finding import Finding
from viewer.analysis.ledger.stalls import SHORTEST_STALL
from viewer.analysis.lookup import longest_of
from viewer.analysis.totals import totals
from viewer.model.accounts import Account, Entry
from viewer.model.slices import LaneKind
from viewer.support.i18n import _, ngettext
from viewer.support.prose import join_sentences
from viewer.support.units import format_count, format_duration, format_share


def engine_pause(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.entered(Entry.ENGINE_PAUSE), UNUSUAL_COST)):
        return None
    pauses = case.time(claim.rows)
    longest = longest_of(pauses)
    count = max(int((pauses.end - pauses.start >= SHORTEST_STALL).sum()), 1)
    evidence = ngettext(
        "This rank was given no step for {length}, {when}.",
        "This rank was given no step {count} times, for {time} in all. The longest pause lasted {length}, "
        "{when}.",
        count,
    ).format(
        count=format_count(count),
        time=format_duration(claim.ns),
        length=format_duration(longest.length),
        when=sentences.when(case, longest),
    )
    remedy = _(
        "The cause lies in the engine's own process, which this trace does not show. Watch it with "
        "py-spy during a pause. Garbage collection, compiling a grammar, a KV connector's lookups and a "
        "container's CPU limit can each freeze it."
    )
    if (case.server.tensor_parallel or 1) > 1 or case.entered(Entry.COLLECTIVE).any():
        other = _("The engine also waits for a worker that has stalled, which shows in that rank's stacks.")
        remedy = join_sentences([remedy, other])
    title = _("The engine pauses while requests are running")
    return case.finding(
        "engine_pause", title, [evidence, _running(case, claim)], claim, longest, remedy=remedy
    )


def frontend(case: Case) -> Finding | None:
    if not (claim := _of_the_window(case, Entry.FRONTEND)):
        return None
    record = case.profile.record
    if case.profile.rank.slices.lanes_of(LaneKind.FRONTEND) and not (record and record.requests):
        text = _("For {time} ({share} of the time) the engine waited while the API server prepared requests.")
    else:
        text = _("For {time} ({share} of the time) requests had been sent and had not reached the engine.")
    evidence = [_filled(text, case, claim), _while_serving(case), sentences.inferred(case, claim)]
    title = _("Requests are held up in the frontend, by media preprocessing or tokenising")
    return case.finding("frontend", title, evidence, claim)


def waiting(case: Case) -> Finding | None:
    if not (claim := _of_the_window(case, Entry.NO_REQUEST)):
        return None
    record = case.profile.record
    unwitnessed = not (record and record.requests) and not case.profile.rank.slices.lanes_of(
        LaneKind.FRONTEND
    )
    if unwitnessed and case.server.kv_role == "kv_consumer" and case.profile.step_evidence == "kernels":
        return _waiting_decode_node(case, claim)
    evidence = [
        _filled(_("The engine had no request for {time}, which is {share} of the time."), case, claim),
        _while_serving(case),
        sentences.inferred(case, claim),
        _("Whether requests were held up before they reached the engine is not recorded.")
        if unwitnessed
        else "",
    ]
    title = _("The server is under-loaded: it waited for requests")
    return case.finding("waiting_for_requests", title, evidence, claim)


def _waiting_decode_node(case: Case, claim: Claim) -> Finding:
    """Only frames and scopes show the empty steps that an engine runs while a cache is on its way."""
    return case.finding(
        "kv_transfer",
        _("This node waits for the prefill node: for a KV transfer, or for its next request"),
        [_filled(_("It ran no step for {time}, which is {share} of the time."), case, claim)],
        claim,
        remedy=_(
            "Capture with stacks to tell which, and capture the prefill node at the same time. If that node "
            "is busy, add prefill capacity; if not, check the load and the KV connector's log."
        ),
    )


def dummy_batches(case: Case) -> Finding | None:
    if not (claim := _of_the_window(case, Entry.DUMMY_BATCH)):
        return None
    text = _("For {time} ({share} of the time) it ran the model on dummy input and sampled nothing.")
    title = _("This rank has no request, and runs dummy batches to keep step with the other ranks")
    return case.finding(
        "dummy_batches", title, [_filled(text, case, claim)], claim, longest_of(case.time(claim.rows))
    )


RULES = (engine_pause, frontend, waiting, dummy_batches)


def _of_the_window(case: Case, entry: Entry) -> Claim | None:
    rows = case.entered(entry)
    return case.claim(rows) if case.left(rows) >= USUAL_COST * case.window_ns else None


def _filled(text: str, case: Case, claim: Claim) -> str:
    return text.format(time=format_duration(claim.ns), share=format_share(claim.ns / case.window_ns))


def _while_serving(case: Case) -> str:
    if totals(case.profile, case.span) is None:
        return ""
    working = case.left(case.in_account(Account.USEFUL) | case.entered(Entry.CONVERSION, Entry.AI_CPU))
    return _("While it was serving, operators ran for {share}.").format(
        share=format_share(working / case.serving_ns)
    )


def _running(case: Case, claim: Claim) -> str:
    record = case.profile.record
    counts = [sample.running for sample in record.metrics if sample.running] if record else []
    if counts:
        text = _("Requests were running all the while: /metrics shows {count}.")
        return text.format(count=format_count(round(np.median(counts))))
    if record and record.requests:
        return _("Requests were running all the while: the client was waiting for their next tokens.")
    return _("Decoding went on afterwards, so requests were running all the while (inferred).")
