"""The operator tables, and the details of the selected row."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSplitter

from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE
from viewer.model.causes import StepKind
from viewer.model.slices import LaneKind
from viewer.present.tables.operators import DEVICE_TABLES, HOST_TABLES, Source
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.jumps import reveal_slice
from viewer.ui.views.operators.details import DetailsPane, RowDetails, describe
from viewer.ui.views.operators.tables import Filled, Query, fill
from viewer.ui.views.view import View
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Segments
from viewer.ui.widgets.explained import Explained
from viewer.ui.widgets.layout import column
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.text import ElidedLabel
from viewer.ui.widgets.theme import MARGIN

_STEP_KINDS = (None, StepKind.PREFILL, StepKind.DECODE)
_TITLES = DEVICE_TABLES | HOST_TABLES
_DETAILS_HEIGHT = 185


class OperatorsView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.chooser = QComboBox()
        self.thread_chooser = QComboBox()
        self.step_filter = Segments([_("All"), StepKind.PREFILL.label, StepKind.DECODE.label])
        self.table = DataTable(name="operators")
        self.note = ElidedLabel("", "caption")
        self.details = DetailsPane()
        self.details_area = Explained(self.details)
        self._filled: Filled | None = None
        self._offered: tuple[Source, list[int]] | None = None
        self._table_job, self._details_job = Job(self), Job(self)

        self.chooser.setAccessibleName(_("Table"))
        self.chooser.setMaxVisibleItems(len(_TITLES) + 1)
        for place, title in enumerate(_TITLES.values()):
            self.chooser.addItem(_(title), place)
        self.chooser.insertSeparator(len(DEVICE_TABLES))
        self.table.controls.addWidget(self.chooser)
        self.thread_chooser.setAccessibleName(_("Thread"))
        self.thread_chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.table.controls.addWidget(self.thread_chooser)
        self.table.controls.addWidget(self.step_filter)
        self._details_card = Card("", self.details_area)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(Card("", (self.table, 1), self.note))
        splitter.addWidget(self._details_card)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([1, _DETAILS_HEIGHT])
        self.setLayout(column(splitter, margin=MARGIN))
        self.setFocusProxy(self.table)

        self.chooser.currentIndexChanged.connect(self.invalidate)
        self.thread_chooser.activated.connect(self.invalidate)
        self.step_filter.currentChanged.connect(self.invalidate)
        self.table.current_changed.connect(self._describe_row)
        self.table.activated.connect(self._reveal_row)
        self.details.slice_chosen.connect(self._reveal)

    @property
    def source(self) -> Source:
        return list(_TITLES)[int(self.chooser.currentData())]

    def refresh(self) -> None:
        profile, span, source, last = self.document.profile, self.document.range, self.source, self._filled
        if profile is None:
            return
        kinds = set(profile.steps.texts("kind").distinct())
        told = bool(kinds & set(_STEP_KINDS))
        self.step_filter.setVisible(told)
        step_kind = _STEP_KINDS[self.step_filter.currentIndex()] if told else None
        self._offer_threads(profile, source)
        query = Query(profile, source, self.thread_chooser.currentData(), span, step_kind)
        self._table_job.start(lambda progress: fill(query, last), self._show)

    def _offer_threads(self, profile: Profile, source: Source) -> None:
        lanes = profile.rank.slices.lanes_of(source) if isinstance(source, LaneKind) else ()
        threads = list(dict.fromkeys(lane.thread for lane in lanes))
        if (source, threads) == self._offered:
            return
        self._offered = (source, threads)
        self.thread_chooser.clear()
        self.thread_chooser.addItem(_("All threads"), None)
        for thread in threads:
            main = thread == profile.main_thread
            title = _("Main thread ({id})") if main else _("Thread {id}")
            self.thread_chooser.addItem(title.format(id=thread), thread)
            # Helper threads wait all the time, and their waits would head the table.
            if main and source is LaneKind.PYTHON:
                self.thread_chooser.setCurrentIndex(self.thread_chooser.count() - 1)
        self.thread_chooser.setVisible(len(threads) > 1)

    def _show(self, filled: Filled) -> None:
        profile, source, sheet = filled.profile, filled.source, filled.sheet
        kept = self._place_of_current(filled)
        self._filled = None
        self.table.set_sheet(sheet, [profile])
        self.note.setText(join_sentences(sheet.notes))
        self.note.setVisible(bool(sheet.notes) and not sheet.missing)
        has_calls = isinstance(source, LaneKind) or not profile.rank.kernels.empty
        self._details_card.setVisible(has_calls and not self.table.frame.empty)
        self._filled = filled
        if len(self.table.model.rows):
            self.table.set_current_row(kept if kept in self.table.model.rows else self.table.model.rows[0])
        else:
            self._describe_row(NONE)

    def _place_of_current(self, filled: Filled) -> int:
        """Where the selected group stands in a new table of the same kind, so that it stays selected."""
        last, current = self._filled, self.table.current_row
        if last is None or last.source is not filled.source or filled.source is None or current == NONE:
            return NONE
        chosen = last.frame.row(current)
        same = filled.frame.having(**{key: chosen[key] for key in filled.frame.coded_texts if key != "bound"})
        return int(same.numbers[0]) if same else NONE

    def _describe_row(self, position: int) -> None:
        filled = self._filled
        if filled is None or position == NONE:
            self._details_job.cancel()
            if filled:
                self._show_details(None)
            return
        self._details_job.start(lambda progress: describe(filled, position), self._show_details)

    def _show_details(self, details: RowDetails | None) -> None:
        if details:
            self.details.show_details(details)
        reason = None if details else _("Select a row to see its durations, shapes and pipe ratios.")
        self.details_area.explain(_("No row selected"), reason)

    def _reveal_row(self, position: int) -> None:
        self._reveal(self.table.frame["slice"][position])

    def _reveal(self, index: int) -> None:
        if self._filled:
            reveal_slice(self.document, self._filled.profile, index)
