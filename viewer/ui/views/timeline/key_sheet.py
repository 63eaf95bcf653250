"""The sheet that `?` opens."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from viewer.support.i18n import N_, _
from viewer.ui.views.timeline.commands import Command, command_for
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column, holding, row
from viewer.ui.widgets.text import Badge, Label
from viewer.ui.widgets.theme import MARGIN, SPACING

_MOUSE = (
    ("", N_("Click"), N_("Select a slice, a step or a gap")),
    ("", N_("Double-click"), N_("Focus on it")),
    ("", N_("Drag"), N_("Select a range")),
    ("Alt+", N_("Drag"), N_("Zoom to a range")),
    ("Ctrl+", N_("Drag"), N_("Pan")),
    ("", N_("Wheel"), N_("Scroll the lanes")),
    ("Ctrl+", N_("Wheel"), N_("Zoom about the pointer")),
    ("Shift+", N_("Wheel"), N_("Pan")),
    ("", N_("Right-click"), N_("Collapse, pin or hide a lane")),
)


class KeySheet(QDialog):
    def __init__(self, parent: QWidget, moves_only: bool = False) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Timeline keys"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        commands = list(Command)
        selecting, tools = commands.index(Command.PREVIOUS_IN_ROW), commands.index(Command.ADD_MARKER)
        mouse = [([_modifier(key) + _(gesture)], _(effect)) for key, gesture, effect in _MOUSE]
        middle = column(_table(_("Select"), _keys(commands[selecting:tools])), spacing=MARGIN)
        if not moves_only:
            middle.addWidget(_table(_("Tools"), _keys(commands[tools:])))
        middle.addStretch(1)
        tables = row(
            column(_table(_("Move"), _keys(commands[:selecting])), STRETCH),
            middle,
            column(_table(_("Mouse"), mouse), STRETCH),
            spacing=MARGIN + SPACING,
        )
        self.setLayout(column(tables, row(STRETCH, Button(_("Close"), self.accept)), margin=MARGIN))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if command_for(event) is Command.SHOW_KEYS:
            self.accept()
        else:
            super().keyPressEvent(event)


def _modifier(key: str) -> str:
    """As this system writes it: Qt names a modifier only together with a key."""
    return QKeySequence(key + "X").toString(QKeySequence.SequenceFormat.NativeText).removesuffix("X")


def _keys(commands: Iterable[Command]) -> list[tuple[list[str], str]]:
    return [(command.keys[:2], command.description) for command in commands]


def _table(title: str, lines: Sequence[tuple[list[str], str]]) -> QWidget:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setColumnStretch(1, 1)
    grid.addWidget(Label(title, "heading"), 0, 0, 1, 2)
    for number, (keys, effect) in enumerate(lines, 1):
        grid.addLayout(row(*map(Badge, keys), STRETCH, spacing=3), number, 0)
        grid.addWidget(Label(effect), number, 1)
    return holding(grid)
