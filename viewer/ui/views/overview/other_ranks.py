"""The offer to read the other ranks, which the findings across ranks need."""

from viewer.support.i18n import _
from viewer.ui.views.document import Document
from viewer.ui.widgets.cards import Banner
from viewer.ui.widgets.controls import Button


class OtherRanksOffer(Banner):
    def __init__(self, document: Document) -> None:
        button = Button("", role="link")
        super().__init__(" ", "accent", button)
        self.button = button
        self._document = document
        button.clicked.connect(self._start_or_stop)
        document.all_job.busy_changed.connect(self._describe)
        document.all_job.progressed.connect(self.label.setText)
        self._describe()

    def _start_or_stop(self) -> None:
        if self._document.all_job.busy:
            self._document.all_job.cancel()
        else:
            self._document.load_all()

    def _describe(self) -> None:
        if self._document.all_job.busy:
            self.label.setText(_("Reading the other ranks"))
            self.button.setText(_("Cancel"))
        else:
            text = _("This is one of {count} ranks. Read them all to see whether one holds up the others.")
            self.label.setText(text.format(count=len(self._document.capture.sources)))
            self.button.setText(_("Read all ranks"))
