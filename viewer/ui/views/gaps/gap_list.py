"""Every gap, under a histogram of their lengths."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QWidget

from viewer.analysis.idle.gaps import histogram
from viewer.analysis.idle.overview import IdleOverview
from viewer.analysis.profile import Profile
from viewer.model.causes import Cause
from viewer.present.tables.idle import gaps_sheet
from viewer.support.i18n import _, ngettext
from viewer.support.units import US, format_count, format_duration, format_share
from viewer.ui.widgets.controls import Segments
from viewer.ui.widgets.histogram import DurationHistogram
from viewer.ui.widgets.layout import column, row
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.text import ElidedLabel, set_tooltip

_WEIGHTS = ("total_ns", "count")
_HISTOGRAM_HEIGHT = 110


class GapList(QWidget):
    gap_chosen = Signal(int)  # a row of `Profile.gaps`

    def __init__(self) -> None:
        super().__init__()
        self.histogram = DurationHistogram()
        self.weight = Segments([_("Time"), _("Count")])
        self.summary = ElidedLabel()
        self.threshold = QDoubleSpinBox(decimals=2, maximum=1e9, singleStep=10)
        self.cause = QComboBox()
        self.table = DataTable(name="gaps")
        self._overview: IdleOverview | None = None
        self._profile: Profile | None = None
        self._stale = False

        self.threshold.setKeyboardTracking(False)
        self.threshold.setPrefix("≥ ")
        self.threshold.setSuffix(" µs")
        self.threshold.setFixedWidth(130)
        self.threshold.setAccessibleName(_("Shortest gap"))
        set_tooltip(self.threshold, _("The shortest gap to list. A click in the histogram sets it too."))
        self.cause.setAccessibleName(_("Cause"))
        self.cause.addItem(_("Any cause"), "")
        for cause in Cause:
            self.cause.addItem(cause.label, cause.value)
        self.histogram.setFixedHeight(_HISTOGRAM_HEIGHT)
        self.table.controls.addWidget(self.threshold)
        self.table.controls.addWidget(self.cause)
        self.table.sort_by("duration_ns", descending=True)
        self.setLayout(
            column(row((self.summary, 1), self.weight), self.histogram, (self.table, 1), spacing=4)
        )
        self.setFocusProxy(self.table)
        self.threshold.valueChanged.connect(self._fill)
        self.cause.currentIndexChanged.connect(self._fill)
        self.weight.currentChanged.connect(self._fill)
        self.histogram.bin_clicked.connect(self._start_at_bin)
        self.table.activated.connect(self._choose)

    def show_gaps(self, overview: IdleOverview, profile: Profile) -> None:
        self._overview, self._profile = overview, profile
        self._fill()

    def show_cause(self, key: str) -> None:
        self.cause.setCurrentIndex(self.cause.findData(key))

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._fill()

    def _fill(self) -> None:
        self._stale = not self.isVisible()  # sorting all gaps can wait until they are looked at
        if self._overview is None or self._profile is None or self._stale:
            return
        every, least = self._overview.gaps, round(self.threshold.value() * US)
        cause = self.cause.currentData()
        gaps = every.having(cause=cause) if cause else every
        bins = histogram(gaps["duration_ns"]) if cause else self._overview.bins
        self.histogram.set_bins(bins, _WEIGHTS[self.weight.currentIndex()], least)
        gaps = gaps[gaps["duration_ns"] >= least] if least else gaps
        time = int(gaps["duration_ns"].sum())
        summary = ngettext(
            "{count} gap listed: {time}, {share} of idle time",
            "{count} gaps listed: {time}, {share} of idle time",
            len(gaps),
        )
        share = time / max(int(every["duration_ns"].sum()), 1)
        self.summary.setText(
            summary.format(
                count=format_count(len(gaps)), time=format_duration(time), share=format_share(share)
            )
        )
        empty = (
            _("No gap is this long and has this as its main cause.") if cause else _("No gap is this long.")
        )
        self.table.set_sheet(replace(gaps_sheet(self._profile, gaps), empty=empty), [self._profile])

    def _start_at_bin(self, low_ns: int, high_ns: int) -> None:
        self.threshold.setValue(low_ns / US)

    def _choose(self, position: int) -> None:
        self.gap_chosen.emit(int(self.table.frame.numbers[position]))
