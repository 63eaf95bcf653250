"""Findings for a rank that waits for others: ranks, pipeline stages, and whatever holds its KV cache."""

from viewer.analysis.findings import sentences
from viewer.analysis.findings.case import LARGE_COST, UNUSUAL_COST, USUAL_COST, Case, Claim
from viewer.analysis.findings.finding import Finding, Pattern
from viewer.analysis.ledger.device import is_collective, is_named
from viewer.analysis.lookup import matching
from viewer.model.accounts import Entry
from viewer.model.arrays import Bools
from viewer.releases import vocabulary
from viewer.support.i18n import _
from viewer.support.units import MS, format_count, format_duration, format_share

LONGEST_PLAIN_TRANSFER = 20 * MS  # a gigabyte would have crossed the link by then


def late_peer(case: Case) -> Finding | None:
    """Only information: the job's `late_rank` is the alarm for this time."""
    if case.left(rows := case.entered(Entry.LATE_RANK)) < UNUSUAL_COST * case.serving_ns:
        return None
    is_a_stall = 2 * case.left(rows & case.ledger.stall) > case.left(rows)
    claim = case.claim(rows, Pattern.STALL if is_a_stall else Pattern.STEADY)
    title = _("This rank waits for a late rank")
    remedy = _("Nothing needs changing on this rank. The findings across ranks name the late one.")
    return case.finding("late_peer", title, [sentences.cost(case, claim)], claim, alarm=False, remedy=remedy)


def agreement(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.entered(Entry.AGREEMENT), UNUSUAL_COST)):
        return None
    if case.profile.is_vllm:
        title = _("This rank waits for the other data-parallel ranks before each step")
        how = _(
            "The ranks agree on the batch through their hosts, so each waits there for the last to arrive."
        )
    else:
        title = _("This rank waits for other ranks in a collective between their hosts")
        how = ""
    remedy = _(
        "Open all ranks together to find the one that arrives last. If they all wait alike, check the "
        "network interface that Gloo uses (GLOO_SOCKET_IFNAME)."
    )
    return _waiting_host(case, "rank_agreement", title, how, claim, remedy)


def pipeline(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.entered(Entry.PIPELINE), USUAL_COST)):
        return None
    title = _("This rank waits for the other pipeline stages")
    how = _("A request's next token cannot start before the last stage has ended.")
    remedy = _(
        "Run at least as many requests at once as there are stages, so that the stages overlap, or use fewer "
        "stages. Open the ranks of all stages to see which is the slowest."
    )
    return _waiting_host(case, "pipeline_wait", title, how, claim, remedy)


def kv_transfer(case: Case) -> Finding | None:
    if case.left(rows := case.entered(Entry.KV_TRANSFER)) < USUAL_COST * case.window_ns:
        return None
    claim = case.claim(rows)
    evidence = _(
        "For {time} ({share} of the time) a request was open, but the engine could not run the model on it."
    ).format(time=format_duration(claim.ns), share=format_share(claim.ns / case.window_ns))
    return case.finding(
        "kv_transfer",
        _("This node waits for the KV transfer from the prefill node"),
        [evidence, sentences.inferred(case, claim)],
        claim,
        remedy=_(
            "Capture the prefill node at the same time. If it is busy, add prefill capacity; if not, check "
            "the KV connector's log and the link between the nodes."
        ),
    )


def kv_connector(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.entered(Entry.KV_CONNECTOR), UNUSUAL_COST)):
        return None
    title = _("The step waits for the KV connector to save or load the cache")
    remedy = _(
        "Check the speed of the connector's store and of the link to it. If the connector can save and load "
        "asynchronously or layer by layer, turn that on."
    )
    return _waiting_host(case, "kv_connector", title, "", claim, remedy)


