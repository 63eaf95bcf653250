"""Importing parts of the window late, without a stall and without a crash.

Only the UI thread may define a Qt class. Under Python 3.11, PySide keeps its classes in a table that painting
reads without a lock. So a worker imports the libraries, and the UI thread our widgets, a few at a time.
"""

import dis
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec

_OWN_WIDGETS = "viewer.ui"
_QT_LIBRARIES = ("PySide6", "shiboken6", "pyqtgraph")
_TURN_S = 0.015


def import_libraries(modules: Iterable[str]) -> list[str]:
    """Import all that the modules need apart from Qt. Returns what is left, each after those it needs."""
    left: list[str] = []
    seen: set[str] = set()

    def visit(name: str, members: Sequence[str]) -> None:
        if not name.startswith((_OWN_WIDGETS, *_QT_LIBRARIES)):
            __import__(name, fromlist=members)
        elif name not in sys.modules and name not in seen:
            seen.add(name)
            if name.startswith(_OWN_WIDGETS):
                for statement in _import_statements(name):
                    visit(*statement)
            left.append(name)

    for module in modules:
        visit(module, ())
    return left


def import_some(modules: list[str]) -> None:
    """On the UI thread: take modules off the front of the list for one turn of the event loop."""
    deadline = time.perf_counter() + _TURN_S
    while modules and time.perf_counter() < deadline:
        import_module(modules.pop(0))


def _import_statements(module: str) -> Iterator[tuple[str, Sequence[str]]]:
    """Read from the bytecode, which the standalone app has too."""
    get_code = getattr(getattr(find_spec(module), "loader", None), "get_code", None)
    members: Sequence[str] = ()
    for instruction in dis.get_instructions(get_code(module)) if get_code else ():
        if instruction.opname == "LOAD_CONST":
            members = instruction.argval if isinstance(instruction.argval, tuple) else ()
        elif instruction.opname == "IMPORT_NAME":
            yield instruction.argval, members
        elif (instruction.opname, instruction.argval) == ("LOAD_NAME", "TYPE_CHECKING"):
            return
