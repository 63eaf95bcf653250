"""One capture in the library."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QBoxLayout, QWidget

from viewer.store.library import LibraryEntry, add_to_library, remove_from_library
from viewer.support.i18n import N_, _
from viewer.support.text import readable
from viewer.support.units import format_count, format_duration, format_share, not_recorded
from viewer.ui.capture.dates import format_moment
from viewer.ui.capture.fields import NameLine
from viewer.ui.capture.library_events import library_events
from viewer.ui.widgets.controls import IconButton, PanelButton
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.text import Badge, ElidedLabel, Label, set_tooltip

_COLUMNS = (  # title, meaning, width
    (N_("Date"), "", 120),
    (N_("Ranks"), "", 50),
    (N_("Window"), N_("The time that the first rank's profile covers."), 84),
    (N_("Operator share"), N_("The part of that time in which the first rank ran operators."), 104),
    (N_("Tokens/s"), N_("Output tokens a second; without the profiler, where that was measured."), 84),
)
_INSET = 6
_BUTTONS_WIDTH = 90


class LibraryRow(QWidget):
    open_requested = Signal(object)  # a Path

    def __init__(self, entry: LibraryEntry, exists: bool) -> None:
        super().__init__()
        self.entry = entry
        self.name = NameLine()
        self.name.setAccessibleName(_("Label"))
        opening = partial(self.open_requested.emit, Path(entry.path))
        self.open_button = PanelButton(entry.label, self._describe(exists), opening, "row")
        self.folder_button = IconButton("folder", _("Show its folder"), self._show_folder)
        self.rename_button = IconButton("edit", _("Rename it in this list"), self._ask_name)
        self.forget_button = IconButton("close", _("Remove it from this list. Its files stay."), self._forget)
        buttons = (self.folder_button, self.rename_button, self.forget_button)
        for button in buttons:
            button.setFixedWidth(_BUTTONS_WIDTH // len(buttons))
        self.setLayout(row((self.open_button, 1), (self.name, 1), *buttons, spacing=0))
        self.setMinimumHeight(self.open_button.sizeHint().height())
        set_tooltip(self.open_button, readable(entry.path))
        self.folder_button.setEnabled(exists)
        self.name.hide()
        self.name.committed.connect(self._rename)
        self.name.abandoned.connect(self._stop_naming)

    def _describe(self, exists: bool) -> QBoxLayout:
        entry = self.entry
        badges = [
            *([Badge(_("Simulated"), "warning")] if entry.simulated else []),
            *([] if exists else [Badge(_("Folder missing"), "danger")]),
        ]
        origin = " · ".join(filter(None, (entry.model or _("model not recorded"), entry.server)))
        name = row(ElidedLabel(entry.label, "strong"), *badges, STRETCH)
        figures = (
            format_moment(entry.created),
            format_count(entry.rank_count),
            format_duration(entry.window_ns),
            format_share(entry.operator_share),
            not_recorded() if entry.tokens_per_second is None else f"{entry.tokens_per_second:,.1f}",
        )
        cells = [
            _cell(Label(text, "caption" if text == not_recorded() else ""), width)
            for text, (_title, _meaning, width) in zip(figures, _COLUMNS, strict=True)
        ]
        return row((column(name, ElidedLabel(origin, "caption"), spacing=0), 1), *cells, margin=_INSET)

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self.entry.path))

    def _ask_name(self) -> None:
        self.name.setText(self.entry.label)
        self.name.selectAll()
        self.name.show()
        self.name.setFocus()
        self.open_button.hide()

    def _stop_naming(self) -> None:
        self.open_button.show()
        self.open_button.setFocus()
        self.name.hide()

    def _rename(self) -> None:
        self._stop_naming()
        if self.name.value:
            add_to_library(replace(self.entry, label=self.name.value))
            library_events.changed.emit()

    def _forget(self) -> None:
        remove_from_library(self.entry.path)
        library_events.changed.emit()


def column_titles() -> QBoxLayout:
    cells = [
        _cell(Label(_(title), "caption", tooltip=meaning and _(meaning)), width)
        for title, meaning, width in _COLUMNS
    ]
    titles = row((Label(_("Capture"), "caption"), 1), *cells)
    titles.setContentsMargins(_INSET, 0, _INSET + _BUTTONS_WIDTH, 2)
    return titles


def _cell(label: Label, width: int) -> Label:
    label.setMinimumWidth(width)
    label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return label
