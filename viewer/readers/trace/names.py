"""The names of slices."""

import re

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def without_address(name: str) -> str:
    """`<built-in method view of Tensor object at 0x7f...>` is one function, whichever the object."""
    return _ADDRESS.sub("", name) if " at 0x" in name else name
