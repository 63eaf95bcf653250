"""Keeps the overview in step with the rank and the range."""

from functools import partial

from PySide6.QtWidgets import QWidget

from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.ui.document import Document
from viewer.ui.failure import FailurePane
from viewer.ui.jobs import Job
from viewer.ui.overview.content import Content, gather
from viewer.ui.overview.page import OverviewPage
from viewer.ui.view import View
from viewer.ui.widgets.layout import column, scrolling


class OverviewView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.page: OverviewPage | None = None
        self.area = scrolling(QWidget())
        self._job = Job(self)
        self.setLayout(column(self.area))
        self.setFocusProxy(self.area)
        document.all_loaded.connect(self.invalidate)

    def refresh(self) -> None:
        document = self.document
        assert document.profile is not None
        if self.page and self.page.content.profile is not document.profile:
            self._replace(QWidget())  # another rank's figures must not pass for this one's
        work = partial(gather, document.profile, document.range, document.all_profiles or ())
        self._job.start(work, self._show, self._show_failure)

    def _show(self, content: Content) -> None:
        self._replace(OverviewPage(content, self.document))

    def _show_failure(self, error: ViewerError) -> None:
        self._replace(FailurePane(_("The overview could not be worked out"), error))

    def _replace(self, page: QWidget) -> None:
        position = self.area.verticalScrollBar().value()
        old = self.area.takeWidget()
        old.setParent(self)
        old.deleteLater()
        self.page = page if isinstance(page, OverviewPage) else None
        self.area.setWidget(page)
        self.area.verticalScrollBar().setValue(position)
