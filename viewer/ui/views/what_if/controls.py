"""The changes to try: remedies to tick, and functions and operators to scale."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QCompleter, QSpinBox, QWidget

from viewer.analysis.replay.edits import Edit
from viewer.analysis.replay.wording import edit_name
from viewer.present.what_if.choices import Choices, Scalable
from viewer.support.i18n import _
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import IconButton
from viewer.ui.widgets.layout import STRETCH, clear_layout, column, row
from viewer.ui.widgets.text import ElidedLabel, Label, plain_tooltip, set_tooltip, without_mnemonics
from viewer.ui.widgets.theme import GAP, SPACING

_FIRST_PERCENT, _MOST_PERCENT = 50, 1000
_WIDEST_NAME, _LIST_WIDTH = 270, 560


class ScaleRow(QWidget):
    def __init__(self, scalable: Scalable) -> None:
        super().__init__()
        self.scalable = scalable
        self.percent = QSpinBox(suffix="%", maximum=_MOST_PERCENT, singleStep=10, value=_FIRST_PERCENT)
        self.percent.setAccessibleName(scalable.label)
        set_tooltip(self.percent, _("Its time, as a share of the measured time. At 0% it is free."))
        self.remove = IconButton("close", _("Remove"))
        name = ElidedLabel(scalable.label)
        name.elide_mode = Qt.TextElideMode.ElideRight
        self.setLayout(row((name, 1), self.percent, self.remove, spacing=SPACING // 2))


class Controls(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.ticks: dict[Edit, QCheckBox] = {}
        self.rows: list[ScaleRow] = []
        self._scalables: list[Scalable] = []
        self.picker = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.picker.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.picker.setMaxVisibleItems(16)
        self.picker.setAccessibleName(_("Find a function or an operator"))
        if (line := self.picker.lineEdit()) and (completer := self.picker.completer()):
            line.setPlaceholderText(self.picker.accessibleName())
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            for popup in filter(None, (self.picker.view(), completer.popup())):
                popup.setMinimumWidth(_LIST_WIDTH)
        self.picker.activated.connect(self._add)
        self._remedies, self._scaled = column(), column(spacing=SPACING // 2)
        hint = Label(_("Each is listed with its time in one step."), "caption", wrap=True)
        self.setLayout(
            column(
                Card(_("Remedies"), self._remedies),
                Card(_("Make faster or slower"), self.picker, self._scaled, hint),
                STRETCH,
                spacing=GAP,
            )
        )

    @property
    def edits(self) -> list[Edit]:
        ticked = [edit for edit, tick in self.ticks.items() if tick.isChecked()]
        return [*ticked, *(each.scalable.scaled(each.percent.value() / 100) for each in self.rows)]

    def offer(self, choices: Choices) -> None:
        """What the user has set stays, as far as the new step has it too."""
        ticked = {edit_name(edit): tick.isChecked() for edit, tick in self.ticks.items()}
        clear_layout(self._remedies)
        self.ticks = {}
        for edit in choices.remedies:
            name = edit_name(edit)
            shown = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _WIDEST_NAME)
            tick = self.ticks[edit] = QCheckBox(without_mnemonics(shown))
            set_tooltip(tick, name)
            tick.setChecked(ticked.get(name, edit in choices.recommended))
            tick.toggled.connect(self.changed)
            self._remedies.addWidget(tick)
        if not choices.remedies:
            self._remedies.addWidget(
                Label(_("No remedy that can be replayed applies here."), "muted", wrap=True)
            )
        self._scalables = choices.scalables
        self.picker.clear()
        for number, scalable in enumerate(choices.scalables):
            self.picker.addItem(scalable.entry)
            self.picker.setItemData(number, plain_tooltip(scalable.name), Qt.ItemDataRole.ToolTipRole)
        self.picker.setCurrentIndex(-1)
        for each in [each for each in self.rows if each.scalable not in choices.scalables]:
            self._drop(each)

    def _add(self, index: int) -> None:
        if index < 0:
            return
        scalable = self._scalables[index]
        self.picker.setCurrentIndex(-1)
        if (added := next((each for each in self.rows if each.scalable == scalable), None)) is None:
            self.rows.append(added := ScaleRow(scalable))
            added.percent.valueChanged.connect(self.changed)
            added.remove.clicked.connect(self._remove_sender)
            self._scaled.addWidget(added)
            added.show()
            self.changed.emit()
        added.percent.setFocus()
        added.percent.selectAll()

    def _remove_sender(self) -> None:
        self._drop(next(each for each in self.rows if each.remove is self.sender()))
        self.changed.emit()

    def _drop(self, scale_row: ScaleRow) -> None:
        self.rows.remove(scale_row)
        scale_row.hide()
        scale_row.deleteLater()
