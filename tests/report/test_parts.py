"""The parts and the roofline in the report, in CSV and in JSON."""

import csv

import pytest

from viewer.api import open_capture
from viewer.cli.main import main

ROWS = "llm-rows/moe-bf16-decode-graph"


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main([*map(str, arguments)])
    return stopped.value.code


def test_a_lone_table_exports_its_roofline(captures, tmp_path):
    lone, output = captures / ROWS / "kernel_details.csv", tmp_path / "out.csv"
    assert run("export", lone, "--table", "roofline", "--chip", "910B2", "-o", output) == 0
    rows = {row["flops"]: row for row in csv.DictReader(output.read_text("utf-8-sig").splitlines())}
    exact, grouped = rows["251658240"], rows["4831838208"]
    assert (exact["bytes"], exact["bound"], round(float(exact["peak_share"]), 2)) == (
        "21143552",
        "memory",
        0.55,
    )
    assert (grouped["upper_bound"].lower(), grouped["tflops"], grouped["gb_per_s"]) == ("true", "", "")


def test_an_unknown_chip_is_refused(captures, tmp_path):
    error = run(
        "export", captures / ROWS, "--table", "roofline", "--chip", "H100", "-o", tmp_path / "out.csv"
    )
    assert "No such chip" in error


@pytest.mark.parametrize("options", [[], ["--anonymous"]])
def test_the_report_has_a_section_on_the_model(captures, tmp_path, options):
    assert run("report", captures / ROWS, "--chip", "910B2", *options, "-o", tmp_path / "out.html") == 0
    page = (tmp_path / "out.html").read_text("utf-8")
    for text in (
        "The kernels form 2 layers",
        "A typical layer",
        "16-bit peak: 354 TFLOP/s",
        "910B2, as chosen",
    ):
        assert text in page


def test_the_summary_has_the_floor_and_a_distance_that_add_up(captures):
    model = open_capture(captures / ROWS).summary()["ranks"][0]["model"]
    [step] = model["typical_steps"]
    assert (model["layers"], model["chip"]["gb_per_s"], step["weights_bytes"]) == (2, 1600, 76_546_048)
    assert step["floor_ns"] + sum(step["distance_ns"].values()) == step["wall_ns"]
