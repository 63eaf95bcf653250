"""Findings for causes that have a name, whether they strike in every step or only once."""

from viewer.analysis.findings import sentences
from viewer.analysis.findings.case import UNUSUAL_COST, Case
from viewer.analysis.findings.finding import Finding, Pattern
from viewer.model.accounts import Entry
from viewer.model.causes import Cause
from viewer.support.i18n import _


def garbage_collection(case: Case) -> Finding | None:
    return _of_cause(case, "garbage_collection", _("Python's garbage collector stops the host"), Cause.GC)


def compilation(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.caused_by(Cause.COMPILE), UNUSUAL_COST)):
        return None
    if claim.pattern is Pattern.STALL:
        title = _("The host stalled to compile, which the other steps did not have to do")
    else:
        title = _("The host compiles again and again, so this is not the steady state")
    return case.finding(
        "compilation", title, [sentences.idle(case, claim), sentences.inferred(case, claim)], claim
    )


def copies(case: Case) -> Finding | None:
    return _of_cause(case, "copies", _("The {device} computes nothing while memory is copied"), Cause.COPY)


def structured_output(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.entered(Entry.STRUCTURED_OUTPUT), UNUSUAL_COST)):
        return None
    return case.finding(
        "structured_output",
        _("Structured output is the cost: the {device} waits while the host masks the logits"),
        [sentences.cost(case, claim)],
        claim,
        remedy=_(
            "Ask for structured output (response_format, a schema or forced tool calls) only where it is "
            "needed, and keep schemas simple. Try a newer vllm-ascend, which may apply the mask on the NPU."
        ),
    )


RULES = (garbage_collection, compilation, structured_output, copies)


def _of_cause(case: Case, finding_id: str, title: str, cause: Cause) -> Finding | None:
    if not (claim := case.steady_or_stall(case.caused_by(cause), UNUSUAL_COST)):
        return None
    return case.finding(
        finding_id, title, [sentences.idle(case, claim), sentences.inferred(case, claim)], claim
    )
