"""vLLM's HTTP interface, reached directly, through an SSH tunnel or through a proxy."""

import html
import json
import os
import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import requests
import urllib3

from viewer.releases.routes import MODELS, START_PROFILE
from viewer.remote.context import Context
from viewer.remote.observer import Secret
from viewer.remote.server.address import parse_address
from viewer.remote.server.metrics import Reading, parse_metrics
from viewer.remote.transport.background import in_background, result_of
from viewer.remote.transport.ssh.connection import SshConnection
from viewer.remote.transport.wire import Dial, Wire
from viewer.store.secrets import SecretKind, held_secret, without_secrets
from viewer.store.servers import Server, Tunnel, public_url
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

_CONNECT_SECONDS = 5.0
_ANSWER_SECONDS = 20.0
_WANTS_LOGIN = (401, 403, 407, 511)
_WEB_PAGE = re.compile(
    r"[\s\ufeff]*<(!doctype|!--|\?xml|html|head|body|meta|script|title|form)", re.IGNORECASE
)
_TITLE = re.compile(r"<title[^>]{0,200}>([^<]{0,500})", re.IGNORECASE)


class NoAnswer(ViewerError):
    """The connection failed. The request's `Wire` tells whether the server may have seen it."""


@dataclass(frozen=True, repr=False)
class Way:
    """How a server was reached, and the secret that it took."""

    url: str
    dial: Dial | None
    proxy: str | None
    headers: dict[str, str]
    verify: bool | str  # or the authorities' file


@dataclass(frozen=True)
class Reply:
    status: int
    text: str
    location: str = ""  # where a redirect leads

    @classmethod
    def of(cls, status: int, content: bytes, headers: Mapping[str, str]) -> "Reply":
        return cls(status, content.decode(errors="replace"), headers.get("Location", ""))

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300 and not self.is_intercepted

    @property
    def is_web_page(self) -> bool:
        return bool(_WEB_PAGE.match(self.text))

    @property
    def is_intercepted(self) -> bool:
        """vLLM's routes answer with neither a web page nor a redirect, so something in front of it did."""
        return self.status < 400 and (self.is_web_page or bool(self.location))

    @property
    def complaint(self) -> str:
        if self.is_intercepted and self.location:
            text = _("HTTP {status}, a redirect to {place}, as a proxy sends for its login page")
            return text.format(status=self.status, place=public_url(self.location)[:200])
        if self.is_web_page:
            found = _TITLE.search(self.text)
            title = " ".join(without_secrets(html.unescape(found[1] if found else "")).split())[:100]
            if self.status < 400 or self.status in _WANTS_LOGIN:
                text = _("HTTP {status}, an HTML page in place of vLLM's answer, as a proxy's login page is")
            else:
                text = _("HTTP {status}, a proxy's HTML error page")
            return text.format(status=self.status) + (f" (“{title}”)" if title else "")
        try:
            message = error_in(json.loads(self.text)) or self.text
        except ValueError:
            message = self.text
        return f"HTTP {self.status} {' '.join(without_secrets(message).split())[:300]}".strip()

    def field(self, name: str) -> Any:
        with suppress(ValueError, AttributeError):
            return json.loads(self.text).get(name) if self.status == 200 else None
        return None


def error_in(body: Any) -> str | None:
    """The message in any of vLLM's error forms."""
    if not isinstance(body, dict):
        return None
    error = body if body.get("object") == "error" else body.get("error") or body.get("detail")
    if not error:
        return None
    return without_secrets(str(error.get("message", error) if isinstance(error, dict) else error))


