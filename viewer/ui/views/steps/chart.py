"""Each step as a bar at its place in time: device time below, idle time above."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from viewer.model.arrays import NONE, Floats, Int64s, Span
from viewer.model.causes import StepKind
from viewer.model.groups import largest_per_group
from viewer.model.rows import Rows
from viewer.support.i18n import _
from viewer.support.palette import ACTIVITY_COLOURS, STALL_COLOUR, STEP_COLOURS
from viewer.support.prose import labelled
from viewer.support.units import format_duration
from viewer.ui.widgets.plot import TimePlot, time_ticks
from viewer.ui.widgets.theme import faded

MOST_BARS = 300
# The grey of an untold step could not be told from its idle time.
BAR_COLOURS = STEP_COLOURS | {StepKind.OTHER.value: ACTIVITY_COLOURS["computing"]}
_BAR_FILL = 0.86


class StepChart(TimePlot):
    """Where steps are too many to tell apart, the slowest of each bar's stretch stands for them."""

    step_chosen = Signal(int)  # a row of `Profile.steps`

    def __init__(self) -> None:
        super().__init__(time_ticks)
        self.drawn = Rows()
        self._left: Floats = np.empty(0)
        self._right: Floats = np.empty(0)
        self._stalls: Int64s = np.empty(0, np.int64)
        self.stall_marks: pg.ScatterPlotItem | None = None
        self.describe = self._describe
        self.clicked.connect(self._choose)

    def set_steps(self, steps: Rows, origin_ns: int, stalls: Int64s) -> None:
        """`stalls` is what each step of the whole capture lost to them."""
        self.clear()
        self.highlight(None)
        self.drawn, self.stall_marks = steps, None
        if steps.empty:
            return
        span = Span(int(steps["start_ns"].min()), int(steps["end_ns"].max()))
        stretch = span.length / MOST_BARS
        place = ((steps["start_ns"] - span.start) / stretch).astype(np.int64)
        self._stalls = stalls
        slowest = largest_per_group(place, steps["wall_ns"] + stalls[steps.numbers], MOST_BARS + 1)
        drawn = self.drawn = steps[slowest[slowest != NONE]]
        left, right = ((drawn[key] - origin_ns).astype(float) for key in ("start_ns", "end_ns"))
        if len(drawn) < len(steps):
            left = span.start - origin_ns + place[slowest[slowest != NONE]] * stretch
        self._left, self._right = left, left + np.maximum((right - left) * _BAR_FILL, stretch)
        wall, device = drawn["wall_ns"].astype(float), drawn["device_ns"].astype(float)
        busy = np.where(device == NONE, wall, device)
        self._add_bars(np.arange(len(drawn)), wall, faded(ACTIVITY_COLOURS["idle"], 0.75))
        for kind, colour in BAR_COLOURS.items():
            self._add_bars(np.flatnonzero(drawn["kind"] == kind), busy, colour)
        if (stalled := stalls[drawn.numbers] > 0).any():
            middle = (self._left + self._right)[stalled] / 2
            marks = {"symbol": "t", "size": 11, "brush": STALL_COLOUR, "pen": None}
            self.stall_marks = pg.ScatterPlotItem(middle, wall[stalled] + 0.05 * wall.max(), **marks)
            self.addItem(self.stall_marks)
        self.set_span(span, origin_ns)
        self.box.setYRange(0, max(wall.max(), 1) * (1.12 if stalled.any() else 1.05), padding=0)

    def _add_bars(self, chosen: np.ndarray, heights: Floats, brush: object) -> None:
        if len(chosen):
            left, right = self._left[chosen], self._right[chosen]
            self.addItem(
                pg.BarGraphItem(x0=left, x1=right, height=heights[chosen], brush=brush, pen=pg.mkPen(None))
            )

    def _nearest(self, x: float) -> int:
        return int(np.maximum(self._left - x, x - self._right).argmin())

    def _describe(self, x: float, y: float) -> str:
        if self.drawn.empty:
            return ""
        place = self._nearest(x)
        step = self.drawn.row(place)
        times = {key: None if step[key] == NONE else step[key] for key in ("wall_ns", "device_ns", "idle_ns")}
        text = _("{kind} #{number}\nWall: {wall_ns}\nDevice: {device_ns}\nIdle: {idle_ns}").format(
            kind=StepKind(step["kind"]).label,
            number=self.drawn.numbers[place] + 1,
            **{key: format_duration(time) for key, time in times.items()},
        )
        stall = self._stalls[self.drawn.numbers[place]]
        return "\n".join([text, labelled(_("Stall"), format_duration(stall))]) if stall else text

    def _choose(self, x: float, y: float) -> None:
        if not self.drawn.empty:
            self.step_chosen.emit(int(self.drawn.numbers[self._nearest(x)]))
