"""Captures that were begun and not collected, each with what can be done about it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from viewer.store.pending import PendingCapture, Profiling, forget_pending, pending_captures
from viewer.support.i18n import _
from viewer.ui.capture.dates import format_moment
from viewer.ui.capture.library_events import library_events
from viewer.ui.widgets.cards import Banner
from viewer.ui.widgets.controls import Button, IconButton
from viewer.ui.widgets.layout import clear_layout, column


class PendingList(QWidget):
    """Hidden while there is nothing in it."""

    resume_requested = Signal(object)  # a PendingCapture

    def __init__(self) -> None:
        super().__init__()
        self.listed: list[PendingCapture] = []
        self._banners = column()
        self.setLayout(self._banners)
        self.hide()
        library_events.changed.connect(self.reload)

    def reload(self) -> None:
        found = [
            pending
            for pending in pending_captures()
            if any(instance.state is not Profiling.NOT_STARTED for instance in pending.instances)
        ]
        found.sort(key=lambda pending: not pending.may_be_profiling)
        if found != self.listed:
            self.listed = found
            clear_layout(self._banners)
            for pending in found:
                self._banners.addWidget(self._banner(pending))
        self.setVisible(bool(found))

    def _banner(self, pending: PendingCapture) -> Banner:
        if pending.may_be_profiling:
            text = _("Profiling may still be on at {server}: the capture begun {time} sent no stop.")
            tone, action = "danger", _("Send the stop…")
        elif pending.record.unfetched:
            text = _("The capture begun {time} opens, but some of its files are still on {server}.")
            tone, action = "accent", _("Fetch the rest")
        else:
            text = _("The capture begun {time} is waiting to be collected from {server}.")
            tone, action = "accent", _("Collect")
        return Banner(
            text.format(server=_servers(pending), time=format_moment(pending.record.created)),
            tone,
            Button(action, partial(self.resume_requested.emit, pending)),
            IconButton("close", _("Forget this capture"), partial(self._confirm_forgetting, pending)),
        )

    def _confirm_forgetting(self, pending: PendingCapture) -> None:
        text = (
            _("Forget it only if you know that the profiler is off. You will not be reminded again.")
            if pending.may_be_profiling
            else _("Its output stays on the server and can be pulled, but without the figures of its load.")
        )
        if pending.record.unfetched:
            text = _(
                "What has been pulled stays. The rest stays on the server, and can be pulled from there."
            )
        box = QMessageBox(QMessageBox.Icon.NoIcon, _("Forget this capture?"), text, parent=self.window())
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        forget = box.addButton(_("Forget"), QMessageBox.ButtonRole.AcceptRole)
        box.setDefaultButton(box.addButton(_("Keep"), QMessageBox.ButtonRole.RejectRole))
        forget.clicked.connect(partial(_forget, pending))
        box.open()


def pending_facts(pending: PendingCapture) -> list[tuple[str, str]]:
    return [
        (_("Server"), _servers(pending)),
        *([(_("Label"), pending.record.label)] if pending.record.label else []),
        (_("Begun"), format_moment(pending.record.created)),
        (_("Saved in"), pending.destination),
    ]


def _servers(pending: PendingCapture) -> str:
    return ", ".join(instance.server.title for instance in pending.instances)


def _forget(pending: PendingCapture, *_checked: bool) -> None:
    forget_pending(pending)
    library_events.changed.emit()