def exposed_communication(case: Case) -> Finding | None:
    rows, waits = case.entered(Entry.COLLECTIVE, Entry.COLLECTIVE_WAIT), case.entered(Entry.COLLECTIVE_WAIT)
    if not (claim := case.steady_or_stall(rows & ~case.hidden_waits, USUAL_COST)):
        return None
    calls = sentences.kernels_during(case, claim, is_collective(case.kernels))
    waited = case.left(claim.rows & waits)
    between_stages = calls["duration_ns"][matching(calls.texts("type"), vocabulary.POINT_TO_POINT)].sum()
    evidence = [
        _("For {time} ({share} of the window) a collective ran and nothing was computed.").format(
            time=format_duration(claim.ns), share=format_share(claim.ns / case.window_ns)
        ),
        sentences.largest_types(calls),
    ]
    title, remedy = _("The {device} waits in communication that no computing hides"), ""
    if 2 * between_stages > claim.ns:
        title = _("The {device} waits in sends and receives, most likely for other pipeline stages")
        remedy = _(
            "Open the ranks of all stages to see which is the slowest, and share the layers out evenly."
        )
    elif 2 * waited > claim.ns:
        title = _("The {device} waits in collectives for another rank that arrives late")
        if _is_measured(case, claim.rows & waits):
            text = _("{time} of that passed before the last rank arrived.")
        else:
            text = _("{time} of that is far beyond what moving the data takes, and so is waiting (inferred).")
        evidence.append(text.format(time=format_duration(waited)))
        remedy = _find_the_late(case, claim.rows & waits)
    elif (longest := calls["duration_ns"].max(initial=0)) > max(claim.ns / 2, LONGEST_PLAIN_TRANSFER):
        text = _("One call takes {time} of that, which is more likely a wait than a transfer (inferred).")
        evidence.append(text.format(time=format_duration(longest)))
        remedy = _(
            "Open all ranks together to find the one that arrives last. Level1 records the transfer time."
        )
    alarm = not case.is_excerpt or claim.ns >= LARGE_COST * case.window_ns
    if not alarm:
        remedy = _("Capture several whole steps on all ranks before changing anything.")
    span, index = sentences.longest_kernel(case, calls)
    evidence.append(sentences.too_short(case))
    return case.finding(
        "exposed_communication", title, evidence, claim, span, index=index, alarm=alarm, remedy=remedy
    )


def moe_wait(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.entered(Entry.EXCHANGE_WAIT), UNUSUAL_COST)):
        return None
    waits = sentences.kernels_during(case, claim, is_named(case.kernels, vocabulary.MOE_EXCHANGE))
    evidence = _(
        "The vendor counts these kernels as computing, but {time} is beyond what their like take, and most "
        "likely waiting (inferred). Calls that waited: {count}. The longest wait: {longest}."
    ).format(
        time=format_duration(claim.ns),
        count=format_count(len(waits)),
        longest=format_duration(waits["duration_ns"].max(initial=0)),
    )
    title = _("The {device} waits for other ranks inside its MoE kernels")
    span, index = sentences.longest_kernel(case, waits)
    told, remedy = [evidence, sentences.too_short(case)], ""
    if _is_measured(case, claim.rows) and not case.server.signs.waits_in_few_decode_steps:
        remedy = _find_the_late(case, claim.rows)
    return case.finding("moe_wait", title, told, claim, span, index=index, remedy=remedy)


RULES = (late_peer, agreement, pipeline, kv_transfer, kv_connector, exposed_communication, moe_wait)


def _is_measured(case: Case, waits: Bools) -> bool:
    return 2 * case.left(waits & case.ledger.inferred) < case.left(waits)


def _find_the_late(case: Case, waits: Bools) -> str:
    if _is_measured(case, waits):
        return _("See which ranks come last, and compare their operators and hosts with those of the others.")
    return _(
        "Open all ranks together to find the one that arrives last: its host or its share of the work is "
        "the limit."
    )


def _waiting_host(case: Case, finding_id: str, title: str, how: str, claim: Claim, remedy: str) -> Finding:
    function = sentences.function_in(case, claim.rows) if case.profile.rank.info.with_stack else ""
    evidence = [
        how,
        sentences.cost(case, claim),
        sentences.host_in(function),
        sentences.inferred(case, claim),
    ]
    return case.finding(finding_id, title, evidence, claim, remedy=remedy, function=function)
