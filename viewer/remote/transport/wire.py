"""One HTTP request on a connection of its own, which knows whether it connected."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import NewConnectionError
from urllib3.util import resolve_cert_reqs, ssl_wrap_socket

from viewer.support.errors import ViewerError

Dial = Callable[[], socket.socket]


class Wire:
    def __init__(
        self, on_connected: Callable[[], None] = lambda: None, on_sent: Callable[[], None] = lambda: None
    ) -> None:
        # True only from the moment we see a connection attempt until it succeeds. So should a release of
        # requests bypass our hook, the error is on the safe side: no stop is repeated.
        self.never_connected = False
        self._on_connected = on_connected
        self.on_sent = on_sent

    @contextmanager
    def request(
        self, method: str, url: str, dial: Dial | None, **options: Any
    ) -> Iterator[requests.Response]:
        with requests.Session() as session:
            session.trust_env = False  # the caller decides about proxies
            for scheme in ("http://", "https://"):
                session.mount(scheme, _Adapter(self, dial))
            # A redirect would send a stop twice, and the key to another host.
            with session.request(method, url, allow_redirects=False, stream=True, **options) as response:
                yield response

    def note_connected(self) -> None:
        self.never_connected = False
        self._on_connected()


class _Adapter(HTTPAdapter):
    def __init__(self, wire: Wire, dial: Dial | None) -> None:
        super().__init__(max_retries=0)
        self._wire = wire
        self._dial = dial

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        wire, dial = self._wire, self._dial

        class Connection(pool.ConnectionCls):  # type: ignore[misc]
            def connect(self) -> None:
                wire.never_connected = True
                if dial is None:
                    super().connect()
                else:
                    self.sock = _tunnel(self, dial)
                # Turning verification off was the user's choice: no warning each time.
                self.is_verified = True
                wire.note_connected()

            def getresponse(self) -> Any:
                wire.on_sent()
                return super().getresponse()

        pool.ConnectionCls = Connection
        return pool


def _tunnel(connection: HTTPConnection, dial: Dial) -> Any:
    try:
        tunnel = dial()
    except ViewerError as error:
        raise NewConnectionError(connection, error.cause) from error
    tunnel.settimeout(connection.timeout)
    if not isinstance(connection, HTTPSConnection):
        return tunnel
    trusted: dict[str, Any] = {"ca_certs": connection.ca_certs, "ca_cert_dir": connection.ca_cert_dir}
    checks = resolve_cert_reqs(connection.cert_reqs)
    return ssl_wrap_socket(tunnel, cert_reqs=checks, server_hostname=connection.host, **trusted)
