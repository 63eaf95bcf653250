"""A trace with its kernel table and the small files beside them."""

import json

import pytest

from tests.readers.samples import (
    DURATIONS,
    HEADER,
    OUTPUT,
    STARTS,
    T0,
    allocations_csv,
    as_csv,
    communication_json,
    kernel_csv,
    kernel_rows,
    memory_csv,
    rank_of,
    runs_of,
    said,
    trace_events,
    worker,
    write,
)
from viewer.api import open_capture
from viewer.api.frames import data_frame
from viewer.model.arrays import NONE
from viewer.readers.formats import read_args, read_rank
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.progress import Progress


@pytest.fixture
def folder(tmp_path):
    return worker(tmp_path / "w_ascend_pt", rank="3")


def assert_whole(rank):
    kernels = rank.kernels
    assert (kernels["start_ns"].tolist(), kernels["duration_ns"].tolist()) == (STARTS, DURATIONS)
    assert rank.slices.start[kernels["slice"]].tolist() == STARTS
    assert rank.tasks.slice.tolist() == kernels["slice"].tolist()
    assert kernels["type"].tolist() == ["MatMulV2", "Add", "MatMulV2", "hcom_allReduce"]


def test_rows_are_tied_to_their_slices(folder):
    (source,) = runs_of(folder)[0].ranks
    rank = read_rank(source, Progress())

    assert_whole(rank)
    assert (rank.number, rank.slice_count, rank.notices) == (3, 5, ())
    assert read_args(source, rank, rank.kernels["slice"][1]) == {"Task Type": "AI_VECTOR_CORE"}
    assert set(source.files) == {path for path in folder.rglob("*") if path.is_file()}


def test_settings_describe_the_rank_and_keep_no_secret(tmp_path):
    variables = {"HCCL_ALGO": "ring", "UNSET": "", "HF_TOKEN": "x"}
    groups = json.dumps({"g": {"global_ranks": [3, 7]}})
    info = rank_of(
        worker(tmp_path / "w", simulated=True, ENV_VARIABLES=variables, parallel_group_info=groups)
    ).info

    assert (info.level, info.with_stack, info.profile_memory, info.records_gc) == (
        "Level1",
        True,
        None,
        False,
    )
    assert (info.versions, info.environment) == ({"cann": "9.1.0"}, {"HCCL_ALGO": "ring"})
    assert (info.simulated, info.world_size) == (True, 8)


def test_settings_edited_by_hand(folder):
    text = '// 第三个\r\n{"Rank_ID": "5", "config": {"common_config": {"with_stack": "TRUE",},},}'
    write(folder / "profiler_info_3.json", text.encode("gbk"))
    rank = rank_of(folder)
    assert (rank.number, rank.info.with_stack) == (5, True)


def test_without_a_table_rows_come_from_the_trace(folder):
    (folder / OUTPUT / "kernel_details.csv").unlink()
    rank = rank_of(folder)
    assert_whole(rank)
    assert (rank.kernels["core"][1], rank.info.types_inferred) == ("AI_VECTOR_CORE", True)


def test_a_table_with_rounded_times_gets_them_back_from_the_trace(folder):
    rows = [[*row[:5], "1.78E+15", *row[6:]] for row in kernel_rows()[::-1]]
    write(folder / OUTPUT / "kernel_details.csv", as_csv([HEADER, *rows]))
    rank = rank_of(folder)
    assert_whole(rank)
    assert set(rank.kernels["input_shapes"]) == {"4,8;8"}


def test_numeric_times_and_other_names_in_the_trace_still_join(folder):
    events = [{**event, "ts": float(event["ts"])} if "ts" in event else event for event in trace_events()]
    write(
        folder / OUTPUT / "trace_view.json",
        json.dumps(events, indent=2).replace("aclnnAdd_AddAiCore_Add", "Add"),
    )
    rank = rank_of(folder)
    assert (rank.tasks.slice.tolist(), rank.notices) == (rank.kernels["slice"].tolist(), ())


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        (as_csv([HEADER, *kernel_rows()[:3]]), "taken from the trace without shapes or counters: 1"),
        (kernel_csv(shift=10**10), "does not describe the kernels of this trace"),
        (as_csv([HEADER]), "kernel_details.csv is not used"),
        ("", "kernel_details.csv is not used"),
    ],
    ids=["cut", "another run's", "header only", "empty"],
)
def test_the_trace_makes_up_for_its_table(folder, table, warning):
    write(folder / OUTPUT / "kernel_details.csv", table)
    rank = rank_of(folder)
    assert_whole(rank)
    assert warning in said(rank)


