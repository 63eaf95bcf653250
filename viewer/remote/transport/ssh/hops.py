"""The hosts to pass through, from the user's settings and OpenSSH's configuration."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import asyncssh

from viewer.store.servers import Server
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_TARGET = re.compile(
    r"(?:ssh://)?(?:(?P<user>[^\s:'\"`$;|&]+)@)?(?:\[(?P<ipv6>[0-9a-fA-F:.%\w]+)\]|(?P<host>\w[\w.-]*))(?::(?P<port>\d+))?"
)
_DEFAULT_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")
_MAX_HOPS = 8


@dataclass(frozen=True)
class Hop:
    alias: str  # as typed, for matching the configuration
    host: str
    port: int
    user: str
    config_files: list[Path]
    key_files: list[Path]
    key_name: str  # the name under which its host key is filed
    known_hosts_files: list[Path]
    jump: str

    @property
    def account(self) -> str:
        return f"{self.user}@{self.host}:{self.port}"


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
    alias = match["ipv6"] or match["host"]
    config_files = [_existing(server.ssh_config)] if server.ssh_config else _present(["~/.ssh/config"])
    try:
        options = asyncssh.SSHClientConnectionOptions(
            config=config_files,
            host=alias,
            port=int(match["port"]) if match["port"] else (),
            username=match["user"] or (),
            client_keys=None,
        )
    except (OSError, ValueError) as error:
        raise ViewerError(
            target,
            _("The SSH configuration could not be read: {reason}").format(reason=error),
            _("Correct that line, or choose another configuration file."),
        ) from error

    def setting(name: str, default: list[str]) -> list[Path]:
        return _present(cast(Any, options.config.get(name)) or default)

    key_files = [_existing(server.key_file)] if server.key_file else []
    key_files += setting("IdentityFile", [] if key_files else [f"~/.ssh/{name}" for name in _DEFAULT_KEYS])
    return Hop(
        alias=alias,
        host=options.host,
        port=options.port,
        user=options.username,
        config_files=config_files,
        key_files=list(dict.fromkeys(key_files)),
        key_name=options.host_key_alias or options.host,
        known_hosts_files=setting("UserKnownHostsFile", ["~/.ssh/known_hosts"])
        + setting("GlobalKnownHostsFile", ["/etc/ssh/ssh_known_hosts"]),
        jump=str(options.config.get("ProxyJump") or ""),
    )


def _present(names: list[str]) -> list[Path]:
    return [path for name in names if (path := Path(name).expanduser()).is_file()]


def _existing(name: str) -> Path:
    if not (found := _present([name])):
        raise ViewerError(name, _("There is no such file."), _("Check the path in the server's settings."))
    return found[0]
