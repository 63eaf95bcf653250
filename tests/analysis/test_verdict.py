"""One verdict for the job, from a ledger in which no time counts twice."""

import random
from dataclasses import replace

import numpy as np
import pytest

from tests.analysis.findings.situations import capture, pins_cpus, server
from tests.analysis.simulated import EAGER, FULL, PIECEWISE, small
from viewer.analysis.totals import totals
from viewer.analysis.verdict import Diagnosis
from viewer.demo.incidents import Incident, Place
from viewer.demo.scenario import SITUATIONS
from viewer.model.accounts import Account
from viewer.model.arrays import Span
from viewer.model.causes import CAUSES, Phase
from viewer.present.summary import summarise
from viewer.report.text import summary_text


def assert_sound(diagnosis):
    for index, profile in enumerate(diagnosis.profiles):
        split, accounts = totals(profile, diagnosis.spans[index]), diagnosis.accounts(index)
        if split is None:
            assert accounts is None
            continue
        assert sum(accounts.values()) == split.window_ns
        assert min(accounts.values()) >= 0
        assert (np.diff(diagnosis.ledger(index).edges) > 0).all()
        assert sum(finding.cost_ns for finding in diagnosis.findings(index)) <= split.window_ns


@pytest.mark.parametrize("seed", range(8))
def test_the_ledger_sums_to_the_window_and_findings_claim_no_more(tmp_path, seed):
    draw = random.Random(seed)
    incident = Incident(
        draw.choice(list(Place)), draw.uniform(1, 300), steps=draw.choice([None, (2,), (1, 4)])
    )
    scenario = small(
        seed=seed,
        steps=4,
        mode=draw.choice((EAGER, PIECEWISE, FULL)),
        stacks=draw.random() < 0.5,
        ranks=2,
        late_rank=draw.choice((None, 1)),
        batch=3,
        requests=4,
        max_num_seqs=draw.choice((2, 8)),
        plant={name: draw.uniform(1, 30) for name in draw.sample([*CAUSES, *SITUATIONS], 4)},
        incidents=(incident,),
    )
    overhead = draw.choice((None, 0.3, 5))
    profiles = capture(tmp_path, scenario, record=lambda record: replace(record, profiler_overhead=overhead))
    window = profiles[0].activity.window
    edges = [sorted(draw.randint(window.start - 10**6, window.end) for _edge in "ab") for _span in range(2)]
    for span in (None, *(Span(*pair) for pair in edges)):
        assert_sound(Diagnosis(profiles, span))


@pytest.mark.parametrize(
    ("seed", "late", "options", "place", "phase"),
    [
        (1, 2, {"mode": EAGER, "stacks": True, "layers": 3}, Place.PREPARING, Phase.PREPARE_INPUT),
        (2, 0, {"async_scheduling": False}, Place.SAMPLING, Phase.SAMPLE),
        (3, 3, {"mode": PIECEWISE, "layers": 3}, Place.PREPARING, Phase.PREPARE_INPUT),
    ],
)
def test_a_late_rank_is_the_verdict_and_its_wait_counts_once(tmp_path, seed, late, options, place, phase):
    delay = Incident(place, 20, kernel="Fill", rank=late)
    profiles = capture(tmp_path, server(seed, ranks=4, steps=6, incidents=(delay,), **options))
    diagnosis, summary = Diagnosis(profiles), summarise(profiles)

    assert summary["verdict"] == {
        "title": f"The other ranks wait for rank {late}",
        "finding": "late_rank",
        "rank": late,
        "provisional": False,
    }
    assert phase.label in diagnosis.verdict.finding.evidence
    assert "HCCL" not in summary_text("", profiles)
    waiter = (late + 1) % 4
    assert diagnosis.accounts(waiter)[Account.WAITING] == pytest.approx(
        diagnosis.verdict.finding.cost_ns, rel=0.15
    )
    assert diagnosis.accounts(late)[Account.WAITING] < 0.05 * totals(profiles[late]).window_ns
    assert_sound(diagnosis)


def test_ranks_that_are_alike_blame_none(tmp_path):
    verdict = summarise(capture(tmp_path, server(4, ranks=2, steps=5, plant={"communication": 15})))[
        "verdict"
    ]
    assert (verdict["finding"], verdict["rank"]) == ("exposed_communication", None)


