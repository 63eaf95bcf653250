"""The place that holds the profile directory: this machine, an SSH host, or a container on either."""

import json
import shlex
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import PureWindowsPath
from typing import Any, TypeVar

import msgspec

from viewer.remote import onserver
from viewer.remote.context import Context
from viewer.remote.onserver.serve import encode
from viewer.remote.transport.background import in_background, result_of
from viewer.remote.transport.pipes import LinkLost, LocalPipe, Pipe
from viewer.remote.transport.ssh.connection import SshConnection
from viewer.store.servers import Server
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

T = TypeVar("T")

RECONNECT_SECONDS = 120.0
RETRY_PAUSE_SECONDS = 1.0

_MODULES = ("processes", "toolkit", "folders", "columns", "jobs", "serve")  # each after those that it imports
_READY = "ascend-viewer-ready"
_BOOTSTRAP = f"""
import json, sys, types
print("\\n{_READY}", flush=True)
for name, source in json.loads(sys.stdin.buffer.readline()):
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, name, "exec"), vars(module))
module.serve()
"""
# Sent on standard input, so it needs no quoting for the login shell or for whatever the prefix runs.
_LAUNCH = """for python in {given} python3 /usr/local/python3*/bin/python3 python; do
"$python" -I -S -c 'import sys; sys.exit(sys.version_info < (3, 7))' </dev/null >/dev/null 2>&1 &&
exec "$python" -I -S -X utf8 -c {bootstrap}; done; echo 'Python 3.7 or later was not found' >&2; exit 127
"""
_EXEC_TOOLS = {"docker", "podman", "nerdctl", "isula", "kubectl", "oc", "crictl"}


class Host:
    """Calls the functions of `remote.onserver` there."""

    def __init__(self, server: Server, ssh: SshConnection | None, context: Context) -> None:
        self.prefix = exec_prefix(server)
        self.container = server.container
        self.is_local = ssh is None and not self.prefix
        self.name = " / ".join(filter(None, [server.ssh, server.container or server.exec_prefix]))
        self.name = self.name or _("this machine")
        self._python = server.python
        self._ssh = ssh
        self._context = context
        self._pipe: Pipe | None = None
        self._turn = threading.Lock()
        self._has_worked = False
        self._closed = False

    def call(self, function: Callable[..., object], kind: type[T], **arguments: object) -> T:
        """Can be cancelled, and rides out a dropped connection."""
        deadline = None
        while True:
            try:
                attempt = in_background(partial(self.call_once, function, kind, **arguments))
                return result_of(attempt, self._context.progress)
            except LinkLost:
                deadline = deadline or time.monotonic() + RECONNECT_SECONDS
                if not self._has_worked or time.monotonic() > deadline:
                    raise
                self._context.progress.report(_("The connection dropped. Reconnecting…"))
                self._context.progress.sleep(RETRY_PAUSE_SECONDS)

    def call_once(self, function: Callable[..., object], kind: type[T], **arguments: object) -> T:
        try:
            result = function(**arguments) if self.is_local else self._exchange(function, arguments)
            return msgspec.convert(result, kind)
        except (OSError, ValueError, msgspec.ValidationError) as error:
            raise ViewerError(
                self.name,
                _("A file operation failed there: {reason}").format(reason=error),
                _("Check the free space there, and log in as the user who runs vLLM."),
            ) from error

    def close(self) -> None:
        self._closed = True
        self._drop_pipe()

    def _drop_pipe(self) -> None:
        pipe, self._pipe = self._pipe, None
        if pipe:
            pipe.close()

    def _exchange(self, function: Callable[..., object], arguments: dict[str, Any]) -> object:
        data = arguments.pop("data", None)
        request = {"module": function.__module__, "function": function.__name__, "arguments": arguments}
        with self._turn:
            try:
                pipe = self._pipe or self._launch()
                pipe.write(encode(request, data))
                line = pipe.read_line()
                if not line.endswith(b"\n"):
                    raise self._lost()
                reply = json.loads(line)
                result = reply.get("result") if reply["size"] is None else pipe.read(reply["size"])
                if isinstance(result, bytes) and len(result) != reply["size"]:
                    raise self._lost()
            except BaseException:
                self._drop_pipe()
                raise
        self._has_worked = True
        if "error" in reply:
            raise OSError(reply["error"])
        return result

    def _launch(self) -> Pipe:
        if self._closed:
            raise self._lost()
        command = [*self.prefix, "sh"]
        pipe = self._pipe = self._ssh.start(shlex.join(command)) if self._ssh else LocalPipe(command)
        given = shlex.quote(self._python) if self._python else ""
        try:
            pipe.write(_LAUNCH.format(given=given, bootstrap=shlex.quote(_BOOTSTRAP)).encode())
        except LinkLost:
            raise self._ended(pipe) from None
        # Login scripts may print anything first.
        while (line := pipe.read_line()).strip() != _READY.encode():
            if not line:
                raise self._ended(pipe)
        sources = [(f"{onserver.__name__}.{name}", onserver.source_of(name)) for name in _MODULES]
        pipe.write(json.dumps(sources).encode() + b"\n")
        return pipe

    def _ended(self, pipe: Pipe) -> ViewerError:
        complaint = pipe.complaint()
        if complaint is None:
            return self._lost()
        # Once it has worked, the prefix's own connection (kubectl's, say) may just be down for a moment.
        return (LinkLost if self._has_worked else ViewerError)(
            self.name,
            _("Commands cannot be run there: {reason}").format(reason=complaint.strip()[-400:] or "?"),
            _(
                "Check the container's name or the exec prefix, that this user may run it without a "
                "password, and that Python 3.7 or later is installed there."
            ),
        )

    def _lost(self) -> LinkLost:
        return LinkLost(self.name, _("The connection dropped."), _("Check the network, then try again."))


def exec_prefix(server: Server) -> list[str]:
    """The words before a command, with standard input kept open and no terminal, which would garble bytes."""
    if not server.exec_prefix:
        return ["docker", "exec", "-i", "--", server.container] if server.container else []
    on_windows = sys.platform == "win32" and not server.ssh  # where a backslash is part of a path
    try:
        words = shlex.split(server.exec_prefix.replace("\\", "\\\\") if on_windows else server.exec_prefix)
    except ValueError as error:
        raise ViewerError(
            _("Exec prefix"), _("A quotation mark is not closed."), _("Write it as you would in a shell.")
        ) from error
    tools = {PureWindowsPath(word).stem for word in words} & _EXEC_TOOLS
    if not tools or "exec" not in words:
        return words
    after = words.index("exec") + 1
    rest = [word for word in words[after:] if word not in ("-i", "-t", "-it", "-ti", "--tty")]
    ending = ["--"] if tools & {"kubectl", "oc"} and "--" not in rest else []
    return [*words[:after], "-i", *rest, *ending]
