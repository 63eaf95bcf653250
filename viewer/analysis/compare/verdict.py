"""The comparison in a sentence or two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from viewer.analysis.compare.breakdown import Breakdown
from viewer.analysis.compare.figure import (
    PERCENTILE_FIGURES,
    SERVING_KEYS,
    Figure,
    Outcome,
    Unit,
    format_relative,
)
from viewer.analysis.compare.noise import Change
from viewer.analysis.compare.operators import Status
from viewer.analysis.compare.options import change_text, differing_options, listed_changes
from viewer.analysis.compare.settings import Difference, Group
from viewer.analysis.compare.speculation import is_undecided, verdict_without_acceptance
from viewer.analysis.compare.stalls import Stalls, stalls_differ
from viewer.analysis.compare.work import Work
from viewer.support.i18n import N_, _
from viewer.support.prose import join_sentences
from viewer.support.units import format_duration

# What users feel comes first. Operator share is a means and not an end: a faster kernel lowers it.
_LEADING = (
    "throughput",
    "request_throughput",
    "decode_step",
    "decode_token",
    "step",
    "tpot",
    "e2e",
    "ttft",
    "prefill_step",
    "prefill_token",
)
_OUTPUT_KEYS = ("throughput", "tpot", "e2e")  # these count only tokens that a client got
_JUDGED = (Outcome.BETTER, Outcome.WORSE, Outcome.SAME)
_ANY_FIGURE = N_("“{figure}” went from {before} to {after} ({relative})")
_SENTENCES = {
    Outcome.BETTER: N_("Faster: {change}."),
    Outcome.WORSE: N_("Slower: {change}."),
}
_CLAUSES = {
    "throughput": N_("throughput went from {before} to {after} ({relative})"),
    "ttft": N_("time to first token went from {before} to {after} ({relative})"),
    "tpot": N_("time per output token went from {before} to {after} ({relative})"),
    "e2e": N_("end-to-end latency went from {before} to {after} ({relative})"),
    "decode_step": N_("a decode step went from {before} to {after} ({relative})"),
    "decode_token": N_("decode time per token went from {before} to {after} ({relative})"),
    "prefill_step": N_("a prefill step went from {before} to {after} ({relative})"),
    "prefill_token": N_("prefill time per token went from {before} to {after} ({relative})"),
    "step": N_("a step went from {before} to {after} ({relative})"),
    "serving_share": N_("operator share went from {before} to {after} ({relative})"),
}


@dataclass(frozen=True)
class Circumstances:
    """What the figures must be read with. Each pair is before and after."""

    decode: tuple[Work, Work]
    stalls: tuple[Stalls, Stalls]
    profiled: bool  # whether serving figures come from the very time of a trace, and so hold its stalls


def verdict(
    figures: Mapping[str, Figure], breakdowns: Sequence[Breakdown], context: Circumstances
) -> tuple[Outcome, str]:
    stalls, undecided = context.stalls, is_undecided(*context.decode)
    leading = [figures[key] for key in leading_keys(figures["throughput"].change.difference is not None)]
    stalling = stalls_differ(*stalls)
    if stalling and context.profiled and max(stalls, key=lambda side: side.share).is_one_off:
        leading = [figure for figure in leading if figure.key not in SERVING_KEYS]
    settled = any(figure.key in _OUTPUT_KEYS and figure.outcome in _JUDGED for figure in leading)
    if undecided and not settled and (step := figures["decode_step"]).change.difference is not None:
        outcome, sentence = verdict_without_acceptance(step, clause(step), *context.decode)
    else:
        outcome, sentence = _from_figures(leading) or _without_leading_change(leading, figures, breakdowns)
        if not settled and any(work.acceptance_unknown for work in context.decode):
            caution = _(
                "This takes speculative decoding to accept as many tokens on both sides, which is unknown."
            )
            sentence = join_sentences([sentence, caution])
    if not stalling:
        return outcome, sentence
    if outcome is Outcome.SAME:
        outcome, sentence = Outcome.CHANGED, _("Steady speed is unchanged.")
    apart = _("Apart from the steady steps, there was {before} before, and {after} after.")
    return outcome, join_sentences([sentence, apart.format(before=stalls[0].text, after=stalls[1].text)])


def leading_keys(has_tokens: bool) -> list[str]:
    return [key for key in _LEADING if key != "request_throughput" or not has_tokens]


def changed_options(differences: Sequence[Difference]) -> str:
    """A sentence, or "" where no option or version that bears on speed differs."""
    named = []
    for each in differences:
        if each.group is not Group.MODE:
            sides = [{} if value is None else {each.name: value} for value in (each.before, each.after)]
            named += [change_text(name, *values) for name, values in differing_options(sides).items()]
    return listed_changes(named)


def _from_figures(leading: Sequence[Figure]) -> tuple[Outcome, str] | None:
    moved = [figure for figure in leading if figure.outcome in _SENTENCES]
    if not moved:
        return None
    lead = moved[0]
    if against := next((figure for figure in moved if figure.outcome != lead.outcome), None):
        sentence = _("Mixed: {change}, but {other_change}.")
        return Outcome.CHANGED, sentence.format(change=clause(lead), other_change=clause(against))
    return lead.outcome, _(_SENTENCES[lead.outcome]).format(change=clause(lead))


def main_source(breakdowns: Sequence[Breakdown]) -> str:
    """The part that moved most in the direction of the first total that changed; "" if none did."""
    for breakdown in (each for each in breakdowns if each.kind and each.judged and each.total.is_real):
        timed = [part for part in breakdown.device if part.change.direction is breakdown.total.direction]
        phases = [
            part for part in breakdown.host_phases if part.change.direction is breakdown.total.direction
        ]
        if part := max(timed or phases, key=lambda part: abs(part.change.difference or 0), default=None):
            sentence = _("{breakdown}: the largest change is in {part}, from {before} to {after}.")
            sides = {"before": part.change.before, "after": part.change.after}
            times = {name: format_duration(side.value) for name, side in sides.items() if side}
            return sentence.format(breakdown=breakdown.title, part=part.title, **times)
    return ""


def _without_leading_change(
    leading: Sequence[Figure], figures: Mapping[str, Figure], breakdowns: Sequence[Breakdown]
) -> tuple[Outcome, str]:
    timed = any(figure.outcome is Outcome.SAME for figure in leading)
    operators = [row for breakdown in breakdowns for row in breakdown.operators or ()]
    parts = [part for each in breakdowns for part in (*each.device, *each.host_phases, *each.idle_phases)]
    share = figures["serving_share"]
    if aside := _aside({figure.key for figure in leading}, figures, breakdowns):
        sentence = (
            _("Speed is unchanged beyond noise, but {change}.")
            if timed
            else _("Speed is not recorded, but {change}.")
        )
        return Outcome.CHANGED, sentence.format(change=aside)
    if changed := {row.type for row in operators if row.status is not Status.SAME}:
        sentence = (
            _("Speed is unchanged beyond noise, but {count} of {total} operator types changed.")
            if timed
            else _("Speed is not recorded, but {count} of {total} operator types changed.")
        )
        return Outcome.CHANGED, sentence.format(
            count=len(changed), total=len({row.type for row in operators})
        )
    if part := next((part for part in parts if part.change.is_real), None):
        sentence = _("Speed is unchanged beyond noise, but the time in {part} changed.")
        return Outcome.CHANGED, sentence.format(part=part.title)
    if timed and any(figure.outcome is Outcome.CHANGED for figure in leading):
        return Outcome.SAME, _("No change in like-for-like figures; others differ because the work does.")
    if timed or operators or share.outcome is Outcome.SAME:
        return Outcome.SAME, _("No change: every difference is within noise.")
    return Outcome.NOT_RECORDED, _(
        "No verdict: the two captures have no figure in common that can be compared."
    )


def _aside(leading: set[str], figures: Mapping[str, Figure], breakdowns: Sequence[Breakdown]) -> str:
    """A change that tells something though the speed did not move: in the tail, the kernels or the share."""
    for key in PERCENTILE_FIGURES:
        if key.partition("_")[0] in leading and figures[key].outcome in _SENTENCES:
            return clause(figures[key])
    if not figures["serving_share"].change.is_real:
        return ""
    for breakdown in (each for each in breakdowns if each.judged):
        for part in breakdown.device:
            if part.key == "computing" and part.change.is_real:
                text = _("the kernels' time went from {before} to {after} ({relative})")
                return text.format(**_values(part.change, Unit.NANOSECONDS))
    return clause(figures["serving_share"]) if figures["serving_share"].judged else ""


def clause(figure: Figure) -> str:
    text = _CLAUSES.get(figure.key, _ANY_FIGURE)
    return _(text).format(figure=figure.title, **_values(figure.change, figure.unit))


def _values(change: Change, unit: Unit) -> dict[str, str]:
    return {
        "before": unit.show_estimate(change.before),
        "after": unit.show_estimate(change.after),
        "relative": _("from nothing") if change.relative is None else format_relative(change.relative),
    }
