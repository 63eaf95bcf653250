"""A blocking SSH connection over asyncssh."""

import warnings

with warnings.catch_warnings():
    # asyncssh names ciphers that cryptography has deprecated. The warnings would print on every command.
    warnings.simplefilter("ignore")
    import asyncssh  # noqa: F401
