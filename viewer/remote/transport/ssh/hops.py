"""The hosts to pass through, from the user's settings and OpenSSH's configuration."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from viewer.remote.transport.ssh.resolving import resolve
from viewer.remote.transport.ssh.settings import Settings, Target, user_path
from viewer.store.servers import Server
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_TARGET = re.compile(
    r"(?:ssh://)?(?:(?P<user>[^\s:'\"`$;|&<>()]+)@)?(?:\[(?P<ipv6>[0-9a-fA-F:.%\w]+)\]|(?P<host>\w[\w.-]*))(?::(?P<port>\d+))?"
)
_DEFAULT_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")
_MAX_HOPS = 8


@dataclass(frozen=True)
class Hop:
    settings: Settings
    typed_key: Path | None
    warning: str

    @property
    def alias(self) -> str:
        return self.settings.alias

    @property
    def host(self) -> str:
        return self.settings.host

    @property
    def account(self) -> str:
        return f"{self.settings.user}@{self.host}:{self.settings.port}"

    @property
    def jump(self) -> str:
        return self.settings.expanded(self.settings.get("proxyjump"))

    @property
    def key_files(self) -> list[Path]:
        configured = self.settings.files("identityfile", [f"~/.ssh/{name}" for name in _DEFAULT_KEYS])
        return list(dict.fromkeys([self.typed_key, *configured] if self.typed_key else configured))


def hops_to(server: Server) -> list[Hop]:
    """The first jump host first, the server last."""
    hops = [_resolve(server.ssh, server)]
    jump = server.jump or hops[0].jump
    while jump and jump != "none" and len(hops) < _MAX_HOPS:
        earlier = [_resolve(target, server) for target in jump.split(",")]
        if earlier[0].account in (hop.account for hop in hops):  # a wildcard rule that covers the jump host
            break
        hops = earlier + hops
        jump = earlier[0].jump
    return hops


def _resolve(target: str, server: Server) -> Hop:
    match = _TARGET.fullmatch(target.strip())
    if not match or int(match["port"] or 22) not in range(1, 65536):
        raise ViewerError(
            _("SSH host"),
            _("This is not an SSH address."),
            _("Write [USER@]HOST[:PORT], or an alias from ~/.ssh/config. A password is asked for later."),
        )
    key_file = _existing(server.key_file) if server.key_file else None
    typed = Target(
        match["ipv6"] or match["host"], match["user"] or "", match["port"] or "", str(key_file or "")
    )
    settings, warning = resolve(typed, _existing(server.ssh_config) if server.ssh_config else None)
    return Hop(settings, key_file, warning)


def _existing(name: str) -> Path:
    if not os.path.isfile(path := user_path(name)):  # noqa: PTH113 - this one never raises
        raise ViewerError(name, _("There is no such file."), _("Check the path in the server's settings."))
    return path
