"""A table with a filter, sorting, a column chooser, copying and CSV export."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QWidget

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE
from viewer.model.rows import Rows
from viewer.present.sheet import Kind, Sheet
from viewer.report.csv import csv_rows
from viewer.report.spreadsheet import tab_separated, write_csv
from viewer.support.i18n import _, ngettext, pgettext
from viewer.ui.runtime.jobs import Job
from viewer.ui.widgets.columns import Cells
from viewer.ui.widgets.controls import IconButton, SearchBox
from viewer.ui.widgets.layout import STRETCH, column, holding, row
from viewer.ui.widgets.saving import ask_where_to_save
from viewer.ui.widgets.table_model import FrameModel
from viewer.ui.widgets.table_view import FrameView
from viewer.ui.widgets.text import Label, without_mnemonics
from viewer.ui.widgets.toast import show_toast

_ROWS_COPIED_AT_ONCE = 2000


class DataTable(QWidget):
    """Rows are named by their position in the frame, however they are sorted and filtered."""

    current_changed = Signal(int)  # a row, or NONE
    columns_chosen = Signal(object)  # by key, whether the user has shown or hidden it
    activated = Signal(int)  # by a double click or Enter

    def __init__(self, *, name: str = "table", tools: bool = True) -> None:
        """`name` is that of the exported file. Without `tools`, the context menu still offers them."""
        super().__init__()
        self.name = name
        self.model = FrameModel(self)
        self.view = FrameView(self.model)
        self.filter_box = SearchBox(_("Filter"))
        self.count_label = Label("", "caption")
        self.controls = row()  # for a view's own controls, left of the filter
        self._sheet = Sheet(Rows(), ())
        self._as_csv = partial(csv_rows)
        self._chosen: dict[str, bool] = {}  # the columns that the user has shown or hidden
        self._export_job, self._copy_job = Job(self), Job(self)
        self._columns_menu = QMenu(_("Columns"), self)
        self._columns_menu.aboutToShow.connect(self._list_columns)
        toolbar = self._build_toolbar()
        self.setLayout(column(toolbar, (self.view, 1)))
        toolbar.setVisible(tools)
        self.setFocusProxy(self.view)
        self._connect_view()
        self._describe()

    @property
    def frame(self) -> Rows:
        return self.model.frame

    @property
    def current_row(self) -> int:
        index = self.view.currentIndex()
        return int(self.model.rows[index.row()]) if index.isValid() else NONE

    def set_sheet(self, sheet: Sheet, profiles: Sequence[Profile] = (), per_capture: bool = False) -> None:
        """`profiles` are those that it is about. Sorting, the filter and chosen columns are kept."""
        had_current = self.current_row != NONE
        self._sheet = replace(sheet, rows=sheet.rows[:0]) if sheet.missing else sheet
        self._as_csv = partial(csv_rows, profiles=profiles, per_capture=per_capture)
        self.model.set_frame(self._sheet.rows, sheet.telling_columns, sheet.origin_ns)
        self._show_columns()
        self._describe()
        if had_current:
            self.current_changed.emit(NONE)

    def set_current_row(self, row: int) -> None:
        """Select a row and scroll to it, if it passes the filter."""
        for shown in np.flatnonzero(self.model.rows == row):
            self.view.selectRow(int(shown))
            self.view.scrollTo(self.view.currentIndex())

    def sort_by(self, key: str, descending: bool = False) -> None:
        self._rearrange(partial(self.model.set_sorting, (key, descending)))
        self.view.scrollToTop()

    def set_column_visible(self, key: str, visible: bool) -> None:
        self._chosen[key] = visible
        self._show_columns()
        self.columns_chosen.emit(dict(self._chosen))

    def copy(self) -> None:
        """The columns in sight of the selected rows, or else of all, with the CSV's names and units."""
        selected = self.view.selected_rows()
        rows = selected if len(selected) else self.model.rows
        sheet, keys = self._sheet, [cells.column.key for cells in self._visible_cells()]

        def work() -> str:
            return tab_separated(csv_rows(replace(sheet, rows=sheet.rows.only(*keys)[rows])))

        if len(rows) <= _ROWS_COPIED_AT_ONCE:
            self._put_on_clipboard(work())
        else:
            self._copy_job.start(lambda progress: work(), self._put_on_clipboard)

    def export_csv(self, path: Path) -> None:
        """Write the rows that are shown, with the columns of `ascend-viewer export`, in the background."""
        sheet, rows, as_csv = self._sheet, self.model.rows, self._as_csv
        self._export_job.start(
            lambda progress: write_csv([as_csv(replace(sheet, rows=sheet.rows[rows]))], path),
            lambda result: show_toast(self, _("Saved {file}.").format(file=path.name)),
        )

    def _build_toolbar(self) -> QWidget:
        self.filter_box.setMaximumWidth(280)
        self.filter_box.setMinimumWidth(110)
        self.filter_box.textChanged.connect(self._filter)
        self.filter_box.returnPressed.connect(self.view.setFocus)
        find = QShortcut(QKeySequence.StandardKey.Find, self, self.filter_box.setFocus)
        find.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        chooser = IconButton("columns", _("Choose columns"))
        chooser.setMenu(self._columns_menu)
        chooser.setPopupMode(IconButton.ToolButtonPopupMode.InstantPopup)
        buttons = row(
            chooser,
            IconButton("copy", _("Copy the selected rows, or all"), self.copy),
            IconButton("export", _("Export as CSV…"), self._ask_where_to_export),
            spacing=0,
        )
        return holding(row(self.controls, (self.filter_box, 3), self.count_label, STRETCH, buttons))

    def _connect_view(self) -> None:
        header = self.view.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.sectionClicked.connect(self._sort_by_section)
        self.view.copy_requested.connect(self.copy)
        self.view.row_activated.connect(self._activate)
        self.view.selectionModel().currentRowChanged.connect(self._announce_current)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_context_menu)

    def _show_context_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(pgettext("verb", "Copy"), self.copy)
        menu.addAction(_("Export as CSV…"), self._ask_where_to_export)
        menu.addSeparator()
        menu.addMenu(self._columns_menu)
        sorting = menu.addMenu(_("Sort by"))
        for section, each in enumerate(self.model.columns):
            if not self.view.isColumnHidden(section):
                sorting.addAction(without_mnemonics(each.title), partial(self._sort_by_section, section))
        menu.popup(self.mapToGlobal(point))

    def _list_columns(self) -> None:
        self._columns_menu.clear()
        last_one = len(self._visible_cells()) == 1
        for section, each in enumerate(self.model.columns):
            action = self._columns_menu.addAction(without_mnemonics(each.title))
            action.setCheckable(True)
            action.setChecked(not self.view.isColumnHidden(section))
            action.setEnabled(not (last_one and action.isChecked()))
            action.toggled.connect(partial(self.set_column_visible, each.key))

    def _show_columns(self) -> None:
        for section, each in enumerate(self.model.columns):
            self.view.setColumnHidden(section, not self._chosen.get(each.key, each.visible))
        self.view.measure_columns()

    def _visible_cells(self) -> list[Cells]:
        sections = map(self.view.horizontalHeader().logicalIndex, range(len(self.model.cells)))
        return [self.model.cells[section] for section in sections if not self.view.isColumnHidden(section)]

    def _sort_by_section(self, section: int) -> None:
        chosen = self.model.columns[section]
        descending = chosen.kind not in (Kind.TEXT, Kind.TIME)
        self.sort_by(chosen.key, descending != (self.model.sorting == (chosen.key, descending)))

    def _filter(self, text: str) -> None:
        self._rearrange(partial(self.model.set_filter, text))

    def _rearrange(self, change: Callable[[], None]) -> None:
        current = self.current_row
        blocked = self.blockSignals(True)
        change()
        self.set_current_row(current)
        self.blockSignals(blocked)
        self._describe()
        if self.current_row != current:
            self.current_changed.emit(NONE)

    def _describe(self) -> None:
        shown, total = len(self.model.rows), len(self.frame)
        if shown == total:
            text = ngettext("{total} row", "{total} rows", total)
        else:
            text = ngettext("{shown} of {total} row", "{shown} of {total} rows", total)
        self.count_label.setText(text.format(shown=f"{shown:,}", total=f"{total:,}"))
        self.view.empty_text = (
            _("No row matches the filter.") if total else self._sheet.missing or self._sheet.empty
        )
        self.view.viewport().update()
        key, descending = self.model.sorting or (None, False)
        section = next((index for index, each in enumerate(self.model.columns) if each.key == key), NONE)
        order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
        self.view.horizontalHeader().setSortIndicator(section, order)

    def _announce_current(self, current: QModelIndex) -> None:
        self.current_changed.emit(int(self.model.rows[current.row()]) if current.isValid() else NONE)

    def _activate(self) -> None:
        if self.current_row != NONE:
            self.activated.emit(self.current_row)

    def _put_on_clipboard(self, text: str) -> None:
        QGuiApplication.clipboard().setText(text)
        show_toast(self, _("Copied to the clipboard."))

    def _ask_where_to_export(self) -> None:
        if path := ask_where_to_save(self, _("Export as CSV"), Path(f"{self.name}.csv")):
            self.export_csv(path)
