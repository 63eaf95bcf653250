"""One SSH connection, made again when it drops. Any thread may use it."""

import asyncio
import socket
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, TypeVar

import asyncssh

from viewer.remote.context import Context
from viewer.remote.transport.background import TICK_SECONDS
from viewer.remote.transport.pipes import LinkLost
from viewer.remote.transport.ssh.hops import Hop, hops_to
from viewer.remote.transport.ssh.host_keys import HostKeys
from viewer.remote.transport.ssh.login import Login, Questions
from viewer.remote.transport.ssh.options import options_for
from viewer.remote.transport.ssh.pipe import SshPipe
from viewer.remote.transport.ssh.proxy import start_proxy
from viewer.store.servers import Server
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

T = TypeVar("T")

_CONNECT_SECONDS = 15
_CHANNEL_SECONDS = 10
_KEEPALIVE_SECONDS = 10
_NETWORK_ERRORS = (OSError, EOFError, asyncssh.Error, CancelledError)


class SshConnection:
    def __init__(self, server: Server, context: Context) -> None:
        """Log in, asking the observer what is needed. Later logins ask nothing."""
        self.hops = hops_to(server)
        self._context = context
        for warning in filter(None, (hop.warning for hop in self.hops)):
            context.warn(warning)
        self._chain: list[asyncssh.SSHClientConnection] = []
        self._proxies = ExitStack()
        self._connecting = threading.Lock()
        self._pumps: set[asyncio.Task[None]] = set()
        self._closing = threading.Lock()
        self._closed = False
        self._refusal: ViewerError | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self._connect(ask=True)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._closing:
            if self._closed:
                return
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def start(self, command: str) -> SshPipe:
        connection = self._live()

        async def start() -> asyncssh.SSHClientProcess[bytes]:
            return await connection.create_process(command, encoding=None, request_pty=False)

        return SshPipe(self.run, self._open_channel(connection, start()))

    def open_socket(self, host: str, port: int) -> socket.socket:
        """A socket that leads to `host` as the server sees it.

        There is no listening port for others to use, and a failure here proves that nothing was sent.
        """
        connection = self._live()
        return self._open_channel(connection, self._forward(connection, host, port))

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return self._submit(work).result()
        except asyncssh.ChannelOpenError as error:
            raise LinkLost(
                self.hops[-1].account,
                _("The SSH host could not connect onwards: {reason}.").format(reason=error.reason),
                _("Check that the server is running, and that sshd allows TCP forwarding."),
            ) from error
        except _NETWORK_ERRORS as error:
            raise self._lost(self.hops[-1], error) from error

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        with self._closing:
            if self._closed:
                work.close()
                raise CancelledError
            return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _open_channel(self, connection: asyncssh.SSHClientConnection, opening: Coroutine[Any, Any, T]) -> T:
        async def bounded() -> T:
            try:
                return await asyncio.wait_for(opening, _CHANNEL_SECONDS)
            except TimeoutError:
                connection.abort()  # a dead link that the keep-alive has not noticed yet
                raise

        try:
            return self.run(bounded())
        except LinkLost:
            opening.close()
            raise

    def _live(self) -> asyncssh.SSHClientConnection:
        with self._connecting:
            if self._refusal:
                raise self._refusal
            if len(self._chain) < len(self.hops) or self._chain[-1].is_closed():
                try:
                    self._connect(ask=False)
                except ViewerError as error:
                    # Trying a refused login again and again would get the account locked.
                    self._refusal = None if isinstance(error, LinkLost) else error
                    raise
            return self._chain[-1]

    def _connect(self, *, ask: bool) -> None:
        self.run(self._disconnect())
        for hop in self.hops:
            self._log_in(hop, HostKeys(hop.settings), ask=ask)

    def _log_in(self, hop: Hop, keys: HostKeys, *, ask: bool) -> None:
        questions = Questions()
        login = Login(hop.account, hop.key_files, self._context, questions, ask=ask)
        try:
            dialling = self._submit(self._dial(hop, _options(hop, keys, login)))
            self._answer_until_done(dialling, questions, partial(_patience, hop, login), ask=ask)
        except asyncssh.HostKeyNotVerifiable:
            self._confirm(hop, keys, login.refused_host_key, ask=ask)
            self._log_in(hop, keys, ask=ask)
        except (asyncssh.PermissionDenied, asyncssh.ProtocolError, ValueError) as error:
            raise ViewerError(
                hop.account,
                _("The SSH login failed: {reason}.").format(reason=error),
                _("Check the user name, and give a key file, a password or a running ssh-agent."),
            ) from error
        except _NETWORK_ERRORS as error:
            raise self._lost(hop, error) from error
        login.keep_password()

    def _answer_until_done(
        self, dialling: Future[None], questions: Questions, patience: Callable[[], int], *, ask: bool
    ) -> None:
        waited = 0.0  # the time that the user takes to answer does not count
        try:
            while wait([dialling], TICK_SECONDS / 5).not_done:
                waited += TICK_SECONDS / 5
                if not questions.empty():
                    question, answer = questions.get()
                    answer.set_result(question())
                    waited = 0
                if ask:  # a later login may be for the stop, which Cancel must not prevent
                    self._context.progress.check()
                if waited > patience():
                    raise TimeoutError
            dialling.result()
        finally:
            with suppress(RuntimeError):  # the loop has closed
                dialling.cancel()

    def _confirm(self, hop: Hop, keys: HostKeys, key: asyncssh.SSHKey | None, *, ask: bool) -> None:
        if key is None or keys.trusted:
            raise keys.changed(key)
        fingerprint = key.get_fingerprint()
        if keys.is_known_without_port(key):
            keys.trusted.append(key)
            return
        if keys.refuses_unknown:
            cause = _("The host key {fingerprint} is unknown, and StrictHostKeyChecking forbids adding it.")
            raise ViewerError(
                hop.account,
                cause.format(fingerprint=fingerprint),
                _("Add the key to known_hosts, or set StrictHostKeyChecking to ask for this host."),
            )
        if keys.accepts_unknown:
            text = _(
                "The new host key {fingerprint} of {host} was accepted, as StrictHostKeyChecking allows."
            )
            self._context.observer.on_warning(text.format(fingerprint=fingerprint, host=keys.name))
        elif not (
            ask and self._context.observer.confirm_host_key(keys.name, key.get_algorithm(), fingerprint)
        ):
            raise ViewerError(
                hop.account,
                _("The host key {fingerprint} is unknown and was not confirmed.").format(
                    fingerprint=fingerprint
                ),
                _(
                    "Compare it with `ssh-keygen -lf` of the server's host key, then confirm it. "
                    "On the command line, add --host-key {fingerprint}"
                ).format(fingerprint=fingerprint),
            )
        keys.trust(key)

    @staticmethod
    def _lost(hop: Hop, error: BaseException) -> LinkLost:
        return LinkLost(
            hop.account,
            _("The SSH connection failed: {reason}.").format(reason=str(error) or _("no answer")),
            _("Check the host, the port and the network, and that `ssh` reaches it from this machine."),
        )

    async def _dial(self, hop: Hop, options: asyncssh.SSHClientConnectionOptions) -> None:
        tunnel = self._chain[-1] if self._chain else None
        command = "" if tunnel else hop.settings.expanded(hop.settings.get("proxycommand"))
        way = start_proxy(command, self._proxies) if command else {"tunnel": tunnel}
        self._chain.append(
            await asyncssh.connect(hop.host, hop.settings.port, config=None, options=options, **way)
        )

    async def _forward(self, connection: asyncssh.SSHClientConnection, host: str, port: int) -> socket.socket:
        far_reader, far_writer = await connection.open_connection(host, port)
        ours, theirs = socket.socketpair()
        near_reader, near_writer = await asyncio.open_connection(sock=ours)
        for pump in (_pump(near_reader, far_writer), _pump(far_reader, near_writer)):
            task = asyncio.create_task(pump)
            self._pumps.add(task)
            task.add_done_callback(self._pumps.discard)
        return theirs

    async def _disconnect(self) -> None:
        while self._chain:
            connection = self._chain.pop()
            connection.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(connection.wait_closed(), 2)
            connection.abort()
        await asyncio.sleep(0)  # lets a transport close its socket first
        self._proxies.close()

    async def _shut_down(self) -> None:
        await self._disconnect()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await asyncio.sleep(0)  # lets the transports close their sockets


def _options(hop: Hop, keys: HostKeys, login: Login) -> asyncssh.SSHClientConnectionOptions:
    return options_for(
        hop,
        username=hop.settings.user,
        client_factory=lambda: login,
        known_hosts=(keys.trusted, keys.authorities, keys.revoked),
        server_host_key_algs=keys.algorithms,
        ignore_encrypted=True,
        agent_forwarding=False,
        x11_forwarding=False,
        gss_host=None,
        login_timeout=0,
        connect_timeout=None,
        keepalive_interval=_KEEPALIVE_SECONDS,
        # Traces are compressed before they are sent, and twice would only cost time.
        compression_algs=["none"],
    )


def _patience(hop: Hop, login: Login) -> int:
    """ConnectTimeout covers the handshake. A short one must not cut off a slow login."""
    seconds = hop.settings.seconds("connecttimeout") or _CONNECT_SECONDS
    return max(seconds, _CONNECT_SECONDS) if login.has_begun else seconds


async def _pump(reader: Any, writer: Any) -> None:
    try:
        with suppress(OSError, asyncssh.Error):
            while data := await reader.read(1 << 16):
                writer.write(data)
                await writer.drain()
    finally:
        writer.close()
