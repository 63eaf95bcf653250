"""The SQLite export."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.readers.samples import (
    DURATIONS,
    OUTPUT,
    STARTS,
    alter,
    database,
    fingerprint,
    pytorch_trace,
    rank_of,
    runs_of,
    said,
    trace_events,
    worker,
    write,
)
from viewer.model.arrays import NONE
from viewer.model.slices import LaneKind
from viewer.readers.formats import read_args, read_rank
from viewer.support.errors import ViewerError
from viewer.support.progress import Progress


@pytest.fixture
def path(tmp_path):
    return database(tmp_path / "数据 #1%20" / "ascend_pytorch_profiler_2.db")


def names(rank, indexes):
    return [rank.slices.name_of(index) for index in indexes]


def test_kernels_and_lanes(path):
    rank = rank_of(path)
    kernels = rank.kernels

    assert (kernels["start_ns"].tolist(), kernels["duration_ns"].tolist()) == (STARTS, DURATIONS)
    first = next(kernels.tuples("type", "core", "input_shapes", "block_num", "aic_mac_time(us)"))
    assert first == ("MatMulV2", "AI_CORE", "4,8;8", 20, 1.5)
    assert [(lane.kind, lane.thread) for lane in rank.slices.lanes] == [
        *[("python", 7), ("framework", 7), ("gc", 7), ("queue", 7), ("queue", 8), ("runtime", 8)],
        *[("device", 2), ("device", 3), ("communication", NONE), ("other", 7)],
    ]
    assert (rank.number, rank.slices.name_of(0), rank.notices) == (2, "<built-in method f of X object>", ())


def test_each_task_is_linked_to_the_host(path):
    rank = rank_of(path)
    start, tasks, queue = rank.slices.start, rank.tasks, rank.queue
    chain = (tasks.operator, queue.enqueue, queue.dequeue, tasks.launch)

    assert [(STARTS - start[link]).tolist() for link in chain] == [
        [lead] * 4 for lead in (4000, 3000, 2000, 1000)
    ]
    assert names(rank, tasks.launch) == ["Node@launch"] * 4


def test_replayed_kernels_get_no_launch_from_their_shared_id(path):
    rank = rank_of(alter(path, "UPDATE TASK SET connectionId = 0, modelId = 4 WHERE streamId = 2"))
    assert (rank.tasks.launch != NONE).tolist() == [False, False, True, True]
    assert rank.kernels["in_graph"].tolist() == [True, True, False, False]


def test_arguments_are_read_on_demand(path):
    write(path.parent / "host_1.async_llm.1.pt.trace.json", pytorch_trace("tokenise"))
    (source,) = runs_of(path.parent)[0].ranks
    rank = read_rank(source, Progress())
    frontend = rank.slices.lanes_of(LaneKind.FRONTEND)[0].indexes.start

    assert read_args(source, rank, rank.tasks.operator[0]) == {
        "Call stack": "model.py(3): forward;\r\nmain.py(1): run"
    }
    assert read_args(source, rank, rank.kernels["slice"][0])["Task Type"] == "AI_CORE"
    assert (rank.slices.name_of(frontend), read_args(source, rank, frontend)) == ("tokenise", {"n": 1})


def test_msprofs_database_has_no_framework_and_several_devices(tmp_path):
    path = database(tmp_path / "PROF_000001_20260101000000000_A" / "msprof_20260101000001.db", devices=(2, 5))
    (run,) = runs_of(alter(path, "DROP TABLE PYTORCH_API", "DROP TABLE CONNECTION_IDS").parent)
    rank = read_rank(run.ranks[1], Progress())

    assert [source.label for source in run.ranks] == ["Device 2", "Device 5"]
    assert (rank.info.device, (rank.kernels["start_ns"] - 5 * 10**7).tolist()) == (5, STARTS)


def test_wild_and_missing_times_are_skipped_and_counted(path):
    rank = rank_of(
        alter(
            path,
            "UPDATE GC_RECORD SET startNs = 5, endNs = 6",
            "UPDATE TASK SET endNs = NULL WHERE streamId = 3",
        )
    )
    assert (rank.skipped_events, len(rank.kernels)) == (2, 3)
    assert "were skipped: 2" in said(rank)


@pytest.mark.parametrize("pending", [False, True])
def test_a_database_in_wal_mode_is_read_whole_and_left_untouched(path, tmp_path, pending):
    copy = tmp_path / "copy"
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        if pending:
            writer.execute("DELETE FROM COMMUNICATION_OP")
        shutil.copytree(path.parent, copy, ignore=shutil.ignore_patterns("*-shm"))
    before = fingerprint(copy)
    copy.chmod(0o555)

    assert len(rank_of(copy).kernels) == 4 - pending
    assert len(runs_of(copy)[0].ranks[0].files) == 1 + pending
    assert fingerprint(copy) == before


def test_a_compressed_database_under_any_name(path, tmp_path):
    assert (
        rank_of(write(tmp_path / "x" / "profile.gz", gzip.compress(path.read_bytes())))
        .kernels["start_ns"]
        .tolist()
        == STARTS
    )


def test_a_cut_database_is_called_damaged(path):
    with pytest.raises(ViewerError, match="damaged"):
        rank_of(write(path, path.read_bytes()[:3000]).parent)


def test_a_view_in_place_of_a_table_is_never_run(path):
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT x AS startNs FROM n"
    assert (
        len(rank_of(alter(path, "DROP TABLE GC_RECORD", f"CREATE VIEW GC_RECORD AS {endless}")).kernels) == 4
    )


@pytest.mark.parametrize(
    ("trace", "chosen", "says"),
    [
        (json.dumps(trace_events()), "ascend_text", "trace_view.json is read"),
        (json.dumps(trace_events())[:-90], "ascend_database", "profiler.db is read"),
        (json.dumps(trace_events()[:2]), "ascend_database", "profiler.db is read"),
        (None, "ascend_database", "holds more than kernel_details.csv"),
    ],
    ids=["whole", "cut", "host only", "no trace"],
)
def test_the_more_complete_of_text_and_database_is_read_and_named(tmp_path, trace, chosen, says):
    output = worker(tmp_path / "w_ascend_pt") / OUTPUT
    database(output / "ascend_pytorch_profiler.db")
    (output / "trace_view.json").unlink()
    if trace:
        write(output / "trace_view.json", trace)
    rank = rank_of(tmp_path)

    assert rank.info.format == chosen
    assert says in said(rank)
    assert rank_of(output / "ascend_pytorch_profiler.db").info.format == "ascend_database"
