"""A ProxyCommand: a program whose input and output are the connection."""

import socket
import subprocess
import sys
from contextlib import ExitStack
from typing import Any


def start_proxy(command: str, cleanup: ExitStack) -> dict[str, Any]:
    """The options of `asyncssh.connect` that lead through it.

    Left to asyncssh, it would get no shell, and what it writes to standard error would be read as the
    server's answer. On Windows that has to do, since a socket cannot be a program's input there.
    """
    if sys.platform == "win32":
        return {"proxy_command": command}
    ours, theirs = socket.socketpair()
    cleanup.enter_context(ours)
    with theirs:
        # In a session of its own, so that the link outlives Ctrl+C and can still carry the stop.
        process = subprocess.Popen(
            f"exec {command}",
            shell=True,
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            start_new_session=True,
        )
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    return {"sock": ours}
