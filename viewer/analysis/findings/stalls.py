"""The finding for stalls that no named cause explains: when, how long, and what was seen there."""

import numpy as np

from viewer.analysis.findings import sentences
from viewer.analysis.findings.case import FEWEST_STEPS_TO_GENERALISE, UNUSUAL_COST, Case, Claim
from viewer.analysis.findings.finding import Finding, Pattern
from viewer.analysis.findings.remedies import choose_remedy
from viewer.analysis.ledger.stalls import ALWAYS_A_STALL, SIDE_WORK
from viewer.analysis.lookup import longest_of
from viewer.analysis.steps.statistics import step_span
from viewer.model.accounts import Account
from viewer.model.arrays import NONE, Bools, Span, median
from viewer.model.causes import CAUSES, PHASES, Cause, Phase
from viewer.model.groups import sum_per_group
from viewer.model.slices import LaneKind
from viewer.releases import vocabulary
from viewer.support.i18n import _, ngettext
from viewer.support.prose import shortened
from viewer.support.units import format_count, format_duration

# A stall is one stretch if that makes up this much of it. Otherwise a whole step was slow.
ONE_STRETCH = 0.8
EVEN_PACE = 0.3  # the most by which the times between regular stalls differ


def stall(case: Case) -> Finding | None:
    claim = case.claim(case.ledger.stall & ~case.entered(*SIDE_WORK), Pattern.STALL)
    if not claim.ns:
        return None
    places = _places(case, claim)
    span, lost = max(places, key=lambda place: place[1])
    alarm = claim.ns >= UNUSUAL_COST * case.serving_ns
    if not alarm and lost < ALWAYS_A_STALL:
        return None
    rows = claim.rows & (case.ledger.edges[1:] > span.start) & (case.ledger.edges[:-1] < span.end)
    longest = longest_of(case.time(rows))
    is_one_stretch = longest.length >= ONE_STRETCH * lost
    function = sentences.function_in(case, rows) if is_one_stretch else sentences.culprit_of(case, rows)
    gap_span, index = case.place(rows)
    rebuilt = _triton_kernel(case, rows, index) if is_one_stretch else ""
    evidence = [
        _how_long(case, places, longest, lost, is_one_stretch),
        _beside_typical(case, span),
        _rhythm(places),
        _where(case, rows),
        sentences.host_in(function) if is_one_stretch else sentences.culprit(function),
        rebuilt,
        sentences.too_short(case),
    ]
    if _is_warm_up(case, places) and 2 * case.left(rows & case.in_phase(Phase.SCHEDULE)) < case.left(rows):
        finding_id = "warm_up"
        title = _("The capture begins with a warm-up, which lost {time}").format(
            time=format_duration(claim.ns)
        )
        remedy = _(
            "Send the same kind of request a few times before capturing, and judge by the later steps."
        )
    else:
        finding_id, remedy = "stall", _remedy(case, bool(rebuilt), len(places) >= FEWEST_STEPS_TO_GENERALISE)
        title = ngettext(
            "One stall of {time} held up the {{device}}",
            "{count} stalls held up the {{device}} for {time} in all",
            len(places),
        ).format(count=format_count(len(places)), time=format_duration(claim.ns))
    place = gap_span if is_one_stretch else span
    return case.finding(
        finding_id, title, evidence, claim, place, index=index, alarm=alarm, remedy=remedy, function=function
    )


def _places(case: Case, claim: Claim) -> list[tuple[Span, int]]:
    """Each stall with the time that it lost. All that one step lost is one stall."""
    time, steps = case.time(claim.rows), case.profile.steps
    middle, length = time.start + (time.end - time.start) // 2, time.end - time.start
    step = np.searchsorted(steps["start_ns"], middle, side="right") - 1
    in_step = np.append(steps["end_ns"], NONE)[step] > middle
    if len(steps) < 2:
        in_step[:] = False
    by_step = sum_per_group(step[in_step], length[in_step], len(steps))
    alone = time.where(~in_step)
    return [
        *((step_span(case.profile, int(row)), int(by_step[row])) for row in np.flatnonzero(by_step)),
        *((Span(a, b), b - a) for a, b in zip(alone.start.tolist(), alone.end.tolist(), strict=True)),
    ]


