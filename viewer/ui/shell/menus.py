"""The window's commands, with their shortcuts, and the menus that hold them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from viewer.support.i18n import LANGUAGES, N_, _
from viewer.ui.shell.preferences import Preferences
from viewer.ui.views.registry import VIEWS
from viewer.ui.widgets.text import without_mnemonics

COMMANDS = {
    "capture": (N_("Capture…"), "Ctrl+N"),
    "pull": (N_("Pull from a server…"), "Ctrl+Shift+N"),
    "sweep": (N_("Sweep the load…"), "Ctrl+L"),
    "open_folder": (N_("Open folder…"), "Ctrl+O"),
    "open_file": (N_("Open file…"), "Ctrl+Shift+O"),
    "demo": (N_("Open the demo"), ""),
    "reload": (N_("Reload"), "F5"),
    "launch_line": (N_("Paste the launch line…"), ""),
    "compare": (N_("Compare…"), "Ctrl+D"),
    "export": (N_("Export report…"), "Ctrl+E"),
    "copy_markdown": (N_("Copy summary as Markdown"), "Ctrl+Shift+C"),
    "copy_command": (N_("Copy a command that opens this view"), "Ctrl+Shift+L"),
    "close": (N_("Close tab"), "Ctrl+W"),
    "quit": (N_("Quit"), "Ctrl+Q"),
    **{
        key: (entry.title, f"Ctrl+{number}" if number < 10 else "")
        for number, (key, entry) in enumerate(VIEWS.items(), 1)
    },
    "next_rank": (N_("Next rank"), "Ctrl+]"),
    "previous_rank": (N_("Previous rank"), "Ctrl+["),
    "clear_range": (N_("Clear the selected range"), "Ctrl+Shift+A"),
    "start": (N_("Start page"), "Alt+Home"),
    # On macOS "Ctrl" is the Command key, and Command+Tab belongs to the system.
    "next_tab": (N_("Next tab"), "Ctrl+Tab; Meta+Tab; Ctrl+PgDown"),
    "previous_tab": (N_("Previous tab"), "Ctrl+Shift+Tab; Meta+Shift+Tab; Ctrl+PgUp"),
    "clear_cache": (N_("Clear the cache"), ""),
    "shortcuts": (N_("Keyboard shortcuts"), "F1"),
    "log": (N_("Open log"), ""),
    "about": (N_("About Ascend Trace Viewer"), ""),
}
_THEMES = {"system": N_("Follow the system"), "light": N_("Light"), "dark": N_("Dark")}
_ROLES = {"quit": QAction.MenuRole.QuitRole, "about": QAction.MenuRole.AboutRole}


class MenuBar(QMenuBar):
    command_requested = Signal(str)
    open_requested = Signal(object)  # a Path
    theme_chosen = Signal(str)
    language_chosen = Signal(str)

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.commands = {key: self._make_command(key) for key in COMMANDS}
        self.recent_menu = QMenu(_("Open recent"), self)
        self.recent_menu.aboutToShow.connect(self._list_recent)
        settings = preferences.settings
        themes = {key: _(title) for key, title in _THEMES.items()}
        self.theme_menu = self._choice(_("Theme"), themes, settings.theme, self.theme_chosen.emit)
        languages = {"": _("Follow the system"), **LANGUAGES}
        self.language_menu = self._choice(
            _("Language"), languages, settings.language, self.language_chosen.emit
        )
        self._add_menu(
            _("&File"),
            ["capture", "pull", "sweep"],
            ["open_folder", "open_file", self.recent_menu, "demo", "reload", "launch_line"],
            ["compare", "export", "copy_markdown", "copy_command"],
            ["close", "quit"],
        )
        self._add_menu(
            _("&View"),
            [*VIEWS],
            ["next_rank", "previous_rank", "clear_range"],
            ["start", "next_tab", "previous_tab"],
        )
        self._add_menu(_("&Settings"), [self.theme_menu, self.language_menu], ["clear_cache"])
        self._add_menu(_("&Help"), ["shortcuts", "log"], ["about"])

    def _make_command(self, key: str) -> QAction:
        title, keys = COMMANDS[key]
        action = QAction(_(title), self)
        action.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
        action.setMenuRole(_ROLES.get(key, QAction.MenuRole.NoRole))
        action.triggered.connect(lambda: self.command_requested.emit(key))
        return action

    def _add_menu(self, title: str, *groups: list[str | QMenu]) -> None:
        menu = QMenu(title, self)
        self.addMenu(menu)
        for group in groups:
            menu.addSeparator()
            for item in group:
                menu.addAction(self.commands[item] if isinstance(item, str) else item.menuAction())

    def _choice(
        self, title: str, options: Mapping[str, str], chosen: str, choose: Callable[[str], None]
    ) -> QMenu:
        menu = QMenu(title, self)
        group = QActionGroup(menu)
        for key, text in options.items():
            action = group.addAction(menu.addAction(text, partial(choose, key)))
            action.setCheckable(True)
            action.setChecked(key == chosen)
        return menu

    def _list_recent(self) -> None:
        menu, recent = self.recent_menu, self._preferences.settings.recent
        menu.clear()
        for entry in recent:
            menu.addAction(without_mnemonics(entry.path), partial(self.open_requested.emit, Path(entry.path)))
        menu.addSeparator()
        menu.addAction(_("Clear this list"), partial(self._preferences.update, recent=())).setEnabled(
            bool(recent)
        )
