import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from viewer.model.arrays import NONE
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.present.sheet import Column, Kind, Sheet
from viewer.ui.widgets.columns import cells_of
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.theme import theme

ORIGIN = 1_735_000_000_123_456_789
COLUMNS = [
    Column("name", "Name"),
    Column("cause", "Cause", label=str.title, colours={"host": "#E69F00"}),
    Column("start_ns", "Start", Kind.TIME),
    Column("total_ns", "Total", Kind.DURATION, "Time <i>on</i> the device"),
    Column("share", "Share", Kind.SHARE),
    Column("count", "Count", Kind.COUNT, visible=False),
    Column("absent", "Absent"),
]
FRAME = Rows(
    {
        "name": Texts.of(["MatMul", "<b>add</b>", "=1+cmd", "算子"]),
        "cause": ["host", "launch", "", "host"],
        "start_ns": ORIGIN + np.array([1_001, 2_000_000, 3_000_000_000, 4]),
        "total_ns": [1500, NONE, 2_000_000, 30],
        "share": [0.25, np.nan, 0.75, 0.0],
        "count": [1200, 2, 3, 4],
    },
    np.array([40, 30, 20, 10]),
)


@pytest.fixture
def table(show):
    table = show(DataTable())
    table.set_sheet(Sheet(FRAME, COLUMNS, ORIGIN))
    return table


def texts(table, column):
    return [table.model.index(row, column).data() for row in range(table.model.rowCount())]


def click_header(qtbot, table, section):
    header = table.view.horizontalHeader()
    point = QPoint(header.sectionViewportPosition(section) + 20, 10)
    qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=point)


def test_the_model_satisfies_qt(table, qtmodeltester):
    qtmodeltester.check(table.model)
    table.sort_by("name")
    table.filter_box.setText("a")
    table.set_sheet(Sheet(FRAME[:1], COLUMNS[:2]))
    assert texts(table, 0) == ["MatMul"]


def test_cells_read_in_their_units(table):
    assert texts(table, 1) == ["Host", "Launch", "", "Host"]
    assert texts(table, 2) == ["0.001 ms", "2.000 ms", "3.000000 s", "0.000 ms"]
    assert texts(table, 3) == ["1.50 µs", "–", "2.00 ms", "30 ns"]
    assert texts(table, 4) == ["25.0%", "–", "75.0%", "0%"]
    assert "not recorded" in table.model.index(1, 3).data(Qt.ItemDataRole.ToolTipRole)
    assert "&lt;b&gt;add" in table.model.index(1, 0).data(Qt.ItemDataRole.ToolTipRole)


def test_a_header_click_sorts_largest_first_then_the_other_way(table, qtbot):
    click_header(qtbot, table, 3)
    assert texts(table, 3) == ["2.00 ms", "1.50 µs", "30 ns", "–"]
    click_header(qtbot, table, 3)
    assert texts(table, 3) == ["30 ns", "1.50 µs", "2.00 ms", "–"]


def test_the_filter_wants_every_word_and_says_when_nothing_is_left(table, qtbot):
    qtbot.keyClicks(table.filter_box, "HOST mat")
    assert texts(table, 0) == ["MatMul"]
    assert table.count_label.text() == "1 of 4 rows"
    qtbot.keyClicks(table.filter_box, "(")
    assert table.view.empty_text == "No row matches the filter."
    qtbot.keyClick(table.filter_box, Qt.Key.Key_Escape)
    assert len(texts(table, 0)) == 4
    table.set_sheet(Sheet(FRAME[:0], COLUMNS, empty="Nothing ran."))
    assert table.view.empty_text == "Nothing ran."


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("matmul|算子", [0, 3]),
        ("host mat | add", [0, 1]),
        ("3882", [1]),
        ("3,882", [1]),
        ("12", [0, 2]),
        ("Step 12", [2]),
        ("step 0", []),
    ],
)
def test_the_filter_finds_alternatives_counts_and_steps(table, qtbot, text, rows):
    frame = FRAME.assign(calls=[12, 3882, 38820, 1], step=[0, NONE, 11, 119])
    columns = [*COLUMNS, Column("calls", "Calls", Kind.COUNT), Column("step", "Step", Kind.STEP)]
    table.set_sheet(Sheet(frame, columns, ORIGIN))
    table.filter_box.setText(text)
    assert table.model.rows.tolist() == rows


def test_rows_keep_their_identity_when_rearranged(table, qtbot):
    changes = []
    table.current_changed.connect(changes.append)
    table.set_current_row(2)
    table.sort_by("total_ns", descending=True)
    with qtbot.waitSignal(table.activated) as activated:
        qtbot.keyClick(table.view, Qt.Key.Key_Return)
    qtbot.keyClick(table.view, Qt.Key.Key_Down)
    table.filter_box.setText("launch")
    assert activated.args == [2]
    assert changes == [2, 0, NONE]


def test_copying_gives_the_selection_and_keeps_formulas_as_text(table, qtbot):
    table.set_current_row(2)
    qtbot.keyClick(table.view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text().splitlines() == [
        "name\tcause\tstart_ns\ttotal_ns\tshare",
        "'=1+cmd\t\t3000000000\t2000000\t0.75",
    ]


def test_export_writes_the_rows_shown_in_the_commands_units(table, settle, tmp_path):
    table.filter_box.setText("host")
    table.sort_by("start_ns")
    table.export_csv(tmp_path / "out.csv")
    settle()
    assert (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "name,cause,start_ns,total_ns,share,count",
        "算子,host,4,30,0.0,4",
        "MatMul,host,1001,1500,0.25,1200",
    ]


@given(st.lists(st.integers(-2, 5) | st.integers(-(2**62), 2**62)), st.booleans())
def test_sorting_agrees_with_python(values, descending):
    frame = Rows({"value": np.array(values, np.int64)})
    order = cells_of(Column("value", "", Kind.COUNT), frame, 0).order(descending)
    known = sorted((value for value in values if value != NONE), reverse=descending)
    assert sorted(order) == list(range(len(values)))
    assert [values[row] for row in order] == known + [NONE] * values.count(NONE)


def test_cells_are_painted_where_they_are_sorted_selected_and_moved(table):
    def colours(row, section):
        cell = table.view.viewport().grab(table.view.visualRect(table.model.index(row, section))).toImage()
        return {cell.pixelColor(x, y).name() for x in range(cell.width()) for y in range(cell.height())}

    table.sort_by("total_ns", descending=True)
    table.view.horizontalHeader().moveSection(1, 3)
    table.set_current_row(3)
    assert ["#e69f00" in colours(row, 1) for row in range(4)] == [False, True, True, False]
    assert [theme().selection.name() in colours(row, 0) for row in range(4)] == [False, False, True, False]
    assert len(colours(0, 1)) == 2 < len(colours(0, 0))  # ground and rule alone, where there is no text
