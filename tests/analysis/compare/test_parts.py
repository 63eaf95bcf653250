"""Comparing by part of the model."""

from tests.analysis.operators.operator_rows import profile_of
from tests.analysis.parts.models import GQA, GREEDY, HEAD, INPUTS, MLP, labelled, rows_of
from viewer.analysis.compare.breakdown import breakdowns
from viewer.api import open_capture
from viewer.support.units import US

STEP = labelled([INPUTS, *[GQA, MLP] * 3, HEAD, GREEDY])


def served(**times_us):
    names = [name for name, _part in STEP] * 8
    return profile_of(rows_of(names, lambda place, name: times_us.get(STEP[place % len(STEP)][1], 10)))


def test_it_shows_where_a_change_gained_and_lost():
    [breakdown] = breakdowns([served(mlp=60)], [served(mlp=30, attention=14)], None)
    moved = [(part.key, part.change.difference / US) for part in breakdown.model_parts if part.change.is_real]
    assert moved == [("mlp", -3 * 3 * 30), ("attention", 3 * 9 * 4)]


def test_totals_by_type_compare_for_the_same_number_of_layer_runs(captures):
    before, after = (
        open_capture(captures / f"llm-rows/op-statistic-{kind}-910b4").load() for kind in ("bf16", "w8a8")
    )
    [breakdown] = breakdowns([before], [after], None)
    assert (breakdown.model_parts[0].key, breakdown.model_parts[0].outcome) == ("other", "better")


def test_a_side_without_parts_gives_no_table():
    assert not breakdowns([served()], [profile_of(rows_of(["Conv2D"] * 9))], None)[0].model_parts
