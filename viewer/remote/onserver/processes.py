"""Finds vLLM's launching processes in /proc. Their children are retitled, which blanks their environment."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

PROC = Path("/proc")
_DEFAULT_PORT = 8000
_LISTENING = "0A"


def clock_ns() -> int:
    return time.time_ns()


def list_servers() -> list[dict[str, Any]]:
    return _list(lambda pid, arguments: is_server(arguments))


def list_listeners(port: int) -> list[dict[str, Any]]:
    """For vLLM that someone's own script runs."""
    return _list(lambda pid, arguments: is_python(arguments) and port in _listening_ports(pid))


def _list(is_wanted: Callable[[int, list[str]], bool]) -> list[dict[str, Any]]:
    parents, launchers = {}, {}
    for folder in PROC.glob("[0-9]*"):
        with suppress(OSError, ValueError, IndexError):  # processes end while we look
            pid = int(folder.name)
            parents[pid] = int(_status(pid)[1])
            arguments = arguments_of(pid)
            if is_wanted(pid, arguments):
                launchers[pid] = arguments
    servers = []
    for pid, arguments in launchers.items():
        if parents[pid] in launchers:
            continue
        family = [pid]
        for member in family:
            family.extend(child for child, parent in parents.items() if parent == member)
        with suppress(OSError):
            container, is_docker = _container(str(pid))
            servers.append(
                {
                    "pid": pid,
                    "family": family,
                    "ports": _listening_ports(pid) or [_port_option(arguments)],
                    "started": _start_time(pid),
                    "container": "" if container == _container("self")[0] else container,
                    "is_docker": is_docker,
                }
            )
    return servers


def describe_server(pid: int, variables: str) -> dict[str, Any] | None:
    """Of the environment, only names that match `variables` leave the server. None if it has just ended."""
    try:
        arguments, folder = arguments_of(pid), working_folder(pid)
    except (FileNotFoundError, ProcessLookupError):
        return None
    config, config_name = "", _option(arguments, "--config")
    if config_name:
        with suppress(OSError):
            config = Path(folder or "/", config_name).read_text(errors="replace")
    environment = environment_of(pid) or {}
    return {
        "arguments": arguments,
        "folder": folder,
        "home": environment.get("HOME"),
        "config": config,
        "environment": {name: value for name, value in environment.items() if re.match(variables, name)},
    }


def is_python(arguments: list[str]) -> bool:
    return bool(arguments) and arguments[0].rpartition("/")[2].startswith(("python", "vllm"))


def is_server(arguments: list[str]) -> bool:
    """Wrappers such as sudo and `docker run` carry the same words, so the program itself must be Python."""
    if not is_python(arguments):
        return False
    line = " ".join(argument.rpartition("/")[2] for argument in arguments[:6])
    return bool(re.search(r"(^| )(vllm|vllm\.entrypoints\.cli\.main) serve\b", line)) or any(
        re.search(r"vllm[./]entrypoints[./].*api_server", argument) for argument in arguments[:6]
    )


def arguments_of(pid: int) -> list[str]:
    return (PROC / str(pid) / "cmdline").read_bytes().decode(errors="replace").rstrip("\0").split("\0")


def environment_of(pid: int) -> dict[str, str] | None:
    """None for another user's process."""
    try:
        return parse_environment((PROC / str(pid) / "environ").read_bytes())
    except OSError:
        return None


def parse_environment(block: bytes) -> dict[str, str]:
    pairs = (entry.partition("=") for entry in os.fsdecode(block).split("\0"))
    return {name: value for name, equals, value in pairs if name and equals}


def working_folder(pid: int) -> str | None:
    return link_target(PROC / str(pid) / "cwd")


def link_target(link: Path) -> str | None:
    try:
        return os.readlink(link)  # noqa: PTH115 (Path.readlink needs Python 3.9)
    except OSError:
        return None


def _status(pid: int) -> list[str]:
    """The fields after the program's name, which may hold spaces."""
    return (PROC / str(pid) / "stat").read_text(errors="replace").rpartition(")")[2].split()


def _start_time(pid: int) -> float:
    """By the same sum as process_start_time_seconds in /metrics."""
    boot = (PROC / "stat").read_text().partition("btime ")[2].split()[0]
    return int(boot) + int(_status(pid)[19]) / os.sysconf("SC_CLK_TCK")


def _listening_ports(pid: int) -> list[int]:
    folder, ports = PROC / str(pid), []
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            sockets = {link_target(link) for link in (folder / "fd").iterdir()}
            for line in (folder / "net" / table).read_text().splitlines()[1:]:
                fields = line.split()
                if fields[3] == _LISTENING and f"socket:[{fields[9]}]" in sockets:
                    ports.append(int(fields[1].rpartition(":")[2], 16))
    return ports


def _port_option(arguments: list[str]) -> int:
    port = _option(arguments, "--port")
    return int(port) if port.isdecimal() else _DEFAULT_PORT


def _option(arguments: list[str], name: str) -> str:
    words = [word for argument in arguments for word in argument.split("=", 1)]
    return words[words.index(name) + 1] if name in words[:-1] else ""


def container_in(cgroup: str) -> tuple[str, bool]:
    """The container's id, if there is one, and whether `docker exec` can enter it."""
    match = re.search(r"(docker[/-])?([0-9a-f]{64})", cgroup)
    return (match.group(2)[:12], bool(match.group(1))) if match else ("", False)


def _container(process: str) -> tuple[str, bool]:
    with suppress(OSError):
        return container_in((PROC / process / "cgroup").read_text())
    return "", False