def _how_long(
    case: Case, places: list[tuple[Span, int]], longest: Span, lost: int, is_one_stretch: bool
) -> str:
    values = {"device": case.device, "when": sentences.when(case, longest), "lost": format_duration(lost)}
    if not is_one_stretch:
        text = _("The {device} lost {lost} in several gaps, of up to {longest}, {when}.")
        return text.format(longest=format_duration(longest.length), **values)
    if len(places) > 1:
        return _("In the longest, the {device} did no work for {lost}, {when}.").format(**values)
    return _("The {device} did no work for {lost}, {when}.").format(**values)


def _beside_typical(case: Case, span: Span) -> str:
    steps, row = case.profile.steps, sentences.step_at(case, span)
    if row == NONE or len(alike := steps.having(kind=steps.texts("kind")[row])) < FEWEST_STEPS_TO_GENERALISE:
        return ""
    return _("That step took {wall}, where a typical one of its kind takes {typical}.").format(
        wall=format_duration(steps["wall_ns"][row]), typical=format_duration(median(alike["wall_ns"]))
    )


def _rhythm(places: list[tuple[Span, int]]) -> str:
    """Stalls at an even pace point to a timer, or to a count that fills up."""
    apart = np.diff(sorted(span.start for span, _lost in places))
    if len(apart) < FEWEST_STEPS_TO_GENERALISE or np.ptp(apart) > EVEN_PACE * np.median(apart):
        return ""
    return _("They come regularly, every {time}.").format(time=format_duration(float(np.median(apart))))


def _where(case: Case, rows: Bools) -> str:
    if 2 * case.left(rows & case.in_account(Account.WAITING)) > case.left(rows):
        return _("It was waiting for a peer, so the cause lies elsewhere.")
    ledger, row = case.ledger, int((case.lengths * rows).argmax())
    if ledger.cause[row] in (NONE, Cause.UNKNOWN.code):
        return ""
    cause, phase = CAUSES[ledger.cause[row]], PHASES[ledger.phase[row]]
    if phase is Phase.OTHER or cause is Cause.DEVICE_WAIT:
        return _("Cause: {cause}.").format(cause=cause.label)
    return _("Cause: {cause}. Phase: {phase}.").format(cause=cause.label, phase=phase.label)


def _triton_kernel(case: Case, rows: Bools, next_task: int) -> str:
    name = case.profile.rank.slices.name_of(next_task) if next_task != NONE else ""
    on_the_host = 2 * case.left(rows & case.caused_by(Cause.HOST, Cause.LAUNCH)) > case.left(rows)
    if not on_the_host or not vocabulary.TRITON_KERNEL.search(name) or case.profile.rank.info.with_stack:
        return ""
    text = _(
        "The next kernel, {name}, looks like a Triton kernel that was being built for a new shape (inferred)."
    )
    return text.format(name=shortened(name))


def _is_warm_up(case: Case, places: list[tuple[Span, int]]) -> bool:
    """Most of the time was lost in the capture's first steps, each the first of its kind."""
    steps = case.profile.steps
    if len(steps) < FEWEST_STEPS_TO_GENERALISE:
        return False
    opening = steps[:FEWEST_STEPS_TO_GENERALISE]
    firsts = opening[opening.groups("kind").first]
    early = sum(lost for span, lost in places if span.start in set(firsts["start_ns"]))
    return early >= ONE_STRETCH * sum(lost for _span, lost in places)


def _remedy(case: Case, rebuilt: bool, recurs: bool) -> str:
    if rebuilt:
        return _(
            "Warm the server up with the batch sizes that it will meet, and keep Triton's cache "
            "(TRITON_CACHE_DIR) between restarts. If it happens again, capture with stacks to confirm the "
            "cause."
        )
    if not case.profile.rank.slices.has_lane(LaneKind.FRAMEWORK) and not case.has_stacks:
        return choose_remedy("unexplained", case.server).text
    if recurs and case.has_stacks:
        return _("Open the stalls on the timeline, and read what their stacks have in common.")
    if recurs:
        return _("Capture with stacks, to see what the host is working on or waiting for there.")
    if case.has_stacks:
        return _(
            "Open the stall on the timeline and read the stack. Capture for longer to see whether it recurs."
        )
    return _("Capture for longer and with stacks, to see whether it recurs and what the host is doing.")
