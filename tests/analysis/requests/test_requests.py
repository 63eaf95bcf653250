"""Requests beside the steps and stalls that they lived through."""

import csv
from dataclasses import replace

import pytest

from tests.analysis.requests.served import COUNT, OFFSET_NS, SLOW, STALL_NS, write_served
from tests.analysis.sketches import Run
from tests.released.command_line import run
from viewer.analysis.findings import find
from viewer.analysis.requests.table import request_table
from viewer.api import open_capture
from viewer.model.arrays import NONE
from viewer.model.record import RequestRecord
from viewer.present.tables import fill
from viewer.support.units import MS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_served(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="module")
def stalled(folder):
    return open_capture(folder).load(0)


def with_record(profile, **changes):
    return replace(profile, record=replace(profile.record, **changes))


def slow_requests(profile):
    return next((finding for finding in find(profile) if finding.id == "slow_requests"), None)


def test_each_request_has_its_steps_and_only_one_the_stall(stalled):
    table = request_table(stalled)

    assert table["steps"].tolist() == [3] * COUNT
    assert (
        table["start_ns"].tolist() == table["prefill_ns"].tolist() == stalled.steps["start_ns"][::3].tolist()
    )
    assert table["stall_ns"].nonzero()[0].tolist() == [SLOW]
    assert table["stall_ns"][SLOW] == pytest.approx(STALL_NS, abs=MS)


def test_the_finding_ties_the_tail_to_the_stall(stalled):
    finding, request = slow_requests(stalled), request_table(stalled).row(SLOW)

    assert finding.title == f"Stalled time held up 1 of {COUNT} requests"
    assert "p99 of the time to first token" in finding.evidence
    assert f"Request {SLOW + 1} lived through a stall of 120 ms" in finding.evidence
    assert (finding.span, finding.cost_ns) == ((request["start_ns"], request["end_ns"]), 0)


def test_a_gap_that_is_no_stall_still_explains_the_one_request_that_sat_it_out(stalled):
    ledger = replace(stalled.ledger, stall=stalled.ledger.stall & False)

    assert (
        f"Request {SLOW + 1} lived through a stall of 120 ms"
        in slow_requests(replace(stalled, ledger=ledger)).evidence
    )


def test_without_a_stall_only_a_request_that_queued_stands_out(tmp_path):
    smooth = open_capture(write_served(tmp_path, Run)).load(0)
    *requests, last = smooth.record.requests
    early = replace(last, sent_ns=requests[3].sent_ns + 1)

    finding = slow_requests(with_record(smooth, requests=(*requests, early)))

    assert slow_requests(smooth) is None
    assert finding.title == f"1 of {COUNT} requests waited unusually long behind other steps"


def test_the_export_counts_from_the_first_event(folder, stalled, tmp_path):
    assert run("export", folder, "--table", "requests", "-o", tmp_path / "out.csv").status == 0

    rows = list(csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()))
    first = stalled.record.requests[0]
    assert len(rows) == COUNT
    assert [rows[0][key] for key in ("start_ns", "ttft_ns", "output_tokens", "outcome")] == [
        str(first.sent_ns + OFFSET_NS - stalled.origin_ns),
        str(first.ttft_ns),
        "3",
        "ok",
    ]


def test_failed_and_unfinished_requests_are_rows_too(stalled):
    sent = stalled.record.requests[0].sent_ns
    lost = RequestRecord(sent, None, sent + 5, error="No"), RequestRecord(sent + 1, cut_short=True)

    sheet = fill("requests", [with_record(stalled, requests=lost, profile_stopped_ns=sent + 9 * MS)])

    assert [*map(list, sheet.rows.tuples("outcome", "ttft_ns", "duration_ns"))] == [
        ["failed", NONE, 5],
        ["unfinished", NONE, 9 * MS - 1],
    ]
    assert "at least" in sheet.notes[0]


def test_requests_on_another_clock_are_tied_to_nothing(stalled):
    adrift = with_record(stalled, clock_offset_ns=None)

    sheet = fill("requests", [adrift])

    assert set(sheet.rows["steps"]) == set(sheet.rows["stall_ns"]) == {NONE}
    assert (sheet.origin_ns, slow_requests(adrift)) == (stalled.record.requests[0].sent_ns, None)
    assert "not recorded" in fill("requests", [replace(stalled, record=None)]).missing
