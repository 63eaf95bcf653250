"""A cut or damaged database gives its intact tables, and never a wrong total."""

import gzip
import sqlite3
from contextlib import closing

import pytest

from tests.readers.samples import DURATIONS, STARTS, alter, database, rank_of, said, write
from viewer.api import open_capture
from viewer.model.arrays import NONE
from viewer.support.errors import ViewerError

PAGE = 512


@pytest.fixture
def path(tmp_path):
    return database(tmp_path / "ascend_pytorch_profiler.db")


def without(path, table):
    """Overwrite the table's first page."""
    with closing(sqlite3.connect(path)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()
    data = path.read_bytes()
    return write(path, data[: (page - 1) * PAGE] + b"\xff" * PAGE + data[page * PAGE :])


@pytest.mark.parametrize("table", ["PYTORCH_API", "CANN_API", "GC_RECORD", "TASK_PMU_INFO"])
def test_the_device_is_whole_without_a_table_of_the_host(path, table):
    rank = rank_of(without(path, table))
    assert rank.kernels["start_ns"].tolist() == STARTS
    assert f"these are lost: {table}." in said(rank)


@pytest.mark.parametrize(
    ("table", "durations"), [("COMMUNICATION_OP", DURATIONS[:3]), ("TASK", DURATIONS[3:])]
)
def test_lost_device_work_never_passes_for_idle_time(path, table, durations):
    with open_capture(without(path, table)) as capture:
        rank, summary = capture.load().rank, capture.summary()

    assert rank.kernels["duration_ns"].tolist() == durations
    assert set(rank.kernels["start_ns"]) == {NONE}
    assert summary["ranks"][0]["idle_ns"] is None
    assert "idle time" in said(rank)
    assert "no kernel was recorded" not in said(rank)


@pytest.mark.parametrize("save", [bytes, lambda data: gzip.compress(data)[:-4]], ids=["plain", "gzip"])
def test_a_cut_that_takes_only_what_is_not_needed_says_so(path, save):
    alter(path, "CREATE TABLE OTHER AS SELECT randomblob(3000)")
    rank = rank_of(write(path, save(path.read_bytes()[:-700])))
    assert rank.kernels["start_ns"].tolist() == STARTS
    assert "every table that is needed is intact" in said(rank)


@pytest.mark.parametrize("filled", [False, True], ids=["cut", "zeros"])
@pytest.mark.parametrize(("level", "least_intact"), [(0, 4), (1, 1)])
def test_a_real_database_gives_its_true_totals_or_none(captures, tmp_path, level, least_intact, filled):
    def totals(path):
        with open_capture(path) as capture:
            summary = capture.summary()
        return [summary["ranks"][0][key] for key in ("computing_ns", "idle_ns")], " ".join(
            summary["warnings"]
        )

    (whole,) = (captures / f"train-db-level{level}").glob("rank0*/*/ascend*.db")
    data, (true, _warnings) = whole.read_bytes(), totals(whole)
    found = []
    for share in (0.97, 0.88, 0.8, 0.5):
        kept = data[: int(len(data) * share)]
        figures, warnings = totals(
            write(tmp_path / str(share) / whole.name, kept.ljust(len(data) * filled, b"\0"))
        )
        assert figures in (true, [None, None])
        assert "these are lost" in warnings
        found.append(figures)

    assert found.count(true) == least_intact
    with pytest.raises(ViewerError, match="cut short"):
        totals(write(tmp_path / whole.name, data[: len(data) // 10]))
