#!/usr/bin/env python3
"""Install the project as users do, from a wheel and from git, and try each installation.

The wheel is built from the files as they are, and git installs the last commit. Each gets a new virtual
environment. The commands are tried after Qt has been removed from it, as on a server.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from layout import COMMAND, CONSTRAINTS, ROOT, program_in, resource_files
from tools import continue_with_tools, new_environment, pip

_SOURCES = ("wheel", "git", "git-without-compiler")
_FIND_RESOURCES = "from viewer.support.resources import resource_path; print(resource_path().as_uri())"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "build", help="for tools and screenshots")
    parser.add_argument("--only", choices=_SOURCES)
    parser.add_argument("--latest", action="store_true", help="ignore constraints.txt, as users do")
    options = parser.parse_args()
    work = options.work.resolve()
    continue_with_tools(work)
    for source in [options.only] if options.only else _SOURCES:
        with tempfile.TemporaryDirectory() as temporary:
            print(f"Installing from {source}", flush=True)
            environment = _install(source, Path(temporary).resolve(), pinned=not options.latest)
            _check_resources(environment)
            _try(environment, work / "screenshots" / source, compiled=source != _SOURCES[-1])
    print("Every installation works.")


def _install(source: str, folder: Path, *, pinned: bool) -> Path:
    environment = folder / "venv"
    new_environment(environment)
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        pip(environment, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
        target = str(next(folder.glob("*.whl")))
    compiler = {"CC": "no-such-compiler"} if source == _SOURCES[-1] else {}
    pip(environment, "install", *(["--constraint", str(CONSTRAINTS)] if pinned else []), target, **compiler)
    return environment


def _check_resources(environment: Path) -> None:
    folder = next(environment.glob("**/site-packages/viewer/_resources"))
    used = subprocess.check_output(
        [program_in(environment, "python"), "-I", "-c", _FIND_RESOURCES], text=True
    )
    if used.strip() != folder.resolve().as_uri():
        sys.exit(f"The installation reads its resources from {used}")
    if missing := [str(file) for file in resource_files() if not (folder / file).is_file()]:
        sys.exit(f"These resources were not installed. Are they committed? {missing}")


def _try(environment: Path, screenshots: Path, *, compiled: bool) -> None:
    from trial import Trial

    command = program_in(environment, COMMAND)
    trial = Trial(command, command, environment.parent, compiled=compiled)
    trial.try_window(screenshots)
    print("Removing Qt", flush=True)
    pip(environment, "uninstall", "--yes", "PySide6-Essentials", "shiboken6", "pyqtgraph")
    trial.try_commands()


if __name__ == "__main__":
    main()
