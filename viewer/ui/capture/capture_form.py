"""The Capture dialog's form. Its first tab is all that a first capture needs."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QTabWidget

from viewer.remote.options import CaptureOptions, LoadKind
from viewer.support.i18n import N_, _
from viewer.ui.capture.access import Access
from viewer.ui.capture.checks_card import ChecksCard
from viewer.ui.capture.fields import padded
from viewer.ui.capture.limits_card import LimitsCard
from viewer.ui.capture.load_card import LoadCard
from viewer.ui.capture.output_form import OutputForm
from viewer.ui.capture.pending_list import PendingList
from viewer.ui.capture.rank_line import RankLine
from viewer.ui.capture.server_card import ServerCard
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Button, IconButton
from viewer.ui.widgets.layout import STRETCH, column
from viewer.ui.widgets.text import Label, set_tooltip
from viewer.ui.widgets.theme import GAP, MARGIN

_LAYOUT_MS = 50  # for a scroll area to learn of new content

_PLANS = {
    LoadKind.TEXT: N_("Sends text requests, and profiles them for at most {seconds:g} s."),
    LoadKind.IMAGE: N_("Sends requests with an image, and profiles them for at most {seconds:g} s."),
    LoadKind.AUDIO: N_("Sends requests with audio, and profiles them for at most {seconds:g} s."),
    LoadKind.BODIES: N_("Sends your requests, and profiles them for at most {seconds:g} s."),
    LoadKind.COMMAND: N_("Runs your command, and profiles for at most {seconds:g} s."),
    LoadKind.TIMER: N_("Sends nothing, and profiles other traffic for {seconds:g} s."),
    LoadKind.MANUAL: N_("Sends nothing, and profiles from Start to Stop, for at most {seconds:g} s."),
}


class CaptureForm(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pending = PendingList()
        self.servers = [ServerCard(_("Server"))]
        self.checks = ChecksCard()
        self.load = LoadCard()
        self.limits = LimitsCard()
        self.ranks = RankLine()
        self.output = OutputForm(self.ranks)
        self.collect_later = QCheckBox(_("End once the stop is sent, and collect the output later"))
        self.plan = Label("", "muted", wrap=True)  # for the dialog to place
        self._cards = column(self.servers[0], spacing=GAP)
        self._servers_tab = padded(self.pending, self._cards, self.checks, STRETCH)
        self._lay_out()
        self.servers[0].edited.connect(self.checks.outdate)
        self.checks.test_requested.connect(self._test)
        self.checks.reported.connect(self._reveal_checks)
        for changed in (self.load.changed, self.limits.cap.valueChanged, self.limits.delay.valueChanged):
            changed.connect(self._describe_plan)
        self._describe_plan()
        self.pending.reload()

    def accesses(self) -> list[Access] | None:
        """None after pointing at what is wrong."""
        for card in self.servers:
            if not card.validate():
                self.setCurrentIndex(0)
                card.url.setFocus()
                self._servers_tab.ensureWidgetVisible(card.url)
                return None
        return [card.access() for card in self.servers]

    def options(self) -> CaptureOptions | None:
        """Without servers. None after pointing at what is wrong."""
        ranks = self.ranks.read()
        if ranks is None:
            self.setCurrentIndex(self.count() - 1)
            self.ranks.setFocus()
            return None
        return replace(
            self._bounded_load(),
            destination=self.output.new_destination(),
            label=self.output.label.value,
            ranks=ranks,
            all_files=self.output.all_files.isChecked(),
            tables_only=self.output.tables_only.isChecked(),
            collect=not self.collect_later.isChecked(),
        )

    def fill(self, options: CaptureOptions) -> None:
        """Repeat an earlier capture, so that the two can be compared."""
        for place, server in enumerate(options.servers):
            (self.add_instance() if place else self.servers[0]).fill(server)
        self.load.fill(options.load)
        self.limits.fill(options)
        self.ranks.set_ranks(options.ranks)
        self.output.all_files.setChecked(options.all_files)
        self.output.tables_only.setChecked(options.tables_only)
        if options.destination.parent != self.output.new_destination().parent:
            self.output.folder.set_paths([options.destination.parent])

    def add_instance(self) -> ServerCard:
        hint = _("Leave it empty for another node of the first server, which only holds output.")
        card = ServerCard(_("Another instance"), hint, latest=False)
        card.header.addWidget(IconButton("close", _("Leave this instance out"), partial(self._remove, card)))
        self.servers.append(card)
        self._cards.addWidget(card)
        card.edited.connect(self.checks.outdate)
        card.show()
        card.url.setFocus()
        self.checks.outdate()
        return card

    def _lay_out(self) -> None:
        add = Button(_("Add an instance"), self.add_instance, "link", "plus")
        set_tooltip(add, _("Profile several at once: prefill and decode servers, or several nodes."))
        self.servers[0].links.addWidget(add)
        self.output.add("", self.collect_later)
        self.addTab(self._servers_tab, _("Server"))
        self.addTab(padded(self.load, STRETCH), _("Load"))
        self.addTab(padded(self.limits, STRETCH), _("Limits"))
        self.addTab(padded(Card("", self.output), STRETCH), _("Output"))
        self.setTabOrder(self.servers[0].more, add)

    def _remove(self, card: ServerCard) -> None:
        self.servers.remove(card)
        card.hide()
        card.deleteLater()

    def _bounded_load(self) -> CaptureOptions:
        return self.limits.bound(CaptureOptions((), Path(), self.load.load()))

    def _describe_plan(self) -> None:
        self.plan.setText(_(_PLANS[self.load.kind]).format(seconds=self._bounded_load().cap_seconds))

    def _test(self) -> None:
        if accesses := self.accesses():
            self.checks.test(accesses)

    def _reveal_checks(self) -> None:
        QTimer.singleShot(_LAYOUT_MS, self, self._scroll_to_checks)

    def _scroll_to_checks(self) -> None:
        if self.checks.y() > self._servers_tab.height() / 2:
            self._servers_tab.verticalScrollBar().setValue(self.checks.y() - MARGIN)
