"""The comparison in one sentence."""

from collections.abc import Mapping, Sequence

from viewer.analysis.compare.breakdown import Breakdown
from viewer.analysis.compare.figure import Figure, Outcome, format_relative
from viewer.analysis.compare.operators import Status
from viewer.support.i18n import N_, _
from viewer.support.units import format_duration

# What users feel comes first. Operator share is a means and not an end: a faster kernel lowers it.
_LEADING = (
    "throughput",
    "decode_step",
    "decode_token",
    "step",
    "tpot",
    "e2e",
    "ttft",
    "prefill_step",
    "prefill_token",
)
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


def verdict(figures: Mapping[str, Figure], breakdowns: Sequence[Breakdown]) -> tuple[Outcome, str]:
    moved = [figures[key] for key in _LEADING if figures[key].outcome in _SENTENCES]
    if not moved:
        return _without_leading_change(figures, breakdowns)
    lead = moved[0]
    if against := next((figure for figure in moved if figure.outcome != lead.outcome), None):
        sentence = _("Mixed: {change}, but {other_change}.")
        return Outcome.CHANGED, sentence.format(change=_clause(lead), other_change=_clause(against))
    return lead.outcome, _(_SENTENCES[lead.outcome]).format(change=_clause(lead))


def main_source(breakdowns: Sequence[Breakdown]) -> str:
    """The part that moved most in the direction of the first total that changed; "" if none did."""
    for breakdown in (each for each in breakdowns if each.kind and each.total.is_real):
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
    figures: Mapping[str, Figure], breakdowns: Sequence[Breakdown]
) -> tuple[Outcome, str]:
    timed = any(figures[key].outcome is Outcome.SAME for key in _LEADING)
    operators = [row for breakdown in breakdowns for row in breakdown.operators or ()]
    parts = [part for each in breakdowns for part in (*each.device, *each.host_phases, *each.idle_phases)]
    share = figures["serving_share"]
    if share.outcome in _SENTENCES:
        sentence = (
            _("Speed is unchanged beyond noise, but {change}.")
            if timed
            else _("Speed is not recorded, but {change}.")
        )
        return Outcome.CHANGED, sentence.format(change=_clause(share))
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
    if timed and any(figure.outcome is Outcome.CHANGED for figure in figures.values()):
        return Outcome.SAME, _("No change in like-for-like figures; others differ because the work does.")
    if timed or operators or share.outcome is Outcome.SAME:
        return Outcome.SAME, _("No change: every difference is within noise.")
    return Outcome.NOT_RECORDED, _(
        "No verdict: the two captures have no figure in common that can be compared."
    )


def _clause(figure: Figure) -> str:
    change = figure.change
    return _(_CLAUSES[figure.key]).format(
        before=figure.unit.show(change.before.value if change.before else None),
        after=figure.unit.show(change.after.value if change.after else None),
        relative=_("from nothing") if change.relative is None else format_relative(change.relative),
    )
