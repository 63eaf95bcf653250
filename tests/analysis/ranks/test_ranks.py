import numpy as np
import pytest

from tests.analysis.operators.operator_rows import between, collective, kernel, profile_of
from tests.analysis.simulated import healthy, small
from viewer.analysis.ranks.advice import missing_text, remarks
from viewer.analysis.ranks.collectives import match_collectives
from viewer.analysis.ranks.comparison import compare_ranks, missing_ranks
from viewer.analysis.verdict import Diagnosis
from viewer.api import open_capture
from viewer.demo import generate
from viewer.model.causes import Cause, Phase
from viewer.model.rank import RankInfo
from viewer.support.units import MS, SECOND, US


def across_ranks(profiles):
    return Diagnosis(profiles).across_ranks


def rank_of(number, compute_us=1000, idle_us=0, clock_us=0, name="hcom_allReduce__7_{}_1", info=None):
    """Three rounds of 10 ms, each ending in an all-reduce that ends with the round."""
    rows = []
    for turn in range(3):
        start, arrival = clock_us + turn * 10_000, 100 + idle_us + compute_us
        rows += [kernel("Cast", start, 100), kernel("MatMul", start + 100 + idle_us, compute_us)]
        rows.append(collective(name.format(turn), start + arrival, 10_000 - arrival))
    return profile_of(rows, number=number, info=info)


def compare(profiles, span=None, clock_of=0):
    return compare_ranks(profiles, match_collectives(profiles), span, clock_of)


@pytest.mark.parametrize("clock_us", [0, 37_000, -90_000_000])
@pytest.mark.parametrize("name", ["hcom_allReduce__7_{}_1", "hcom_allReduce__in_a_graph"])
def test_waiting_is_told_from_transfer_whatever_the_clocks(clock_us, name):
    profiles = [rank_of(0, name=name), rank_of(1, idle_us=8000, clock_us=clock_us, name=name)]
    result = compare(profiles)
    assert result.table["wait_ns"].tolist() == [24 * MS, 0]
    assert result.table["transfer_ns"].tolist() == [2700 * US] * 2
    assert result.table["last_count"].tolist() == [0, 3]
    assert (result.late.rank, result.late.extra_idle_ns) == (1, 24 * MS)
    assert result.findings[0].title == "The other ranks wait for rank 1"
    assert result.findings[0].alarm
    noted = " ".join(remarks(profiles, match_collectives(profiles), result.calls))
    assert ("clocks differ" in noted) == bool(clock_us)


def test_a_range_finds_the_same_moment_on_every_clock():
    profiles = [rank_of(0), rank_of(1, idle_us=8000, clock_us=5 * SECOND / US)]
    result = compare(profiles, between(5_010_000, 5_020_000), clock_of=1)
    assert result.table["window_ns"].tolist() == [10 * MS] * 2
    assert result.calls["name"].tolist() == ["hcom_allReduce__7_1_1"]
    assert compare(profiles, between(-20, -10)).findings == []


def test_uneven_work_is_not_blamed_on_the_host():
    (finding,) = across_ranks([rank_of(0), rank_of(1), rank_of(2, compute_us=6000)])
    assert "rank 2" in finding.title
    assert "computed for 15.0 ms longer" in finding.evidence
    assert finding.cost_ns == 15 * MS


def test_ranks_in_step_and_a_single_rank_raise_nothing():
    assert across_ranks([rank_of(0), rank_of(1, idle_us=20)]) == []
    assert Diagnosis([rank_of(0)]).across_ranks == []
    alone = [rank_of(0)]
    assert np.isnan(compare_ranks(alone, match_collectives(alone)).table["wait_ns"]).all()


def test_equal_names_that_end_apart_on_one_host_are_different_calls():
    host = RankInfo(host="node1")
    result = compare([rank_of(0, info=host), rank_of(1, idle_us=8000, clock_us=10_000, info=host)])
    assert np.isnan(result.calls["wait_ns"]).all()
    assert result.late is None


def test_sends_and_receives_are_not_matched():
    name = "hcom_batchSendRecv__7_{}_1"
    assert across_ranks([rank_of(0, name=name), rank_of(1, idle_us=8000, name=name)]) == []


def test_missing_ranks_come_from_the_world_size_or_from_holes(captures):
    assert missing_ranks([rank_of(0), rank_of(2)]) == [1]
    missing = missing_ranks([rank_of(1, info=RankInfo(world_size=8)), rank_of(3)])
    assert missing_text(missing) == "Ranks 0, 2, 4–7 are missing from this capture."
    assert missing_ranks([rank_of(None), rank_of(3)]) == []
    assert missing_ranks(open_capture(captures / "vllm-ascend-tp8-excerpt").load_all()) == [*range(1, 8)]


def test_real_waiting_agrees_with_the_vendors_synchronisation_time(captures):
    result = compare(open_capture(captures / "train-text-level1").load_all())
    assert result.table["idle_ns"].tolist() == pytest.approx([25_744_050, 26_675_270], abs=500)
    first = result.calls.row(0)
    assert (first["name"], first["last"]) == ("hcom_allReduce__586_0_1", 1)
    assert first["wait_ns"] == pytest.approx(5_615_692, abs=5 * US)
    assert (first["size_bytes"], first["bandwidth_gb_s"]) == pytest.approx((28_647_232, 15.7676))
    assert first["wait_ns"] + first["transfer_ns"] + first["other_wait_ns"] == first["duration_ns"]
    held_up, late = result.findings
    assert "not among them (inferred)" in held_up.evidence
    assert "first kernel started 4.66 ms after theirs" in late.evidence


@pytest.mark.parametrize("moe", [False, True])
def test_the_simulators_late_rank_is_named_with_what_its_host_did(tmp_path, moe):
    truth = generate(tmp_path, healthy(layers=2, ranks=3, late_rank=2, late_ms=20, moe=moe))
    result = compare(open_capture(tmp_path).load_all())
    late = result.late
    assert (late.rank, late.cause, late.phase) == (2, Cause.HOST, Phase.PREPARE_INPUT)
    assert late.caused_wait_ns == pytest.approx(20 * MS * len(truth.steps), rel=0.05)
    assert "prepare input" in result.findings[0].evidence


def test_jitter_blames_no_rank(tmp_path):
    generate(tmp_path, small(ranks=2, layers=4))
    assert not any(finding.alarm for finding in across_ranks(open_capture(tmp_path).load_all()))
