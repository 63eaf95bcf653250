"""Every real capture opens through the public interface with the vendor's own figures."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest

from tests.readers.samples import OUTPUT, fingerprint, rank_of, runs_of
from tests.tables import assert_same_rows
from viewer.api import open_capture
from viewer.readers.kernels.naming import type_from_name
from viewer.readers.sidecars import transfers
from viewer.support.progress import Progress

SPLIT = ("window_ns", "computing_ns", "communication_exposed_ns", "idle_ns")
RANKS = {
    "cuda-alexnet": [0],
    "mlp-cann91": [None],
    "train-csv-only-cann83": [0],
    "train-db-level0": [0, 1],
    "train-db-level1": [0, 1],
    "train-text-level0": [0, 1],
    "train-text-level1": [0, 1],
    "vllm-ascend-graph-excerpt": [None],
    "vllm-ascend-tp8-excerpt": [0],
    "vllm-cpu-host-only": [0],
}


def summary_of(path):
    with open_capture(path) as capture:
        return capture.summary()


def operators_of(rank):
    return {(row["type"], row["core"]): (row["count"], row["total_ns"]) for row in rank["operators"]}


@pytest.mark.parametrize("name", RANKS)
def test_each_folder_opens_and_no_byte_in_it_changes(captures, name):
    before = fingerprint(captures / name)
    with open_capture(captures / name) as capture:
        summary = capture.summary()
        profile = capture.load()
        for lane in profile.rank.slices.lanes[:12]:
            json.dumps(capture.slice_args(profile, lane.indexes.start))

    assert [rank["rank"] for rank in summary["ranks"]] == RANKS[name]
    assert not [text for text in summary["warnings"] if "not used" in text or "left out" in text]
    assert fingerprint(captures / name) == before


def test_the_folder_of_all_captures_is_a_choice_of_runs(captures):
    found = [(run.label.split("/")[0], [rank.number for rank in run.ranks]) for run in runs_of(captures)]
    assert sorted(run for run in found if run[0] in RANKS) == list(RANKS.items())


@pytest.mark.parametrize(
    ("name", "index", "microseconds"),
    [
        ("mlp-cann91", 0, (10361.60, 174.32, 0, 10187.28)),
        ("train-text-level1", 0, (136581.01, 8873.76, 101963.20, 25744.05)),
        ("train-text-level1", 1, (131912.62, 8878.30, 96359.05, 26675.27)),
        ("train-text-level0", 0, (116251.18, 8827.47, 81515.61, 25908.10)),
        ("train-csv-only-cann83", 0, (810022.36, 231290.10, 420174.26, 158558.00)),
    ],
)
def test_totals_are_the_vendors(captures, name, index, microseconds):
    rank = summary_of(captures / name)["ranks"][index]
    assert [rank[key] / 1000 for key in SPLIT] == pytest.approx(microseconds, abs=0.5)


@pytest.mark.parametrize("name", ["mlp-cann91", "train-text-level1", "train-csv-only-cann83"])
def test_operator_rows_equal_op_statistic(captures, name):
    files = sorted((captures / name).glob(f"*/{OUTPUT}/op_statistic.csv"))
    for rank, file in zip(summary_of(captures / name)["ranks"], files, strict=True):
        expected = {
            (row["OP Type"], row["Core Type"]): (
                int(row["Count"]),
                pytest.approx(float(row["Total Time(us)"]) * 1000, abs=10),
            )
            for row in csv.DictReader(file.read_text().splitlines())
        }
        assert operators_of(rank) == expected
        assert operators_of(summary_of(file)["ranks"][0]) == expected


@pytest.mark.parametrize("name", ["train-db-level0", "train-db-level1"])
def test_databases_equal_their_own_analysis(captures, name):
    files = sorted((captures / name).glob(f"*/{OUTPUT}/analysis.db"))
    for rank, file in zip(summary_of(captures / name)["ranks"], files, strict=True):
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as connection:
            columns = "stage, computing, communication_not_overlapped, free, communication"
            expected = connection.execute(f"SELECT {columns} FROM StepTraceTime").fetchone()
        assert [rank[key] / 1000 for key in (*SPLIT, "communication_ns")] == pytest.approx(
            expected, abs=0.001
        )
        assert rank["idle_causes_ns"]["unknown"] < 0.01 * rank["idle_ns"]
        assert any(".py(" in function["name"] for function in rank["idle_functions"])


def test_msprof_output_equals_the_text_export_of_the_same_run(captures):
    msprof = next((captures / "mlp-cann91").glob("*/PROF_*"))
    (text,), (other,) = summary_of(captures / "mlp-cann91")["ranks"], summary_of(msprof)["ranks"]

    assert rank_of(msprof).info.format == "msprof_text"
    assert {key: other[key] for key in (*SPLIT, "operators")} == {
        key: text[key] for key in (*SPLIT, "operators")
    }
    assert_same_rows(*(rank_of(path).kernels.without("slice") for path in (msprof, captures / "mlp-cann91")))


def test_every_way_into_a_rank_gives_the_same_result(captures):
    folder = captures / "train-text-level1" / "rank1_ascend_pt"
    whole = rank_of(folder)
    for path in (folder / OUTPUT, folder / OUTPUT / "trace_view.json"):
        rank = rank_of(path)
        assert (rank.number, rank.info, rank.notices) == (1, whole.info, ())
        assert_same_rows(rank.kernels, whole.kernels)
    assert (whole.slices.start[whole.kernels["slice"]] == whole.kernels["start_ns"]).all()


def test_excerpts_count_no_collective_twice_and_say_that_they_are_partial(captures):
    tp8, graph = (summary_of(captures / f"vllm-ascend-{name}-excerpt") for name in ("tp8", "graph"))

    assert tp8["ranks"][0]["communication_ns"] == 12_560 + 10_620 + 13_140 + 12_940
    assert sum(row["count"] for row in tp8["ranks"][0]["operators"]) == 44 - 8
    assert "Missing from this capture: 1-7" in str(tp8["warnings"])
    assert "step_trace_time.csv counts 39.6 ms" in str(tp8["warnings"])
    assert graph["ranks"][0]["operators"][0]["type"] == "MoeDistributeDispatchV2"
    assert graph["ranks"][0]["computing_ns"] == pytest.approx(76.9e6, abs=0.05e6)
    assert "only 45 are listed" in str(graph["warnings"])


def test_a_lone_op_statistic_keeps_every_row(captures):
    file = captures / "vllm-ascend-graph-excerpt" / "op_statistic.csv"
    operators = operators_of(summary_of(file)["ranks"][0])
    assert len(operators) == len(file.read_text().splitlines()) - 1
    assert operators["batch_getAicpuKernel", "AI_CPU"] == (204, 46_946_680)


def test_pytorch_traces(captures):
    (gpu,), (cpu,) = (summary_of(captures / name)["ranks"] for name in ("cuda-alexnet", "vllm-cpu-host-only"))

    assert (sum(row["count"] for row in gpu["operators"]), gpu["computing_ns"]) == (79, 10_630_000)
    assert (cpu["idle_ns"], cpu["steps"]["prefill"], cpu["steps"]["decode"]) == (None, 2, 3)
    assert "frontend" in {lane.kind for lane in rank_of(captures / "vllm-cpu-host-only").slices.lanes}


def test_types_inferred_from_names_are_the_recorded_ones(captures):
    for name in ("train-text-level1", "train-csv-only-cann83", "vllm-ascend-graph-excerpt"):
        kernels = rank_of(next((captures / name).rglob("kernel_details.csv"))).kernels
        kernels = kernels[kernels["core"] != "COMMUNICATION"]
        assert [type_from_name(name) for name in kernels["name"]] == kernels["type"].tolist()


def test_transfers_are_the_same_from_the_json_and_the_database(captures):
    output = captures / "train-csv-only-cann83" / "rank_0_ascend_pt" / OUTPUT
    table = transfers.read_communication_json(output / "communication.json")
    assert len(table) == 15
    assert_same_rows(table, transfers.read_analysis_database(output / "analysis.db", Progress()))


def test_memory_from_text_and_from_the_database(captures):
    text, database = (rank_of(captures / name) for name in ("train-text-level0", "train-db-level1"))
    for rank in (text, database):
        curves = {counter.name: counter.value for counter in rank.counters if counter.group == "Memory"}
        assert curves["Reserved"].max() == 1526.75 * 2**20
        assert (curves["Allocated"] <= curves["Reserved"]).all()
        assert rank.allocations["size_bytes"][0] == 19_268_096
