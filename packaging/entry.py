"""Where the standalone app starts. It undoes what freezing changes, then runs the ordinary command."""

import ctypes
import os
import sys

from viewer.cli.main import main

_ERROR_ICON = 0x10


def _keep_our_libraries_from_other_programs() -> None:
    """The user's load command, docker and the browser must not load the libraries bundled here."""
    # The loader has read the variable by now, and a worker that starts afresh sets it again for itself.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original


def _run_without_console() -> None:
    """A windowed program on Windows has no standard streams, so its last words go into a message box."""
    with open(os.devnull, "w", encoding="utf-8") as nowhere:  # noqa: PTH123 (not a path on Windows)
        sys.stdout, sys.stderr = sys.stdout or nowhere, nowhere
        try:
            main()
        except SystemExit as ending:
            if sys.platform == "win32" and isinstance(ending.code, str):
                ctypes.windll.user32.MessageBoxW(None, ending.code, "Ascend Trace Viewer", _ERROR_ICON)
                sys.exit(1)
            raise


if __name__ == "__main__":
    if sys.platform == "linux":
        _keep_our_libraries_from_other_programs()
        os.environ.pop("QT_PLUGIN_PATH", None)  # another Qt's plugins would crash ours
    if sys.stderr is None:
        _run_without_console()
    else:
        main()
