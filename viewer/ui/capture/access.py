"""A server as it was typed in, with the secrets that go with it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from viewer.remote.server.address import parse_address
from viewer.store.secrets import SecretKind, forget_secret, set_secret
from viewer.store.servers import Server, public_url, save_server, saved_servers, storable
from viewer.support.errors import ViewerError


@dataclass(frozen=True)
class Access:
    server: Server
    password: str = field(default="", repr=False)
    api_key: str = field(default="", repr=False)
    remember: bool = False

    def prepare(self) -> Server:
        """Put the secrets where the workflow looks for them. Not on the UI thread: a keyring can block."""
        typed = {SecretKind.PASSWORD: self.password, SecretKind.API_KEY: self.api_key}
        for kind, subject in _subjects(self.server).items() if any(typed.values()) else ():
            if typed.get(kind):
                set_secret(kind, subject, typed[kind], remember=self.remember)
        return self.server


def same_settings(one: Server, other: Server) -> bool:
    return replace(one, name="") == replace(other, name="")


def default_name(server: Server) -> str:
    """With the SSH host, since every host has its own localhost."""
    return " · ".join(filter(None, (server.ssh, public_url(server.url)))) or server.profile_dir


def keep_for_next_time(server: Server) -> None:
    """Put a server that worked first in the list. One that the user named is never changed by this."""
    with suppress(ViewerError):  # a convenience, which must not spoil what has just worked
        same = next((saved for saved in saved_servers() if same_settings(saved, storable(server))), None)
        save_server(same or replace(server, name=default_name(server)))


def forget_secrets(server: Server) -> None:
    for kind, subject in _subjects(server).items():
        forget_secret(kind, subject)


def _subjects(server: Server) -> dict[SecretKind, str]:
    """What each of the server's secrets is filed under. A bad address is the workflow's to report."""
    from viewer.remote.transport.ssh.hops import hops_to

    subjects = {}
    with suppress(ViewerError):
        subjects[SecretKind.API_KEY] = parse_address(server.url).base
    with suppress(ViewerError):
        subjects[SecretKind.PASSWORD] = hops_to(server)[-1].account
    if server.key_file:
        subjects[SecretKind.PASSPHRASE] = str(Path(server.key_file))
    return subjects
