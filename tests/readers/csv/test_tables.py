"""CSV files as people save them give the clean file's result, or a message that names the cause."""

import gzip
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.samples import (
    DURATIONS,
    HEADER,
    STARTS,
    T0,
    as_csv,
    kernel_csv,
    kernel_rows,
    micros,
    rank_of,
    said,
    totals_csv,
    write,
)
from tests.tables import assert_same_rows
from viewer.api import open_capture
from viewer.api.frames import data_frame
from viewer.model.arrays import NONE
from viewer.readers.csv.cells import to_instants
from viewer.support.errors import ViewerError

ROWS = kernel_rows()
START, DURATION, RATIO = 5, 6, 8


def changed(convert, *columns):
    return [[convert(cell.strip()) if at in columns else cell for at, cell in enumerate(row)] for row in ROWS]


def german(cell):
    return f"{Decimal(cell):,}".translate(str.maketrans(",.", ".,"))


def retitled(old, new):
    return [title.replace(old, new) for title in HEADER]


SAVED_AS = {
    "byte-order mark": kernel_csv().encode("utf-8-sig"),
    "UTF-16 with tabs": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "GBK title": ("算子明细\n\n" + kernel_csv()).encode("gbk"),
    "CRLF": as_csv([HEADER, *ROWS], lineterminator="\r\n"),
    "CR": as_csv([HEADER, *ROWS], lineterminator="\r"),
    "gzip": gzip.compress(kernel_csv().encode()),
    "reordered columns": as_csv([row[::-1] for row in [HEADER, *ROWS]]),
    "reordered rows": as_csv([HEADER, *ROWS[::-1]]),
    "upper case": as_csv([[title.upper() for title in HEADER], *ROWS]),
    "snake case": as_csv(
        [[title.lower().replace(" ", "_").replace("(us)", "_us") for title in HEADER], *ROWS]
    ),
    "full-width brackets": as_csv([retitled("(us)", "（μs）"), *ROWS]),
    "msprof's titles": kernel_csv().replace(
        "Name,Type,Accelerator Core,Start Time(us),", "Op Name,OP Type,Task Type,Task Start Time(us),Task "
    ),
    "nanoseconds without a unit": as_csv(
        [retitled("Start Time(us)", "Task Start Time"), *changed(lambda cell: cell.replace(".", ""), START)]
    ),
    "milliseconds": as_csv(
        [retitled("Duration(us)", "Duration(ms)"), *changed(lambda cell: Decimal(cell) / 1000, DURATION)]
    ),
    "semicolons": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "decimal commas": as_csv(
        [HEADER, *changed(lambda cell: cell.replace(".", ","), START, DURATION, RATIO)], delimiter=";"
    ),
    "German thousands": as_csv([HEADER, *changed(german, DURATION, RATIO)], delimiter=";"),
    "English thousands": as_csv([HEADER, *changed(lambda cell: f"{Decimal(cell):,}", START, DURATION)]),
    "exact exponents": as_csv([HEADER, *changed(lambda cell: f"{Decimal(cell):E}", START, DURATION)]),
    "empty rows": as_csv([[""] * 9, HEADER, ROWS[0], [], [""] * 9, *ROWS[1:], [" "]]),
    "trailing delimiters": as_csv([HEADER, *([*row, ""] for row in ROWS)]),
    "files joined end to end": as_csv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "no final newline": kernel_csv().rstrip(),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return rank_of(write(tmp_path_factory.mktemp("clean") / "kernel_details.csv", kernel_csv()))


def test_a_lone_table_gives_a_device_timeline(clean):
    kernels = clean.kernels
    assert (kernels["start_ns"].tolist(), kernels["duration_ns"].tolist()) == (STARTS, DURATIONS)
    assert clean.slices.start[kernels["slice"]].tolist() == STARTS
    assert [lane.name for lane in clean.slices.lanes] == ["Stream 2", "Stream 3", "Communication"]
    assert kernels["type"].tolist() == ["MatMulV2", "Add", "MatMulV2", "hcom_allReduce"]
    assert set(kernels["input_shapes"]) == {"4,8;8"}
    assert "can be narrower" in said(clean)


@pytest.mark.parametrize("way", SAVED_AS)
def test_saved_another_way_it_reads_the_same(tmp_path, clean, way):
    rank = rank_of(write(tmp_path / "我的 数据" / "kernel_details.csv", SAVED_AS[way]))
    assert_same_rows(rank.kernels, clean.kernels)
    assert rank.notices == clean.notices


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_chinese_names_far_down_the_file(tmp_path, encoding):
    last = [*ROWS[0][:2], "自定义算子", *ROWS[0][3:]]
    rank = rank_of(write(tmp_path / "a.txt", as_csv([HEADER, *ROWS * 300, last]).encode(encoding)))
    assert (len(rank.kernels), (rank.kernels["name"] == "自定义算子").sum()) == (1201, 1)


@pytest.mark.parametrize("shown", ["{:.5E}", "{:.14E}", "{:.0f}"])
def test_times_rounded_by_a_spreadsheet_keep_durations_and_give_no_gaps(tmp_path, shown):
    rows = changed(lambda cell: shown.format(float(f"{float(cell):.15g}")), START)
    path = write(tmp_path / "kernel_details.csv", as_csv([HEADER, *rows]))
    with open_capture(path) as capture:
        (summary,), profile = capture.summary()["ranks"], capture.load()

    assert profile.rank.kernels["duration_ns"].tolist() == DURATIONS
    assert (summary["idle_ns"], len(profile.gaps), len(profile.rank.slices)) == (None, 0, 0)
    assert summary["operators"][0]["total_ns"] == 1_241_200
    assert "were rounded" in said(profile)


def test_times_that_passed_through_a_double_are_used_with_a_warning(tmp_path):
    rank = rank_of(write(tmp_path / "k.csv", as_csv([HEADER, *changed(float, START) * 3])))
    assert abs(np.unique(rank.kernels["start_ns"]) - STARTS).max() < 200
    assert "lost their last digits" in said(rank)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (as_csv([HEADER]), "no whole row"),
        (as_csv([row[:DURATION] for row in [HEADER, *ROWS]]), "lacks these columns: Duration"),
        (as_csv([retitled("Duration(us)", "Duration(cycles)"), *ROWS]), "unit that is not known"),
        (as_csv([HEADER, *changed(lambda cell: "#####", START)]), 'holds "#####"'),
        ("Name;Start Time(us);Duration(us)\nAdd;100;6,700\n", "either decimals or thousands"),
        (kernel_csv() + "x" * 5_000_000, "longer than 4 MB"),
    ],
    ids=lambda value: value[:25],
)
def test_a_table_that_cannot_be_read_names_the_cause(tmp_path, content, cause):
    with pytest.raises(ViewerError, match=cause):
        rank_of(write(tmp_path / "kernel_details.csv", content))


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (kernel_csv().replace(",9.000,", ",#REF!,"), '"Duration(us)" is "#REF!"'),
        (kernel_csv().replace(micros(STARTS[3]), "17.5"), "far from all others: 1"),
        (kernel_csv()[: kernel_csv().index(",9.000,") + 3], "cut short or damaged. Rows left out: 1"),
    ],
    ids=["bad cell", "wild time", "cut"],
)
def test_a_bad_row_is_left_out_and_counted(tmp_path, content, warning):
    rank = rank_of(write(tmp_path / "kernel_details.csv", content))
    assert (rank.kernels["start_ns"].tolist(), rank.skipped_events) == (STARTS[:3], 1)
    assert warning in said(rank)