class VllmClient:
    def __init__(self, server: Server, context: Context) -> None:
        self.address = parse_address(server.url)
        self.url = self.address.base
        self._server = server
        self._context = context
        self._dial: Dial | None = None
        self._proxies: dict[str, str] = {}
        # A key given beforehand goes with every request, since a gateway may guard only the POSTs.
        # A login in the URL needs the same header, and goes first.
        held = held_secret(SecretKind.API_KEY, self.url)
        self._given = context.observer.given_api_key() or (Secret(held) if held else None)
        self._secret = None if self.address.login else self._given

    @property
    def tunnelled(self) -> bool:
        return self._dial is not None

    def connect(self, ssh: SshConnection | None) -> Reply:
        """Settle on the first route that answers, and return the answer to /health."""
        failure = None
        for route in self._routes(ssh):
            self._dial, self._proxies = route
            try:
                return self.get("/health")
            except NoAnswer as error:
                failure = failure or error
        assert failure
        raise failure

    def get(self, route: str) -> Reply:
        return result_of(in_background(partial(self.send, "GET", route)), self._context.progress)

    @property
    def way(self) -> Way:
        key = self._secret and "".join(self._secret.value.split())
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        if self.address.login and not key:
            headers = {"Authorization": f"Basic {b64encode(':'.join(self.address.login).encode()).decode()}"}
        proxy = requests.utils.select_proxy(self.url, self._proxies)
        bundle = self._server.ca_file or os.environ.get("REQUESTS_CA_BUNDLE") or True
        proxy = proxy if not proxy or "://" in proxy else f"http://{proxy}"
        return Way(self.url, self._dial, proxy, headers, self._server.verify_tls and bundle)

    def send(
        self, method: str, route: str, wire: Wire | None = None, timeout: float = _ANSWER_SECONDS
    ) -> Reply:
        way = self.way
        try:
            with (wire or Wire()).request(
                method,
                self.url + route,
                way.dial,
                headers={name: value.encode() for name, value in way.headers.items()},
                proxies=self._proxies,
                verify=way.verify,
                timeout=(_CONNECT_SECONDS, timeout),
            ) as response:
                return Reply.of(response.status_code, response.content, response.headers)
        except requests.exceptions.SSLError as error:
            raise NoAnswer(
                self.url,
                _("The secure connection failed: {reason}.").format(reason=root_cause(error)),
                _("Give the authority's certificate (--ca-file), or use http:// if the server has no TLS."),
            ) from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise NoAnswer(
                self.url,
                _("The server did not answer: {reason}.").format(reason=root_cause(error)),
                _(
                    "Check that vLLM is running, and the URL's host and port. "
                    "If the port is closed to this machine, give an SSH host to tunnel through."
                ),
            ) from None

    def authorise(self, route: str = MODELS, *, ask: bool = True) -> Reply:
        """GET a guarded route, finding the API key if it wants one."""
        reply = self.get(route)
        is_proof = route == MODELS or reply.status in (401, 403)  # an open route takes a wrong key too
        untried = [self._given] if self._given and not self._secret else []
        secrets = chain(untried, self._context.secrets_to_try(SecretKind.API_KEY, self.url, ask=ask))
        while reply.status in (401, 403):
            self._secret = next(secrets, None)
            if self._secret is None and reply.is_web_page:
                raise self._login_page(reply)
            if self._secret is None:
                cause = _("The server wants an API key, and none that it accepts was given (HTTP {status}).")
                raise ViewerError(
                    self.url,
                    cause.format(status=reply.status),
                    _("Give the key that vLLM was started with. On the command line, set VLLM_API_KEY."),
                )
            reply = self.get(route)
        if self._secret and is_proof:
            self._context.keep_secret(SecretKind.API_KEY, self.url, self._secret)
        return reply

    def model(self, *, ask: bool = True) -> str:
        """The name to send requests for."""
        reply = self.authorise(ask=ask)
        if reply.is_intercepted:
            raise self._login_page(reply)
        listed = reply.field("data")
        names = [str(item.get("id")) for item in listed or () if isinstance(item, dict)]
        if self._server.model and (self._server.model in names or not names):
            return self._server.model
        if names and not self._server.model:
            return names[0]
        raise ViewerError(
            self.url,
            _("The model was not found. The server offers: {models}").format(
                models=", ".join(names) or reply.complaint
            ),
            _("Check the URL, or name a model that it serves (--model)."),
        )

    def version(self) -> str | None:
        version = self.get("/version").field("version")
        return version if isinstance(version, str) else None

    def health(self) -> Reply:
        """Where a gateway does not pass /health on, the list of models tells as much."""
        reply = self.get("/health")
        if reply.status in (401, 403):  # a gateway that guards every route
            reply = self.authorise("/health")
        if (reply.status == 404 or reply.is_intercepted) and (models := self.authorise()).field("data"):
            return models
        if reply.is_intercepted:
            raise self._login_page(reply)
        return reply

    def has_route(self, route: str) -> bool:
        """For a route that takes only POST. A GET sends no load, and gets 405 where it exists."""
        return self.get(route).status != 404

    def can_profile(self) -> bool | None:
        """A GET starts nothing, and gets 405 where the route exists. None if only a POST could tell."""
        if self.authorise(START_PROFILE).status == 405:
            return True
        paths = self.get("/openapi.json").field("paths")
        return START_PROFILE in paths if isinstance(paths, dict) else None

    def metrics(self, timeout: float = 5.0) -> Reading:
        """Empty where the server has none, or does not answer."""
        with suppress(NoAnswer):
            reply = self.send("GET", "/metrics", timeout=timeout)
            if reply.status == 200:
                return parse_metrics(reply.text)
        return Reading()

    def _login_page(self, reply: Reply) -> ViewerError:
        return ViewerError(
            self.url,
            _("A proxy answered in place of vLLM: {reason}.").format(reason=reply.complaint),
            _(
                "Give vLLM's own URL, or an SSH host to tunnel through (--ssh). If the proxy takes a key or "
                "a password, set VLLM_API_KEY or write the URL as http://USER:PASSWORD@HOST."
            ),
        )

    def _routes(self, ssh: SshConnection | None) -> list[tuple[Dial | None, dict[str, str]]]:
        address, direct = self.address, (None, dict[str, str]())
        tunnels: list[tuple[Dial | None, dict[str, str]]] = []
        if ssh and self._server.tunnel is not Tunnel.NEVER:
            hosts = [address.host]
            # A server that listens on loopback alone; only then is loopback known to be the same machine.
            if address.host in (ssh.hops[-1].host.lower(), ssh.hops[-1].alias.lower()):
                hosts.append("127.0.0.1")
            tunnels = [(partial(ssh.open_socket, host, address.port), {}) for host in dict.fromkeys(hosts)]
        if tunnels and self._server.tunnel is Tunnel.ALWAYS:
            return tunnels
        if address.is_loopback:  # with an SSH host, "localhost" means that host first
            return [*tunnels, direct]
        # A proxy comes last: it may cut a long stop short, and it hides whether a request arrived.
        proxies = requests.utils.get_environ_proxies(self.url)
        return [direct, *tunnels, *([(None, proxies)] if proxies else [])]


def root_cause(error: BaseException) -> str:
    while (inner := error.__cause__ or error.__context__) and not isinstance(error, ViewerError):
        error = inner
    if isinstance(error, ViewerError):
        return error.cause.rstrip(".。")
    return str(getattr(error, "strerror", None) or error or type(error).__name__)
