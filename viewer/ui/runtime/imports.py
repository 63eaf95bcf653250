"""Importing parts of the window late, without a stall and without a crash.

Only the UI thread may define a Qt class. Under Python 3.11, PySide keeps its classes in a table that painting
reads without a lock. So a worker imports what is free of Qt, and the UI thread our widgets, a few at a time.
"""

import sys
import time
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from pkgutil import walk_packages

_TURN_S = 0.015


def import_libraries(packages: Iterable[str]) -> list[str]:
    """Import every module in these packages, apart from the window's own. Those are returned."""
    modules = [module for package in packages for module in _modules_in(package)]
    for module in modules:
        if not module.startswith("viewer.ui."):
            import_module(module)
    return [module for module in modules if module not in sys.modules]


def import_some(modules: list[str]) -> None:
    """On the UI thread: take modules off the front of the list for one turn of the event loop."""
    deadline = time.perf_counter() + _TURN_S
    while modules and time.perf_counter() < deadline:
        import_module(modules.pop(0))


def _modules_in(name: str) -> list[str]:
    spec = find_spec(name)
    folders = (spec and spec.submodule_search_locations) or []
    return [name, *(module.name for module in walk_packages(folders, f"{name}."))]
