"""The start page: ways to get a capture, and those from before."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from viewer.store.settings import RecentCapture
from viewer.support.i18n import _, pgettext
from viewer.support.text import readable
from viewer.ui.runtime.jobs import Job
from viewer.ui.shell.preferences import Preferences
from viewer.ui.widgets.cards import Banner, Card
from viewer.ui.widgets.controls import Button, IconButton, PanelButton
from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import STRETCH, centred, clear_layout, column, holding, row, scrolling
from viewer.ui.widgets.text import ElidedLabel, Label
from viewer.ui.widgets.theme import GAP, MARGIN

_RECENT_SHOWN = 6


class WelcomePage(QWidget):
    command_requested = Signal(str)  # a key of `menus.COMMANDS`
    open_requested = Signal(object)  # a Path

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.setWindowTitle(pgettext("page", "Start"))
        self._preferences = preferences
        self._job = Job(self)
        self.problem = Banner()
        self.library: QWidget | None = None
        self.tiles: dict[str, PanelButton] = {}
        self.recent_buttons: list[PanelButton] = []
        self._recent = Card(_("Recent"))
        self._recent.body.setSpacing(0)
        self._listed: tuple[RecentCapture, ...] | None = None
        self._sections = column(
            self._build_heading(), self.problem, self._build_tiles(), self._recent, spacing=MARGIN
        )
        self._sections.setContentsMargins(0, MARGIN, 0, 0)
        self.setLayout(column(scrolling(centred(holding(self._sections), 960))))
        self.setFocusProxy(self.tiles["capture"])
        preferences.changed.connect(self._follow_preferences)
        self._follow_preferences()

    def showEvent(self, event: QShowEvent) -> None:
        # The window need not wait for the library.
        if self.library is None:
            self._job.after_importing(("viewer.store.pending", "viewer.store.secrets"), self._add_library)

    def _add_library(self) -> None:
        from viewer.ui.capture.library import LibraryPanel

        library = self.library = LibraryPanel(self)
        library.open_requested.connect(self.open_requested)
        self._sections.addWidget(library)

    def _build_heading(self) -> QLayout:
        words = column(
            Label("Ascend Trace Viewer", "display"),
            Label(_("Learn why the NPU was idle, and what to change."), "muted", wrap=True),
            spacing=0,
        )
        heading = row(Glyph("app", size=56), (words, 1), spacing=MARGIN)
        heading.setContentsMargins(0, 0, 0, GAP // 2)
        return heading

    def _build_tiles(self) -> QLayout:
        capture = self._tile(
            "capture",
            "capture",
            _("Capture"),
            _("Profile a running vllm-ascend server and fetch the result."),
        )
        folder = self._tile(
            "open_folder",
            "folder",
            _("Open"),
            _("Choose a profile folder, or drop a folder, trace or archive on this window."),
        )
        demo = self._tile(
            "demo", "play", _("Demo"), _("Explore a simulated capture of a slow server. No NPU is needed.")
        )
        return column(
            row((capture, 1), (folder, 1), (demo, 1), spacing=GAP),
            row(
                (
                    column(
                        self._link("sweep", _("Sweep the load…")),
                        self._link("pull", _("Pull from a server…")),
                        spacing=0,
                    ),
                    1,
                ),
                (self._link("open_file", _("Open a single file…")), 1),
                (self._link("compare", _("Compare two captures…")), 1),
                spacing=GAP,
            ),
            spacing=4,
        )

    def _requester(self, command: str) -> Callable[[], None]:
        return partial(self.command_requested.emit, command)

    def _tile(self, command: str, icon_name: str, title: str, detail: str) -> PanelButton:
        heading = row(Glyph(icon_name, "accent", 24), Label(title, "heading"), STRETCH)
        content = column(heading, Label(detail, "muted", wrap=True), STRETCH, margin=MARGIN)
        self.tiles[command] = PanelButton(title, content, self._requester(command), "tile")
        return self.tiles[command]

    def _link(self, command: str, text: str) -> QLayout:
        line = row(Button(text, self._requester(command), "link"), STRETCH)
        line.setAlignment(Qt.AlignmentFlag.AlignTop)
        line.setContentsMargins(MARGIN - 7, 0, 0, 0)
        return line

    def _follow_preferences(self) -> None:
        problem, recent = self._preferences.problem, self._preferences.settings.recent[:_RECENT_SHOWN]
        self.problem.set_text(
            _("Settings are not being saved. {error}").format(error=problem) if problem else ""
        )
        if recent == self._listed:
            return
        self._listed = recent
        clear_layout(self._recent.body)
        self.recent_buttons = []
        for entry in recent:
            self._recent.body.addLayout(self._recent_line(entry))
        if not recent:
            self._recent.body.addWidget(Label(_("Captures that you open will be listed here."), "muted"))

    def _recent_line(self, entry: RecentCapture) -> QLayout:
        path = Path(entry.path)
        place = ElidedLabel(readable(entry.path), "muted")
        place.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        name = readable(entry.label or path.name)
        content = row(Glyph("timeline"), (ElidedLabel(name), 2), (place, 3), margin=5)
        button = PanelButton(name, content, partial(self.open_requested.emit, path), "row")
        self.recent_buttons.append(button)
        forget = IconButton(
            "close", _("Remove from this list"), partial(self._preferences.remove_recent, path)
        )
        return row((button, 1), forget, spacing=2)
