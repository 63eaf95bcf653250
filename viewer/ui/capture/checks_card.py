"""Test connection: each check of each server, with the fix for what failed."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLayout

from viewer.remote.observer import Observer
from viewer.support.check import Check, Status
from viewer.support.i18n import _, ngettext
from viewer.support.progress import Progress
from viewer.ui.capture.access import Access, default_name
from viewer.ui.capture.remedy import has_command, remedy_view
from viewer.ui.capture.workflow import Outcome, Workflow
from viewer.ui.widgets.cards import Banner, Card
from viewer.ui.widgets.controls import Button, CopyButton
from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import clear_layout, column
from viewer.ui.widgets.progress import ProgressBar
from viewer.ui.widgets.text import Label, restyle
from viewer.ui.widgets.theme import SPACING

_ICONS = {  # in the order that they are listed
    Status.FAILED: ("error", "danger"),
    Status.WARNING: ("warning", "warning"),
    Status.OK: ("success", "success"),
    Status.SKIPPED: ("skipped", "disabled"),
}


class ChecksCard(Card):
    test_requested = Signal()
    reported = Signal()

    def __init__(self) -> None:
        super().__init__(_("Checks"))
        self.workflow = Workflow(self)
        self.checks: list[Check] = []
        self.button = Button(_("Test connection"), self._press)
        self._summary = Label("", "muted", wrap=True)
        self._bar = ProgressBar()
        self._results = column()
        self.header.addWidget(self.button)
        self.body.addLayout(column(self._bar, self._summary, self._results))
        self.workflow.progressed.connect(self._report)
        self.workflow.warned.connect(self._warn)
        self._rest()

    def test(self, accesses: Sequence[Access]) -> None:
        self.checks = []
        clear_layout(self._results)
        self.button.setText(_("Stop testing"))
        self._bar.show()
        self._say(_("Checking…"), "muted")
        self.workflow.start(partial(_check, accesses), self._show)

    def outdate(self) -> None:
        """The results stay, since their fixes are what is being typed in."""
        if self.checks:
            self._say(_("The settings have changed since this test."), "muted")

    def _press(self) -> None:
        if self.workflow.busy:
            self.workflow.cancel()
        else:
            self.test_requested.emit()

    def _rest(self) -> None:
        self.button.setText(_("Test connection"))
        self._bar.hide()
        text = _(
            "Tests SSH, the profile routes, the directory, the free disk and the tools. "
            "It starts no profile and sends no load."
        )
        self._say(text, "muted")

    def _report(self, text: str, fraction: float | None) -> None:
        self._say(text, "muted")

    def _warn(self, text: str) -> None:
        self._results.addWidget(Banner(text))

    def _show(self, outcome: Outcome) -> None:
        self._rest()
        if outcome.cancelled:
            return
        found: list[tuple[str, list[Check]]] = outcome.result or []
        if error := outcome.error:
            found = [("", [Check(error.subject, Status.FAILED, error.cause, error.remedy)])]
        for name, checks in found:
            if len(found) > 1:
                self._results.addWidget(Label(name, "heading", wrap=True))
            self._results.addLayout(_table(checks))
            self.checks += checks
        self._sum_up()
        self.reported.emit()

    def _sum_up(self) -> None:
        statuses = [check.status for check in self.checks]
        if count := statuses.count(Status.FAILED):
            text, role = ngettext("{count} check failed.", "{count} checks failed.", count), "danger"
        elif count := statuses.count(Status.WARNING):
            text = ngettext("Ready, with {count} warning.", "Ready, with {count} warnings.", count)
            role = "warning"
        else:
            text, role = _("Ready to capture."), "success"
        self._say(text.format(count=count), role)

    def _say(self, text: str, role: str) -> None:
        self._summary.setText(text)
        restyle(self._summary, "role", role)


def _table(checks: Sequence[Check]) -> QLayout:
    """What needs attention comes first."""
    grid, top = QGridLayout(), Qt.AlignmentFlag.AlignTop
    grid.setSpacing(SPACING)
    grid.setColumnMinimumWidth(1, 106)
    grid.setColumnStretch(2, 1)
    for line, check in enumerate(sorted(checks, key=lambda check: list(_ICONS).index(check.status))):
        grid.addWidget(Glyph(*_ICONS[check.status]), line, 0, top)
        grid.addWidget(Label(check.name, "strong" if check.fix else ""), line, 1, top)
        account = column(Label(check.detail, "muted", wrap=True, selectable=True), spacing=2)
        grid.addLayout(account, line, 2)
        if check.fix:
            account.addWidget(remedy_view(check.fix))
        if check.fix and not has_command(check.fix):
            grid.addWidget(CopyButton(check.fix, _("Copy fix")), line, 3, top)
    return grid


def _check(
    accesses: Sequence[Access], observer: Observer, progress: Progress
) -> list[tuple[str, list[Check]]]:
    from viewer.remote.server.checks import check_servers

    servers = [access.prepare() for access in accesses]
    names = [server.name or default_name(server) for server in servers]
    return list(zip(names, check_servers(servers, observer, progress), strict=True))
