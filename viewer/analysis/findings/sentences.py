"""The pieces of evidence that several rules give. Each is "" where there is nothing to say."""

from itertools import islice

import numpy as np

from viewer.analysis.findings.case import FEWEST_STEPS_TO_GENERALISE, Case, Claim
from viewer.analysis.findings.finding import Pattern
from viewer.analysis.idle.stacks import function_at
from viewer.analysis.lookup import longest_of, matching, totals_by
from viewer.model.arrays import NONE, Bools, Span
from viewer.model.groups import sum_per_group
from viewer.model.rows import Rows
from viewer.releases import vocabulary
from viewer.releases.vocabulary import is_frame, is_own_code, short_function
from viewer.support.i18n import _, ngettext
from viewer.support.prose import shortened
from viewer.support.units import format_count, format_duration, format_share

_TYPES_LISTED = 3


def cost(case: Case, claim: Claim) -> str:
    """A steady cost by the step or by the gap, and a stall by its time and length."""
    if claim.pattern is Pattern.STALL:
        return stalled(case, claim)
    values = {"time": format_duration(claim.ns), "share": format_share(claim.ns / case.window_ns)}
    if len(case.steps) < FEWEST_STEPS_TO_GENERALISE:
        return _("That costs {time}, which is {share} of the window.").format(**values)
    text = _("That costs {time} ({share} of the window), or {mean} a step.")
    return text.format(mean=format_duration(claim.ns / len(case.steps)), **values)


def idle(case: Case, claim: Claim) -> str:
    if claim.pattern is Pattern.STALL:
        return stalled(case, claim)
    count = gap_count(case, claim.rows)
    return ngettext(
        "That leaves the {device} idle for {time} ({share} of the window) in {count} gap.",
        "That leaves the {device} idle for {time} ({share} of the window) in {count} gaps, {mean} each.",
        count,
    ).format(
        device=case.device,
        time=format_duration(claim.ns),
        share=format_share(claim.ns / case.window_ns),
        count=format_count(count),
        mean=format_duration(claim.ns / max(count, 1)),
    )


def stalled(case: Case, claim: Claim) -> str:
    time = case.time(claim.rows)
    longest = longest_of(time)
    values = {"length": format_duration(longest.length), "when": when(case, longest)}
    if longest.length > 0.95 * claim.ns:
        return _("It lasted {length}, {when}.").format(**values)
    text = _("It adds up to {time}. The longest stretch lasted {length}, {when}.")
    return text.format(time=format_duration(claim.ns), **values)


def when(case: Case, span: Span) -> str:
    """Steps count from 1 here, as they do on the screen."""
    time, step = format_duration(span.start - case.profile.origin_ns), step_at(case, span)
    if step == NONE:
        return _("at {time} into the capture").format(time=time)
    return _("at {time} into the capture, in step {step}").format(time=time, step=format_count(step + 1))


def step_at(case: Case, span: Span) -> int:
    steps, middle = case.profile.steps, span.start + span.length // 2
    rows = np.flatnonzero((steps["start_ns"] <= middle) & (steps["end_ns"] > middle))
    return int(rows[0]) if len(rows) else NONE


def gap_count(case: Case, rows: Bools) -> int:
    return int(np.count_nonzero(np.diff(case.ledger.gap[rows], prepend=NONE)))


def culprit_of(case: Case, rows: Bools) -> str:
    """The function that fills most of the gaps in which these rows lie."""
    rows, culprit = rows & (case.ledger.gap != NONE), case.profile.gaps.texts("culprit")
    gap, length = case.ledger.gap[rows], case.lengths[rows]
    # A gap can begin with the wait for the engine, which is then not what these rows ask about.
    is_another = case.claimed_gaps() | matching(culprit, vocabulary.WAITING_FUNCTION)
    own = length * ~is_another[gap]
    time = sum_per_group(culprit.codes[gap], own * (culprit[gap] != ""), len(culprit.names))
    if not time.any() or 2 * own.sum() < length.sum():
        return ""
    function = culprit.names[int(time.argmax())]
    # Without stacks most host code leaves no mark, and the operator after it would take the blame.
    return function if is_frame(function) or 2 * own_idle(case, function) >= time.sum() else ""


def is_particular(function: str) -> bool:
    """Whether it does one thing, unlike a frame that stands for a whole part of the step."""
    return is_own_code(function) and not vocabulary.ORDINARY_FUNCTION.search(function)


def own_idle(case: Case, function: str) -> int:
    return int(case.functions["idle_ns"][case.functions["name"] == function].sum())


def culprit(function: str) -> str:
    return _naming(_("The function with the most of this time is {function}."), function)


def _naming(text: str, function: str) -> str:
    """One of vLLM's scopes is no function, and tells only the phase."""
    is_a_phase = any(scope.search(function) for scope in vocabulary.PHASE_SCOPES.values())
    return text.format(function=short_function(function)) if function and not is_a_phase else ""


def function_in(case: Case, rows: Bools) -> str:
    """What the issuing thread was in halfway through the longest stretch of these rows."""
    span, gap = longest_of(case.time(rows)), case.largest_gap(rows)
    thread = case.profile.main_thread if gap == NONE else int(case.profile.gaps["thread"][gap])
    return (
        function_at(case.profile.rank.slices, thread, span.start + span.length // 2) if thread != NONE else ""
    )


def host_in(function: str) -> str:
    return _naming(_("The host was in {function}."), function)


def inferred(case: Case, claim: Claim) -> str:
    mostly = 2 * case.left(claim.rows & case.ledger.inferred) > case.left(claim.rows)
    return _("This is inferred from the nearest evidence.") if mostly else ""


def too_short(case: Case) -> str:
    if len(case.profile.steps) >= FEWEST_STEPS_TO_GENERALISE:
        return ""
    return _("The capture does not show enough steps to tell whether this is usual.")


def kernels_during(case: Case, claim: Claim, chosen: Bools | slice = slice(None)) -> Rows:
    """The kernels that ran in a claim's time, each with the part of its duration that lies in it."""
    kernels = case.kernels[chosen]
    start = kernels["start_ns"]
    inside = case.time(claim.rows).covered(start, start + kernels["duration_ns"])
    return kernels.assign(duration_ns=inside)[inside > 0]


def time_by_type(kernels: Rows) -> dict[str, int]:
    return totals_by(kernels.texts("type"), kernels["duration_ns"])


def largest_types(kernels: Rows) -> str:
    largest = islice(time_by_type(kernels).items(), _TYPES_LISTED)
    listed = _(", ").join(f"{shortened(name)} {format_duration(time)}" for name, time in largest)
    return _("The largest: {operators}.").format(operators=listed) if listed else ""


def longest_kernel(case: Case, kernels: Rows) -> tuple[Span | None, int]:
    if not len(kernels):
        return None, NONE
    index = int(kernels["slice"][kernels["duration_ns"].argmax()])
    return case.profile.rank.slices.span_of(index), index
