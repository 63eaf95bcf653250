"""The view's two pages, for one kind of step and one chip."""

from dataclasses import dataclass

from PySide6.QtWidgets import QComboBox, QStackedWidget

from viewer.analysis.profile import Profile
from viewer.analysis.roofline.chip import Hardware, find_hardware
from viewer.analysis.roofline.floor import step_kinds, why_no_roofline
from viewer.analysis.roofline.table import roofline
from viewer.model.arrays import Span
from viewer.model.causes import StepKind
from viewer.present.parts import step_bars
from viewer.present.roofline import roofline_chart
from viewer.present.tables import fill
from viewer.present.tables.roofline import roofline_sheet
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.ui.runtime.jobs import Job
from viewer.ui.views.document import Document
from viewer.ui.views.jumps import reveal_slice
from viewer.ui.views.parts.chip_chooser import ChipChooser
from viewer.ui.views.parts.layers_page import Layers, LayersPage
from viewer.ui.views.parts.roofline_page import Rates, RooflinePage
from viewer.ui.views.view import View
from viewer.ui.widgets.controls import Segments
from viewer.ui.widgets.layout import STRETCH, column, holding, row, scrolling
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import MARGIN
from viewer.ui.widgets.toast import show_toast

_LAYERS, _ROOFLINE = range(2)


@dataclass(frozen=True)
class _Gathered:
    profile: Profile
    hardware: Hardware
    page: Layers | Rates


class PartsView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.page_chooser = Segments([_("Parts and layers"), _("Roofline")])
        self.kind_chooser, self.chip_chooser = QComboBox(), ChipChooser()
        self.layers, self.roofline = LayersPage(), RooflinePage()
        self._pages = QStackedWidget()
        self._pages.addWidget(scrolling(self.layers))
        self._pages.addWidget(self.roofline)
        self._chip = holding(row(Label(_("Chip"), "muted"), self.chip_chooser))
        self._profile: Profile | None = None
        self._job = Job(self)

        self.kind_chooser.setAccessibleName(_("Step"))
        self.kind_chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        controls = row(self.page_chooser, self.kind_chooser, STRETCH, self._chip)
        self.setLayout(column(controls, (self._pages, 1), margin=MARGIN))
        self.setFocusProxy(self.page_chooser)
        if document.profile and not document.profile.parts.found and not why_no_roofline(document.profile):
            self.page_chooser.setCurrentIndex(_ROOFLINE)

        self.page_chooser.currentChanged.connect(self.invalidate)
        self.kind_chooser.activated.connect(self.invalidate)
        self.chip_chooser.chosen.connect(self._choose_chip)
        self.layers.slice_chosen.connect(self._reveal)
        self.roofline.slice_chosen.connect(self._reveal)

    def refresh(self) -> None:
        profile, span, page = self.document.profile, self.document.range, self.page_chooser.currentIndex()
        if profile is None:
            return
        kind = self._offer_kinds(step_kinds(profile, span))
        self._chip.setVisible(why_no_roofline(profile) is None)
        self._job.start(lambda progress: _gather(profile, span, kind, page), self._show)

    def _offer_kinds(self, kinds: list[StepKind | None]) -> StepKind | None:
        """The chosen kind stays chosen while there are such steps."""
        chosen = self.kind_chooser.currentData()
        self.kind_chooser.clear()
        for kind in filter(None, kinds):
            self.kind_chooser.addItem(kind.label, str(kind))
        place = max(self.kind_chooser.findData(chosen), 0)
        self.kind_chooser.setCurrentIndex(place)
        self.kind_chooser.setVisible(len(kinds) > 1)
        return kinds[place]

    def _show(self, gathered: _Gathered) -> None:
        self._profile = gathered.profile
        self.chip_chooser.show_hardware(gathered.hardware, gathered.profile.chip)
        if isinstance(gathered.page, Layers):
            self.layers.show_layers(gathered.page)
        else:
            self.roofline.show_rates(gathered.page)
        self._pages.setCurrentIndex(_LAYERS if isinstance(gathered.page, Layers) else _ROOFLINE)

    def _choose_chip(self, chip: str) -> None:
        self.document.set_chip(chip)
        try:
            self.document.capture.remember_chip()
        except ViewerError as error:
            show_toast(self, str(error))

    def _reveal(self, index: int) -> None:
        if self._profile:
            reveal_slice(self.document, self._profile, index)


def _gather(profile: Profile, span: Span | None, kind: StepKind | None, page: int) -> _Gathered:
    if page == _ROOFLINE:
        found = roofline(profile, span, kind)
        rates = Rates(profile, found, roofline_sheet(profile, found), roofline_chart(found))
        return _Gathered(profile, found.hardware, rates)
    hardware, sheet = find_hardware(profile), fill("layers", [profile], span, step_kind=kind)
    return _Gathered(profile, hardware, Layers(profile, step_bars(profile, hardware, kind, span), sheet))
