"""How busy the device was, over time."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from viewer.model.arrays import Span
from viewer.model.intervals import Intervals
from viewer.model.rows import Rows
from viewer.present.sheet import format_time
from viewer.support.i18n import _
from viewer.support.palette import ACTIVITY_COLOURS, STALL_COLOUR
from viewer.support.prose import labelled
from viewer.support.units import format_duration, format_share
from viewer.ui.widgets.plot import TimePlot, share_ticks


class UsagePlot(TimePlot):
    """Draws the table that `analysis.totals.usage` makes, with a mark over each bin that holds a stall."""

    bin_clicked = Signal(object)  # its Span

    def __init__(self, usage: Rows, origin_ns: int, stalls: Intervals) -> None:
        super().__init__(share_ticks)
        self._usage = usage
        edges = np.append(usage["start_ns"], usage["end_ns"][-1])
        layers = {
            "communication": usage["computing"] + usage["communication"],
            "computing": usage["computing"],
        }
        for key, heights in layers.items():
            if usage[key].any():
                shape = pg.PlotCurveItem(
                    (edges - origin_ns).astype(float),
                    heights,
                    stepMode="center",
                    fillLevel=0,
                    brush=ACTIVITY_COLOURS[key],
                    pen=pg.mkPen(None),
                )
                self.addItem(shape)
        self._stalls = np.diff(stalls.covered_before(edges))
        self.stall_marks: pg.ScatterPlotItem | None = None
        if (stalled := self._stalls > 0).any():
            middle = (edges[:-1] + np.diff(edges) // 2 - origin_ns)[stalled].astype(float)
            marks = {"symbol": "t", "size": 9, "brush": STALL_COLOUR, "pen": None}
            self.stall_marks = pg.ScatterPlotItem(middle, np.full(len(middle), 0.93), **marks)
            self.addItem(self.stall_marks)
        self.set_span(Span(int(edges[0]), int(edges[-1])), origin_ns)
        self.box.setYRange(0, 1, padding=0)
        self.setFixedHeight(124)
        self.describe = self._describe_bin
        self.time_clicked.connect(self._pick_bin)

    def _bin_at(self, time_ns: int) -> int:
        return min(int(np.searchsorted(self._usage["end_ns"], time_ns, side="right")), len(self._usage) - 1)

    def _pick_bin(self, time_ns: int) -> None:
        row = self._bin_at(time_ns)
        self.bin_clicked.emit(Span(int(self._usage["start_ns"][row]), int(self._usage["end_ns"][row])))

    def _describe_bin(self, x: float, y: float) -> str:
        row = self._bin_at(self.origin_ns + round(x))
        text = _("At {time}\nComputing: {computing}\nExposed communication: {communication}").format(
            time=format_time(self._usage["start_ns"][row] - self.origin_ns),
            computing=format_share(self._usage["computing"][row]),
            communication=format_share(self._usage["communication"][row]),
        )
        stall = self._stalls[row]
        return "\n".join([text, labelled(_("Stall"), format_duration(stall))]) if stall else text
