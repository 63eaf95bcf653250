"""Which host keys to trust. The user's known_hosts files are read; confirmed keys go into a file of ours."""

from contextlib import suppress
from pathlib import Path

import asyncssh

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


class HostKeys:
    def __init__(self, host: str, port: int, files: list[Path]) -> None:
        self.name = host if port == 22 else f"[{host}]:{port}"
        self.trusted: list[asyncssh.SSHKey] = []
        self.authorities: list[asyncssh.SSHKey] = []
        self.revoked: list[asyncssh.SSHKey] = []
        self._source: Path | None = None
        for path in [*files, _own_file()]:
            # Looked up by the full name: asyncssh would fall back to port 22's key, and so take a
            # container's own sshd for a changed host.
            trusted, authorities, revoked = _read(path).match(self.name, "", None)[:3]
            self.trusted += trusted
            self.authorities += authorities
            self.revoked += revoked
            self._source = path if trusted or revoked else self._source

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
                command=f'ssh-keygen -R "{self.name}" -f "{self._source or _own_file()}"'
            ),
        )


def _own_file() -> Path:
    return data_folder() / "known_hosts"


def _read(path: Path) -> asyncssh.SSHKnownHosts:
    known = asyncssh.SSHKnownHosts()
    with suppress(OSError):
        for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
            with suppress(ValueError):  # OpenSSH skips a damaged line too
                known.load(line)
    return known
