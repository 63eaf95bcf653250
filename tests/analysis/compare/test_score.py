import json
from dataclasses import replace

import pytest

from tests.analysis.replay.pairs import true_step_ns
from tests.analysis.simulated import FULL, small
from viewer.analysis.compare.comparison import compare
from viewer.analysis.compare.side import Side
from viewer.api import open_capture
from viewer.demo import generate
from viewer.present.score import score_json, score_table

SERVER = small(layers=4, steps=10, requests=1, images=False)


def side(folder, scenario):
    truth = generate(folder, scenario)
    return Side(folder.name, [open_capture(folder).load_all()]), truth


def with_record(of, **fields):
    return replace(of, captures=[[replace(of.profile, record=replace(of.profile.record, **fields))]])


@pytest.fixture(scope="module")
def eager(tmp_path_factory):
    return side(tmp_path_factory.mktemp("eager"), SERVER)


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return side(tmp_path_factory.mktemp("graph"), replace(SERVER, mode=FULL))


def test_the_prediction_for_what_changed_stands_beside_the_measured_gain(eager, graph):
    score = json.loads(json.dumps(score_json(compare(eager[0], graph[0]).score)))
    assert score["changes"] == ["Replaying a full graph"]
    assert score["profiled"]["measured"] == pytest.approx(
        true_step_ns(eager[1]) / true_step_ns(graph[1]), rel=0.03
    )
    assert score["profiled"]["within"]
    assert score["unprofiled"] == {"predicted": None, "measured": None, "within": None}


def test_real_serving_leads_where_both_records_have_it(eager, graph):
    sides = [with_record(each, unprofiled=truth.record.profiled) for each, truth in (eager, graph)]
    rows = score_table(compare(*sides).score).rows
    assert [(row[0].text, row[-1].text) for row in rows] == [
        ("In real serving", "As predicted"),
        ("Under the profiler", "As predicted"),
    ]


def test_advice_that_was_taken_in_vain_falls_short(eager, graph):
    fell_back = with_record(eager[0], server=graph[1].record.server)
    ((*_cells, measured, result),) = score_table(compare(eager[0], fell_back).score).rows
    assert (measured.text, result.text) == ("1.00×", "Less than predicted")


def test_no_score_without_an_improvement_to_replay(eager, graph):
    assert compare(eager[0], eager[0]).score is None
    assert compare(graph[0], eager[0]).score is None


@pytest.mark.parametrize(
    ("after", "fault", "change"),
    [
        ({"ranks": 2, "mode": FULL}, {"late_rank": 1}, "Having every rank on time"),
        ({"plant": {"host": 3}}, {"plant": {"sync_in_step": 3}}, "Removing the needless synchronisations"),
    ],
)
def test_a_fault_that_is_gone_is_scored(tmp_path, after, fault, change):
    fixed = replace(SERVER, **after)
    score = score_json(
        compare(side(tmp_path / "a", replace(fixed, **fault))[0], side(tmp_path / "b", fixed)[0]).score
    )
    assert score["changes"][0].startswith(change)
    assert score["profiled"]["within"]
