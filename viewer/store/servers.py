"""How to reach a server, and the list of saved ones. Secrets are kept by `store.secrets` alone."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from viewer.store.documents import change_document, read_document
from viewer.store.folders import data_folder
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_VERSION = 1
_URL_LOGIN = re.compile(r"^((?:[a-zA-Z][\w+.-]*://)?)[^/]*@")
_SECRET_OPTION = re.compile(r"(?i)(--(token|password)\b|(key|token|secret|password)=|\bsshpass\b)")


class Tunnel(StrEnum):
    AUTO = "auto"  # when the port cannot be reached directly
    ALWAYS = "always"
    NEVER = "never"


@dataclass(frozen=True)
class Server:
    """One vLLM instance. Whatever is left empty is discovered or not used."""

    url: str = ""  # empty for a node that only holds files
    ssh: str = ""  # [user@]host[:port] or an alias; empty for this machine
    name: str = ""
    key_file: str = ""
    jump: str = ""  # jump hosts, separated by commas
    ssh_config: str = ""  # in place of ~/.ssh/config
    tunnel: Tunnel = Tunnel.AUTO
    container: str = ""
    exec_prefix: str = ""  # such as "kubectl exec POD --"
    profile_dir: str = ""
    python: str = ""  # the server's Python that has torch_npu
    model: str = ""
    ca_file: str = ""
    verify_tls: bool = True

    @property
    def title(self) -> str:
        return self.name or public_url(self.url) or self.ssh or _("this machine")


@dataclass(frozen=True)
class _SavedServers:
    servers: tuple[Server, ...] = ()


def public_url(url: str) -> str:
    """Without the login, query and fragment, any of which can hold a secret."""
    return re.split(r"[?#]", _URL_LOGIN.sub(r"\1", url.strip()))[0]


def storable(server: Server) -> Server:
    """The server as it may be written to a file."""
    if re.search(r":[^,/]*@", f"{server.ssh},{server.jump}"):
        raise ViewerError(
            _("SSH host"),
            _("This is not an SSH address."),
            _("Write [USER@]HOST[:PORT], or an alias from ~/.ssh/config. A password is asked for later."),
        )
    if _SECRET_OPTION.search(server.exec_prefix):
        raise ViewerError(
            server.title,
            _("The exec prefix holds a password or token, which would be written to a file."),
            _("Move it into that tool's own configuration, such as the kubeconfig."),
        )
    return replace(server, url=public_url(server.url))


def saved_servers() -> list[Server]:
    """The most recently saved first."""
    saved = read_document(_path(), _SavedServers, _VERSION)
    return list(saved.servers) if saved else []


def find_server(name: str) -> Server | None:
    return next((server for server in saved_servers() if server.name == name), None)


def save_server(server: Server) -> Server:
    """Add it, or replace the one of that name. Without a name it goes by its address."""
    server = replace(storable(server), name=server.title)
    _change(lambda servers: (server, *(other for other in servers if other.name != server.name)))
    return server


def remove_server(name: str) -> None:
    _change(lambda servers: tuple(server for server in servers if server.name != name))


def _change(change: Callable[[tuple[Server, ...]], tuple[Server, ...]]) -> None:
    change_document(_path(), _SavedServers(), _VERSION, lambda saved: _SavedServers(change(saved.servers)))


def _path() -> Path:
    return data_folder() / "servers.json"
