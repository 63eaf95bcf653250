"""One server with all our connections to it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from viewer.model.record import ServerRecord
from viewer.remote.context import Context
from viewer.remote.onserver import folders, processes
from viewer.remote.server import discovery
from viewer.remote.server.advice import how_to_enable
from viewer.remote.server.discovery import Launch, Process, Toolkit
from viewer.remote.server.vllm import VllmClient
from viewer.remote.transport.background import in_background, result_of
from viewer.remote.transport.host import Host
from viewer.remote.transport.ssh.connection import SshConnection
from viewer.store.pending import PendingInstance
from viewer.store.servers import Server, storable
from viewer.support.errors import ViewerError
from viewer.support.i18n import _


@dataclass(frozen=True)
class Folder:
    path: str
    identity: str  # the same on both sides of a mount
    exists: bool
    has_parent: bool
    readable: bool
    writable: bool
    free_bytes: int


def beside(server: Server, first_directory: str) -> Server:
    """A server without a URL is another node of the first one, and writes to the same path."""
    return server if server.url or server.profile_dir else replace(server, profile_dir=first_directory)


class Instance:
    """Call `log_in`, then `reach` if HTTP is needed, then `discover`."""

    def __init__(self, server: Server, context: Context) -> None:
        self.server = server
        self.context = context
        self.client = VllmClient(server, context) if server.url else None
        self.title = self.client.url if self.client else server.title
        self.ssh: SshConnection | None = None
        self.host = Host(server, None, context)
        self.version: str | None = None
        self.model: str | None = None
        self.process: Process | None = None
        self.launch = Launch()
        self.foreign_pids: set[int] = set()  # of the other servers on that host
        self._listener: Process | None = None
        self._started: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.host.close()
        if self.ssh:
            self.ssh.close()

    @property
    def started(self) -> float | None:
        """When the server's process began."""
        return self._started or (self.process.started if self.process else None)

    @property
    def may_be_elsewhere(self) -> bool:
        """Whether we look at this machine's files, for a URL that may well be another's."""
        return bool(self.client and self.host.is_local and not self.client.address.is_loopback)

    def current_start(self) -> float | None:
        """The same, asked of the host again, for a server whose /metrics does not tell."""
        with suppress(ViewerError):
            found = self.host.call_once(processes.list_servers, list[Process])
            if self.client and (process := discovery.choose_process(found, self.client.address.port, None)):
                return process.started
        return None

    def log_in(self) -> None:
        if self.server.ssh:
            self.context.progress.report(_("Connecting to {host}").format(host=self.server.ssh))
            self.ssh = SshConnection(self.server, self.context)
            self.host = Host(self.server, self.ssh, self.context)

    def reach(self, *, healthy: bool = True) -> None:
        if not self.client:
            return
        health = self.client.connect(self.ssh)
        if healthy and not health.is_success and not (health := self.client.health()).is_success:
            raise ViewerError(
                self.title,
                _("The health check failed: {reason}").format(reason=health.complaint),
                _("Read the server's log, and restart it if its engine has died.")
                if health.status >= 500
                else _("Check that this is vLLM's own URL, with https:// and any prefix that it needs."),
            )
        self.version = self.client.version()
        self._started = result_of(in_background(self.client.metrics), self.context.progress).server_started

    def require_profiling(self, *, on_trust: bool = False) -> None:
        """`on_trust` leaves it to the start to tell, where the route cannot be probed."""
        can_profile = self.client.can_profile() if self.client else True
        if not (on_trust if can_profile is None else can_profile):
            raise ViewerError(
                self.title,
                _("Profiling is not enabled on this server: it has no /start_profile route (HTTP 404)."),
                how_to_enable(self.version),
            )

    def discover(self, started: float | None = None) -> None:
        """`started` stands in for /metrics where HTTP is not used."""
        self._started = self._started or started
        self.context.progress.report(_("Looking for the vLLM process"))
        self._find_process()
        if self.process and self.process.container and not self.host.prefix:
            self._enter(self.process)

    @cached_property
    def toolkit(self) -> Toolkit:
        return discovery.read_toolkit(self.host, self.process or self._listener, self.server.python)

    @cached_property
    def profile_dir(self) -> str:
        given, found = self.server.profile_dir, self.launch.profile_dir
        if given:
            folder = self.describe(given)
            # The host's side of a mount is not there inside the container.
            if folder.exists or not (found and self.host.prefix):
                return folder.path
            if self.server.container or self.server.exec_prefix:
                text = _("{given} does not exist in the container, so its own directory {found} is used.")
                self.context.warn(text.format(given=given, found=found))
        if found:
            return found
        raise ViewerError(
            self.title,
            _("The server's launch options do not show a profile directory that we can read.")
            if self.process
            else _("No vLLM process for this server was found on {host}.").format(host=self.host.name),
            _(
                "Give the SSH host (--ssh) and container (--container) where it runs, as the user who "
                "runs it, or give the profile directory (--profile-dir)."
            ),
        )

    def describe(self, path: str) -> Folder:
        return self.host.call(folders.describe_folder, Folder, path=path)

    def for_later(self) -> PendingInstance:
        """What was discovered is kept for a time when the process may be gone."""
        # The toolkit is slow to read, so a pull that had no need of it leaves it unread.
        python = self.server.python
        if "toolkit" in vars(self):
            python = (self.toolkit.torch_npu and self.toolkit.python) or ""
        server = replace(storable(self.server), container=self.host.container, python=python)
        return PendingInstance(server, profile_dir=self.profile_dir, server_started=self.started)

    def record(self) -> ServerRecord:
        return ServerRecord(
            url=self.client.url if self.client else "",
            ssh_host=self.server.ssh or None,
            model=self.model or (self.launch.flags or {}).get("--model"),
            profile_dir=self.profile_dir,
            versions={**self.toolkit.versions, **({"vllm": self.version} if self.version else {})},
            flags=self.launch.flags,
            environment=self.launch.environment,
            npu_smi=self.toolkit.npu_smi or None,
        )

    def _find_process(self) -> None:
        port = self.client.address.port if self.client else None
        found = discovery.list_processes(self.host) if self._started or not self.may_be_elsewhere else []
        self.process = discovery.choose_process(found, port, self._started)
        if self.process is None and self.host.prefix and len(found) == 1 and self._started is None:
            self.process = found[0]  # alone in the container that the user named
        if self.process:
            self.foreign_pids = {pid for other in found if other != self.process for pid in other.family}
            self.launch = discovery.read_launch(self.host, self.process, self.version)
        elif port and not self.may_be_elsewhere:
            self._listener = discovery.find_listener(self.host, port)
            launch = (
                discovery.read_launch(self.host, self._listener, self.version) if self._listener else Launch()
            )
            if launch.profile_dir:  # no proxy has one. A script may set other options in its code
                self.process, self.launch = self._listener, replace(launch, flags=None)

    def _enter(self, process: Process) -> None:
        """The process's paths and its Python mean nothing outside its container."""
        given = self.describe(self.server.profile_dir) if self.server.profile_dir else None
        outside, launch = self.host, self.launch
        self.host = Host(replace(self.server, container=process.container), self.ssh, self.context)
        try:
            if not process.is_docker:
                raise ViewerError(
                    self.title,
                    _("vLLM runs in the container {id}, which is not Docker's.").format(id=process.container),
                    _("Give the command that enters it, such as --exec-prefix 'kubectl exec POD --'."),
                )
            self._find_process()
            if given is None or not given.exists or self._has_mounted(given):
                outside.close()
                return
        except ViewerError as error:
            if given is None:
                raise
            self.context.warn_of(error)
        # The user named a folder on the host, which is all that we can reach.
        self.host.close()
        self.host, self.process, self.launch = outside, None, replace(launch, profile_dir=None)

    def _has_mounted(self, folder: Folder) -> bool:
        inside = self.describe(folder.path)
        if not inside.exists and self.launch.profile_dir:
            inside = self.describe(self.launch.profile_dir)
        return inside.exists and inside.identity == folder.identity
