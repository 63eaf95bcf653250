"""Throughput against latency, with the SLO as a line."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from viewer.model.sweep import LATENCIES, Sweep
from viewer.present.sweep.content import SHOWN_PERCENTILES
from viewer.present.sweep.curve import curve_of, latency_title, usual_latency
from viewer.support.i18n import _
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.curve_plot import CurvePlot
from viewer.ui.widgets.text import Label


class SweepChart(Card):
    def __init__(self, sweep: Sweep) -> None:
        super().__init__(_("Throughput against latency"))
        self.plot, self.latency_box = CurvePlot(), QComboBox()
        self._sweep, self._axis = sweep, Label("", "caption", wrap=True)
        shown = [(figure, statistic) for figure in LATENCIES for statistic in SHOWN_PERCENTILES]
        self._latencies = list(dict.fromkeys(shown + [(each.figure, each.statistic) for each in sweep.slo]))
        self.latency_box.addItems([latency_title(*latency) for latency in self._latencies])
        self.latency_box.setCurrentIndex(self._latencies.index(usual_latency(sweep)))
        self.latency_box.setAccessibleName(_("Latency"))
        self.latency_box.currentIndexChanged.connect(self._draw)
        self._axis.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.header.addWidget(self.latency_box)
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self._axis)
        self._draw()

    def set_sweep(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self._draw()

    def _draw(self) -> None:
        curve = curve_of(self._sweep, *self._latencies[self.latency_box.currentIndex()])
        self.plot.show_curves([curve])
        if curve.points:
            self._axis.setText(_("{axis}. Each point is a level.").format(axis=curve.x_title))
        elif self._sweep.levels:
            self._axis.setText(_("No level measured this latency."))
        else:
            self._axis.setText(_("Each level is drawn here as it finishes."))
