"""The server's /metrics, plotted as they come."""

import math
from collections import deque
from collections.abc import Callable
from itertools import pairwise

import pyqtgraph as pg
from PySide6.QtCore import QSize

from viewer.model.record import MetricsSample
from viewer.support.i18n import N_, _
from viewer.support.palette import ACTIVITY_COLOURS, CAUSE_COLOURS
from viewer.support.units import SECOND, format_share
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.layout import STRETCH, column, holding, row
from viewer.ui.widgets.legend import Legend
from viewer.ui.widgets.plot import Plot, TickFormat, count_ticks, number_ticks, time_ticks
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import faded, theme

_KEPT_SAMPLES = 1200  # ten minutes
_SHORTEST_SPAN_NS = 5 * SECOND
_AXIS_WIDTH = 44

_COUNTS: dict[str, tuple[str, Callable[[MetricsSample], float | None]]] = {
    N_("Sent and not finished"): (CAUSE_COLOURS["launch"], lambda sample: sample.in_flight),
    N_("Running"): (ACTIVITY_COLOURS["computing"], lambda sample: sample.running),
    N_("Queued"): (CAUSE_COLOURS["host"], lambda sample: sample.waiting),
}


class LiveMetrics(Card):
    def __init__(self) -> None:
        super().__init__(_("Server metrics"), tooltip=_("Read from its /metrics twice a second."))
        self.samples: deque[MetricsSample] = deque(maxlen=_KEPT_SAMPLES)
        self._origin_ns = 0
        self._profiled_from_ns: int | None = None
        self._profiling = False
        self._requests, self._tokens = _Chart(count_ticks), _Chart(number_ticks)
        self.count_curves = {
            name: self._requests.add_curve(colour, width)
            # Equal counts lie on each other, so each line is thinner than the one beneath.
            for (name, (colour, _read)), width in zip(_COUNTS.items(), (6, 3, 2), strict=True)
        }
        self.rate_curve = self._tokens.add_curve(ACTIVITY_COLOURS["computing"], 2)
        self._cache, self._legend, self._band_note = Label("", "muted"), Legend(), Label("", "caption")
        self._absent = Label(_("Requests and tokens are plotted here while load runs."), "muted", wrap=True)
        self._charts = holding(
            column(
                row(Label(_("Requests"), "strong"), STRETCH, self._legend),
                (self._requests, 1),
                row(Label(_("Output tokens a second"), "strong"), STRETCH, self._band_note),
                (self._tokens, 1),
                spacing=2,
            )
        )
        self.header.addWidget(self._cache)
        self.body.addLayout(column(self._absent, (self._charts, 1000), STRETCH))
        self._charts.hide()

    def set_profiling(self, profiling: bool) -> None:
        self._profiling = profiling

    def add(self, sample: MetricsSample) -> None:
        self._origin_ns = self._origin_ns or sample.time_ns
        self.samples.append(sample)
        self._absent.hide()
        self._charts.show()
        if sample.kv_cache_usage is not None:
            self._cache.setText(_("KV cache {share} full").format(share=format_share(sample.kv_cache_usage)))
        elif sample.running is None:
            self._cache.setText(_("No /metrics on this server"))
        times = [each.time_ns - self._origin_ns for each in self.samples]
        if self._profiling:
            self._shade_until(times[-1])
        self._plot_counts(times)
        rates = [math.nan, *(_token_rate(*pair) for pair in pairwise(self.samples))]
        self._tokens.draw(self.rate_curve, times, rates)
        self._tokens.frame(times, rates)

    def _plot_counts(self, times: list[int]) -> None:
        everything: list[float] = []
        shown = {}
        for name, (colour, read) in _COUNTS.items():
            counts = [math.nan if (count := read(each)) is None else count for each in self.samples]
            if self._requests.draw(self.count_curves[name], times, counts):
                shown[_(name)] = colour
            everything += counts
        self._legend.set_entries(shown)
        self._requests.frame(times, everything)

    def _shade_until(self, time_ns: int) -> None:
        if self._profiled_from_ns is None:
            self._profiled_from_ns = time_ns
        self._band_note.setText(_("Shaded: under the profiler"))
        for chart in (self._requests, self._tokens):
            chart.shade(self._profiled_from_ns, time_ns)


class _Chart(Plot):
    def __init__(self, y_ticks: TickFormat) -> None:
        super().__init__(time_ticks, y_ticks)
        self.getAxis("left").setWidth(_AXIS_WIDTH)
        self._band = pg.LinearRegionItem(
            (0, 0), movable=False, pen=pg.mkPen(None), brush=faded(theme().accent, 0.14)
        )
        self.addItem(self._band, ignoreBounds=True)

    def sizeHint(self) -> QSize:
        return QSize(self.minimumSize())  # or the page would scroll before the charts gave way

    def add_curve(self, colour: str, width: int) -> pg.PlotCurveItem:
        curve = pg.PlotCurveItem(pen=pg.mkPen(colour, width=width), antialias=True)
        self.addItem(curve)
        return curve

    def draw(self, curve: pg.PlotCurveItem, times: list[int], values: list[float]) -> bool:
        """Returns whether there was anything to draw."""
        known = not all(map(math.isnan, values))
        curve.setData(times if known else [], values if known else [], connect="finite")
        return known

    def frame(self, times: list[int], values: list[float]) -> None:
        highest = max((1, *(value for value in values if not math.isnan(value))))
        span = (times[0], max(times[-1], times[0] + _SHORTEST_SPAN_NS))
        self.setRange(xRange=span, yRange=(-0.03 * highest, 1.1 * highest), padding=0)

    def shade(self, start: int, end: int) -> None:
        self._band.setRegion((start, end))


def _token_rate(earlier: MetricsSample, later: MetricsSample) -> float:
    if earlier.generation_tokens is None or later.generation_tokens is None:
        return math.nan
    tokens, elapsed = later.generation_tokens - earlier.generation_tokens, later.time_ns - earlier.time_ns
    # The counter falls when the server restarts; and over an instant, one step would look like a surge.
    return tokens * SECOND / elapsed if tokens >= 0 and elapsed >= SECOND // 10 else math.nan
