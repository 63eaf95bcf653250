"""The server's /metrics during the capture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from viewer.model.arrays import Span
from viewer.model.record import MetricsSample
from viewer.model.rows import Rows
from viewer.support.i18n import N_, _
from viewer.ui.widgets.controls import Segments
from viewer.ui.widgets.layout import STRETCH, column, row
from viewer.ui.widgets.legend import Legend
from viewer.ui.widgets.plot import TickFormat, TimePlot, count_ticks, share_ticks


@dataclass(frozen=True)
class _Line:
    field: str  # of MetricsSample
    label: str
    colour: str = "#009E73"
    width: int = 2
    counter: bool = False  # it counts from the server's start


@dataclass(frozen=True)
class _Chart:
    title: str
    lines: tuple[_Line, ...]
    ticks: TickFormat = count_ticks


_CHARTS = (
    _Chart(
        N_("Requests"),
        (
            # Wider and behind, since it often coincides with the next.
            _Line("in_flight", N_("Sent and not finished"), "#56B4E9", 6),
            _Line("running", N_("Running")),
            _Line("waiting", N_("Queued"), "#E69F00"),
        ),
    ),
    _Chart(
        N_("Tokens"), (_Line("generation_tokens", N_("Generated since the first reading"), counter=True),)
    ),
    _Chart(N_("KV cache"), (_Line("kv_cache_usage", N_("Share of the KV cache in use")),), share_ticks),
)


class MetricsPlot(QWidget):
    """Time runs from the first reading: its clock is the client's, not the trace's."""

    def __init__(self, readings: Rows) -> None:
        super().__init__()
        self._readings = readings
        self._charts = [chart for chart in _CHARTS if any(line.field in readings for line in chart.lines)]
        self.choice = Segments(_(chart.title) for chart in self._charts)
        self.legend = Legend()
        self.plot = TimePlot(selectable=False)
        self.plot.setFixedHeight(140)
        span = Span(int(readings["time_ns"][0]), int(readings["time_ns"][-1]))
        self.plot.set_span(span, span.start)
        self.setLayout(column(row(self.choice, STRETCH), self.plot, row(self.legend, STRETCH)))
        self.choice.currentChanged.connect(self._draw)
        self._draw(0)

    def _draw(self, index: int) -> None:
        chart, top = self._charts[index], 0.0
        lines = [line for line in chart.lines if line.field in self._readings]
        self.plot.clear()
        for line in lines:
            known = self._readings[~np.isnan(self._readings[line.field])]
            values = known[line.field] - (known[line.field][0] if line.counter else 0)
            times = (known["time_ns"] - self.plot.origin_ns).astype(float)
            pen = pg.mkPen(line.colour, width=line.width)
            self.plot.addItem(pg.PlotCurveItem(times, values, pen=pen, stepMode="right"))
            top = max(top, values.max())
        self.legend.set_entries({_(line.label): line.colour for line in lines})
        self.plot.set_y_ticks(chart.ticks)
        self.plot.box.setYRange(0, top * 1.1 or 1, padding=0.04)


def metrics_plot(samples: Sequence[MetricsSample]) -> MetricsPlot | None:
    """None unless there is something to draw."""
    fields = [line.field for chart in _CHARTS for line in chart.lines]
    columns = {field: np.array([getattr(sample, field) for sample in samples], float) for field in fields}
    columns = {field: values for field, values in columns.items() if not np.isnan(values).all()}
    times = [sample.time_ns for sample in samples]
    if not columns or len(set(times)) < 2:
        return None
    return MetricsPlot(Rows({"time_ns": times, **columns}).sorted_by("time_ns"))