@pytest.mark.parametrize(("events", "added"), [(2, 4), (9, 2)])
def test_the_table_makes_up_for_a_cut_trace(folder, events, added):
    write(folder / OUTPUT / "trace_view.json", json.dumps(trace_events()[:events])[:-1] + ', {"ph": "X", "na')
    rank = rank_of(folder)
    assert_whole(rank)
    assert rank.info.cut_short
    assert rank.slices.name_of(0) == "aten::mm"
    assert "is cut short" in said(rank)
    assert f"without links to the host: {added}" in said(rank)


@pytest.mark.parametrize("trace", ["", '[{"ph": "X", "pid": 1, "na'])
def test_the_table_stands_in_for_a_trace_that_holds_nothing(folder, trace):
    write(folder / OUTPUT / "trace_view.json", trace)
    rank = rank_of(folder)
    assert_whole(rank)
    assert "trace_view.json is not used" in said(rank)


@pytest.mark.parametrize("opened", ["trace_view.json", "kernel_details.csv"])
def test_an_ai_cpu_kernel_of_a_collective_is_an_operator_but_not_computing(folder, opened):
    events, rows = trace_events(), kernel_rows()
    for name, core in (("allreduceAicpuKernel", "AI_CPU"), ("AivKernel", "COMMUNICATION")):
        events.append({**events[7], "name": name, "ts": events[10]["ts"], "args": {"Task Type": core}})
        rows.append([*rows[0][:2], name, name, core, rows[3][5], *rows[0][6:]])
    write(folder / OUTPUT / "trace_view.json", json.dumps(events))
    write(folder / OUTPUT / "kernel_details.csv", as_csv([HEADER, *rows]))
    with open_capture(folder / OUTPUT / opened) as capture:
        (summary,), rank = capture.summary()["ranks"], capture.load().rank

    assert [row["type"] for row in summary["operators"]] == ["MatMulV2", "allreduceAicpuKernel", "Add"]
    assert (summary["computing_ns"], len(rank.tasks)) == (sum(DURATIONS[:3]), 6)


def test_a_host_only_trace_is_never_called_idle(tmp_path):
    with open_capture(write(tmp_path / "trace_view.json", json.dumps(trace_events()[:2]))) as capture:
        summary = capture.summary()
    assert (summary["ranks"][0]["idle_ns"], summary["ranks"][0]["operator_share"]) == (None, None)
    assert "Device data is missing" in str(summary["warnings"])


def test_memory_and_transfers(folder):
    write(folder / OUTPUT / "memory_record.csv", memory_csv())
    write(folder / OUTPUT / "operator_memory.csv", allocations_csv())
    write(folder / OUTPUT / "communication.json", communication_json())
    rank = rank_of(folder)

    curves = {(one.group, one.name, one.unit): (one.value / 2**20).tolist() for one in rank.counters}
    assert curves == {("Memory", "Allocated", "B"): [1.5, 3], ("Memory", "Reserved", "B"): [4, 4]}
    assert data_frame(rank.allocations).values.tolist() == [
        ["aten::empty", 512, T0 + 1, T0 + 9],
        ["aten::mm", 2048, T0 + 5, NONE],
    ]
    assert data_frame(rank.transfers).values.tolist() == [
        ["hcom_allReduce__1_0_1", "77", 30e6, 2000, 5000, 15.5, "HCCS"]
    ]
    assert rank.notices == ()


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("communication.json", communication_json()[:200], "communication.json is not used"),
        ("memory_record.csv", memory_csv().replace(",1.5,", ",1.5 MB,"), 'is "1.5 MB"'),
        ("operator_memory.csv", "Name,Size(KB),Allocation Time(us)\na,1,1.78E+15\n", "were rounded"),
        ("../profiler_info_3.json", "{", "profiler_info_3.json is not used"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_side_file_is_only_a_warning(folder, name, content, warning):
    write(folder / OUTPUT / name, content)
    rank = rank_of(folder)
    assert_whole(rank)
    assert warning in said(rank)


def test_a_file_that_vanishes_is_an_error_to_read(folder):
    (source,) = runs_of(folder / OUTPUT / "kernel_details.csv")[0].ranks
    source.files[0].unlink()
    with pytest.raises(ViewerError, match="could not be read"):
        read_rank(source, Progress())


def test_reading_can_be_cancelled(folder):
    (source,) = runs_of(folder / OUTPUT / "kernel_details.csv")[0].ranks
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        read_rank(source, progress)
