"""The licence notices of everything in the standalone app, worked out from the files that went into it."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from contents import Entry
from layout import DISTRIBUTION, HERE, ROOT, TITLE

Notice = tuple[str, str]  # heading, text

_LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|notice")
_QT_DISTRIBUTIONS = {"pyside6_essentials", "shiboken6"}  # their wheels hold no licence text
_INTRODUCTION = f"""{TITLE} includes the following software, unmodified.
The source of each Python package is on the Python Package Index, under the name
and version given here."""
_KEPT_HERE = HERE / "licences"
# Microsoft's runtime is covered in the licence file of Python for Windows.
_WINDOWS_RUNTIME = re.compile(r"(?i)vcruntime|msvcp|ucrtbase|api-ms-win-")


class MissingNotice(Exception):
    """Something would be shipped without its licence."""


def write_notices(path: Path, binaries: Iterable[Entry], others: Iterable[Entry]) -> None:
    owners = _owners()
    libraries = {source for source in _sources(binaries) if not source.is_relative_to(ROOT / "viewer")}
    used = {owners[source] for source in libraries | _sources(others) if source in owners}
    used |= {"pyinstaller"}  # its loader starts the app
    notices = [
        _python_notice(),
        *_qt_notices(),
        *(_distribution_notice(name) for name in sorted(used - _QT_DISTRIBUTIONS - {_key(DISTRIBUTION)})),
        *_system_notices(source for source in libraries if source not in owners and not _is_pythons(source)),
    ]
    index = "\n".join(f"  {heading}" for heading, _text in notices)
    sections = "".join(
        f"\n\n{'=' * 79}\n{heading}\n{'=' * 79}\n\n{text.strip()}\n" for heading, text in notices
    )
    path.write_text(f"{_INTRODUCTION}\n\n{index}\n{sections}", encoding="utf-8")


def _distribution_notice(name: str) -> Notice:
    distribution = metadata.distribution(name)
    texts = [
        f"--- {'/'.join(file.parts[1:])} ---\n\n{_read(Path(file.locate()))}"
        for file in distribution.files or ()
        if file.parts[0].endswith(".dist-info") and _LICENCE_FILE.search("/".join(file.parts[1:]))
    ]
    if not texts:
        raise MissingNotice(f"The package {name} has no licence file.")
    return f"{distribution.name} {distribution.version}", "\n\n".join(texts)


def _owners() -> dict[Path, str]:
    return {
        Path(file.locate()).resolve(): key
        for distribution in metadata.distributions()
        for key in [_key(distribution.name)]
        for file in distribution.files or ()
    }


def _key(name: str) -> str:
    return name.lower().replace("-", "_")


def _sources(entries: Iterable[Entry]) -> set[Path]:
    return {Path(source).resolve() for _name, source, kind in entries if source and kind != "SYMLINK"}


def _is_pythons(library: Path) -> bool:
    if sys.platform == "linux":  # its prefix may be /usr, which holds everyone's libraries
        return library.name.startswith("libpython") or library.parent.name == "lib-dynload"
    return library.is_relative_to(Path(sys.base_prefix).resolve()) or bool(
        _WINDOWS_RUNTIME.match(library.name)
    )


def _python_notice() -> Notice:
    for folder in (sysconfig.get_path("stdlib"), sys.base_prefix):
        if (licence := Path(folder, "LICENSE.txt")).is_file():
            openssl = "Python uses OpenSSL, copyright The OpenSSL Project Authors, under Apache-2.0 (below)."
            return f"Python {platform.python_version()}", f"{_read(licence)}\n{openssl}"
    raise MissingNotice("This Python has no LICENSE.txt.")


def _qt_notices() -> Iterator[Notice]:
    version = metadata.version("PySide6-Essentials")
    series = ".".join(version.split(".")[:2])
    yield f"Qt, PySide6 and Shiboken6 {version}", _read(_KEPT_HERE / "Qt.in").format(series=series)
    for licence in sorted(_KEPT_HERE.glob("*.txt")):
        yield licence.stem, _read(licence)


def _system_notices(libraries: Iterable[Path]) -> Iterator[Notice]:
    names: dict[tuple[Path, ...], list[str]] = {}
    for library in sorted(libraries):
        files = tuple(file.resolve() for file in _licence_files(library) if file.is_file())
        if not files:
            raise MissingNotice(f"No licence was found for {library}.")
        names.setdefault(files, []).append(library.name)
    referred = set()
    for files, sharing in names.items():
        text = "\n\n".join(map(_read, files))
        referred |= {Path(name) for name in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text)}
        yield ", ".join(sharing), text
    yield from ((str(file), _read(file)) for file in sorted(referred) if file.is_file())


def _licence_files(library: Path) -> list[Path]:
    if shutil.which("dpkg-query"):
        # Its database may list the file under /lib or under /usr/lib.
        found = _output("dpkg-query", "--search", f"*/{library.parent.name}/{library.name}")
        return [Path("/usr/share/doc", line.split(":")[0], "copyright") for line in found[:1]]
    if shutil.which("rpm"):
        return [Path(line) for line in _output("rpm", "--query", "--licensefiles", "--file", str(library))]
    # Homebrew keeps them beside lib/.
    return [file for file in sorted(library.parent.parent.iterdir()) if _LICENCE_FILE.match(file.name)]


def _output(*command: str) -> list[str]:
    with suppress(subprocess.CalledProcessError):
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).splitlines()
    return []


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
