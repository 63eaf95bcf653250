"""A host's settings as the options of asyncssh."""

import shlex
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import asyncssh

from viewer.remote.transport.ssh.hops import Hop
from viewer.remote.transport.ssh.login import is_locked
from viewer.remote.transport.ssh.settings import user_path
from viewer.support.scratch import scratch_path

# Its own reader of configurations takes these as they are, and skips the algorithms that it lacks.
_PASSED_ON = (
    "addressfamily",
    "bindaddress",
    "casignaturealgorithms",
    "ciphers",
    "hostkeyalias",
    "kexalgorithms",
    "macs",
    "pkcs11provider",
    "preferredauthentications",
    "serveralivecountmax",
)
_LOCALE = ("LANG", "LC_")
_SWITCHES = ("kbdinteractiveauthentication", "passwordauthentication", "pubkeyauthentication", "tcpkeepalive")


def options_for(hop: Hop, **own: Any) -> asyncssh.SSHClientConnectionOptions:
    settings = hop.settings
    lines = [f"{key} {shlex.quote(value)}" for key in _PASSED_ON if (value := settings.get(key))]
    lines += [f"{key} no" for key in _SWITCHES if not settings.is_on(key, default=True)]
    with scratch_path(Path(tempfile.gettempdir())) as config:
        config.write_text("\n".join(lines), errors="replace")
        return asyncssh.SSHClientConnectionOptions(
            config=[config],
            client_keys=[path for path in hop.key_files if _is_usable(path, path == hop.typed_key)],
            client_certs=settings.files("certificatefile", []),
            env=dict(pair.partition("=")[::2] for pair in settings.values.get("setenv", ())),
            # The server's programs are to answer in its own language, not in this machine's.
            send_env=[name for name in settings.values.get("sendenv", ()) if not name.startswith(_LOCALE)],
            **_agent(hop),
            **own,
        )


def _is_usable(path: Path, typed: bool) -> bool:
    """Like ssh, pass over a key that cannot be used. One that the user typed is worth the error."""
    if typed:
        return path.suffix != ".pub"
    with suppress(OSError, ValueError):
        # A key on a security device is left to the agent.
        return not asyncssh.read_private_key(path).get_algorithm().startswith("sk-")
    return is_locked(path)


def _agent(hop: Hop) -> dict[str, Any]:
    settings, options = hop.settings, dict[str, Any]()
    named = " ".join(settings.values.get("identityagent", ["SSH_AUTH_SOCK"]))
    if named.lower() == "none":
        options["agent_path"] = ""
    elif named != "SSH_AUTH_SOCK":
        is_variable = named.startswith("$") and "{" not in named
        options["agent_path"] = str(
            user_path(settings.expanded(f"${{{named[1:]}}}" if is_variable else named))
        )
    if settings.is_on("identitiesonly"):
        public = [key for path in hop.key_files if (key := _public_half(path))]
        options |= {"agent_identities": public} if public else {"agent_path": ""}
    return options


def _public_half(path: Path) -> asyncssh.SSHKey | None:
    """An IdentityFile may name the public half of a key that the agent holds."""
    for file in (path.with_name(path.name + ".pub"), path):
        with suppress(OSError, ValueError):
            return asyncssh.read_public_key(file)
    return None
