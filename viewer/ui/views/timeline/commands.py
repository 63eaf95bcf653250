"""What the keys do: one table for the canvas, the toolbar and the sheet of keys."""

from enum import Enum

from PySide6.QtCore import QKeyCombination, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

from viewer.support.i18n import N_, _


class Command(Enum):
    """Its keys, and what it does."""

    ZOOM_IN = (("W", "+", "="), N_("Zoom in about the pointer"))
    ZOOM_OUT = (("S", "-"), N_("Zoom out about the pointer"))
    PAN_LEFT = (("A", "Left"), N_("Pan left"))
    PAN_RIGHT = (("D", "Right"), N_("Pan right"))
    SCROLL_UP = (("Up",), N_("Scroll the lanes up"))
    SCROLL_DOWN = (("Down",), N_("Scroll the lanes down"))
    PAGE_UP = (("PgUp",), N_("Scroll up a page"))
    PAGE_DOWN = (("PgDown",), N_("Scroll down a page"))
    FOCUS = (("F",), N_("Focus on what is selected"))
    ZOOM_TO_RANGE = (("Shift+Z",), N_("Zoom to the selected range"))
    UNDO_ZOOM = (("Backspace",), N_("Undo the last zoom or pan"))
    RESET_ZOOM = (("0", "Ctrl+0"), N_("Show the whole capture"))
    PREVIOUS_STEP = (("[",), N_("Previous step"))
    NEXT_STEP = (("]",), N_("Next step"))
    PREVIOUS_IN_ROW = ((",",), N_("Select the previous slice or gap"))
    NEXT_IN_ROW = ((".",), N_("Select the next slice or gap"))
    SELECT_ABOVE = (("Shift+Up",), N_("Select in the row above"))
    SELECT_BELOW = (("Shift+Down",), N_("Select in the row below"))
    TOGGLE_RANGE = (("M",), N_("Set or clear a range around the selection"))
    CLEAR = (("Esc",), N_("Clear the selection and the range"))
    ADD_MARKER = (("K",), N_("Add a marker at the range or the pointer"))
    TOGGLE_DETAILS = (("Q",), N_("Show or hide the details"))
    SEARCH = (("Ctrl+F", "/"), N_("Search what is shown"))
    GO_TO = (("G", "Ctrl+G"), N_("Go to a step or a time"))
    NEXT_MATCH = (("N", "F3"), N_("Next match"))
    PREVIOUS_MATCH = (("Shift+N", "Shift+F3"), N_("Previous match"))
    SAVE_IMAGE = (("Ctrl+Shift+S",), N_("Save the timeline as a PNG image"))
    SHOW_KEYS = (("?",), N_("Show the keys"))

    @property
    def keys(self) -> list[str]:
        """As this system writes them."""
        return [QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in self.value[0]]

    @property
    def description(self) -> str:
        return _(self.value[1])

    @property
    def tooltip(self) -> str:
        return _("{action} ({key})").format(action=self.description, key=self.keys[0])


_BY_KEY = {key: command for command in Command for key in command.value[0]}


def command_for(event: QKeyEvent) -> Command | None:
    modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
    # Whether a sign or a digit needs Shift depends on the keyboard's layout.
    if event.key() < 128 and not chr(event.key()).isalpha():
        modifiers &= ~Qt.KeyboardModifier.ShiftModifier
    return _BY_KEY.get(QKeySequence(QKeyCombination(modifiers, Qt.Key(event.key()))).toString())
