"""The drawer beneath the lanes: a title, and lists of facts side by side."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QApplication, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from viewer.model.arrays import NONE
from viewer.support.i18n import _
from viewer.ui.views.timeline.commands import Command
from viewer.ui.views.timeline.details import Details
from viewer.ui.views.timeline.items import slice_item
from viewer.ui.views.timeline.sections import Fact, Section
from viewer.ui.widgets.controls import IconButton
from viewer.ui.widgets.layout import column, row
from viewer.ui.widgets.text import ElidedLabel, Label, plain_tooltip
from viewer.ui.widgets.theme import SPACING, theme, theme_events

_LISTS = 3
_NARROW_COLUMNS = 3
_SWATCH = 10
_LONGEST_CELL = 500
_WIDEST_FITTED_COLUMN = 210
_CELL_PADDING = 18


class FactList(QTreeWidget):
    chosen = Signal(object)  # a Fact that leads to a slice

    def __init__(self) -> None:
        super().__init__()
        self.section = Section((), [])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setIconSize(QSize(_SWATCH, _SWATCH))
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(160, 60)
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.itemClicked.connect(self._follow)

    def show_section(self, section: Section) -> None:
        self.section = section
        self.clear()
        self.setColumnCount(len(section.headings))
        self.setHeaderLabels(section.headings)
        self.setAccessibleName(section.headings[0])
        self.addTopLevelItems([self._line(fact) for fact in section.facts])
        for number, heading in enumerate(section.headings):
            wide = number == section.wide_column
            mode = QHeaderView.ResizeMode.Stretch if wide else QHeaderView.ResizeMode.Interactive
            self.header().setSectionResizeMode(number, mode)
            self.headerItem().setTextAlignment(number, self._alignment(number))
            if not wide:
                texts = {heading, *(fact.cells[number][:_LONGEST_CELL] for fact in section.facts)}
                width = max(map(self.fontMetrics().horizontalAdvance, texts)) + _CELL_PADDING
                swatch = _SWATCH + SPACING if number == 0 and any(f.colour for f in section.facts) else 0
                self.setColumnWidth(number, min(width + swatch, _WIDEST_FITTED_COLUMN))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            chosen = sorted(map(self.indexOfTopLevelItem, self.selectedItems()))
            QApplication.clipboard().setText(
                "\n".join("\t".join(self.section.facts[n].cells) for n in chosen)
            )
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (line := self.currentItem()):
            self._follow(line)
        elif event.text().isprintable() and event.text():
            event.ignore()  # letters stay the timeline's keys
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.section.facts:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme().muted)
                flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
                painter.drawText(
                    self.viewport().rect().adjusted(12, 0, -12, 0), flags, self.section.empty_text
                )

    def _alignment(self, column_number: int) -> Qt.AlignmentFlag:
        """Columns after the wide one hold figures."""
        figures = column_number > self.section.wide_column
        return Qt.AlignmentFlag.AlignVCenter | (
            Qt.AlignmentFlag.AlignRight if figures else Qt.AlignmentFlag.AlignLeft
        )

    def _line(self, fact: Fact) -> QTreeWidgetItem:
        line, wide = QTreeWidgetItem([cell[:_LONGEST_CELL] for cell in fact.cells]), self.section.wide_column
        line.setToolTip(wide, plain_tooltip(fact.cells[wide]))
        for number in range(len(fact.cells)):
            line.setSizeHint(number, QSize(0, self.fontMetrics().height() + 3))
            line.setTextAlignment(number, self._alignment(number))
        if wide:
            line.setForeground(0, theme().muted)
        if fact.slice != NONE:
            line.setForeground(wide, theme().accent)
        if fact.colour:
            swatch = QPixmap(3 * _SWATCH, 3 * _SWATCH)
            swatch.fill(QColor(fact.colour))
            line.setIcon(0, QIcon(swatch))
        return line

    def _follow(self, line: QTreeWidgetItem) -> None:
        fact = self.section.facts[self.indexOfTopLevelItem(line)]
        if fact.slice != NONE:
            self.chosen.emit(fact)


class Drawer(QWidget):
    item_chosen = Signal(object)
    close_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.details = Details("")
        self.title = ElidedLabel(role="strong")
        self.lists = [FactList() for _number in range(_LISTS)]
        self._hint = Label(
            _("Click a slice, a step or a gap, or drag across the lanes to total a range."), "muted"
        )
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        copy = IconButton("copy", _("Copy these details"), self._copy)
        close = IconButton("close", Command.TOGGLE_DETAILS.tooltip, self.close_requested.emit)
        self._body = row(*((facts, 1) for facts in self.lists), (self._hint, 1))
        layout = column(row((self.title, 1), copy, close, spacing=0), (self._body, 1), spacing=0)
        layout.setContentsMargins(SPACING, 0, SPACING, SPACING)
        self.setLayout(layout)
        for facts in self.lists:
            facts.chosen.connect(self._choose)
        theme_events.changed.connect(self._recolour)
        self.show_details(None)

    def show_details(self, details: Details | None) -> None:
        self.details = details or Details(_("Nothing is selected"))
        sections = self.details.sections
        self.title.setText(self.details.title[:_LONGEST_CELL])
        self._hint.setVisible(not sections)
        for number, facts in enumerate(self.lists):
            facts.setVisible(number < len(sections))
            if number < len(sections):
                facts.show_section(sections[number])
                self._body.setStretch(number, 2 if len(sections[number].headings) > _NARROW_COLUMNS else 1)

    def _recolour(self) -> None:
        self.show_details(self.details)

    def _choose(self, fact: Fact) -> None:
        if source := fact.source or self.details.source:
            self.item_chosen.emit(slice_item(source, fact.slice))

    def _copy(self) -> None:
        lines = [self.details.title]
        for section in self.details.sections:
            lines += ["", "\t".join(section.headings), *("\t".join(fact.cells) for fact in section.facts)]
        QApplication.clipboard().setText("\n".join(lines))
