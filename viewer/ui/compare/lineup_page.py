"""Several runs side by side, as a tab of the window."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from viewer.analysis.compare.ranking import rank_runs
from viewer.present.lineup_content import LineupChart, lineup_charts, lineup_table, lineup_title
from viewer.report.destination import refuse_inside
from viewer.report.lineup_html import write_lineup
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.ui.compare.bars import PairedBars
from viewer.ui.compare.request import Candidate, LinedUp, run_lineup
from viewer.ui.compare.tables import table_card
from viewer.ui.export.report_dialog import Choices, ReportDialog
from viewer.ui.runtime.jobs import Job
from viewer.ui.widgets.cards import Banner, Card, EmptyState
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.curve_plot import CurvePlot
from viewer.ui.widgets.layout import STRETCH, column, holding, row, scrolling
from viewer.ui.widgets.legend import Legend
from viewer.ui.widgets.progress import ProgressPane
from viewer.ui.widgets.text import Badge, Label
from viewer.ui.widgets.theme import GAP, MARGIN

_CURVES_HEIGHT = 260


class LineupPage(QStackedWidget):
    def __init__(self, candidates: list[Candidate]) -> None:
        super().__init__()
        self.setWindowTitle(lineup_title(len(candidates)))
        self.lined_up: LinedUp | None = None
        self._candidates, self._job = candidates, Job(self)
        self.loading, self.stopped = ProgressPane(), EmptyState()
        self.stopped.buttons.addWidget(Button(_("Try again"), self._start))
        self.addWidget(self.loading)
        self.addWidget(self.stopped)
        self._job.progressed.connect(self.loading.report)
        self.loading.cancelled.connect(self._cancel)
        self._start()

    def export(self) -> ReportDialog | None:
        if self.lined_up is None:
            return None
        dialog = ReportDialog(self, "side-by-side", partial(_write, self.lined_up))
        dialog.open()
        return dialog

    def shut_down(self) -> None:
        self._job.cancel()

    def _start(self) -> None:
        self.loading.begin(_("Comparing"))
        self.setCurrentWidget(self.loading)
        self._job.start(partial(run_lineup, self._candidates), self._show, self._fail)

    def _cancel(self) -> None:
        self._job.cancel()
        self.stopped.set_text(_("The comparison was cancelled"))
        self.setCurrentWidget(self.stopped)

    def _fail(self, error: ViewerError) -> None:
        self.stopped.set_text(_("The runs could not be compared"), str(error))
        self.setCurrentWidget(self.stopped)

    def _show(self, lined_up: LinedUp) -> None:
        self.lined_up, lineup = lined_up, lined_up.lineup
        ranking = rank_runs(lineup)
        badges = [Badge(_("Simulated"), "warning")] if lineup.simulated else []
        verdict = Label(ranking.verdict, "title", wrap=True, selectable=True)
        controls = column(row(*badges, Button(_("Export report…"), self.export, icon_name="export")), STRETCH)
        charts = lineup_charts(lineup, ranking)
        cards = [
            Card("", holding(row((verdict, 1), controls, spacing=GAP))),
            Banner("\n".join(lineup.warnings)),
            *([LineupChartCard(charts)] if charts else []),
            table_card(lineup_table(lineup, ranking)),
            Banner("\n".join(lineup.notices), "neutral"),
        ]
        pane = scrolling(holding(column(*cards, STRETCH, spacing=GAP, margin=MARGIN)))
        self.setCurrentIndex(self.addWidget(pane))
        self.setFocusProxy(pane)
        if self.isVisible():
            self.setFocus()


class LineupChartCard(Card):
    def __init__(self, charts: list[LineupChart]) -> None:
        super().__init__(_("Throughput against latency") if charts[0].curves else _("One figure of each run"))
        self._charts = charts
        self.drawing: QWidget = QWidget()
        self.figure_box = QComboBox()
        self.figure_box.setAccessibleName(_("Figure"))
        self.figure_box.addItems([chart.title for chart in charts])
        self.figure_box.currentIndexChanged.connect(self._draw)
        self.header.addWidget(self.figure_box)
        self.body.addWidget(self.drawing)
        self._draw(0)

    def _draw(self, index: int) -> None:
        chart, old = self._charts[index], self.drawing
        self.drawing = _curves(chart) if chart.curves else PairedBars(chart.bars)
        self.body.replaceWidget(old, self.drawing)
        old.hide()
        old.deleteLater()


def _curves(chart: LineupChart) -> QWidget:
    plot, legend = CurvePlot(), Legend()
    plot.setFixedHeight(_CURVES_HEIGHT)
    plot.show_curves(chart.curves)
    legend.set_entries({curve.name: curve.colour for curve in chart.curves})
    axis = _("{axis}. Each point is a level, and the large one is the best.").format(
        axis=chart.curves[0].x_title
    )
    return holding(column(plot, Label(axis, "caption", wrap=True), row(legend, STRETCH)))


def _write(lined_up: LinedUp, path: Path, choices: Choices, progress: Progress) -> None:
    refuse_inside(path, *lined_up.captures, others=lined_up.files)
    write_lineup(lined_up.lineup, path, anonymous=choices.anonymous)
