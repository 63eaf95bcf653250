"""The breakdowns of `compare --json`, against the simulator's own books."""

from dataclasses import replace

import pytest

from tests.released.command_line import printed_json
from tests.report.simulated import SMALL, edit_record
from viewer.demo import generate
from viewer.support.units import MS

COLLECTING_MS = 5


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """The second collects garbage in every step; the third has twice the batch."""
    root = tmp_path_factory.mktemp("sides")
    changes = {"base": {}, "gc": {"plant": {"gc": COLLECTING_MS}}, "wide": {"batch": 2}}
    truths = {name: generate(root / name, replace(SMALL, **each)) for name, each in changes.items()}
    return root, truths


def breakdowns(root, after, *options):
    found = printed_json("compare", root / "base", root / after, *options)["breakdowns"]
    return {each["kind"]: each for each in found}


def test_the_parts_of_a_step_add_up_and_name_what_was_planted(folders):
    root, truths = folders
    found = breakdowns(root, "gc")
    assert list(found) == ["decode", "prefill"]
    decode = found["decode"]
    assert decode["per"] == "step"
    for side, name in (("before", "base"), ("after", "gc")):
        steps = [step for step in truths[name].steps if step.kind == "decode"]
        total = decode["total_ns"][side]
        assert total["samples"] == len(steps)
        parts = {key: part[side]["value"] for key, part in decode["device_ns"].items() if part[side]}
        assert sum(parts.values()) == pytest.approx(total["value"], rel=0.001)
        idle = sum(part[side]["value"] for part in decode["idle_phases_ns"].values())
        assert idle == pytest.approx(total["value"] - parts["computing"], rel=0.001)
        host = sum(part[side]["value"] for part in decode["host_phases_ns"].values())
        assert host == pytest.approx(total["value"], rel=0.02)
    collecting = decode["device_ns"]["gc"]
    assert collecting["before"] is None  # the first side's profiler did not record collections
    assert collecting["after"]["value"] == pytest.approx(COLLECTING_MS * MS, rel=0.05)
    assert decode["total_ns"]["difference"] == pytest.approx(COLLECTING_MS * MS, rel=0.1)


def test_steps_of_unlike_size_are_compared_per_token(folders):
    root, _truths = folders
    per_token = breakdowns(root, "wide")["decode"]
    per_step = breakdowns(root, "wide", "--per", "step")["decode"]
    assert (per_token["per"], per_step["per"]) == ("token", "step")
    for side, tokens in (("before", 1), ("after", 2)):
        step_ns = per_step["total_ns"][side]["value"]
        assert per_token["total_ns"][side]["value"] == pytest.approx(step_ns / tokens, rel=0.01)


def test_the_summary_gives_the_recorded_profiler_overhead(tmp_path):
    generate(tmp_path, replace(SMALL, layers=1, steps=2))
    edit_record(tmp_path, lambda record: record.update(profiler_overhead=0.375))
    assert printed_json("summary", tmp_path)["profiler_overhead"] == 0.375
