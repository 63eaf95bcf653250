"""Code that runs where the profile directory is.

`remote.transport.host` sends these modules' source to the server's own Python, so nothing is installed
there and no name ever passes through a shell. They use the standard library of Python 3.7 alone, and return
plain JSON values or bytes. Every call may be repeated, as it is after a dropped connection.
"""

from importlib.resources import files


def source_of(module: str) -> str:
    """A frozen build must ship this package's .py files as data."""
    return (files(__name__) / f"{module}.py").read_text(encoding="utf-8")
