"""Asking OpenSSH what its configuration says about a host, and reading it ourselves where it cannot tell."""

import os
import shutil
import subprocess
from pathlib import Path

from viewer.remote.transport.ssh.config_file import read_config
from viewer.remote.transport.ssh.settings import Settings, Target, account_home, home, word_runs
from viewer.support.errors import ViewerError
from viewer.support.i18n import _

# It may run the commands of `Match exec`, and look names up.
_SSH_SECONDS = 30
_LONGEST_COMPLAINT = 300


class _Refused(Exception):
    """What `ssh` said in place of an answer."""


def resolve(target: Target, config: Path | None) -> tuple[Settings, str]:
    """The settings, and a warning if `ssh` refuses a configuration that can be read all the same."""
    usual = home() / ".ssh" / "config"
    file = config or (usual if os.path.isfile(usual) else Path(os.devnull))  # noqa: PTH113 - never raises
    complaint = ""
    if ssh := shutil.which("ssh"):
        try:
            # Left to itself, it reads the system's file too.
            return _ask_ssh(ssh, target, file if config or home() != account_home() else None), ""
        except (_Refused, OSError, subprocess.TimeoutExpired) as error:
            complaint = " ".join(str(error).split())[:_LONGEST_COMPLAINT]
    try:
        settings = read_config(file, target)
    except (OSError, ValueError) as error:
        raise ViewerError(
            target.alias,
            _("The SSH configuration could not be read: {reason}").format(reason=complaint or error),
            _("Correct that line, or choose another configuration file."),
        ) from error
    warning = _("ssh does not accept its configuration, so it was read without ssh: {reason}")
    return settings, complaint and warning.format(reason=complaint)


def _ask_ssh(ssh: str, target: Target, file: Path | None) -> Settings:
    """`ssh -G` prints the settings, a keyword and its value a line, and connects to nothing."""
    flags = {"-F": str(file or ""), "-l": target.user, "-p": target.port, "-i": target.key_file}
    done = subprocess.run(
        [ssh, "-G", "-T", *(word for flag in flags.items() if flag[1] for word in flag), "--", target.alias],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SSH_SECONDS,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    values: dict[str, list[str]] = {}
    for line in done.stdout.splitlines():
        keyword, _space, value = line.decode(errors="surrogateescape").partition(" ")
        values.setdefault(keyword, []).extend(word_runs(value) if keyword.endswith("hostsfile") else [value])
    if done.returncode or "hostname" not in values:
        raise _Refused(done.stderr.decode(errors="replace") or done.returncode)
    # It has put the account's home folder in place of ~.
    known = values.setdefault("userknownhostsfile", [])
    inside = [Path(name) for name in known if Path(name).is_relative_to(account_home())]
    known += [str(home() / path.relative_to(account_home())) for path in inside]
    return Settings(target.alias, values)
