"""The released JSON keys keep their place and type, and the findings keep their ids."""

import ast
from pathlib import Path

import pytest

import viewer
from tests.released.command_line import printed_json, run
from tests.released.inputs import snapshot
from tests.released.shapes import comparison_keys, summary_keys, summary_of

FINDING_IDS = snapshot("finding_ids")


def assert_only_added(now, released):
    assert [path for path in released if path not in now] == []
    changed = {}
    for path, types in released.items():
        # Null says that a capture cannot tell, which a corrected result may change.
        before, after = set(types) - {"null"}, set(now[path]) - {"null"}
        allowed = before | {"integer"} if "number" in before else before
        if before and not (after and after <= allowed):
            changed[path] = (types, now[path])
    assert changed == {}


def test_summary_keeps_its_keys(inputs, origin):
    assert_only_added(summary_keys(inputs), snapshot("summary_keys")[origin])


def test_compare_keeps_its_keys(inputs, origin):
    assert_only_added(comparison_keys(inputs, origin), snapshot("compare_keys")[origin])


def test_compare_holds_each_captures_summary_under_schema_1(simulated):
    before, after = simulated["full-record"], simulated["graph"]
    printed = printed_json("compare", before, after, "--after", after)
    assert (printed["before"], printed["after"]) == (summary_of(before), summary_of(after))
    assert printed["repeats"] == {"before": [], "after": [summary_of(after)]}
    assert printed["schema"] == printed["before"]["schema"] == 1


def test_every_released_figure_is_taken_as_a_threshold(simulated):
    keys = snapshot("compare_keys")["simulated"] | snapshot("compare_keys")["real"]
    figures = {path.split(".")[1] for path in keys if path.startswith("figures.")}
    assert len(figures) == 11
    thresholds = [f"--fail-if={figure}:5%" for figure in figures]
    # Thresholds are read first, and a bad one is wrong usage. This gets as far as the missing capture.
    assert run("compare", simulated["graph"] / "missing", simulated["graph"], *thresholds).status == 1


def test_every_released_finding_id_is_still_in_the_code():
    texts = {
        node.value
        for file in Path(viewer.__file__).parent.rglob("*.py")
        if "demo" not in file.parts
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant)
    }
    assert [name for name in FINDING_IDS if name not in texts] == []


def test_every_released_finding_id_is_still_documented(request):
    manual = "".join(
        page.read_text(encoding="utf-8") for page in request.config.rootpath.glob("docs/**/*.md")
    )
    assert [name for name in FINDING_IDS if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(("capture", "finding"), [("eager", "late_rank"), ("eager", "host_bound_eager")])
def test_a_planted_fault_is_found_under_its_released_id(simulated, capture, finding):
    summary = summary_of(simulated[capture])
    found = summary["findings_across_ranks"] + [
        each for rank in summary["ranks"] for each in rank["findings"]
    ]
    assert finding in [each["id"] for each in found]
