"""Every gap, under a histogram of their lengths."""

import pandas as pd
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QWidget

from viewer.analysis.idle.gaps import histogram
from viewer.analysis.idle.overview import IdleOverview
from viewer.model.causes import Cause, Phase
from viewer.releases.vocabulary import short_function
from viewer.support.i18n import _, ngettext
from viewer.support.palette import CAUSE_COLOURS
from viewer.support.units import US, format_count, format_duration, format_share
from viewer.ui.widgets.controls import Segments
from viewer.ui.widgets.histogram import DurationHistogram
from viewer.ui.widgets.layout import column, row
from viewer.ui.widgets.table import Column, DataTable, Kind
from viewer.ui.widgets.text import ElidedLabel, set_tooltip

_WEIGHTS = ("total_ns", "count")
_INFERRED = "?"  # appended to a cause's key
_HISTOGRAM_HEIGHT = 110


def cause_column() -> Column:
    def label(key: str) -> str:
        name = Cause(key.removesuffix(_INFERRED)).label
        return _("{cause} (inferred)").format(cause=name) if key.endswith(_INFERRED) else name

    colours = {key + mark: colour for key, colour in CAUSE_COLOURS.items() for mark in ("", _INFERRED)}
    return Column(
        "cause", _("Cause"), tooltip=_("The cause with the largest part."), label=label, colours=colours
    )


def phase_column() -> Column:
    return Column("phase", _("Phase"), visible=False, label=lambda key: Phase(key).label)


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
        self._origin_ns = 0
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

    def show_gaps(self, overview: IdleOverview, origin_ns: int) -> None:
        self._overview, self._origin_ns = overview, origin_ns
        self._fill()

    def show_cause(self, key: str) -> None:
        self.cause.setCurrentIndex(self.cause.findData(key))

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._fill()

    def _fill(self) -> None:
        self._stale = not self.isVisible()  # sorting all gaps can wait until they are looked at
        if self._overview is None or self._stale:
            return
        every, least = self._overview.gaps, round(self.threshold.value() * US)
        cause = self.cause.currentData()
        gaps = every[every["cause"] == cause] if cause else every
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
        self.table.set_empty_text(empty)
        self.table.set_frame(_presented(gaps), _columns(every), self._origin_ns)

    def _start_at_bin(self, low_ns: int, high_ns: int) -> None:
        self.threshold.setValue(low_ns / US)

    def _choose(self, position: int) -> None:
        self.gap_chosen.emit(int(self.table.frame.index[position]))


def _presented(gaps: pd.DataFrame) -> pd.DataFrame:
    keys = list(gaps["cause"].cat.categories)
    codes = gaps["cause"].cat.codes.to_numpy(int) + len(keys) * gaps["inferred"].to_numpy(int)
    return gaps.assign(
        cause=pd.Categorical.from_codes(codes, pd.Index([*keys, *(key + _INFERRED for key in keys)])),
        step=(gaps["step"] + 1).where(gaps["step"] >= 0),
    )


def _columns(gaps: pd.DataFrame) -> list[Column]:
    culprit = _("The host function that filled most of the gap.")
    opener = _("The call in which the host waited for the device to finish. The gap is what that call costs.")
    return [
        Column("start_ns", _("Start"), Kind.TIME),
        Column("duration_ns", _("Length"), Kind.DURATION),
        Column("previous", _("Kernel before")),
        Column("next", _("Kernel after")),
        cause_column(),
        phase_column(),
        Column(
            "culprit", _("Culprit"), Kind.TEXT, culprit, bool((gaps["culprit"] != "").any()), short_function
        ),
        Column("sync", _("Opened by"), Kind.TEXT, opener, bool((gaps["sync"] != "").any()), _without_layer),
        Column("step", _("Step"), Kind.COUNT, visible=False),
    ]


def _without_layer(call: str) -> str:
    return call.removeprefix("AscendCL@")
