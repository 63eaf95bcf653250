"""The new launch line on the command line and in the reports."""

import json
import re
from dataclasses import replace

import pytest

from tests.analysis.simulated import small
from tests.released.command_line import run
from viewer.api import open_capture
from viewer.demo import generate
from viewer.model.record import ServerRecord
from viewer.store.records import RECORD_NAME, read_record, write_record

LINE = "TASK_QUEUE_ENABLE=2 vllm serve /m --enforce-eager -cc.cache_dir '<b>' --api-key SECRET"
GIVEN = ("--launch-line", LINE, "--release", "0.18.0")
GRAPHS = """--compilation-config '{"cache_dir":"<b>","cudagraph_mode":"FULL_DECODE_ONLY"}'"""
SCENARIO = small(images=False, stacks=False)


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    generate(folder := tmp_path_factory.mktemp("bare"), SCENARIO)
    (folder / RECORD_NAME).unlink()
    return folder


def test_without_a_line_the_summary_asks_for_it(bare):
    assert "--launch-line" in run("summary", bare).out
    assert open_capture(bare).summary()["launch_line"] is None


def test_every_surface_gives_the_same_whole_line_and_no_secret(bare, tmp_path):
    document = json.loads(run("summary", bare, "--json", *GIVEN).out)
    line = document["launch_line"]
    for name in ("r.md", "r.html"):
        assert run("report", bare, "-o", tmp_path / name, *GIVEN).status == 0
    texts = [run("summary", bare, *GIVEN).out, (tmp_path / "r.md").read_text("utf-8")]
    page = (tmp_path / "r.html").read_text("utf-8")

    assert re.match(r"TASK_QUEUE_ENABLE=1 .*vllm serve /m ", line)
    assert GRAPHS in line
    assert GRAPHS in document["launch_changes"]["added"]
    assert "--enforce-eager" in document["launch_changes"]["removed"]
    assert line == open_capture(bare, launch_line=LINE, release="0.18.0").summary()["launch_line"]
    assert all(line in text for text in texts)
    assert "<mark>TASK_QUEUE_ENABLE=1</mark>" in page
    assert "&lt;b&gt;" in page
    assert "SECRET" not in "".join([page, *texts, json.dumps(document)])


def test_a_line_that_cannot_be_read_is_an_error(bare):
    outcome = run("summary", bare, "--launch-line", "python train.py")

    assert (outcome.status, "no vllm serve command" in outcome.err) == (1, True)


def test_a_newer_release_is_named_even_without_a_line(bare):
    assert "0.99 is newer" in run("summary", bare, "--release", "0.99.0").out


def test_doctor_names_the_conflicts_of_a_given_line(bare):
    outcome = run("doctor", bare, "--launch-line", "TASK_QUEUE_ENABLE=2 vllm serve m")

    assert "TASK_QUEUE_ENABLE=2 clashes" in outcome.out


def test_a_decoding_rank_gets_the_line_of_the_decode_node(tmp_path):
    generate(tmp_path, SCENARIO)
    prefill, decode = (
        ServerRecord(
            role, flags={"--enforce-eager": "", "--kv-transfer-config": json.dumps({"kv_role": role})}
        )
        for role in ("kv_producer", "kv_consumer")
    )
    write_record(tmp_path, replace(read_record(tmp_path), server=prefill, other_servers=(decode,)))

    summary = open_capture(tmp_path).summary()

    assert "kv_consumer" in summary["launch_line"]
    assert "FULL_DECODE_ONLY" in summary["launch_line"]
