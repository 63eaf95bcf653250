"""A workflow's question, asked in place of the dialog's content."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from viewer.remote.observer import Secret, SecretRequest
from viewer.store.secrets import SecretKind
from viewer.support.i18n import _
from viewer.ui.capture.fields import ENTER_KEYS, Line, RememberBox
from viewer.ui.capture.workflow import HostKeyRequest, LoadRequest, Question, StopRequest
from viewer.ui.widgets.cards import Banner, Card, Facts
from viewer.ui.widgets.controls import Button, CommandLine
from viewer.ui.widgets.icons import Glyph
from viewer.ui.widgets.layout import STRETCH, centred, column, row
from viewer.ui.widgets.text import Label
from viewer.ui.widgets.theme import GAP


class QuestionPage(QWidget):
    """Escape refuses. Enter never trusts a key or sends a stop or load unless that button has the focus."""

    answered = Signal()

    def __init__(self, question: Question) -> None:
        super().__init__()
        self.first: QWidget = self  # what is to get the focus
        self._answer = question.answer
        self._secret: Line | None = None
        self._remember: RememberBox | None = None
        self._card = Card()
        self._card.body.setSpacing(GAP)
        self._card.body.setContentsMargins(4, 0, 4, 4)
        match question.request:
            case HostKeyRequest() as request:
                self._ask_about_key(request)
            case StopRequest() as request:
                self._ask_about_stop(request)
            case LoadRequest() as request:
                self._ask_about_load(request)
            case SecretRequest() as request:
                self._ask_for_secret(request)
        self.setLayout(column(centred(self._card, 600, middle=True)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._give(None)
        elif event.key() in ENTER_KEYS:
            self._give_secret()

    def _ask_about_key(self, request: HostKeyRequest) -> None:
        text = _(
            "This is the first connection to {host}. Trust it only if its {algorithm} key has this "
            "fingerprint. You will be asked once; a key that changes later is refused."
        )
        self._lay_out(
            Glyph("lock", "accent", 26),
            _("Trust this host?"),
            Label(text.format(host=request.host, algorithm=request.algorithm), wrap=True),
            CommandLine(request.fingerprint),
            Label(_("The server's administrator can list its fingerprints with:"), "muted", wrap=True),
            CommandLine("for key in /etc/ssh/ssh_host_*.pub; do ssh-keygen -lf $key; done"),
        )
        self._offer(_("Do not connect"), Button(_("Trust and connect"), partial(self._give, True), "primary"))

    def _ask_about_stop(self, request: StopRequest) -> None:
        cause = _(
            "A start was sent to {server}, and no stop. Profiling may still be on and filling its disk."
        )
        caution = _(
            "Do not send it if the profiler has been stopped some other way, or if someone else is "
            "profiling now. A second stop can crash the server."
        )
        self._lay_out(
            Glyph("warning", "warning", 26),
            _("Send the stop?"),
            Label(cause.format(server=request.server), wrap=True),
            Label(caution, "muted", wrap=True),
        )
        self._offer(_("Not now"), Button(_("Send the stop"), partial(self._give, True), "primary"))

    def _ask_about_load(self, request: LoadRequest) -> None:
        caution = _("The higher levels will slow the server down for everyone who uses it.")
        self._lay_out(
            Glyph("chart", "accent", 26),
            _("Send this load?"),
            Facts(request.plan),
            Label(caution, "muted", wrap=True),
        )
        self._offer(_("Back"), Button(_("Start the sweep"), partial(self._give, True), "primary"))

    def _ask_for_secret(self, request: SecretRequest) -> None:
        self._secret = Line(secret=True)
        self._secret.setAccessibleName(request.prompt)
        parts: list[QWidget] = [Label(request.prompt, wrap=True), self._secret]
        if request.retry:
            parts.insert(0, Banner(_("The last one was not accepted."), "danger"))
        if request.kind is not SecretKind.CODE:
            self._remember = RememberBox()
            parts.append(self._remember)
        self._lay_out(Glyph("lock", "accent", 26), _("Log in"), *parts)
        self._offer(_("Cancel"), Button(_("Continue"), self._give_secret, "primary"))
        self.first = self._secret

    def _lay_out(self, glyph: Glyph, title: str, *parts: QWidget) -> None:
        self._card.body.addLayout(row(glyph, (Label(title, "title", wrap=True), 1)))
        for part in parts:
            self._card.body.addWidget(part)

    def _offer(self, refusal: str, consent: Button) -> None:
        refuse = Button(refusal, partial(self._give, None))
        self._card.body.addLayout(row(STRETCH, refuse, consent))
        self.first = refuse

    def _give_secret(self) -> None:
        if self._secret and self._secret.text():
            self._give(Secret(self._secret.text(), bool(self._remember and self._remember.isChecked())))

    def _give(self, answer: object) -> None:
        if not self._answer.done():
            self._answer.set_result(answer)
            self.answered.emit()
