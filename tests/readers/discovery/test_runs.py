"""Finding runs and ranks."""

import gzip
import json
import os
import sys

import pytest

from tests.readers.samples import (
    HEADER,
    OUTPUT,
    STARTS,
    as_csv,
    kernel_csv,
    kernel_rows,
    pytorch_trace,
    rank_of,
    runs_of,
    said,
    totals_csv,
    trace_events,
    worker,
    write,
)
from viewer.model.record import CaptureRecord
from viewer.readers.discovery import listing
from viewer.readers.source import FileKind
from viewer.store.records import write_record
from viewer.support.errors import ViewerError

SECOND = 10**9
MSPROF = "PROF_000001_20260101000000000_A/mindstudio_profiler_output"


def shape(path):
    return [[rank.label for rank in run.ranks] for run in runs_of(path)]


def test_ranks_are_in_numeric_order_however_deep_they_lie(tmp_path):
    for rank in (10, 2, 0):
        worker(tmp_path / "结果 1" / "logs" / "a" / "b" / f"host_{rank}_ascend_pt", rank)
    (run,) = runs_of(tmp_path)
    assert ([rank.number for rank in run.ranks], run.path, run.label) == ([0, 2, 10], tmp_path, tmp_path.name)
    assert said(run) == "Ranks missing from this capture: 1, 3-9."


def test_missing_ranks_are_told_from_the_world_size(tmp_path):
    worker(tmp_path / "w", 1, distributed_args={"world_size": 4})
    assert said(*runs_of(tmp_path)) == "The run had 4 ranks. Missing from this capture: 0, 2-3."


def test_captures_taken_one_after_another_are_separate_runs(tmp_path):
    for name, rank, seconds in (("a", 0, 60), ("b", 1, 0), ("c", 0, 0), ("d", 1, 60), ("e", 2, 20)):
        worker(tmp_path / f"{name}_ascend_pt", rank, seconds * SECOND)
    runs = runs_of(tmp_path)
    assert [[rank.path.name[0] for rank in run.ranks] for run in runs] == [["c", "b"], ["e"], ["a", "d"]]
    assert len({run.label for run in runs}) == 3


@pytest.mark.parametrize("rank", [None, 0])
def test_copies_of_one_capture_are_not_its_ranks(tmp_path, rank):
    for name in ("before", "after"):
        worker(tmp_path / f"{name}_ascend_pt", rank)
    assert [len(run.ranks) for run in runs_of(tmp_path)] == [1, 1]


def test_one_run_from_two_machines(tmp_path):
    for rank in range(4):
        worker(tmp_path / f"node{rank // 2}" / f"w{rank}_ascend_pt", rank, rank * SECOND)
    assert shape(tmp_path) == [["Rank 0", "Rank 1", "Rank 2", "Rank 3"]]


def test_data_parallel_engines_each_have_a_rank_0(tmp_path):
    for replica in (1, 0):
        worker(tmp_path / f"dp{replica}_pp0_tp0_rank0_5_20260101000000000_ascend_pt", 0)
    assert shape(tmp_path) == [["dp0 Rank 0", "dp1 Rank 0"]]


def test_a_record_makes_one_run_of_the_instances_that_it_names(tmp_path):
    outputs = ("prefill/w_ascend_pt", "decode/w_ascend_pt")
    for number, output in enumerate([*outputs, "older/w_ascend_pt"]):
        worker(tmp_path / output, 0, number * 100 * SECOND)
    write(tmp_path / "decode" / "h.async_llm.1.pt.trace.json", pytorch_trace(shift=100 * SECOND))
    write_record(tmp_path, CaptureRecord(label="split", outputs=outputs))
    runs = {run.label: run.ranks for run in runs_of(tmp_path)}

    assert [rank.label for rank in runs["split"]] == ["decode Rank 0", "prefill Rank 0"]
    assert [FileKind.FRONTEND_TRACE in rank.kinds for rank in runs["split"]] == [True, False]
    assert set(runs) == {"split", "older/w_ascend_pt"}


def test_a_damaged_record_does_not_keep_the_capture_shut(tmp_path):
    write(worker(tmp_path / "w_ascend_pt").parent / "capture_record.json", "{")
    assert "capture_record.json is not used" in said(*runs_of(tmp_path))


def test_each_frontend_joins_the_run_of_its_time_as_host_lanes(tmp_path):
    for name, seconds in (("first", 0), ("second", 90)):
        worker(tmp_path / f"{name}_ascend_pt", 0, seconds * SECOND)
        write(
            tmp_path / f"h.async_llm.{seconds}.pt.trace.json.gz",
            gzip.compress(pytorch_trace(name, seconds * SECOND).encode()),
        )
    assert [[rank.files[-1].name for rank in run.ranks] for run in runs_of(tmp_path)] == [
        ["h.async_llm.0.pt.trace.json.gz"],
        ["h.async_llm.90.pt.trace.json.gz"],
    ]
    assert shape(tmp_path / "h.async_llm.0.pt.trace.json.gz") == [["h.async_llm.0.pt.trace.json.gz"]]


@pytest.mark.parametrize(
    "content", [b"", gzip.compress(b"", mtime=0), b'{"schemaVersion": 1, "traceEvents": []}']
)
def test_an_empty_frontend_trace_does_no_harm(tmp_path, content):
    write(worker(tmp_path / "w_ascend_pt").parent / "h.async_llm.1.pt.trace.json.gz", content)
    assert rank_of(tmp_path).kernels["start_ns"].tolist() == STARTS


