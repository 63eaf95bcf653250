"""The controls above the timeline."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from viewer.support.i18n import _
from viewer.ui.views.timeline.commands import Command
from viewer.ui.views.timeline.menus import empty_menu
from viewer.ui.views.timeline.search_bar import SearchBar
from viewer.ui.widgets.controls import IconButton
from viewer.ui.widgets.layout import holding, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import SPACING

_ROOM_FOR_WORDS = 1120
_ICONS = {
    Command.PREVIOUS_STEP: "chevron-left",
    Command.NEXT_STEP: "chevron-right",
    Command.GO_TO: "go-to",
    Command.ZOOM_OUT: "zoom-out",
    Command.ZOOM_IN: "zoom-in",
    Command.RESET_ZOOM: "fit",
    Command.TOGGLE_DETAILS: "info",
    Command.SAVE_IMAGE: "image",
    Command.SHOW_KEYS: "help",
}


class MenuButton(IconButton):
    """Its menu is filled anew each time it opens."""

    def __init__(self, icon_name: str, text: str, fill: Callable[[QMenu], None]) -> None:
        super().__init__(icon_name, text)
        self._fill = fill
        self.setText(text)
        self.show_text(True)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._refill)

    def show_text(self, shown: bool) -> None:
        styles = Qt.ToolButtonStyle
        self.setToolButtonStyle(styles.ToolButtonTextBesideIcon if shown else styles.ToolButtonIconOnly)
        self.setToolTip("" if shown else self.text())

    def _refill(self) -> None:
        empty_menu(self.menu())
        self._fill(self.menu())


class Toolbar(QWidget):
    def __init__(self, search: SearchBar, menus: list[MenuButton], run: Callable[[Command], None]) -> None:
        super().__init__()
        self._menus = menus
        self.buttons = {c: IconButton(name, c.tooltip, partial(run, c)) for c, name in _ICONS.items()}
        self.buttons[Command.TOGGLE_DETAILS].setCheckable(True)
        previous, following, *rest = self.buttons.values()
        self.steps = holding(row(previous, Label(_("Step")), following, spacing=0))
        groups = (row(*rest[:4], spacing=0), row(*menus, spacing=2), row(*rest[4:], spacing=0))
        layout = row((search, 1), self.steps, *groups, spacing=2 * SPACING)
        layout.setContentsMargins(SPACING, 4, SPACING, 4)
        self.setLayout(layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        for menu in self._menus:
            menu.show_text(self.width() >= _ROOM_FOR_WORDS)
