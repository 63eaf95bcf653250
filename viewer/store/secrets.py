"""Passwords, passphrases and API keys: in this process's memory, and in the system keyring on request."""

from contextlib import suppress
from enum import StrEnum

import keyring

_SERVICE = "ascend-trace-viewer"
# The keyring library ranks backends that write plain files, or nothing, below this.
_SAFE_PRIORITY = 1

_in_memory: dict[str, str] = {}


class SecretKind(StrEnum):
    """The comments name each kind's subject."""

    API_KEY = "api-key"  # the server's base URL
    PASSWORD = "password"  # user@host:port
    PASSPHRASE = "passphrase"  # the key file
    CODE = "code"  # the server's own prompt, as for a one-time code; never kept


def keyring_available() -> bool:
    # Backends raise their own platforms' errors, which share no base class.
    with suppress(Exception):
        return bool(keyring.get_keyring().priority >= _SAFE_PRIORITY)
    return False


def get_secret(kind: SecretKind, subject: str) -> str | None:
    name = f"{kind}:{subject}"
    if name not in _in_memory and keyring_available():
        with suppress(Exception):
            return keyring.get_password(_SERVICE, name)
    return _in_memory.get(name)


def held_secret(kind: SecretKind, subject: str) -> str | None:
    """From memory alone: opening the keyring can put a prompt on the screen."""
    return _in_memory.get(f"{kind}:{subject}")


def set_secret(kind: SecretKind, subject: str, value: str, *, remember: bool = False) -> bool:
    """Keep a secret until the program ends. Returns whether it also went into the keyring."""
    name = f"{kind}:{subject}"
    _in_memory[name] = value
    if remember and keyring_available():
        with suppress(Exception):
            keyring.set_password(_SERVICE, name, value)
            return True
    return False


def forget_secret(kind: SecretKind, subject: str) -> None:
    name = f"{kind}:{subject}"
    _in_memory.pop(name, None)
    if keyring_available():
        with suppress(Exception):
            keyring.delete_password(_SERVICE, name)


def without_secrets(text: str) -> str:
    """Mask the secrets in use, which a server may echo in an error."""
    for value in list(_in_memory.values()):
        if len(value) >= 6:  # masking a shorter one would garble ordinary words
            text = text.replace(value, "***")
    return text
