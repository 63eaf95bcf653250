"""Columns that a user added, and headers past the limits."""

import pytest

from tests.readers.samples import (
    DURATIONS,
    HEADER,
    OUTPUT,
    STARTS,
    as_csv,
    kernel_csv,
    kernel_rows,
    rank_of,
    said,
    totals_csv,
    worker,
    write,
)
from viewer.readers.csv.table import read_table
from viewer.readers.source import FileKind
from viewer.support.errors import ViewerError
from viewer.support.progress import Progress

MSPROF = {"Name": "Op Name", "Type": "OP Type", "Accelerator Core": "Task Type"}
MSPROF |= {"Start Time(us)": "Task Start Time(us)", "Duration(us)": "Task Duration(us)"}


def with_column(title, cells="7777", names=None, left=True):
    rows = zip(
        [title, *cells], [[(names or {}).get(one, one) for one in HEADER], *kernel_rows()], strict=True
    )
    return as_csv([[cell, *row] if left else [*row, cell] for cell, row in rows])


@pytest.mark.parametrize("left", [True, False])
@pytest.mark.parametrize(
    ("title", "names"),
    [
        *((title, None) for title in ("Duration(ms)", "duration", "Duration(%)", "Duration (ns)", "Op Name")),
        *((title, None) for title in ("Start Time(ms)", "Start Time", "Task Duration(us)")),
        *((title, MSPROF) for title in ("Duration(ms)", "Duration(us)", "Task Duration(ms)", "Name", "Type")),
    ],
)
def test_the_producers_column_wins(tmp_path, title, names, left):
    kernels = rank_of(write(tmp_path / "k.csv", with_column(title, names=names, left=left))).kernels

    assert (kernels["start_ns"].tolist(), kernels["duration_ns"].tolist()) == (STARTS, DURATIONS)
    assert [*kernels.tuples("name", "type")][1] == ("aclnnAdd_AddAiCore_Add", "Add")


def test_it_wins_in_the_other_tables_too(tmp_path):
    added = zip(["Total Time(ms),Count(%)", "1,1", "1,1"], totals_csv().splitlines(), strict=True)
    totals = write(tmp_path / "totals.csv", "\n".join(map(",".join, added)))
    steps = write(tmp_path / "steps.csv", "Computing(ms),Computing,Free\n9,2,1\n")

    frame = read_table(totals, FileKind.OPERATOR_TOTALS, Progress()).frame
    assert (frame["count"].tolist(), frame["total_ns"].tolist()) == ([2, 1], [1_241_200, 2_250])
    assert read_table(steps, FileKind.STEP_TOTALS, Progress()).frame["computing_ns"].tolist() == [2000]


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("Duration(us)", None),
        ("Name", None),
        ("aic_mac_ratio", None),
        ("Duration(s)", {"Duration(us)": "Duration(ms)"}),
    ],
)
def test_a_true_ambiguity_names_both_columns(tmp_path, title, names):
    with pytest.raises(ViewerError, match=r'Columns 1 \(".*"\) and \d+ \(".*"\) differ'):
        rank_of(write(tmp_path / "k.csv", with_column(title, names=names)))


def test_a_copy_of_a_column_is_no_ambiguity(tmp_path):
    table = with_column("Duration(us)", [duration / 1000 for duration in DURATIONS])
    assert rank_of(write(tmp_path / "k.csv", table)).kernels["duration_ns"].tolist() == DURATIONS


@pytest.mark.parametrize(("title", "warned"), [("Duration(ms)", False), ("Duration(us)", True)])
def test_beside_the_trace_the_durations_stay_right(tmp_path, title, warned):
    write(worker(tmp_path) / OUTPUT / "kernel_details.csv", with_column(title))
    rank = rank_of(tmp_path)
    assert (rank.kernels["duration_ns"].tolist(), "Columns 1" in said(rank)) == (DURATIONS, warned)


@pytest.mark.parametrize("above", ["note\n" * 50, "a,b\n" * 30_000, ("x" * 9999 + "\n") * 9], ids=len)
@pytest.mark.parametrize("opened", ["", "mine.csv"])
def test_a_late_header_names_the_limit(tmp_path, above, opened):
    write(tmp_path / "mine.csv", above + kernel_csv())
    with pytest.raises(ViewerError, match=f"line {above.count(chr(10)) + 1:,}, .* first 50 lines"):
        rank_of(tmp_path / opened)


def test_a_header_on_line_50_is_read(tmp_path):
    assert len(rank_of(write(tmp_path / "k.csv", "note\n" * 49 + kernel_csv())).kernels) == 4
