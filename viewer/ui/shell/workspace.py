"""An open capture: the tabs of its views, its rank selector, the selected range and its notices."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QComboBox, QFrame, QLayout, QStackedWidget, QTabBar, QWidget

from viewer.support.i18n import _
from viewer.support.units import format_duration
from viewer.ui.capture.option_names import with_field_names
from viewer.ui.shell.notices import NoticeStrip
from viewer.ui.shell.preferences import Preferences
from viewer.ui.views.document import Document
from viewer.ui.views.registry import VIEWS, view_class
from viewer.ui.views.view import View
from viewer.ui.widgets.controls import Button, Chip
from viewer.ui.widgets.failure import FailurePane
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.progress import ProgressPane
from viewer.ui.widgets.text import Badge, set_tooltip
from viewer.ui.widgets.theme import MARGIN

_KEYS = list(VIEWS)
_ROOM_FOR_WORDS = 1120


class Workspace(QWidget):
    export_requested = Signal()
    views_changed = Signal()

    def __init__(self, document: Document, preferences: Preferences) -> None:
        super().__init__()
        self.document = document
        self.views: dict[str, View] = {}
        self.tabs = QTabBar(expanding=False, usesScrollButtons=True)
        self.range_chip = Chip(_("Clear the selected range"))
        self.badge = Badge(_("Simulated"), "warning", _("This capture was generated. No NPU ran it."))
        self.rank_box = QComboBox()
        self.export_button = Button("", self.export_requested.emit, icon_name="export")
        self.export_button.setAccessibleName(_("Export report…"))
        self.notices = NoticeStrip()
        self.loading = ProgressPane()
        self.stack = QStackedWidget()
        self._failure: FailurePane | None = None
        self._warnings: list[str] = []
        self._last_loaded = document.rank_index
        self._preferences = preferences
        self.stack.addWidget(self.loading)
        layout = column(self._build_bar(), self.notices, (self.stack, 1), spacing=0)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        self.rank_box.setVisible(self.rank_box.count() > 1)
        self._update_bar()
        self._update_chip()
        self._connect()

    @property
    def view_key(self) -> str:
        return _KEYS[self.tabs.currentIndex()]

    def offers(self, key: str) -> bool:
        return self.tabs.isTabVisible(_KEYS.index(key))

    def show_view(self, key: str) -> View | None:
        """Turn to a view and give it the keyboard. None if this capture has nothing for it."""
        if not self.offers(key):
            return None
        self.tabs.setCurrentIndex(_KEYS.index(key))
        self._show_current()
        self._focus_view()
        return self.views.get(key)

    def warn(self, text: str) -> None:
        self._warnings.append(text)
        self._update_bar()

    def step_rank(self, by: int) -> None:
        self.document.set_rank((self.document.rank_index + by) % self.rank_box.count())

    def shut_down(self) -> None:
        """Save what is to be remembered, before this is deleted."""
        from viewer.ui.shell.remembered_layout import RememberedLayout

        for layout in self.findChildren(RememberedLayout):
            layout.save()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.document.range:
            self.document.set_range(None)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.export_button.setText(_("Export report…") if self.width() >= _ROOM_FOR_WORDS else "")

    def _build_bar(self) -> QFrame:
        for entry in VIEWS.values():
            self.tabs.addTab(_(entry.title))
        self.tabs.setAccessibleName(_("Views"))
        self.rank_box.addItems([source.label for source in self.document.capture.sources])
        self.rank_box.setAccessibleName(_("Rank"))
        self.rank_box.setMaximumWidth(220)
        self.rank_box.setMaxVisibleItems(16)
        set_tooltip(self.rank_box, _("The rank that the views show. Each is read when it is first chosen."))
        set_tooltip(self.export_button, _("Export report…"))
        controls = row(self.range_chip, self.badge, self.notices.button, self.rank_box, self.export_button)
        controls.setContentsMargins(0, 5, 0, 5)
        layout = row(self.tabs, STRETCH, controls)
        layout.setAlignment(self.tabs, Qt.AlignmentFlag.AlignBottom)
        layout.setContentsMargins(4, 0, MARGIN, 0)
        bar = QFrame()
        bar.setProperty("role", "bar")
        bar.setLayout(layout)
        return bar

    def _connect(self) -> None:
        self.tabs.currentChanged.connect(self._turn)
        self.tabs.tabBarClicked.connect(self._show_clicked)
        self.rank_box.currentIndexChanged.connect(self.document.set_rank)
        self.range_chip.closed.connect(self._clear_range)
        self.loading.cancelled.connect(self._return_to_loaded)
        self.document.rank_job.progressed.connect(self.loading.report)
        self.document.profile_changed.connect(self._follow_profile)
        self.document.all_loaded.connect(self._update_bar)
        self.document.range_changed.connect(self._update_chip)
        self.document.view_requested.connect(self.show_view)

    def _follow_profile(self) -> None:
        self._update_bar()
        self._update_chip()
        self._show_current()
        self.views_changed.emit()

    def _update_bar(self) -> None:
        document, profile = self.document, self.document.profile
        self.rank_box.setCurrentIndex(document.rank_index)
        if profile is None:
            return
        self._last_loaded = document.rank_index
        for index, entry in enumerate(VIEWS.values()):
            self.tabs.setTabVisible(index, entry.applies(document))
        self.badge.setVisible(profile.simulated)
        warnings = map(with_field_names, profile.record.warnings if profile.record else ())
        notices = map(str, (*self._warnings, *document.capture.notices, *profile.notices, *warnings))
        self.notices.set_notices(list(dict.fromkeys(notices)))

    def _update_chip(self) -> None:
        from viewer.present.sheet import format_time  # late, as it brings in the analysis

        span, profile = self.document.range, self.document.profile
        self.range_chip.setVisible(span is not None)
        if span and profile:
            self.range_chip.label.setText(_("Range: {length}").format(length=format_duration(span.length)))
            meaning = _("Totals, operators and gaps cover only {start} to {end}.")
            start, end = (format_time(time - profile.origin_ns) for time in span)
            set_tooltip(self.range_chip, meaning.format(start=start, end=end))

    def _turn(self) -> None:
        if self.views:
            self.notices.dismiss()  # they have been seen, and the other views need the room
        self._show_current()

    def _show_clicked(self, index: int) -> None:
        if index >= 0:
            self.show_view(_KEYS[index])

    def _show_current(self) -> None:
        if self._failure:
            self._failure.deleteLater()
            self._failure = None
        if self.document.profile is not None:
            self.stack.setCurrentWidget(self.views.get(self.view_key) or self._build_view(self.view_key))
        elif self.document.error is not None:
            again = Button(_("Try again"), self._retry)
            self._failure = FailurePane(_("This rank could not be read"), self.document.error, again)
            self.stack.setCurrentIndex(self.stack.addWidget(self._failure))
        else:
            self.loading.begin(_("Opening {name}").format(name=self.rank_box.currentText()))
            self.stack.setCurrentWidget(self.loading)

    def _build_view(self, key: str) -> View:
        # Imported late, as it brings in the analysis.
        from viewer.ui.shell.remembered_layout import RememberedLayout

        view = self.views[key] = view_class(key)(self.document)
        RememberedLayout(view, key, self._preferences)
        self.stack.addWidget(view)
        return view

    def _focus_view(self) -> None:
        current = self.stack.currentWidget()
        assert current is not None
        self.setFocusProxy(current)
        if not current.isAncestorOf(self.focusWidget()):
            current.setFocus()

    def _clear_range(self) -> None:
        self.document.set_range(None)

    def _retry(self) -> None:
        self.document.set_rank(self.document.rank_index)

    def _return_to_loaded(self) -> None:
        self.document.set_rank(self._last_loaded)
