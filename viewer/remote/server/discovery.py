"""Which process serves a URL, and what it says about the deployment."""

import posixpath
from dataclasses import dataclass, field, replace

import msgspec

from viewer.releases import launch
from viewer.releases.version import VLLM, Release
from viewer.remote.load.clock import now_ns
from viewer.remote.onserver import processes, toolkit
from viewer.remote.transport.host import Host

_SAME_START_SECONDS = 0.005  # both count clock ticks of 10 ms


@dataclass(frozen=True)
class Process:
    pid: int
    family: tuple[int, ...]  # itself and its workers
    ports: tuple[int, ...]
    started: float
    container: str  # the id of one other than that which we are in
    is_docker: bool = True


@dataclass(frozen=True)
class Launch:
    flags: dict[str, str] | None = None
    environment: dict[str, str] = field(default_factory=dict)
    profile_dir: str | None = None  # absolute


@dataclass(frozen=True)
class Toolkit:
    python: str | None
    torch_npu: bool
    msprof: str | None
    versions: dict[str, str]
    npu_smi: str | None
    pid: int | None  # the process whose environment this is; None for the login's


@dataclass(frozen=True)
class _Description:
    arguments: list[str]
    folder: str | None
    home: str | None
    config: str
    environment: dict[str, str]


def list_processes(host: Host) -> list[Process]:
    return host.call(processes.list_servers, list[Process])


def find_listener(host: Host, port: int) -> Process | None:
    """The Python program on that port. It may be vLLM under another name, or a mere proxy."""
    found = host.call(processes.list_listeners, list[Process], port=port)
    return found[0] if len(found) == 1 and not found[0].container else None


def choose_process(found: list[Process], port: int | None, started: float | None) -> Process | None:
    """By the URL's port, and by the start time in /metrics where a proxy or a port mapping hides the port.

    A wrong choice would record another server's flags, so a tie is no answer.
    """
    on_port = [process for process in found if port in process.ports]
    as_old = [
        process for process in found if started and abs(process.started - started) < _SAME_START_SECONDS
    ]
    both = [process for process in on_port if process in as_old]
    for matches in (both, as_old, on_port, found if port is None else []):
        if len(matches) == 1:
            return matches[0]
    return None


def read_launch(host: Host, process: Process, version: str | None) -> Launch:
    answer = host.call(processes.describe_server, object, pid=process.pid, variables=launch.VARIABLES)
    if answer is None:
        return Launch()
    found = msgspec.convert(answer, _Description)
    release = Release({VLLM: version or ""})
    flags = launch.parse_flags(found.arguments, found.config, release)
    directory = launch.profile_directory(flags, found.environment, release)
    if directory and found.home and directory.startswith("~/"):
        directory = posixpath.join(found.home, directory[2:])
    if directory:
        directory = posixpath.normpath(posixpath.join(found.folder or "", directory))
    return Launch(
        flags,
        launch.clean_environment(found.environment),
        directory if directory and posixpath.isabs(directory) else None,
    )


def read_toolkit(host: Host, process: Process | None, python: str) -> Toolkit:
    """The process's own, or the login's where only that can analyse."""
    own = host.call(toolkit.describe_toolkit, Toolkit, pid=process and process.pid, python=python)
    if own.torch_npu or own.pid is None:
        return own
    login = host.call(toolkit.describe_toolkit, Toolkit, pid=None, python=python)
    return replace(login, versions=own.versions) if login.torch_npu else own


def clock_offset_ns(host: Host) -> int:
    """The server's clock minus ours, from the quickest of a few round trips."""
    if host.is_local:
        return 0
    trips = []
    for _trip in range(3):
        sent = now_ns()
        theirs = host.call(processes.clock_ns, int)
        back = now_ns()
        trips.append((back - sent, theirs - (sent + back) // 2))
    return min(trips)[1]
