"""The window: its menus, the start page, and a tab for each open capture or comparison."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QWidget

from viewer.present.places import Viewpoint
from viewer.support.i18n import LANGUAGE_VARIABLE, _, set_language
from viewer.support.text import readable
from viewer.ui.runtime.garbage import collect_soon
from viewer.ui.runtime.jobs import Job
from viewer.ui.runtime.language import translate_qt
from viewer.ui.shell import commands
from viewer.ui.shell.about import show_about, show_shortcuts
from viewer.ui.shell.capture_page import CapturePage
from viewer.ui.shell.menus import MenuBar
from viewer.ui.shell.page_tabs import PageTabs
from viewer.ui.shell.preferences import Preferences
from viewer.ui.shell.welcome import WelcomePage
from viewer.ui.views.document import Document
from viewer.ui.views.registry import VIEWS
from viewer.ui.widgets.failure import open_log
from viewer.ui.widgets.icons import icon
from viewer.ui.widgets.theme import apply_theme
from viewer.ui.widgets.toast import show_toast

_NAME = "Ascend Trace Viewer"
_FIRST_SIZE = QSize(1440, 900)
_SMALLEST_SIZE = QSize(960, 540)


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences | None = None) -> None:
        super().__init__()
        self.preferences = preferences or Preferences(self)
        self.import_job = Job(self)  # of the command that is about to run
        self._cache_job = Job(self)
        self.tabs = PageTabs()
        self.setCentralWidget(self.tabs)
        self.setWindowIcon(icon("app"))
        self.setAcceptDrops(True)
        self.setMinimumSize(_SMALLEST_SIZE)
        if not self.restoreGeometry(QByteArray.fromBase64(self.preferences.settings.geometry.encode())):
            self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() * 0.92))
        self._build_menus_and_start_page()
        self.tabs.currentChanged.connect(self._follow_tab)
        self.tabs.close_requested.connect(self.close_page)
        self.welcome.setFocus()

    @property
    def page(self) -> CapturePage | None:
        """The capture in front."""
        page = self.tabs.currentWidget()
        return page if isinstance(page, CapturePage) else None

    @property
    def document(self) -> Document | None:
        return self.page.document if self.page else None

    def open_path(self, path: Path | None, viewpoint: Viewpoint | None = None) -> CapturePage:
        """Open a capture, or turn to it if it is open. Without a path, this is the demo."""
        path = path and Path(os.path.normpath(path.absolute()))
        for page in self.tabs.pages:
            if isinstance(page, CapturePage) and page.path == path and page.run_name is None:
                self.tabs.setCurrentWidget(page)
                if page.error:
                    page.reload()
                return page
        page = CapturePage(path, self.preferences, viewpoint or Viewpoint())
        page.changed.connect(self._update_commands)
        page.close_requested.connect(self._close_sender)
        page.export_requested.connect(self._export)
        page.open_requested.connect(self.open_path)
        page.analysis_requested.connect(self._analyse_raw)
        self.tabs.add_page(page, readable(path or ""))
        return page

    def open_fetched(self, path: Path) -> CapturePage:
        """Open what has just arrived. If it is open already, it may have gained ranks."""
        page = self.open_path(path)
        if page.document:
            page.reload()
        return page

    def open_analysed(self, path: Path) -> None:
        """Open what became of the raw capture in front, in its place."""
        raw = self.page
        if self.open_fetched(path) is not raw and raw and raw.error:
            self.close_page(raw)

    def warn_of_profiling(self) -> None:
        """Offer the stop if an earlier run may have left a server profiling."""
        from viewer.ui.capture.start_up import warn_of_profiling

        warn_of_profiling(self, self.open_fetched)

    def close_page(self, page: QWidget) -> None:
        if page in self.tabs.pages:
            self.tabs.removeTab(self.tabs.indexOf(page))
            page.shut_down()  # type: ignore[attr-defined]  # captures and comparisons both have it
            page.deleteLater()
            collect_soon(self)

    def run_command(self, key: str) -> None:
        """Carry out one of `menus.COMMANDS`, if it applies to the page in front."""
        if key in commands.PACKAGES:
            self.import_job.after_importing(commands.PACKAGES[key], partial(self._run_now, key))
        else:
            self._run_now(key)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_paths(event.mimeData()):
            # Were the drop taken as a move, the file manager would delete the capture.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        for path in _dropped_paths(event.mimeData()):
            self.open_path(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        # A capture in progress refuses to close until it has told the server to stop profiling.
        if not all(dialog.close() for dialog in self.findChildren(QDialog) if dialog.isVisible()):
            event.ignore()
            return
        for page in self.tabs.pages[::-1]:
            self.close_page(page)
        self.preferences.update(geometry=self.saveGeometry().toBase64().toStdString())
        super().closeEvent(event)

    def _run_now(self, key: str) -> None:
        actions: dict[str, Callable[[], object]] = {
            "capture": partial(commands.capture, self, self.open_fetched),
            "pull": partial(commands.pull, self, self.open_fetched),
            "sweep": partial(commands.sweep, self, self.open_fetched),
            "open_folder": partial(commands.open_folder, self, self.preferences.settings, self.open_path),
            "open_file": partial(commands.open_file, self, self.preferences.settings, self.open_path),
            "demo": partial(self.open_path, None),
            "compare": partial(commands.compare, self, self.tabs),
            "close": partial(self.close_page, self.tabs.currentWidget()),
            "quit": self.close,
            "start": partial(self.tabs.setCurrentIndex, 0),
            "next_tab": partial(self.tabs.step, 1),
            "previous_tab": partial(self.tabs.step, -1),
            "clear_cache": partial(commands.clear_cache, self, self._cache_job),
            "shortcuts": partial(show_shortcuts, self),
            "log": open_log,
            "about": partial(show_about, self),
        }
        if page := self.page:
            actions["reload"] = page.reload
        if export := self._own_export():
            actions["export"] = export
        if page and (workspace := page.workspace):
            actions |= {view: partial(workspace.show_view, view) for view in VIEWS}
            actions |= {
                "export": partial(commands.export, self, workspace.document),
                "copy_markdown": partial(commands.copy_markdown, workspace.document),
                "copy_command": partial(commands.copy_command, page),
                "launch_line": page.ask_for_launch_line,
                "next_rank": partial(workspace.step_rank, 1),
                "previous_rank": partial(workspace.step_rank, -1),
                "clear_range": partial(workspace.document.set_range, None),
            }
        if key in actions:
            actions[key]()

    def _own_export(self) -> Callable[[], object] | None:
        """That of a comparison or a sweep."""
        return getattr(self.page.content if self.page else self.tabs.currentWidget(), "export", None)

    def _build_menus_and_start_page(self) -> None:
        self.menus = MenuBar(self.preferences)
        self.welcome = WelcomePage(self.preferences)
        for source in (self.menus, self.welcome):
            source.command_requested.connect(self.run_command)
            source.open_requested.connect(self.open_path)
        self.menus.theme_chosen.connect(self._choose_theme)
        # Queued, because it replaces the menu that it comes from.
        self.menus.language_chosen.connect(self._choose_language, Qt.ConnectionType.QueuedConnection)
        self.setMenuBar(self.menus)
        self.tabs.set_start_page(self.welcome)
        self._update_commands()

    def _follow_tab(self) -> None:
        self._update_commands()
        if not self.tabs.tabBar().hasFocus():
            self.tabs.currentWidget().setFocus()

    def _update_commands(self) -> None:
        page, document, on_start = self.page, self.document, self.tabs.currentIndex() == 0
        workspace = page.workspace if page else None
        loaded = bool(document and document.profile)
        several_ranks = bool(document and len(document.capture.sources) > 1)
        enabled = {
            **{key: bool(workspace and workspace.offers(key)) for key in VIEWS},
            **dict.fromkeys(("copy_markdown", "copy_command", "launch_line", "clear_range"), loaded),
            "export": loaded or self._own_export() is not None,
            **dict.fromkeys(("next_rank", "previous_rank"), several_ranks),
            **dict.fromkeys(("next_tab", "previous_tab"), self.tabs.count() > 1),
            "reload": page is not None,
            "close": not on_start,
        }
        for key, state in enabled.items():
            self.menus.commands[key].setEnabled(state)
        self.setWindowTitle(_NAME if on_start else f"{self.tabs.currentWidget().windowTitle()} – {_NAME}")

    def _close_sender(self) -> None:
        if isinstance(page := self.sender(), CapturePage):
            self.close_page(page)

    def _export(self) -> None:
        self.menus.commands["export"].trigger()

    def _analyse_raw(self, folders: list[Path]) -> None:
        commands.analyse_raw(self, folders, self.open_analysed)

    def _choose_theme(self, choice: str) -> None:
        self.preferences.update(theme=choice)
        apply_theme(choice)

    def _choose_language(self, choice: str) -> None:
        self.preferences.update(language=choice)
        set_language(choice)
        translate_qt()
        self._build_menus_and_start_page()
        for page in self.tabs.pages:
            if isinstance(page, CapturePage):
                page.retranslate()
        if os.environ.get(LANGUAGE_VARIABLE):
            show_toast(
                self, _("{variable} is set, and overrides this choice.").format(variable=LANGUAGE_VARIABLE)
            )


def _dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
