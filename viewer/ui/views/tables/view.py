"""Any table of the registry."""

from functools import partial

from PySide6.QtWidgets import QComboBox

from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.model.rows import Rows
from viewer.present.sheet import Sheet
from viewer.present.tables import TABLES, fill
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.view import View
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.layout import column
from viewer.ui.widgets.table import DataTable
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import MARGIN


class TablesView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.chooser = QComboBox()
        self.chooser.setAccessibleName(_("Table"))
        self.table = DataTable()
        self.note = Label("", "caption", wrap=True, selectable=True)
        self._job = Job(self)
        for name, entry in TABLES.items():
            self.chooser.addItem(_(entry.title), name)
        self.table.controls.addWidget(self.chooser)
        self.setLayout(column(Card("", (self.table, 1), self.note), margin=MARGIN))
        self.setFocusProxy(self.chooser)
        self.chooser.currentIndexChanged.connect(self.invalidate)
        self.table.activated.connect(self._reveal)
        document.all_loaded.connect(self.invalidate)

    def refresh(self) -> None:
        document, name = self.document, self.chooser.currentData()
        assert document.profile is not None
        profiles, span = [document.profile], document.range
        if TABLES[name].per_capture and not TABLES[name].any_rank:
            document.load_all()
            profiles = document.all_profiles or []
        self._job.cancel()
        self._show(name, [], Sheet(Rows(), (), empty=_("Working out the table")))
        if profiles:
            self._job.start(lambda progress: fill(name, profiles, span), partial(self._show, name, profiles))

    def _reveal(self, position: int) -> None:
        """A row that stands for a stretch of time leads there."""
        row, profile = self.table.frame.row(position), self.document.profile
        extent = profile.rank.slices.extent if profile else None
        if extent and row.get("start_ns", extent.end) < extent.end and row.get("end_ns", 0) > extent.start:
            self.document.reveal(Span(int(row["start_ns"]), int(row["end_ns"])))

    def _show(self, name: str, profiles: list[Profile], sheet: Sheet) -> None:
        self.table.name = name
        self.table.set_sheet(sheet, profiles, TABLES[name].per_capture)
        self.note.setText(join_sentences(sheet.notes))
        self.note.setVisible(bool(sheet.notes) and not sheet.missing)
