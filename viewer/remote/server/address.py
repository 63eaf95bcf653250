"""A server's URL, from whatever was pasted."""

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from viewer.store.servers import public_url
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_ROUTE = re.compile(
    r"/(v1(/(chat/completions|completions|models|embeddings))?|health|metrics|docs|(start|stop)_profile)$"
)


@dataclass(frozen=True)
class Address:
    base: str  # with the proxy's prefix, without a route or a secret
    host: str
    port: int
    login: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def is_loopback(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host == "localhost"
        return address.is_loopback or address.is_unspecified


def parse_address(url: str) -> Address:
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        host, port = parts.hostname, parts.port
        if parts.scheme not in ("http", "https") or not host or re.search(r"\s", host):
            raise ValueError
        host.encode("idna")
    except ValueError:
        raise ViewerError(
            public_url(url.rpartition("@")[2]) or "URL",  # a slash in a password is one way to get here
            _("This is not a server's URL."),
            _("Write it like http://HOST:8000."),
        ) from None
    prefix = _ROUTE.sub("", parts.path.rstrip("/"))
    return Address(
        base=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{prefix}",
        host=host,
        port=port or (443 if parts.scheme == "https" else 80),
        login=(unquote(parts.username), unquote(parts.password or "")) if parts.username else None,
    )
