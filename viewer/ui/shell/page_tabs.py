"""The strip of open captures, and the pages under it."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QTabBar, QTabWidget, QWidget

from viewer.support.i18n import _
from viewer.ui.widgets.controls import IconButton
from viewer.ui.widgets.icons import icon
from viewer.ui.widgets.layout import holding, row
from viewer.ui.widgets.text import plain_tooltip, without_mnemonics

_WIDEST_TITLE = 300  # two unlabelled captures and the word between them


class PageTabs(QTabWidget):
    """The first page is the start page, and stays. A tab bears its page's window title."""

    close_requested = Signal(object)  # the page

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "captures")
        bar = self.tabBar()
        bar.setProperty("role", "captures")
        bar.setSelectionBehaviorOnRemove(QTabBar.SelectionBehavior.SelectPreviousTab)
        bar.installEventFilter(self)
        # Left to elide, Qt shrinks many tabs down to their dots before it scrolls.
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self.setUsesScrollButtons(True)

    @property
    def pages(self) -> list[QWidget]:
        return [page for index in range(1, self.count()) if (page := self.widget(index))]

    def set_start_page(self, page: QWidget) -> None:
        old, current = self.widget(0), self.currentIndex()
        self.insertTab(0, page, icon("home"), page.windowTitle())
        if old:
            self.removeTab(1)
            old.deleteLater()
        self.setCurrentIndex(max(current, 0))

    def add_page(self, page: QWidget, tooltip: str = "") -> None:
        index = self.addTab(page, self._title_of(page))
        self.setTabToolTip(index, plain_tooltip(tooltip or page.windowTitle()))
        close = IconButton("close", _("Close tab"), lambda: self.close_requested.emit(page))
        close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close.setFixedSize(20, 20)
        corner = holding(row(close))
        corner.setContentsMargins(0, 5, 6, 0)  # Qt centres it on the tab with its margins
        self.tabBar().setTabButton(index, QTabBar.ButtonPosition.RightSide, corner)
        page.windowTitleChanged.connect(self._retitle)
        self.setCurrentIndex(index)

    def step(self, by: int) -> None:
        self.setCurrentIndex((self.currentIndex() + by) % self.count())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.button() == Qt.MouseButton.MiddleButton:
            index = self.tabBar().tabAt(event.position().toPoint())
            if event.type() == QEvent.Type.MouseButtonRelease and index > 0:
                self.close_requested.emit(self.widget(index))
            return True
        return False

    def _title_of(self, page: QWidget) -> str:
        title = self.fontMetrics().elidedText(page.windowTitle(), Qt.TextElideMode.ElideMiddle, _WIDEST_TITLE)
        return without_mnemonics(title)

    def _retitle(self) -> None:
        for index, page in enumerate(self.pages, 1):
            self.setTabText(index, self._title_of(page))
