"""Corrects a capture that could not be collected: how its servers are reached, its ranks and its folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QWidget

from viewer.store.library import new_capture_folder
from viewer.store.pending import PendingCapture
from viewer.support.i18n import _
from viewer.ui.capture.access import Access
from viewer.ui.capture.fields import Form, PathLine, padded, with_footer
from viewer.ui.capture.rank_line import RankLine
from viewer.ui.capture.server_card import ServerCard
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.controls import Button
from viewer.ui.widgets.layout import STRETCH, column


@dataclass(frozen=True)
class Correction:
    accesses: tuple[Access, ...]  # in the order of the capture's instances
    destination: Path
    ranks: tuple[int, ...]


class CollectSettings(QWidget):
    def __init__(
        self, pending: PendingCapture, collect: Callable[[Correction], object], leave: Callable[[], object]
    ) -> None:
        super().__init__()
        self._destination = Path(pending.destination)
        self._label = pending.record.label
        self._collect = collect
        self.folder = PathLine("folder")
        self.folder.set_paths([self._destination.parent])
        self.ranks = RankLine()
        self.ranks.set_ranks(pending.ranks)
        self.servers = []
        for instance in pending.instances:
            self.servers.append(ServerCard(_("Server"), _("The server need not be running.")))
            self.servers[-1].fill(instance.server)
        form = Form()
        form.add(_("Save in"), self.folder)
        form.add(_("Ranks"), self.ranks)
        body = padded(*self.servers, Card(_("Output"), form), STRETCH)
        buttons = Button(_("Back"), leave), STRETCH, Button(_("Collect"), self._submit, "primary")
        self.setLayout(column(with_footer(body, *buttons)))

    def _submit(self) -> None:
        ranks = self.ranks.read()
        if ranks is not None and all(card.validate() for card in self.servers):
            destination = self._destination  # where a broken transfer resumes
            if self.folder.paths != (destination.parent,):
                destination = new_capture_folder(self._label, *self.folder.paths)
            self._collect(Correction(tuple(card.access() for card in self.servers), destination, ranks))
