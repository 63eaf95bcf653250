"""Keeps the overview in step with the rank and the range."""

from functools import partial
from itertools import pairwise

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QWidget

from viewer.api.loading import text_size
from viewer.present.overview import Content, Judgement, gather, judge
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.overview.page import OverviewPage
from viewer.ui.views.view import View
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.failure import FailurePane
from viewer.ui.widgets.layout import clear_layout, column, holding, scrolling
from viewer.ui.widgets.progress import ProgressPane

# The verdict needs every rank. Up to this size they are read unasked; beyond it the page offers to.
READ_UNASKED_BYTES = 2_000_000_000


class OverviewView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.page: OverviewPage | None = None
        self._holder = column(self._placeholder())
        self.area = scrolling(holding(self._holder))
        self._draft: OverviewPage | None = None
        self._verdict: Judgement | None = None  # until there is a page to take it
        self._asked_for_all = False
        self._job, self._verdict_job = Job(self), Job(self)
        self.setLayout(column(self.area))
        self.setFocusProxy(self.area)
        document.all_loaded.connect(self.invalidate)

    def refresh(self) -> None:
        profile, span = self.document.profile, self.document.range
        assert profile is not None
        self._verdict_job.cancel()
        self._drop_draft()
        if self.page and self.page.content.profile is not profile:
            self._replace(self._placeholder())  # another rank's figures must not pass for this one's
        self._job.start(lambda progress: gather(profile, span), self._show, self._show_failure)

    def _placeholder(self) -> QWidget:
        pane = ProgressPane(_("Working out the findings"))
        pane.cancel_button.hide()
        return pane

    def _drop_draft(self) -> None:
        if self._draft:
            self._draft.deleteLater()
        self._draft = self._verdict = None

    def _show(self, content: Content) -> None:
        # Only now, so that the figures had the interpreter to themselves.
        work = partial(judge, content.profile, content.span, self.document.all_profiles or ())
        self._verdict_job.start(work, self._show_verdict, self._show_failure)
        self._draft = OverviewPage(content, self.document, self.area.widget(), self.page is not None)
        self._draft.hide()
        if self.page:
            # Or the page would shrink until its findings came, and lose its place.
            self._draft.findings.setMinimumHeight(self.page.findings.height())
        self._job.defer(self._build_on)
        if not self._asked_for_all:
            self._asked_for_all = True
            sources = self.document.capture.sources
            if len(sources) > 1 and sum(map(text_size, sources)) <= READ_UNASKED_BYTES:
                self.document.load_all()

    def _show_verdict(self, verdict: Judgement) -> None:
        if self._job.busy:
            self._verdict = verdict
        elif self.page:
            self._give_verdict(self.page, verdict)
            self._fit_page()

    def _give_verdict(self, page: OverviewPage, verdict: Judgement) -> None:
        page.show_verdict(verdict)
        # The findings stand first, and so they do for the Tab key, however late they came.
        for before, after in pairwise([self.area, *page.findings.findChildren(Button)]):
            self.setTabOrder(before, after)

    def _build_on(self) -> None:
        """A card at each turn of the event loop, since all at once would stall the window."""
        assert self._draft is not None
        if self._verdict:
            self._give_verdict(self._draft, self._verdict)
            self._verdict = None
        elif not self._draft.complete:
            self._draft.add_card()
        elif self._draft.isHidden():
            # Laid out beside the visible area, which leaves only the painting for the last turn.
            width = self.area.viewport().width()
            self._draft.setGeometry(-2 * width, 0, width, self._draft.heightForWidth(width))
            self._draft.show()
        else:
            page, self._draft = self._draft, None
            if self.page:
                page.take_over(self.page)
            self._replace(page)
            return
        self._job.defer(self._build_on)

    def _show_failure(self, error: ViewerError) -> None:
        self._job.cancel()
        self._verdict_job.cancel()
        self._drop_draft()
        self._replace(FailurePane(_("The overview could not be worked out"), error))

    def _replace(self, page: QWidget) -> None:
        clear_layout(self._holder)
        self.page = page if isinstance(page, OverviewPage) else None
        self._holder.addWidget(page)
        page.show()  # now, or the area would be empty for a moment and lose its place
        self._fit_page()

    def _fit_page(self) -> None:
        """Now, or one frame would squeeze the new content into the height of the old."""
        self._holder.activate()
        QCoreApplication.sendEvent(self.area, QEvent(QEvent.Type.LayoutRequest))