def test_pytorch_traces_are_ranks_by_their_content(tmp_path):
    for name, rank, seconds in (("x", 1, 0), ("y", 0, 0), ("z", 0, 300)):
        write(
            tmp_path / name,
            pytorch_trace(shift=seconds * SECOND, distributedInfo={"rank": rank, "world_size": 2}),
        )
    assert sorted(shape(tmp_path)) == [["Rank 0"], ["Rank 0", "Rank 1"]]


def test_renamed_files_are_known_by_their_content(tmp_path):
    write(tmp_path / "时间线.txt", json.dumps(trace_events()))
    write(tmp_path / "算子.dat", kernel_csv())
    write(tmp_path / "notes.json", '{"total": "duration"}')
    rank = rank_of(tmp_path)
    assert (rank.slice_count, set(rank.kernels["input_shapes"])) == (5, {"4,8;8"})


def test_loose_tables_are_separate_runs_and_borrow_nothing(tmp_path):
    write(tmp_path / "before.csv", kernel_csv())
    write(tmp_path / "after.csv", kernel_csv(device=1, shift=3600 * SECOND))
    write(tmp_path / "op_statistic.csv", totals_csv())
    assert sorted(run.label for run in runs_of(tmp_path)) == ["after.csv", "before.csv", "op_statistic.csv"]
    assert runs_of(tmp_path / "before.csv")[0].ranks[0].files == (tmp_path / "before.csv",)


def test_stray_copies_in_the_output_folder_are_ignored(tmp_path):
    output = worker(tmp_path / "w_ascend_pt") / OUTPUT
    copy = write(output / "kernel_details - Copy.csv", as_csv([HEADER, kernel_rows()[0]]))
    write(output / "trace_view.json.gz", gzip.compress(b"[" + json.dumps(trace_events()[1]).encode()))
    write(output.parent / MSPROF / "op_summary_20260101000000.csv", kernel_csv())
    assert (len(rank_of(tmp_path).kernels), rank_of(tmp_path).notices) == (4, ())
    assert len(rank_of(copy).kernels) == 1


def test_a_side_file_opens_its_capture(tmp_path):
    rank = rank_of(worker(tmp_path / "w_ascend_pt") / "profiler_info.json")
    assert (rank.slice_count, "so its capture is opened" in said(rank)) == (5, True)


def test_msprof_slices_are_joined_and_an_older_export_is_ignored(tmp_path):
    output, events, rows = tmp_path / MSPROF, trace_events(), kernel_rows()
    write(output / "op_summary_20250101000000.csv", as_csv([HEADER, rows[0]]))
    write(output / "step_trace_20260101000000.json", json.dumps(events[:2]))
    for number, (part, table) in enumerate([(events[:9], rows[:1]), (events[9:], rows[1:])]):
        write(output / f"msprof_slice_{number}_2026010100000{number}.json", json.dumps(part))
        write(output / f"op_summary_slice_{number}_2026010100000{number}.csv", as_csv([HEADER, *table]))
    rank = rank_of(tmp_path)
    assert (rank.info.format, rank.kernels["start_ns"].tolist(), rank.notices) == ("msprof_text", STARTS, ())

    (output / "op_summary_slice_0_20260101000000.csv").unlink()
    assert "these are missing: 0" in said(rank_of(tmp_path))


@pytest.mark.parametrize("with_trace", [True, False])
def test_each_device_of_an_msprof_output_is_a_rank(tmp_path, with_trace):
    write(
        tmp_path / MSPROF / "op_summary_20260101000000.csv",
        as_csv([HEADER, *kernel_rows(4), *kernel_rows(6, 77)]),
    )
    if with_trace:
        write(
            tmp_path / MSPROF / "msprof_20260101000000.json",
            json.dumps(trace_events(4) + trace_events(6, 77)),
        )
    rank = rank_of(tmp_path, 1)

    assert shape(tmp_path) == [["Device 4", "Device 6"]]
    assert (rank.info.device, (rank.kernels["start_ns"] - 77).tolist(), len(rank.tasks)) == (6, STARTS, 4)


def test_msprofs_older_layout_has_a_folder_for_each_device(tmp_path):
    for device in (0, 1):
        folder = tmp_path / "PROF_000001_20230101000000000_A" / f"device_{device}"
        write(
            folder / "summary" / f"op_summary_{device}_1.csv",
            as_csv([row[1:] for row in [HEADER, *kernel_rows()]]),
        )
        write(folder / "timeline" / f"msprof_{device}_1.json", json.dumps(trace_events(device)))
        write(folder / "timeline" / f"task_time_{device}_1.json", json.dumps(trace_events(device)))
    assert shape(tmp_path) == [["Device 0", "Device 1"]]
    assert rank_of(tmp_path, 1).notices == ()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows names that are not Unicode")
def test_a_folder_named_in_gbk_on_a_utf8_system(tmp_path):
    rank = rank_of(worker(tmp_path / os.fsdecode("结果".encode("gbk"))))
    assert (set(rank.kernels["input_shapes"]), rank.notices) == ({"4,8;8"}, ())


def test_a_link_back_to_a_parent_is_followed_once(tmp_path):
    try:
        (worker(tmp_path / "w_ascend_pt") / "again").symlink_to(tmp_path, target_is_directory=True)
    except OSError:
        pytest.skip("this account cannot make links")
    assert shape(tmp_path) == [["w_ascend_pt"]]


def test_limits_on_depth_and_on_the_number_of_files(tmp_path, monkeypatch):
    worker(tmp_path.joinpath(*"d" * listing.MAX_DEPTH, "w"))
    with pytest.raises(ViewerError, match="levels deep were not searched"):
        runs_of(tmp_path)
    monkeypatch.setattr(listing, "MAX_ENTRIES", 10)
    with pytest.raises(ViewerError, match="limit of 10 files"):
        runs_of(tmp_path)