@pytest.mark.parametrize("seed", range(1, 5))
def test_jitter_between_host_bound_ranks_is_no_late_rank(tmp_path, seed):
    profiles = capture(
        tmp_path, small(seed=seed, layers=4, steps=10, requests=1, ranks=2, stacks=False, images=False)
    )
    assert "late_rank" not in [finding.id for finding in Diagnosis(profiles).across_ranks]


def test_one_ranks_stall_is_a_stall_of_the_job(tmp_path):
    stall = Incident(Place.PREPARING, 500, steps=(4,), rank=1)
    late = Diagnosis(capture(tmp_path, server(5, ranks=3, steps=8, incidents=(stall,)))).verdict.finding
    assert (late.id, late.rank, late.pattern) == ("late_rank", 1, "stall")
    assert not pins_cpus(late)


def test_blame_follows_a_wait_on_the_host_to_the_instance_that_never_waits(tmp_path):
    agreeing = Incident(Place.PREPARING, 30, operator="c10d::allreduce_")
    plugin = Incident(Place.PREPARING, 30, ("audit/log.py(4): record",))
    incidents = [agreeing, plugin, agreeing]
    profiles = [
        capture(tmp_path / str(number), server(6, stacks=True, steps=6, incidents=(incident,)))[0]
        for number, incident in enumerate(incidents)
    ]
    verdict = Diagnosis(profiles).verdict
    assert (verdict.finding.id, verdict.blamed) == ("late_rank", 1)
    assert "record (log.py)" in verdict.finding.evidence
    assert Diagnosis(profiles[::2]).verdict.finding.id == "rank_agreement"


@pytest.mark.parametrize(("place", "late"), [(Place.END, 0), (Place.ENGINE, None)])
def test_an_engine_that_waits_for_a_stalled_worker_is_not_frozen(tmp_path, place, late):
    incident = Incident(place, 600, ("vllm/x.py(3): grow",), steps=(4,), rank=late)
    scenario = server(40, ranks=3, layers=3, steps=7, stacks=True, incidents=(incident,))
    diagnosis = Diagnosis(capture(tmp_path, scenario))
    lead = diagnosis.verdict.finding

    assert (lead.id, diagnosis.verdict.blamed) == ("engine_pause" if late is None else "late_rank", late)
    assert lead.pattern == "stall"
    assert ("grow" in lead.evidence) == (late is not None)
    assert ("engine_pause" in [finding.id for finding in diagnosis.findings(1)]) == (late is None)
    assert not any(
        "a step." in finding.evidence for finding in diagnosis.findings(1) if finding.id == "late_peer"
    )
    assert_sound(diagnosis)


@pytest.mark.parametrize(("late", "named"), [((1, 3), "1, 3"), ((0, 1), "0–1")])
def test_ranks_that_are_late_together_are_named_together(tmp_path, late, named):
    plugins = tuple(Incident(Place.PREPARING, 20, ("audit/log.py(4): record",), rank=rank) for rank in late)
    diagnosis = Diagnosis(
        capture(tmp_path, server(41, ranks=4, layers=3, steps=5, stacks=True, incidents=plugins))
    )
    lead = diagnosis.verdict.finding

    assert lead.title == f"The other ranks wait for ranks {named}"
    assert diagnosis.verdict.blamed in late
    assert "record (log.py)" in lead.evidence
    assert lead.cost_ns == pytest.approx(6 * 20e6, rel=0.2)
    assert lead.speedup is None
    assert_sound(diagnosis)


def test_most_of_the_ranks_are_not_late_together(tmp_path):
    delays = tuple(Incident(Place.PREPARING, 20, rank=rank) for rank in range(3))
    diagnosis = Diagnosis(capture(tmp_path, server(43, ranks=4, layers=2, steps=5, incidents=delays)))
    assert diagnosis.verdict.finding.id != "late_rank"


def test_a_stall_is_not_lost_beside_a_steadily_late_rank(tmp_path):
    stall = Incident(Place.PREPARING, 300, steps=(4,), rank=2)
    scenario = server(42, ranks=3, layers=3, steps=7, late_rank=1, incidents=(stall,))
    late = Diagnosis(capture(tmp_path, scenario)).verdict.finding
    assert (late.id, late.rank, late.pattern) == ("late_rank", 2, "stall")
