"""Which host keys to trust. The user's known_hosts files are read; confirmed keys go into a file of ours."""

import re
from contextlib import suppress
from pathlib import Path

import asyncssh

from viewer.remote.transport.ssh.settings import Settings
from viewer.store.documents import locked
from viewer.store.folders import data_folder
from viewer.support.errors import ViewerError
from viewer.support.files import replacing
from viewer.support.i18n import _

_PLAIN_ALGORITHMS = (
    "ssh-ed25519",
    "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521",
    "rsa-sha2-512",
    "rsa-sha2-256",
)
_GLOBAL_FILES = ["/etc/ssh/ssh_known_hosts"]
_HOST_NAMES = re.compile(r"^\s*(@\S+\s+)?[^|\s]\S*")


class HostKeys:
    def __init__(self, settings: Settings) -> None:
        alias = settings.get("hostkeyalias").lower()
        host = alias or settings.host.lower()
        with_port = host if settings.port == 22 else f"[{host}]:{settings.port}"
        # ssh files a HostKeyAlias without the port. Our own file may hold it with one.
        self.name = alias or with_port
        checking = settings.get("stricthostkeychecking", "ask").lower()
        self.refuses_unknown = checking in ("yes", "true")
        self.accepts_unknown = checking in ("no", "off", "false", "accept-new")
        self.trusted: list[asyncssh.SSHKey] = []
        self.authorities: list[asyncssh.SSHKey] = []
        self.revoked: list[asyncssh.SSHKey] = []
        self._source = (self.name, _own_file())
        self._of_port_22: list[asyncssh.SSHKey] = []
        files = settings.files("userknownhostsfile", ["~/.ssh/known_hosts"])
        for path in [*files, *settings.files("globalknownhostsfile", _GLOBAL_FILES), _own_file()]:
            known = _read(path)
            # Looked up by the full name: asyncssh would fall back to port 22's key, and so take a
            # container's own sshd for a changed host.
            for name in dict.fromkeys([self.name, with_port]):
                trusted, authorities, revoked = known.match(name, "", None)[:3]
                self.trusted += trusted
                self.authorities += authorities
                self.revoked += revoked
                self._source = (name, path) if trusted or revoked else self._source
            trusted, _authorities, revoked = known.match(host, "", None)[:3]
            self._of_port_22 += trusted
            self.revoked += revoked

    def is_known_without_port(self, key: asyncssh.SSHKey) -> bool:
        """Like ssh, take the host's key on another port to be the same host's."""
        return any(key.public_data == known.public_data for known in self._of_port_22)

    @property
    def algorithms(self) -> list[str] | tuple[()]:
        """Known types first, then the rest, so that a key of another type is seen as a change."""
        if not self.trusted or self.authorities:
            return ()
        known = [name.decode() for key in self.trusted for name in key.sig_algorithms]
        preferred = [name for name in known if name in (*_PLAIN_ALGORITHMS, "ssh-rsa")]
        return list(dict.fromkeys([*preferred, *_PLAIN_ALGORITHMS]))

    def trust(self, key: asyncssh.SSHKey) -> None:
        path = _own_file()
        with locked(path), replacing(path, read_meanwhile=True) as temporary:
            earlier = path.read_bytes().rstrip() + b"\n" if path.exists() else b""
            temporary.write_bytes(earlier + f"{self.name} ".encode() + key.export_public_key("openssh"))
        self.trusted.append(key)

    def changed(self, key: asyncssh.SSHKey | None) -> ViewerError:
        return ViewerError(
            self.name,
            _(
                "The host key has changed or is revoked, so the connection was refused. "
                "Someone may be intercepting it. The server now shows {fingerprint}."
            ).format(fingerprint=key.get_fingerprint() if key else "?"),
            _("If the administrator confirms the new key, remove the old one: {command}").format(
                command='ssh-keygen -R "{}" -f "{}"'.format(*self._source)
            ),
        )


def _own_file() -> Path:
    return data_folder() / "known_hosts"


def _read(path: Path) -> asyncssh.SSHKnownHosts:
    known = asyncssh.SSHKnownHosts()
    with suppress(OSError):
        for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines():
            with suppress(ValueError):  # OpenSSH skips a damaged line too
                known.load(_HOST_NAMES.sub(lambda names: names[0].lower(), line))
    return known
