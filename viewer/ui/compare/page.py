"""A comparison as a tab of the window."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QFrame, QStackedWidget, QTabBar, QWidget

from viewer.analysis.compare.comparison import Comparison
from viewer.model.arrays import Span
from viewer.present.comparison_content import BreakdownContent, ComparisonContent, comparison_content
from viewer.report.comparison_html import write_comparison
from viewer.report.destination import refuse_inside
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.compare.bars import PairedBars
from viewer.ui.compare.request import Compared, SideRequest, run_comparison
from viewer.ui.compare.tables import table_card
from viewer.ui.export.report_dialog import Choices, ReportDialog
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.timeline.aligned import AlignedTimelines
from viewer.ui.widgets.cards import Banner, Card, EmptyState, Facts
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column, holding, row, scrolling
from viewer.ui.widgets.progress import ProgressPane
from viewer.ui.widgets.text import Badge, Label
from viewer.ui.widgets.theme import GAP, MARGIN

_MOST_TABS = 5  # the verdict, a breakdown for each kind of step, and the timelines


class ComparisonPage(QWidget):
    def __init__(self, before: SideRequest, after: SideRequest) -> None:
        super().__init__()
        names = {"before": before.captures[0].label, "after": after.captures[0].label}
        self.setWindowTitle(_("{before} against {after}").format(**names))
        self.compared: Compared | None = None
        self.timelines: AlignedTimelines | None = None
        self._sides = before, after
        self._rank: int | None = None
        self._job = Job(self)
        self._content: ComparisonContent | None = None
        self._built: dict[int, QWidget] = {}
        self.tabs = QTabBar(expanding=False)
        self.badge = Badge(_("Simulated"), "warning")
        self.rank_box = QComboBox()
        self.rank_box.setAccessibleName(_("Rank"))
        self.export_button = Button(_("Export report…"), self.export, icon_name="export")
        self.loading, self.stopped, self.stack = ProgressPane(), EmptyState(), QStackedWidget()
        self.stopped.buttons.addWidget(Button(_("Try again"), self._start))
        self.stack.addWidget(self.loading)
        self.stack.addWidget(self.stopped)
        self.bar = self._build_bar()
        self.setLayout(column(self.bar, (self.stack, 1), spacing=0))
        self._job.progressed.connect(self.loading.report)
        self.loading.cancelled.connect(self._cancel)
        self.tabs.currentChanged.connect(self._show_tab)
        for index in range(_MOST_TABS):
            shortcut = QShortcut(QKeySequence(f"Ctrl+{index + 1}"), self)
            shortcut.activated.connect(partial(self.tabs.setCurrentIndex, index))
        self.rank_box.activated.connect(self._choose_rank)
        self._start()

    def export(self) -> ReportDialog | None:
        if self.compared is None:
            return None
        results = [path for side in self._sides for path in side.results]
        dialog = ReportDialog(self, "comparison", partial(_write, self.compared, results))
        dialog.open()
        return dialog

    def shut_down(self) -> None:
        self._job.cancel()
        self._clear()

    def _build_bar(self) -> QFrame:
        controls = row(self.badge, self.rank_box, self.export_button)
        controls.setContentsMargins(0, 5, MARGIN, 5)
        layout = row(self.tabs, STRETCH, controls)
        layout.setAlignment(self.tabs, Qt.AlignmentFlag.AlignBottom)
        bar = QFrame()
        bar.setProperty("role", "bar")
        bar.setLayout(layout)
        return bar

    def _start(self) -> None:
        self._clear()
        self.loading.begin(_("Comparing"))
        self.stack.setCurrentWidget(self.loading)
        self._job.start(partial(run_comparison, *self._sides, self._rank), self._show, self._fail)

    def _clear(self) -> None:
        if self.timelines:
            self.timelines.shut_down()
        self.compared = self._content = self.timelines = None
        self.bar.hide()
        while self._built:
            self._built.popitem()[1].deleteLater()

    def _cancel(self) -> None:
        self._job.cancel()
        self.stopped.set_text(_("The comparison was cancelled"))
        self.stack.setCurrentWidget(self.stopped)

    def _fail(self, error: ViewerError) -> None:
        self.stopped.set_text(_("The captures could not be compared"), str(error))
        self.stack.setCurrentWidget(self.stopped)

    def _choose_rank(self) -> None:
        self._rank = self.rank_box.currentData()
        self._start()

    def _show(self, compared: Compared) -> None:
        content, current = comparison_content(compared.comparison), max(self.tabs.currentIndex(), 0)
        while self.tabs.count():
            self.tabs.removeTab(0)
        for title in (_("Verdict"), *(each.title for each in content.breakdowns), _("Timelines")):
            self.tabs.addTab(title)
        self.tabs.setCurrentIndex(current)
        self.compared, self._content = compared, content
        self.badge.setVisible(content.simulated)
        self._list_ranks(compared.comparison)
        self.bar.show()
        self._show_tab(self.tabs.currentIndex())

    def _list_ranks(self, comparison: Comparison) -> None:
        captures = [*comparison.before.captures, *comparison.after.captures]
        common = set.intersection(*({profile.rank.number or 0 for profile in ranks} for ranks in captures))
        self.rank_box.clear()
        for number in sorted(common):
            self.rank_box.addItem(_("Rank {number}").format(number=number), number)
        self.rank_box.setCurrentIndex(self.rank_box.findData(comparison.before.profile.rank.number or 0))
        self.rank_box.setVisible(len(common) > 1)

    def _show_tab(self, index: int) -> None:
        if self.compared is None or self._content is None:
            return
        if index not in self._built:
            if index == 0:
                self._built[index] = _verdict_pane(self._content)
            elif index <= len(self._content.breakdowns):
                self._built[index] = _breakdown_pane(self._content.breakdowns[index - 1])
            else:
                self._built[index] = self._timelines_pane(self.compared.comparison, self._content)
            self.stack.addWidget(self._built[index])
        self.stack.setCurrentWidget(self._built[index])
        self.setFocusProxy(self._built[index])
        if self.isVisible() and not self.tabs.hasFocus():
            self.setFocus()

    def _timelines_pane(self, comparison: Comparison, content: ComparisonContent) -> QWidget:
        before, after = comparison.before.profile, comparison.after.profile
        anchors: tuple[Span | None, Span | None]
        anchors = comparison.aligned or (before.rank.slices.extent, after.rank.slices.extent)
        if anchors[0] is None or anchors[1] is None:
            return EmptyState(_("No timelines"), _("One of the captures has no timed events."))
        self.timelines = AlignedTimelines(before, after, anchors[0], anchors[1])
        note = Label(content.alignment, "caption", wrap=True)
        note.setContentsMargins(MARGIN, 4, MARGIN, 4)
        pane = holding(column((self.timelines, 1), note, spacing=0))
        pane.setFocusProxy(self.timelines)
        return pane


def _verdict_pane(content: ComparisonContent) -> QWidget:
    sides = [
        (name, f"{label} ({makeup})")
        for name, (label, makeup) in zip((_("Before"), _("After")), content.sides, strict=True)
    ]
    source = [Label(content.source, wrap=True, selectable=True)] if content.source else []
    return _scrolled(
        Card("", Label(content.verdict, "title", wrap=True, selectable=True), *source, Facts(sides)),
        Banner("\n".join(content.warnings)),
        table_card(content.figures),
        *([table_card(content.score)] if content.score else []),
        table_card(content.findings),
        table_card(content.differences),
        *([table_card(content.percentiles)] if content.percentiles.rows else []),
        Banner("\n".join(content.notices), "neutral"),
    )


def _breakdown_pane(breakdown: BreakdownContent) -> QWidget:
    summary = Card(breakdown.title, Label(breakdown.basis, "muted", wrap=True))
    if breakdown.bars:
        summary.body.addWidget(PairedBars(breakdown.bars))
    return _scrolled(summary, *map(table_card, breakdown.tables))


def _scrolled(*widgets: QWidget) -> QWidget:
    return scrolling(holding(column(*widgets, STRETCH, spacing=GAP, margin=MARGIN)))


def _write(compared: Compared, results: list[Path], path: Path, choices: Choices, progress: Progress) -> None:
    refuse_inside(path, *compared.captures, others=results)
    write_comparison(compared.comparison, path, anonymous=choices.anonymous, progress=progress)
