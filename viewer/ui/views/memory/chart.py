"""Allocated and reserved memory over time, with the peak marked."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from viewer.analysis.memory import ALLOCATED, RESERVED, MemoryUse
from viewer.present.sheet import format_time
from viewer.support.i18n import N_, _
from viewer.support.units import format_size
from viewer.ui.widgets.plot import TimePlot
from viewer.ui.widgets.theme import faded

CURVES = {RESERVED: (N_("Reserved"), "#8A919C"), ALLOCATED: (N_("Allocated"), "#4477AA")}


class MemoryChart(TimePlot):
    def __init__(self) -> None:
        super().__init__(_size_ticks)
        self._use: MemoryUse | None = None
        self.describe = self._describe

    def set_use(self, use: MemoryUse, origin_ns: int) -> None:
        self._use = use
        self.clear()
        self.highlight(None)
        if use.span is None or not use.curves:
            return
        for name, (_label, colour) in CURVES.items():
            if curve := use.curves.get(name):
                # Each reading twice, which draws steps.
                x, y = (
                    np.repeat(curve.time - origin_ns, 2)[1:].astype(float),
                    np.repeat(curve.size_bytes, 2)[:-1],
                )
                self.addItem(
                    pg.PlotCurveItem(x, y, pen=pg.mkPen(colour), fillLevel=0, brush=faded(colour, 0.2))
                )
        if peak := use.curves.get(ALLOCATED):
            place = ([float(peak.peak_ns - origin_ns)], [float(peak.peak_bytes)])
            self.addItem(pg.ScatterPlotItem(*place, size=8, brush=CURVES[ALLOCATED][1], pen=pg.mkPen(None)))
        self.set_span(use.span, origin_ns)
        self.box.setYRange(0, max(1, *(curve.peak_bytes for curve in use.curves.values())) * 1.08, padding=0)

    def _describe(self, x: float, y: float) -> str:
        lines = []
        for name, curve in self._use.curves.items() if self._use else ():
            reading = int(np.searchsorted(curve.time, self.origin_ns + round(x), side="right")) - 1
            if reading >= 0:
                size = format_size(curve.size_bytes[reading])
                lines.append(_("{name}: {size}").format(name=_(CURVES[name][0]), size=size))
        return "\n".join([format_time(x), *lines]) if lines else ""


def _size_ticks(values: Sequence[float], spacing: float) -> list[str]:
    return [format_size(value) for value in values]
