"""Keeps the overview in step with the rank and the range."""

from functools import partial

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QWidget

from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.ui.document import Document
from viewer.ui.failure import FailurePane
from viewer.ui.jobs import Job
from viewer.ui.overview.content import Content, gather
from viewer.ui.overview.page import OverviewPage
from viewer.ui.view import View
from viewer.ui.widgets.layout import clear_layout, column, holding, scrolling
from viewer.ui.widgets.progress import ProgressPane


class OverviewView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.page: OverviewPage | None = None
        self._holder = column(self._placeholder())
        self.area = scrolling(holding(self._holder))
        self._draft: OverviewPage | None = None
        self._job = Job(self)
        self.setLayout(column(self.area))
        self.setFocusProxy(self.area)
        document.all_loaded.connect(self.invalidate)

    def refresh(self) -> None:
        document = self.document
        assert document.profile is not None
        if self._draft:
            self._draft.deleteLater()
            self._draft = None
        if self.page and self.page.content.profile is not document.profile:
            self._replace(self._placeholder())  # another rank's figures must not pass for this one's
        work = partial(gather, document.profile, document.range, document.all_profiles or ())
        self._job.start(work, self._show, self._show_failure)

    def _placeholder(self) -> QWidget:
        pane = ProgressPane(_("Working out the findings"))
        pane.cancel_button.hide()
        return pane

    def _show(self, content: Content) -> None:
        self._draft = OverviewPage(content, self.document, self.area.widget())
        self._draft.hide()
        self._job.defer(self._build_on)

    def _build_on(self) -> None:
        """A card at each turn of the event loop, since all at once would stall the window."""
        assert self._draft is not None
        if self._draft.add_card():
            self._job.defer(self._build_on)
        else:
            page, self._draft = self._draft, None
            self._replace(page)

    def _show_failure(self, error: ViewerError) -> None:
        self._replace(FailurePane(_("The overview could not be worked out"), error))

    def _replace(self, page: QWidget) -> None:
        clear_layout(self._holder)
        self.page = page if isinstance(page, OverviewPage) else None
        self._holder.addWidget(page)
        page.show()  # now, or the area would be empty for a moment and lose its place
        # Also now, or one frame would squeeze the new page into the height of the old.
        self._holder.activate()
        QCoreApplication.sendEvent(self.area, QEvent(QEvent.Type.LayoutRequest))
