#!/usr/bin/env python3
"""Build the standalone app for this system, then launch it to see that it works.

Needs only Python 3.11 or later: the build tools go into a virtual environment of their own.
"""

import argparse
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from layout import COMMAND, DISTRIBUTION, HERE, NOTICES, ROOT, app_in, programs_of, resource_files
from tools import continue_with_tools

LIMIT_MB = 150
_UNWANTED = ("torch", "torch_npu", "*WebEngine*", "*Qt*Quick*", "*Qt*Qml*", "*arrow_flight*")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "build", help="for tools and intermediate files")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="for the app and its archive")
    parser.add_argument("--no-launch", action="store_true", help="only build")
    options = parser.parse_args()
    work, output = options.work.resolve(), options.output.resolve()
    continue_with_tools(work)
    app = _freeze(work, output)
    _check_contents(app)
    archive = _pack(app)
    megabytes = archive.stat().st_size / 1e6
    print(f"{archive}: {megabytes:.1f} MB", flush=True)
    if megabytes > LIMIT_MB:
        sys.exit(f"That is over the limit of {LIMIT_MB} MB.")
    if not options.no_launch:
        _launch(archive, output / "screenshots")


def _freeze(work: Path, output: Path) -> Path:
    print("Freezing", flush=True)
    places = ["--workpath", str(work), "--distpath", str(output)]
    options = ["--noconfirm", "--clean", "--log-level", "WARN", *places]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, HERE / "app.spec"], check=True)
    app = app_in(output)
    if sys.platform != "darwin":  # a bundle is signed, and keeps its notices in Contents/Resources
        (app / "_internal" / NOTICES).replace(app / NOTICES)
    if sys.platform == "linux":
        shutil.copytree(HERE / "linux", app, dirs_exist_ok=True)
        shutil.copy(ROOT / "resources/icons/app.svg", app / f"{COMMAND}.svg")
    return app


def _check_contents(app: Path) -> None:
    """For what a launch would not show."""
    wanted = [NOTICES, "qtbase_zh_CN.qm", "keyring-*.dist-info/entry_points.txt", "certifi/cacert.pem"]
    data = app / ("Contents/Resources" if sys.platform == "darwin" else "_internal")
    missing = [pattern for pattern in wanted if not any(app.rglob(pattern))]
    missing += [str(file) for file in resource_files() if not (data / "viewer/_resources" / file).is_file()]
    unwanted = [str(path) for pattern in _UNWANTED for path in app.rglob(pattern)]
    if missing or unwanted:
        sys.exit(f"Missing from the app: {missing}. Not wanted in it: {unwanted}.")


def _pack(app: Path) -> Path:
    from viewer import __version__

    print("Packing", flush=True)
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    stem = app.parent / f"{DISTRIBUTION}-{__version__}-{system}-{platform.machine().lower()}"
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(stem), "zip", app.parent, app.name))
    # The app relies on symbolic links, which tar keeps.
    archive = Path(f"{stem}.tar.gz")
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(app, app.name, filter=_without_owner)
    return archive


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def _launch(archive: Path, screenshots: Path) -> None:
    """What is tried is what users get: the archive, unpacked somewhere else."""
    from trial import Trial

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "应用 app")
        folder.mkdir()
        if sys.platform == "win32":
            shutil.unpack_archive(archive, folder)
        else:
            subprocess.run(["tar", "-xzf", archive, "-C", folder], check=True)
        trial = Trial(*programs_of(app_in(folder)), Path(temporary))
        trial.try_window(screenshots)
        trial.try_commands()
    print(f"The app works. Its screenshots are in {screenshots}")


if __name__ == "__main__":
    main()
