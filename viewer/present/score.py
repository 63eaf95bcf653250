"""A comparison's predicted and measured gain, as a table and as JSON."""

from typing import Any

from viewer.analysis.compare.score import Score
from viewer.analysis.replay.prediction import Gain
from viewer.analysis.replay.wording import edit_name, factor
from viewer.present.cells import Cell, Table, missing_cell, number_columns, text_columns
from viewer.support.i18n import _
from viewer.support.prose import join_sentences


def score_table(score: Score | None) -> Table | None:
    if score is None:
        return None
    prediction, rows = score.prediction, []
    if prediction.unprofiled or score.unprofiled:
        rows.append(_row(_("In real serving"), prediction.unprofiled, score.unprofiled))
    rows.append(_row(_("Under the profiler"), prediction.profiled, score.profiled))
    changes = _(", ").join(map(edit_name, prediction.edits))
    notes = [
        _("Predicted from the first capture alone, for: {changes}.").format(changes=changes),
        ""
        if score.same_batch
        else _("The batch differs between the two, which the prediction does not allow for."),
    ]
    columns = [
        *text_columns(_("Times as fast")),
        *number_columns(_("Predicted"), _("Measured")),
        *text_columns(_("Result")),
    ]
    return Table("score", _("Predicted and measured gain"), columns, rows, join_sentences(notes))


def score_json(score: Score | None) -> dict[str, Any] | None:
    if score is None:
        return None
    prediction = score.prediction
    return {
        "changes": [edit_name(edit) for edit in prediction.edits],
        "profiled": _pair(prediction.profiled, score.profiled),
        "unprofiled": _pair(prediction.unprofiled, score.unprofiled),
        "same_batch": score.same_batch,
    }


def _pair(gain: Gain | None, measured: float | None) -> dict[str, Any]:
    narrow = gain.narrow if gain else None
    within = narrow[0] <= measured <= narrow[1] if narrow and measured else None
    return {"predicted": narrow and list(narrow), "measured": measured, "within": within}


def _row(title: str, gain: Gain | None, measured: float | None) -> list[Cell]:
    predicted, result = missing_cell(), Cell("–", tone="muted")
    if gain:
        predicted = Cell(factor(gain), gain.low) if gain.narrow else Cell(_("too uncertain"), tone="muted")
    if gain and gain.narrow and measured:
        if measured < gain.low:
            result = Cell(_("Less than predicted"), tone="worse")
        else:
            result = Cell(
                _("More than predicted") if measured > gain.high else _("As predicted"), tone="better"
            )
    return [
        Cell(title),
        predicted,
        Cell(f"{measured:.2f}×", measured) if measured else missing_cell(),
        result,
    ]
