"""One server: its URL and SSH host, the saved ones to choose from, and the rest folded away."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal

from viewer.remote.server.address import parse_address
from viewer.store.servers import Server, remove_server, save_server, storable
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress
from viewer.support.prose import join_sentences
from viewer.ui.capture.access import Access, default_name, forget_secrets, same_settings
from viewer.ui.capture.connection_options import ConnectionOptions
from viewer.ui.capture.fields import Form, Line, NameLine
from viewer.ui.capture.saved_servers_box import SavedServersBox
from viewer.ui.runtime.jobs import Job
from viewer.ui.widgets.cards import Banner, Card
from viewer.ui.widgets.controls import Button, IconButton
from viewer.ui.widgets.icons import icon
from viewer.ui.widgets.layout import STRETCH, holding, row
from viewer.ui.widgets.toast import show_toast


class ServerCard(Card):
    edited = Signal()

    def __init__(self, title: str, url_hint: str = "", *, latest: bool = True) -> None:
        """With `latest`, it starts as the server that was used last. With a `url_hint`, a URL is optional."""
        super().__init__(title)
        self.url = Line("http://HOST:8000")
        self.ssh = Line(_("[user@]host[:port] or an alias. Empty if vLLM runs on this machine"))
        self.options = ConnectionOptions()
        self.saved = SavedServersBox()
        self.name = NameLine()
        self.problem = Banner("", "danger")
        self.more = Button(_("Connection options"), self._toggle_options, "link", "chevron-right")
        self.links = row(self.more, STRETCH)
        self._damage = Banner()
        self._needs_url = not url_hint
        self._job = Job(self)
        self._remove = IconButton("trash", _("Remove this saved server and its secrets"), self._remove_saved)
        self._naming = holding(row((self.name, 1), Button(_("Save"), self._save)))
        self._form = Form()
        self._lay_out(url_hint)
        self._connect()
        self._list_saved()
        self.fill((latest and self.saved.chosen) or Server())

    def fill(self, server: Server) -> None:
        self.saved.choose(server)
        self._show(server)

    def access(self) -> Access:
        access, chosen = self.options.access(self.url.value, self.ssh.value), self.saved.chosen
        return replace(access, server=chosen) if chosen and same_settings(chosen, access.server) else access

    def validate(self) -> bool:
        """Says what is wrong, if the server cannot be tried as it is."""
        server = self.access().server
        self.problem.set_text("")
        try:
            storable(server)
            if server.url:
                parse_address(server.url)
            elif self._needs_url:
                self.problem.set_text(_("Enter the server's URL, such as http://HOST:8000."))
            elif not (server.ssh or server.profile_dir or server.container or server.exec_prefix):
                self.problem.set_text(_("Enter a URL, an SSH host or a profile directory."))
        except ViewerError as error:
            self._complain(error)
        if self.problem.label.text():
            self.url.setFocus()
        return not self.problem.label.text()

    def _lay_out(self, url_hint: str) -> None:
        self.name.setAccessibleName(_("Name"))
        for control in (self.saved, self._remove, Button(_("Save as…"), self._ask_name, "link")):
            self.header.addWidget(control)
        self._form.add(_("Name"), self._naming)
        self._form.add("URL", self.url, url_hint)
        self._form.add(_("SSH host"), self.ssh)
        self.body.addWidget(self._damage)
        self.body.addWidget(self.problem)
        self.body.addWidget(self._form)
        self.body.addLayout(self.links)
        self.body.addWidget(self.options)
        self.options.hide()
        self._form.show_field(self._naming, False)

    def _connect(self) -> None:
        self.saved.activated.connect(self._show_chosen)
        self.name.committed.connect(self._save)
        self.name.abandoned.connect(self._stop_naming)
        self.options.forget_requested.connect(self._forget_secrets)
        for changed in (self.url.textChanged, self.ssh.textChanged, self.options.changed):
            changed.connect(self._follow_edit)

    def _toggle_options(self) -> None:
        shown = self.options.isHidden()
        self.options.setVisible(shown)
        self.more.setIcon(icon("chevron-down" if shown else "chevron-right"))

    def _list_saved(self) -> None:
        try:
            self.saved.reload()
        except ViewerError as error:
            self._damage.set_text(str(error))
        self.saved.setVisible(bool(self.saved.servers))

    def _show_chosen(self) -> None:
        self._show(self.saved.chosen or Server())

    def _show(self, server: Server) -> None:
        self.url.setText(server.url)
        self.ssh.setText(server.ssh)
        self.options.fill(server)
        self._follow_edit()

    def _ask_name(self) -> None:
        chosen = self.saved.chosen
        named = chosen and chosen.name != default_name(chosen)
        self.name.setText(chosen.name if chosen and named else default_name(self.access().server))
        self._form.show_field(self._naming, True)
        self.name.selectAll()
        self.name.setFocus()

    def _stop_naming(self) -> None:
        self.url.setFocus()
        self._form.show_field(self._naming, False)

    def _save(self) -> None:
        if not self.validate():
            return
        access = self.access()
        try:
            save_server(replace(access.server, name=self.name.value or default_name(access.server)))
        except ViewerError as error:
            self._complain(error)
            return
        self._stop_naming()
        self._list_saved()
        self._follow_edit()
        self._job.start(partial(_keep_secrets, access), partial(self._confirm, _("The server was saved.")))

    def _remove_saved(self) -> None:
        if chosen := self.saved.chosen:
            remove_server(chosen.name)
            self._list_saved()
            self.fill(Server())
            self._job.start(partial(_forget, chosen), partial(self._confirm, _("The server was removed.")))

    def _forget_secrets(self) -> None:
        self.options.clear_secrets()
        text = _("Its password, passphrase and API key were forgotten.")
        self._job.start(partial(_forget, self.access().server), partial(self._confirm, text))

    def _confirm(self, text: str, _result: None) -> None:
        show_toast(self, text)

    def _complain(self, error: ViewerError) -> None:
        self.problem.set_text(join_sentences([error.cause, error.remedy]))

    def _follow_edit(self) -> None:
        # What is folded away, perhaps from another server, must not be a surprise.
        plain, usual = vars(self.options.access("", "").server), vars(Server())
        count = sum(plain[name] != usual[name] for name in usual)
        text = _("Connection options ({count} set)") if count else _("Connection options")
        self.more.setText(text.format(count=count))
        self.saved.compare(self.access().server)
        self._remove.setVisible(self.saved.chosen is not None)
        self.problem.set_text("")
        self.edited.emit()


def _keep_secrets(access: Access, progress: Progress) -> None:
    access.prepare()


def _forget(server: Server, progress: Progress) -> None:
    forget_secrets(server)
