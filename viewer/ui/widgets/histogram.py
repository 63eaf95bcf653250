"""How durations are spread, on a logarithmic axis."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from viewer.model.rows import Rows
from viewer.support.i18n import _
from viewer.support.units import format_count, format_duration
from viewer.ui.widgets.plot import Plot, count_ticks, time_ticks
from viewer.ui.widgets.theme import theme


class DurationHistogram(Plot):
    """Draws the table that `analysis.idle.gaps.histogram` makes."""

    bin_clicked = Signal(object, object)  # its shortest and longest duration, in nanoseconds

    def __init__(self) -> None:
        self._bins = Rows()
        self._weight = "count"
        self._threshold_ns = 0
        super().__init__()
        self.describe = self._describe_bin
        self.clicked.connect(self._pick_bin)

    def set_bins(self, bins: Rows, weight: str = "count", threshold_ns: int = 0) -> None:
        """`weight` is "count" or "total_ns". Bins wholly under the threshold are greyed."""
        self._bins, self._weight, self._threshold_ns = bins, weight, threshold_ns
        self._draw()

    def apply_theme(self) -> None:
        super().apply_theme()
        self._draw()

    def _draw(self) -> None:
        self.clear()
        if self._bins.empty:
            self.getAxis("bottom").setTicks([[]])
            return
        low, high = (np.log10(np.maximum(self._bins[key].astype(float), 1)) for key in ("low_ns", "high_ns"))
        heights = self._bins[self._weight].astype(float)
        inset = (high - low) * 0.06
        brushes = [
            theme().accent if longest > self._threshold_ns else theme().strong_border
            for longest in self._bins["high_ns"]
        ]
        self.addItem(
            pg.BarGraphItem(
                x0=low + inset, x1=high - inset, height=heights, brushes=brushes, pen=pg.mkPen(None)
            )
        )
        self.set_y_ticks(count_ticks if self._weight == "count" else time_ticks)
        self.getAxis("bottom").setTicks([_log_ticks(low[0], high[-1])])
        self.setRange(xRange=(low[0], high[-1]), yRange=(0, max(heights.max(), 1) * 1.05), padding=0)

    def _bin_at(self, x: float) -> dict[str, int] | None:
        duration = 10 ** min(x, 20)
        return next(
            (each for each in self._bins.records() if each["low_ns"] <= duration < each["high_ns"]), None
        )

    def _describe_bin(self, x: float, y: float) -> str:
        found = self._bin_at(x)
        if found is None:
            return ""
        return _("{low} to {high}\nCount: {count}\nTotal: {total}").format(
            low=format_duration(found["low_ns"]),
            high=format_duration(found["high_ns"]),
            count=format_count(int(found["count"])),
            total=format_duration(found["total_ns"]),
        )

    def _pick_bin(self, x: float, y: float) -> None:
        if (found := self._bin_at(x)) is not None:
            self.bin_clicked.emit(int(found["low_ns"]), int(found["high_ns"]))


def _log_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Powers of ten; 2 and 5 times those too on a short axis; and its ends on a very short one."""
    steps = (1,) if high - low > 2.2 else (1, 2, 5)
    powers = range(math.floor(low), math.ceil(high) + 1, 1 if high - low < 7 else 2)
    values = [step * 10**power for power in powers for step in steps]
    ticks = [
        (math.log10(value), time_ticks([value], value)[0])
        for value in values
        if low <= math.log10(value) <= high
    ]
    return ticks if len(ticks) > 1 else [(end, format_duration(10**end)) for end in (low, high)]