def test_level0_infers_types_and_drops_twins(tmp_path):
    rows = [
        [name, "N/A", core, micros(T0 + start) + "\t", "5"]
        for name, core, start in [
            ("aclnnCast_CastAiCore_Cast", "N/A", 0),
            ("Conv2D12", "N/A", 6_000),
            ("AivKernel", "N/A", 20_000),
            ("hcom_allGather__503_1_1", "HCCL", 20_000),
        ]
    ]
    rank = rank_of(write(tmp_path / "k.csv", as_csv([HEADER[2:7], *rows])))

    assert rank.kernels["type"].tolist() == ["Cast", "Conv2D", "hcom_allGather"]
    assert rank.kernels["core"].tolist() == ["", "", "COMMUNICATION"]
    assert rank.info.types_inferred


def test_model_ids_tell_graph_kernels(tmp_path, clean):
    rows = [[model, *row] for model, row in zip(["4294967295", "48", "0", "N/A"], ROWS, strict=True)]
    rank = rank_of(write(tmp_path / "k.csv", as_csv([["Model ID", *HEADER], *rows])))
    assert rank.kernels["in_graph"].tolist() == [False, True, True, False]
    assert "in_graph" not in clean.kernels


def test_lone_operator_totals_without_their_sum_row(tmp_path):
    rank = rank_of(write(tmp_path / "op_statistic.csv", totals_csv() + "合计,,3,1243.45,,,,100\n"))
    assert data_frame(rank.operator_totals).values.tolist() == [
        ["MatMulV2", "AI_CORE", 2, 1_241_200, 6_700, 1_234_500],
        ["Add", "AI_VECTOR_CORE", 1, 2_250, 2_250, 2_250],
    ]
    assert rank.kernels.empty


@pytest.mark.parametrize(("matmuls", "warns"), [(2, False), (900, True)])
def test_totals_that_cover_more_than_the_rows_are_pointed_out(tmp_path, matmuls, warns):
    write(tmp_path / "kernel_details.csv", kernel_csv())
    write(tmp_path / "op_statistic.csv", totals_csv(matmuls))
    rank = rank_of(tmp_path)
    assert ("counts 901 kernels, but only 3" in said(rank), rank.operator_totals) == (warns, None)


@given(
    st.lists(st.integers(0, 2**62 - 1), max_size=8), st.sampled_from(".,"), st.sampled_from(["", "\t", "49"])
)
def test_instants_are_exact_to_the_nanosecond(times, mark, ending):
    cells = [micros(time).replace(".", mark) + ending for time in times]
    assert to_instants(pa.array([*cells, "1e99", "-5", None]), mark, 1000).tolist() == [
        *times,
        NONE,
        NONE,
        NONE,
    ]
