"""The settings of a server that most people never need."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from viewer.store.servers import Server, Tunnel
from viewer.support.i18n import N_, _
from viewer.ui.capture.access import Access
from viewer.ui.capture.fields import Choice, Form, Line, PathLine, RememberBox
from viewer.ui.widgets.controls import Button, Segments
from viewer.ui.widgets.layout import STRETCH, column, holding, row
from viewer.ui.widgets.theme import GAP

_TUNNELS = {
    Tunnel.AUTO: N_("When the port cannot be reached directly"),
    Tunnel.ALWAYS: N_("Always"),
    Tunnel.NEVER: N_("Never"),
}


class ConnectionOptions(QWidget):
    changed = Signal()
    forget_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.key_file = PathLine("file", _("ssh-agent, or the usual keys in ~/.ssh"))
        self.password = Line(_("Asked for when it is needed, as is a key's passphrase"), secret=True)
        self.jump = Line(_("[user@]host[:port], several with commas"))
        self.ssh_config = PathLine("file", "~/.ssh/config")
        self.tunnel = Choice(_TUNNELS)
        self.container = Line(_("A Docker container's name. Found for you where possible"))
        self.exec_prefix = Line(_("Such as: kubectl exec -i POD --"))
        self.profile_dir = Line(_("Read from the server's launch options"))
        self.python = Line(_("The one that runs vLLM"))
        self.api_key = Line(_("Asked for when it is needed"), secret=True)
        self.model = Line(_("The first that the server offers"))
        self.ca_file = PathLine("file", _("For a private certificate authority"))
        self.verify_tls = QCheckBox(_("Verify the HTTPS certificate"))
        self.remember = RememberBox()
        self._lines = {
            "key_file": self.key_file.line,
            "jump": self.jump,
            "ssh_config": self.ssh_config.line,
            "container": self.container,
            "exec_prefix": self.exec_prefix,
            "profile_dir": self.profile_dir,
            "python": self.python,
            "model": self.model,
            "ca_file": self.ca_file.line,
        }
        self.groups = Segments(["SSH", _("Container and paths"), "HTTP"])
        self._forms = self._build_forms()
        forget = Button(_("Forget its secrets"), self.forget_requested.emit, "link")
        self._secrets = Form()
        self._secrets.add("", holding(row(self.remember, STRETCH, forget)))
        self.setLayout(column(row(self.groups, STRETCH), *self._forms, self._secrets, spacing=GAP))
        self.groups.currentChanged.connect(self._show_group)
        for line in self._lines.values():
            line.textChanged.connect(self.changed)
        self.tunnel.currentIndexChanged.connect(self.changed)
        self.verify_tls.toggled.connect(self.changed)
        self._show_group(0)

    def fill(self, server: Server) -> None:
        for name, line in self._lines.items():
            line.setText(getattr(server, name))
        self.tunnel.choose(server.tunnel)
        self.verify_tls.setChecked(server.verify_tls)
        self.clear_secrets()

    def clear_secrets(self) -> None:
        self.password.clear()
        self.api_key.clear()

    def access(self, url: str, ssh: str) -> Access:
        texts = {name: line.value for name, line in self._lines.items()}
        texts |= {name: getattr(self, name).value for name in ("key_file", "ssh_config", "ca_file")}
        tunnel, verify = Tunnel(self.tunnel.currentData()), self.verify_tls.isChecked()
        server = Server(url, ssh, tunnel=tunnel, verify_tls=verify, **texts)
        return Access(server, self.password.text(), self.api_key.value, self.remember.isChecked())

    def _build_forms(self) -> list[Form]:
        ssh, host, http = Form(), Form(), Form()
        ssh.add(_("Key file"), self.key_file)
        ssh.add(_("Jump host"), self.jump)
        ssh.add(_("Configuration file"), self.ssh_config)
        ssh.add(_("Tunnel HTTP"), self.tunnel)
        ssh.add(_("Password"), self.password)
        host.add(_("Container"), self.container)
        host.add(_("Exec prefix"), self.exec_prefix)
        host.add(_("Profile directory"), self.profile_dir)
        host.add(_("Python"), self.python)
        http.add(_("Model"), self.model)
        http.add(_("CA certificate"), self.ca_file)
        http.add("", self.verify_tls)
        http.add(_("API key"), self.api_key)
        return [ssh, host, http]

    def _show_group(self, index: int) -> None:
        for place, form in enumerate(self._forms):
            form.setVisible(place == index)
        self._secrets.setVisible(index != 1)
