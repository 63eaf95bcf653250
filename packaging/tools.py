"""The virtual environment that the packaging scripts run in, so that they need only Python to start."""

import os
import subprocess
import sys
import venv
from pathlib import Path

from layout import CONSTRAINTS, ROOT, program_in


def new_environment(folder: Path) -> None:
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")


def pip(environment: Path, *arguments: str | Path, **variables: str) -> None:
    options = ["-m", "pip", "--quiet", "--disable-pip-version-check"]
    if subprocess.call(
        [program_in(environment, "python"), *options, *arguments], cwd=environment, env=os.environ | variables
    ):
        sys.exit("pip failed; its message is above.")


def continue_with_tools(work: Path) -> None:
    """Run this script again in `work`/venv, where nothing else that is installed can leak in."""
    environment = work / "venv"
    if Path(sys.prefix).resolve() == environment:
        return
    python, stamp = program_in(environment, "python"), environment / "installed"
    if not python.exists():
        new_environment(environment)
    wanted = bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()
    wanted += b"".join(file.read_bytes() for file in sorted(ROOT.glob("viewer/**/*.[ch]")))
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print("Installing the build tools", flush=True)
        pip(environment, "install", "--constraint", CONSTRAINTS, "--editable", f"{ROOT}[package]")
        stamp.write_bytes(wanted)
    sys.exit(subprocess.call([python, *sys.argv]))
