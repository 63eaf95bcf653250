from PySide6.QtCore import Qt

from tests.analysis.compare.test_lineup import swept
from viewer.ui.compare.dialog import CompareDialog
from viewer.ui.compare.lineup_page import LineupChartCard
from viewer.ui.compare.tables import ChangeTable
from viewer.ui.widgets.curve_plot import CurvePlot


def test_sweeps_are_chosen_ordered_drawn_and_exported(show, settle, tmp_path):
    first, *_others = (swept(tmp_path / "sweeps" / str(slots), slots) for slots in (2, 4, 8))
    dialog = show(CompareDialog([], None), 800, 400)
    dialog.before.choose_path(first)
    settle()
    assert (dialog.runs.isVisible(), dialog.compare_button.isEnabled()) == (True, False)
    dialog.runs.add_path(first.parent)
    settle()
    dialog.runs.list.item(1).setCheckState(Qt.CheckState.Unchecked)
    dialog.runs.list.setCurrentRow(2)
    for _place in range(3):
        dialog.runs.move_current(-1)
    assert dialog.compare_button.isEnabled()

    page = show(dialog.page())
    table, chart = page.findChild(ChangeTable, "runs"), page.findChild(LineupChartCard)
    assert [table.cell(0, section).text for section in range(3)] == ["--max-num-seqs", "8", "2"]
    assert chart.figure_box.currentText() == "Time to first token p99"
    assert [len(curve.points) for curve in chart.drawing.findChild(CurvePlot).curves] == [5, 5]
    chart.figure_box.setCurrentText("End-to-end latency p90")
    assert chart.drawing.findChild(CurvePlot).curves[0].y_title == "End-to-end latency p90"
    export = page.export()
    export.save(tmp_path / "runs.html")
    settle()
    assert "The best is #1 seqs-8" in (tmp_path / "runs.html").read_text(encoding="utf-8")
    export.close()
