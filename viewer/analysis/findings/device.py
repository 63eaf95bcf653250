"""Findings about what the device did while it was not idle. Work that runs beside the model costs nothing."""

from viewer.analysis.findings import sentences
from viewer.analysis.findings.case import UNUSUAL_COST, Case, Claim
from viewer.analysis.findings.finding import Finding, Pattern
from viewer.analysis.ledger.device import drives_collective, is_collective
from viewer.analysis.lookup import matching
from viewer.model.accounts import Entry
from viewer.model.arrays import Bools
from viewer.releases import vocabulary
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import format_count, format_duration, format_share

SAMPLING_COST = 0.15


def ai_cpu(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.entered(Entry.AI_CPU), UNUSUAL_COST)):
        return None
    chosen = (case.kernels.texts("core") == vocabulary.AI_CPU_CORE) & ~drives_collective(case.kernels)
    title = _("Some operators run on the slow AI CPU, not on the AI Core")
    return _costly_kernels(case, "ai_cpu", title, claim, chosen)


def format_conversion(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.entered(Entry.CONVERSION), UNUSUAL_COST)):
        return None
    chosen = matching(case.kernels.texts("type"), vocabulary.FORMAT_CONVERSION)
    return _costly_kernels(
        case, "format_conversion", _("Time goes into converting formats and types"), claim, chosen
    )


def sampling(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.entered(Entry.SAMPLING), SAMPLING_COST)):
        return None
    title = _("Sampling takes {share} of the time, and none of that runs the model").format(
        share=format_share(min(claim.ns / case.steady_ns, 1))
    )
    remedy = _(
        "Use the sampling parameters only where they matter: top_k, top_p, penalties and logprobs each work "
        "through the whole vocabulary for every request. The model's generation_config.json may set them "
        "too. A newer vllm-ascend may have a quicker sampler."
    )
    return _costly_kernels(case, "sampling", title, claim, ~is_collective(case.kernels), remedy)


RULES = (ai_cpu, format_conversion, sampling)


def _costly_kernels(
    case: Case, finding_id: str, title: str, claim: Claim, chosen: Bools, remedy: str = ""
) -> Finding:
    kernels = sentences.kernels_during(case, claim, chosen)
    evidence = _(
        "These kernels take {time} in which nothing else is computed; their count is {count}."
    ).format(time=format_duration(claim.ns), count=format_count(len(kernels)))
    span, index = sentences.longest_kernel(case, kernels)
    if claim.pattern is Pattern.STALL:
        named = "" if finding_id == "sampling" else _("In those steps: {title}.").format(title=title)
        title = _("A stall of {time} lies in kernels that the typical step hardly runs").format(
            time=format_duration(claim.ns)
        )
        evidence = join_sentences([named, sentences.stalled(case, claim)])
        remedy = _(
            "An operator may be loaded at its first use, so warm up with the same requests. If it happens "
            "again, find the requests that need this operator, for instance by their sampling parameters."
        )
    return case.finding(
        finding_id,
        title,
        [evidence, sentences.largest_types(kernels)],
        claim,
        span,
        index=index,
        remedy=remedy,
    )
