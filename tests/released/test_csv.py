"""`export` keeps the released columns in their order, with their units."""

import codecs

import pytest

from tests.released.command_line import exported
from tests.released.inputs import snapshot
from viewer.api import open_capture

HEADERS = snapshot("csv_columns")


@pytest.mark.parametrize("options", HEADERS)
def test_a_table_keeps_its_columns_in_order(simulated, tmp_path, options):
    header = exported(simulated["eager"], tmp_path / "table.csv", *options.split())[0]
    assert [name for name in header if name in HEADERS[options]] == HEADERS[options]


@pytest.fixture
def both(simulated, tmp_path):
    """One rank's table from the CSV, as whole numbers by column, and from Python."""

    def read(table, *columns):
        header, *rows = exported(simulated["graph"], tmp_path / "table.csv", "--table", table)
        cells = {name: [row[header.index(name)] for row in rows] for name in columns}
        with open_capture(simulated["graph"]) as capture:
            return {name: [int(c) if c else None for c in cells[name]] for name in cells}, capture.table(
                table
            )

    return read


def test_steps_count_from_1_in_the_csv_and_from_0_in_python(both):
    written, table = both("steps", "step")
    assert len(table) > 1
    assert list(table.index) == list(range(len(table)))
    assert written["step"] == list(range(1, len(table) + 1))


def test_a_gaps_step_counts_from_1_in_the_csv_and_from_0_in_python(both):
    written, table = both("gaps", "step")
    assert 0 in set(table["step"])
    assert written["step"] == [None if step == -1 else step + 1 for step in table["step"]]


@pytest.mark.parametrize(
    ("name", "length"), [("kernels", "duration_ns"), ("gaps", "duration_ns"), ("steps", "wall_ns")]
)
def test_times_are_nanoseconds_since_the_ranks_first_event(both, simulated, name, length):
    written, table = both(name, "start_ns", length)
    first_event = open_capture(simulated["graph"]).table("slices")["start_ns"].min()
    assert first_event > 10**18  # Python counts from the epoch
    assert written["start_ns"] == list(table["start_ns"] - first_event)
    assert written[length] == list(table[length])


def test_the_file_tells_excel_that_it_is_utf_8(simulated, tmp_path):
    exported(simulated["graph"], tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_bytes().startswith(codecs.BOM_UTF8)
