"""Reading what a view shows, and working it as a user does."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

LEFT = Qt.MouseButton.LeftButton


def shown_rows(table, most=200):
    """The texts of a DataTable's visible columns, by title."""
    model = table.model
    sections = [s for s in range(model.columnCount()) if not table.view.isColumnHidden(s)]
    return [
        {model.columns[s].title: model.index(row, s).data() for s in sections}
        for row in range(min(model.rowCount(), most))
    ]


def shown_lines(grid):
    return {line.name: list(line.figures) for line in grid.lines}


def choose(combo, text):
    """Through its pop-up list."""
    combo.showPopup()
    combo.view().setCurrentIndex(combo.model().index(combo.findText(text, Qt.MatchFlag.MatchStartsWith), 0))
    QTest.keyClick(combo.view(), Qt.Key.Key_Return)


def click_tab(tabs, text):
    index = [tabs.tabText(i) for i in range(tabs.count())].index(text)
    QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(index).center())


def select_row(table, row):
    QTest.mouseClick(
        table.view.viewport(), LEFT, pos=table.view.visualRect(table.model.index(row, 0)).center()
    )


def activate_row(table, row):
    select_row(table, row)
    QTest.keyClick(table.view, Qt.Key.Key_Return)


def plot_point(plot, x, y):
    plot.grab()  # a plot settles its scale when it is painted
    return plot.mapFromScene(plot.box.mapViewToScene(QPointF(x, y)))


def click_plot(plot, x, y):
    QTest.mouseClick(plot.viewport(), LEFT, pos=plot_point(plot, x, y))
