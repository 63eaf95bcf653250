"""The connections that load travels on. A thread for each stream would distort its times."""

import asyncio
import io
import socket
import ssl
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import msgspec
import requests
from aiohttp.client_proto import ResponseHandler
from urllib3.util import create_urllib3_context

from viewer.releases.routes import Body
from viewer.remote.server.vllm import Way
from viewer.remote.transport.background import in_background
from viewer.remote.transport.wire import Dial
from viewer.support.errors import ViewerError

Content = tuple[bytes, str]  # with its media type

_CONNECT_SECONDS = 20.0
_IDLE_SECONDS = 2.0  # less than the 5 s after which vLLM closes a connection (VLLM_HTTP_TIMEOUT_KEEP_ALIVE)
_LARGE_BYTES = 1 << 19  # beyond this, a body is written in parts so that tokens can be read in between


def encoded(body: Body) -> Content:
    if not isinstance(upload := body.get("file"), tuple):
        return msgspec.json.encode(body), "application/json"
    form = requests.Request("POST", "http://-", data={**body, "file": None}, files={"file": upload}).prepare()
    assert isinstance(form.body, bytes)
    return form.body, form.headers["Content-Type"]


class Channel:
    """Make and close it on the event loop that uses it."""

    def __init__(self, way: Way) -> None:
        self._way = way
        tls = _tls(way.verify) if way.url.startswith("https") else None
        # A kept connection may close just as it is reused, and so fail a request. Only one that takes long
        # to open is worth that.
        limits: dict[str, Any] = {"limit": 0}
        limits |= {"keepalive_timeout": _IDLE_SECONDS} if tls or way.dial else {"force_close": True}
        self._session = aiohttp.ClientSession(
            connector=_Tunnel(way.dial, tls, **limits)
            if way.dial
            else aiohttp.TCPConnector(ssl=tls or True, **limits),
            headers=way.headers,
            cookie_jar=aiohttp.DummyCookieJar(),
            # A request may queue for long. Whoever sends it cuts it.
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
        )

    def post(self, route: str, content: Content) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        data, kind = content
        return self._session.post(
            self._way.url + route,
            data=io.BytesIO(data) if len(data) > _LARGE_BYTES else data,
            headers={"Content-Type": kind},
            proxy=self._way.proxy,
            allow_redirects=False,  # the key must not go to another host
        )

    async def close(self) -> None:
        await self._session.close()


class _Tunnel(aiohttp.BaseConnector):
    def __init__(self, dial: Dial, tls: ssl.SSLContext | None, **limits: Any) -> None:
        super().__init__(**limits)
        self._dial, self._tls = dial, tls

    async def _create_connection(
        self, req: aiohttp.ClientRequest, traces: Any, timeout: Any
    ) -> ResponseHandler:
        loop, dialling = asyncio.get_running_loop(), in_background(self._dial)
        try:
            tunnel = await asyncio.wrap_future(dialling)
        except ViewerError as error:
            raise aiohttp.ClientConnectionError(error.cause) from error
        except asyncio.CancelledError:
            dialling.add_done_callback(_hang_up)
            raise
        name = req.url.raw_host if self._tls else None
        factory = partial(ResponseHandler, loop)
        return (await loop.create_connection(factory, sock=tunnel, ssl=self._tls, server_hostname=name))[1]


def _hang_up(dialling: Future[socket.socket]) -> None:
    if not dialling.exception():
        dialling.result().close()


def _tls(verify: bool | str) -> ssl.SSLContext:
    """With the settings and the authorities that requests has, which checked the server first."""
    if not verify:
        return create_urllib3_context(cert_reqs=ssl.CERT_NONE)
    context, bundle = (
        create_urllib3_context(),
        requests.utils.DEFAULT_CA_BUNDLE_PATH if verify is True else verify,
    )
    context.load_verify_locations(*((None, bundle) if Path(bundle).is_dir() else (bundle,)))
    return context
