import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFontMetrics, QGuiApplication
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit

from tests.report.simulated import FORMULA, HOSTILE, hostile_capture, simulate, vllm_result
from viewer import api
from viewer.model.causes import ExecutionMode
from viewer.store.library import LibraryEntry, add_to_library
from viewer.support.progress import Progress
from viewer.ui.compare.dialog import CompareDialog
from viewer.ui.compare.page import ComparisonPage
from viewer.ui.compare.request import Candidate, SideRequest, run_comparison
from viewer.ui.compare.tables import ChangeTable
from viewer.ui.widgets.theme import small_font


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    return (
        simulate(folder / "eager", label="eager"),
        simulate(folder / "graph", label="graph", mode=ExecutionMode.FULL_GRAPH),
    )


def request_for(path, *results):
    return SideRequest([Candidate(path.name, api.find_runs(path)[0])], list(results))


def texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def column(table, section=0):
    return [table.cell(line, section).text for line in range(table.rowCount()) if not table.isRowHidden(line)]


def test_the_window_compares_two_open_captures(window, pair, settle, qtbot, tmp_path):
    for path in pair:
        window.open_path(path)
    settle()
    confirming = QTimer(window, interval=10)  # the dialog comes once its modules are imported
    confirming.timeout.connect(
        lambda: (dialog := QApplication.activeModalWidget()) and dialog.compare_button.click()
    )
    confirming.start()
    window.run_command("compare")
    qtbot.waitUntil(lambda: isinstance(window.tabs.currentWidget(), ComparisonPage), timeout=30_000)
    confirming.stop()
    settle()
    page = window.tabs.currentWidget()
    assert page.windowTitle() == "eager against graph"
    assert page.compared.comparison.verdict in texts(page)
    assert "--enforce-eager" in texts(page)
    assert "Throughput" in column(page.findChild(ChangeTable, "figures"))

    window.close_page(window.tabs.pages[0])
    page.tabs.setCurrentIndex(page.tabs.count() - 1)
    qtbot.waitUntil(lambda: page.timelines.ready)
    dialog = page.export()
    dialog.save(tmp_path / "comparison.html")
    settle()
    assert page.compared.comparison.verdict in (tmp_path / "comparison.html").read_text(encoding="utf-8")
    dialog.close()
    window.close_page(page)


def test_the_dialog_takes_captures_repeats_and_results_from_disk(show, settle, pair, tmp_path):
    dialog = show(CompareDialog([], None), 800, 400)
    assert not dialog.compare_button.isEnabled()
    dialog.before.choose_path(pair[0])
    dialog.after.choose_path(pair[1])
    settle()
    dialog.after.attach_results([pair[0] / "capture_record.json"])
    settle()
    assert "not a result file" in dialog.problem.label.text()
    dialog.after.attach_results([vllm_result(tmp_path / "r.json")])
    dialog.before.add_repeat_path(simulate(tmp_path / "again", label="again", seed=2))
    settle()
    dialog.swap()
    assert [each.label for each in dialog.after.request.captures] == ["eager", "again"]
    assert dialog.before.request.results == [tmp_path / "r.json"]
    dialog.after.remove_button.click()
    assert len(dialog.after.request.captures) == 1
    assert dialog.compare_button.isEnabled()


@pytest.mark.parametrize("opened", [[], [0], [1], [1, 0]])
def test_the_dialog_pairs_library_captures_in_the_order_of_capturing(show, pair, opened):
    add_to_library(LibraryEntry(str(pair[1].resolve()), "new", created="2026-01-02T00:00:00+00:00"))
    add_to_library(LibraryEntry(str(pair[0].resolve()), "old", created="2026-01-01T00:00:00+00:00"))
    dialog = show(CompareDialog([api.open_capture(pair[index]) for index in opened], None), 800, 400)
    offered = [dialog.before.choice.itemText(index) for index in range(dialog.before.choice.count())]
    assert (offered.count("old"), offered.count("new")) == (1, 1)
    comparison = run_comparison(dialog.before.request, dialog.after.request, None, Progress()).comparison
    assert (comparison.before.label, comparison.after.label) == ("old", "new")
    assert comparison.after.profile.record.label == "graph"


def test_operators_sort_filter_and_copy_with_hostile_names_as_text(show, qtbot, pair, tmp_path):
    page = show(ComparisonPage(request_for(pair[0]), request_for(hostile_capture(tmp_path))))
    marked = [label for label in page.findChildren(QLabel) if HOSTILE in label.text()]
    assert {label.textFormat() for label in marked} == {Qt.TextFormat.PlainText}
    page.tabs.setCurrentIndex(1)
    table = page.findChild(ChangeTable, "decode-operators")
    assert "<img" not in table.item(column(table).index(HOSTILE), 0).toolTip()
    table.sortByColumn(3, Qt.SortOrder.DescendingOrder)
    after = [table.cell(line, 3).value for line in range(table.rowCount())]
    assert after == sorted(after, reverse=True)
    qtbot.keyClicks(table.parentWidget().findChild(QLineEdit), "=1+cmd")
    table.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    assert column(table)
    assert all(FORMULA in name for name in column(table))
    table.selectAll()
    qtbot.keyClick(table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert f"'{FORMULA}\t" in QGuiApplication.clipboard().text()


def test_a_narrow_window_cuts_no_figure(show, pair):
    page = show(ComparisonPage(request_for(pair[0]), request_for(pair[1])), 960, 540)
    table, small = page.findChild(ChangeTable, "figures"), QFontMetrics(small_font())
    for section in (1, 2):
        details = [table.cell(line, section).detail for line in range(table.rowCount())]
        assert 0 < max(map(small.horizontalAdvance, details)) <= table.columnWidth(section) - 16


def test_keys_scroll_a_comparison_and_turn_its_tabs(window, settle, qtbot, pair):
    page = ComparisonPage(request_for(pair[0]), request_for(pair[1]))
    window.tabs.add_page(page)
    window.activateWindow()
    settle()
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_PageDown)
    assert page.stack.currentWidget().verticalScrollBar().value() > 0
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_2, Qt.KeyboardModifier.ControlModifier)
    assert page.tabs.currentIndex() == 1
    window.close_page(page)


def test_a_failure_is_explained(show, pair, tmp_path):
    page = show(ComparisonPage(request_for(pair[0], tmp_path / "gone.json"), request_for(pair[1])))
    assert "gone.json" in page.stopped.detail.text()
    assert page.stopped.isVisible()
