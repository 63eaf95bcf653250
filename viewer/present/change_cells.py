"""The cells in which every table of a comparison shows a change."""

from viewer.analysis.compare.figure import Outcome, Unit, format_relative
from viewer.analysis.compare.noise import Change, Direction, Estimate
from viewer.present.cells import Cell, Column, number_columns, text_columns
from viewer.support.i18n import N_, _
from viewer.support.units import not_recorded

_OUTCOME_WORDS = {
    Outcome.BETTER: (N_("Better"), "better"),
    Outcome.WORSE: (N_("Worse"), "worse"),
    Outcome.CHANGED: (N_("Different work"), "changed"),
    Outcome.SAME: (N_("Within noise"), "muted"),
    Outcome.NOT_RECORDED: (N_("Not compared"), "muted"),
}


def change_columns(subject: str) -> list[Column]:
    numbers = number_columns(_("Before"), _("After"), _("Difference"), _("Noise"))
    return [*text_columns(subject), *numbers, *text_columns(_("Result"))]


def change_cells(change: Change, unit: Unit = Unit.NANOSECONDS, absent: str = "") -> list[Cell]:
    """Before, after, their difference and the noise."""
    sides = [_estimate_cell(side, unit, absent or not_recorded()) for side in (change.before, change.after)]
    if change.difference is None or change.margin is None or change.direction is Direction.UNKNOWN:
        return [*sides, Cell("–", tone="muted"), Cell("–", tone="muted")]
    sign = "+" if change.difference > 0 else "−" if change.difference < 0 else ""
    difference = Cell(
        sign + _size(abs(change.difference), unit),
        change.difference,
        detail=format_relative(change.relative) if change.relative else "",
        tone="" if change.is_real else "muted",
    )
    assumed = _("assumed") if change.noise is None else ""
    return [*sides, difference, Cell("±" + _size(change.margin, unit), change.margin, assumed, "muted")]


def outcome_cell(outcome: Outcome) -> Cell:
    word, tone = _OUTCOME_WORDS[outcome]
    return Cell(_(word), tone=tone)


def _size(amount: float, unit: Unit) -> str:
    if unit is Unit.SHARE:
        return _("{number} points").format(number=f"{amount * 100:.1f}")
    return unit.show(amount)


def _estimate_cell(estimate: Estimate | None, unit: Unit, absent: str) -> Cell:
    if estimate is None:
        return Cell(absent, tone="muted")

    def between(low: float, high: float) -> str:
        first, last = unit.show(low), unit.show(high)
        number, _space, suffix = first.partition(" ")
        return last if first == last else f"{number if last.endswith(f' {suffix}') else first}–{last}"

    spreads = []
    if estimate.spread and estimate.value:
        spreads.append("p{}–p{}: {}".format(*estimate.percentiles, between(*estimate.spread)))
    if runs := estimate.runs:
        spreads.append(
            _("{count} runs: {range}").format(count=len(runs), range=between(min(runs), max(runs)))
        )
    if estimate.too_few:
        spreads.append(_("too few requests"))
    return Cell(unit.show_estimate(estimate), estimate.value, "\n".join(spreads))
