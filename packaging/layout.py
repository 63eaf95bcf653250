"""Names and places that the packaging scripts share."""

import os
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
CONSTRAINTS = ROOT / "constraints.txt"

DISTRIBUTION = "ascend-trace-viewer"
COMMAND = "ascend-viewer"
TITLE = "Ascend Trace Viewer"
NOTICES = "THIRD-PARTY-NOTICES.txt"


def program_in(environment: Path, name: str) -> Path:
    """A program of a virtual environment."""
    return environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


def app_in(folder: Path) -> Path:
    return folder / (f"{TITLE}.app" if sys.platform == "darwin" else DISTRIBUTION)


def programs_of(app: Path) -> tuple[Path, Path]:
    """The one for terminals and the one for the desktop, which differ only on Windows."""
    if sys.platform == "win32":
        return app / f"{COMMAND}.exe", app / f"{TITLE}.exe"
    program = app / "Contents/MacOS" / COMMAND if sys.platform == "darwin" else app / COMMAND
    return program, program


def resource_files() -> list[Path]:
    """Relative to `resources/`."""
    folder = ROOT / "resources"
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
