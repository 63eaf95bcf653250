from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.analysis.simulated import healthy
from tests.ui.views.driving import activate_row, click_tab, shown_rows
from viewer.demo import generate
from viewer.ui.views.ranks.heat_map import OUTLIER_ROLE
from viewer.ui.views.ranks.view import RanksView
from viewer.ui.widgets.finding_card import FindingCard


def heat_column(view, title):
    heat = view.heat_map
    titles = [
        heat.horizontalHeaderItem(place).text().replace("\n", " ") for place in range(heat.columnCount())
    ]
    return [heat.item(line, titles.index(title)) for line in range(heat.rowCount())]


def test_real_ranks_and_their_collectives(open_view, captures):
    view = open_view(RanksView, captures / "train-text-level1")
    assert [item.text() for item in heat_column(view, "Idle")] == ["25.7 ms", "26.7 ms"]
    click_tab(view.mode, "Table")
    assert [row["Exposed comm."] for row in shown_rows(view.table)] == ["102 ms", "96.4 ms"]
    assert not view.table.view.horizontalScrollBar().isVisible()
    first = shown_rows(view.calls)[0]
    assert [first[title] for title in ("Waiting", "Last rank", "Size", "GB/s")] == [
        "5.61 ms",
        "Rank 1",
        "28.6 MB",
        "15.8",
    ]
    view.document.set_rank(1)
    activate_row(view.calls, 0)
    assert view.document.rank_index == 0
    assert view.document.profile.rank.slices.name_of(view.revealed[0][1]) == first["Collective"]


def test_the_late_rank_stands_out_and_its_finding_opens_it(open_view, tmp_path):
    generate(tmp_path, healthy(layers=2, ranks=3, late_rank=2, late_ms=20))
    view = open_view(RanksView, tmp_path)
    assert [item.data(OUTLIER_ROLE) for item in heat_column(view, "Idle: Host code")] == [False, False, True]
    (card,) = view.findChildren(FindingCard)
    assert card.finding.title == "The other ranks wait for rank 2"
    card.evidence_button.click()
    assert (view.document.rank_index, view.revealed[0][0]) == (2, card.finding.span)
    view.heat_map.setCurrentCell(1, 0)
    QTest.keyClick(view.heat_map, Qt.Key.Key_Return)
    assert view.document.rank_index == 1


def test_a_lone_rank_says_which_are_missing(open_view, captures):
    view = open_view(RanksView, captures / "vllm-ascend-tp8-excerpt")
    assert view.missing.label.text() == "Ranks 1–7 are missing from this capture."
    assert "Only one rank is open" in view.remarks.text()
    assert "communication.json" in view.remarks.text()
    assert [row["Waiting"] for row in shown_rows(view.calls)] == ["–"] * 4


def test_reading_can_be_cancelled_and_taken_up_again(open_document, captures, qtbot, settle):
    view = RanksView(open_document(captures / "train-text-level1"))
    qtbot.addWidget(view)
    view.show()
    view.loading.cancel_button.click()
    settle()
    assert view.stopped.isVisible()
    view.stopped.buttons.itemAt(0).widget().click()
    settle()
    assert view.heat_map.isVisible()
