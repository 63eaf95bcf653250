#!/usr/bin/env python3
"""Set up a checkout and run something in it. Needs only Python 3.11 or later.

python3 packaging/bootstrap.py demo [OPTIONS]     open the simulated capture
python3 packaging/bootstrap.py test [OPTIONS]     run the tests; options go to pytest
"""

from __future__ import annotations

import ctypes.util
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)


@dataclass(frozen=True)
class Need:
    """Something from the system, and the packages that supply it under each package manager."""

    what: str
    is_met: Callable[[], object]
    apt: str
    dnf: str


def _libraries(*names: str) -> Callable[[], bool]:
    return lambda: all(ctypes.util.find_library(name) for name in names)


def _program(*names: str) -> Callable[[], bool]:
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    return lambda: any(shutil.which(name, path=path) for name in names)


def _font_for(language: str) -> Callable[[], object]:
    return lambda: shutil.which("fc-list") and subprocess.check_output(["fc-list", f":lang={language}"])


VENV_MODULE = Need("Python's venv", lambda: importlib.util.find_spec("ensurepip"), "python3-venv", "python3")
QT = (
    Need(
        "Qt's system libraries",
        _libraries(
            *("EGL", "GL", "glib-2.0", "dbus-1", "fontconfig", "X11-xcb", "xkbcommon-x11", "xcb-cursor"),
            *("xcb-icccm", "xcb-image", "xcb-keysyms", "xcb-randr", "xcb-render-util", "xcb-shape"),
        ),
        "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libx11-xcb1 libxkbcommon-x11-0 "
        "libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 "
        "libxcb-shape0 libxcb-xfixes0 libxcb-sync1",
        "mesa-libEGL mesa-libGL glib2 dbus-libs fontconfig libX11-xcb libxkbcommon-x11 xcb-util-cursor "
        "xcb-util-wm xcb-util-image xcb-util-keysyms xcb-util-renderutil",
    ),
    Need("a font", _font_for("en"), "fontconfig fonts-dejavu-core", "fontconfig dejavu-sans-fonts"),
)
COMPILER = Need("a C compiler", _program("cc", "gcc", "clang"), "gcc libc6-dev", "gcc libasan libubsan")
TEST_PEERS = (
    Need("a Chinese font", _font_for("zh-cn"), "fonts-noto-cjk", "google-noto-sans-cjk-ttc-fonts"),
    Need("an OpenSSH server", _program("sshd"), "openssh-server", "openssh-server"),
    Need("OpenSSH's client tools", _program("ssh-keygen"), "openssh-client", "openssh-clients"),
    Need("Chromium", _program("chromium", "chromium-browser", "google-chrome"), "chromium", "chromium"),
)


def install_system_packages(needs: tuple[Need, ...]) -> bool:
    """Install what is missing, or say exactly how to. Windows and macOS need nothing for Qt."""
    missing = [need for need in needs if not need.is_met()] if sys.platform == "linux" else []
    if not missing:
        return True
    whats = ", ".join(need.what for need in missing)
    if shutil.which("apt-get"):
        packages = " ".join(need.apt for need in missing)
        lines = ["apt-get update -qq", f"apt-get install -y -qq --no-install-recommends {packages}"]
    else:
        lines = ["dnf install -y " + " ".join(need.dnf for need in missing)]
    print(f"Installing {whats}", flush=True)
    sudo = [] if os.geteuid() == 0 else ["sudo"] if sys.stdin.isatty() else ["sudo", "-n"]
    if all(_succeeds([*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *line.split()]) for line in lines):
        return True
    print(f"Could not install {whats}. As root, run this or your system's equivalent:", file=sys.stderr)
    print("    " + " && ".join(lines), file=sys.stderr)
    return False


def install_project(extras: str) -> None:
    """Make the virtual environment, and install into it when the requirements or the scanner have changed."""
    files = [ROOT / "pyproject.toml", ROOT / "constraints.txt", *sorted(ROOT.glob("viewer/**/*.[ch]"))]
    wanted = hashlib.sha256(b"".join([bytes(ROOT), *(file.read_bytes() for file in files)])).hexdigest()
    stamp = VENV / f"installed{extras}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    if not PYTHON.exists():
        if not install_system_packages((VENV_MODULE,)):
            sys.exit(1)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    print("Installing Python packages into .venv (a few minutes, the first time only)", flush=True)
    pip = [str(PYTHON), "-m", "pip", "install", "-q", "--no-compile"]
    if not _succeeds([*pip, "-c", "constraints.txt", "-e", f".{extras}"]):
        sys.exit(
            "pip failed; its message is above. Check the network or your package index, and run this again."
        )
    # pip would compile on one core, and the packages' own tests too.
    _succeeds([str(PYTHON), "-m", "compileall", "-qq", "-j0", "-x", r"site-packages.*\Wtests\W", str(VENV)])
    stamp.write_text(wanted)


def compile_source() -> None:
    """Containers often forbid Python to keep bytecode, and each start would then compile the source anew."""
    _succeeds([str(PYTHON), "-m", "compileall", "-q", "viewer"])


def _succeeds(command: list[str]) -> bool:
    try:
        return subprocess.run(command, cwd=ROOT, check=False).returncode == 0
    except OSError:
        return False


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"Python 3.11 or later is needed; this is {sys.version.split()[0]}.")
    action, *options = arguments or [""]
    if action == "demo":
        install_project("")
        compile_source()
        if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            install_system_packages(QT)
        return subprocess.call([str(PYTHON), "-m", "viewer", "--demo", *options])
    if action == "test":
        install_system_packages((COMPILER,))
        install_system_packages((VENV_MODULE,))
        with ThreadPoolExecutor(1) as thread:  # pip and the system's package manager each take a minute
            installing = thread.submit(install_project, "[dev]")
            # Tests that lack a peer skip with a reason.
            has_qt = install_system_packages(QT + TEST_PEERS) or install_system_packages(QT)
        installing.result()
        compile_source()
        if not has_qt:
            return 1
        workers = str(min(os.cpu_count() or 1, 4))
        pytest = [str(PYTHON), "-m", "pytest", "-q", "-n", workers, "--dist", "worksteal"]
        return subprocess.call([*pytest, *options], cwd=ROOT)
    print(__doc__, file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
