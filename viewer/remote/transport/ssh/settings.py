"""What OpenSSH's configuration says about one host. The keywords and tokens are those of ssh_config(5)."""

import getpass
import hashlib
import os
import re
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

_TOKEN = re.compile(r"%(.)|\$\{(\w+)\}")
_TIME = re.compile(r"(\d+)([smhdw]?)")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


class Target(NamedTuple):
    """What the user typed, which comes before the configuration. Empty where nothing was."""

    alias: str
    user: str
    port: str
    key_file: str


@dataclass(frozen=True)
class Settings:
    alias: str
    values: dict[str, list[str]]  # by keyword in lower case

    def get(self, keyword: str, default: str = "") -> str:
        value = " ".join(self.values.get(keyword, ()))
        return default if value.lower() in ("", "none") else value

    def is_on(self, keyword: str, default: bool = False) -> bool:
        return self.get(keyword, "yes" if default else "no").lower() not in ("no", "false", "off")

    def seconds(self, keyword: str) -> int:
        """Of a time such as 90, 10s or 1m30s; 0 if there is none."""
        return sum(int(count) * _SECONDS[unit] for count, unit in _TIME.findall(self.get(keyword).lower()))

    @property
    def host(self) -> str:
        return self.get("hostname", self.alias)

    @property
    def port(self) -> int:
        return int(self.get("port", "22"))

    @property
    def user(self) -> str:
        return self.get("user") or local_user()

    def expanded(self, text: str, host: str = "") -> str:
        """With its tokens and variables filled in. `ssh -G` leaves most of them as they were written."""
        machine, host, jump = socket.gethostname(), host or self.host, self.get("proxyjump")
        tokens = {
            "%": "%",
            "C": hashlib.sha1(os.fsencode(f"{machine}{host}{self.port}{self.user}{jump}")).hexdigest(),
            "d": str(home()),
            "h": host,
            "i": str(os.getuid()) if sys.platform != "win32" else "",
            "j": jump,
            "k": self.get("hostkeyalias", self.alias).lower(),
            "L": machine.partition(".")[0],
            "l": machine,
            "n": self.alias,
            "p": str(self.port),
            "r": self.user,
            "u": local_user(),
        }
        return _TOKEN.sub(
            lambda one: tokens.get(one[1], one[0]) if one[1] else os.getenv(one[2], one[0]), text
        )

    def files(self, keyword: str, default: list[str]) -> list[Path]:
        """Those that exist. A Windows path may be written with either slash, on any system."""
        found = []
        for name in map(self.expanded, self.values.get(keyword, default)):
            spellings = (name, name.replace("\\", "/"))
            found += [path for one in spellings if _is_file(path := user_path(one))][:1]
        return list(dict.fromkeys(found))


def word_runs(line: str) -> list[str]:
    """`ssh -G` joins a list of files with spaces, so any run of words may be one file's name."""
    words = line.split(" ")
    return [" ".join(words[start:end]) for start, end in combinations(range(len(words) + 1), 2)]


def user_path(name: str) -> Path:
    if name.startswith(("~/", "~\\")):
        return home() / name[2:]
    name = name.replace("__PROGRAMDATA__", os.getenv("PROGRAMDATA", ""))  # as Windows' ssh prints it
    return Path(os.path.expanduser(name))  # noqa: PTH111 - this one never raises


def home() -> Path:
    """OpenSSH goes by the account's home folder. One that HOME names is preferred if it has a .ssh."""
    named = Path(os.path.expanduser("~"))  # noqa: PTH111
    return named if os.path.isdir(named / ".ssh") else account_home()  # noqa: PTH112


def account_home() -> Path:
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):
            return Path(pwd.getpwuid(os.getuid()).pw_dir)
    return Path(os.path.expanduser("~"))  # noqa: PTH111


def local_user() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return ""


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - this one never raises
