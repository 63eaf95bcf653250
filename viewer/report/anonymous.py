"""Removing host names, user names, paths and prompts, for a report that is posted in public.

`public_settings` cleans settings by what they are. Every other text is cleaned here, just before it is
written, so that no figure changes and no section can be forgotten.
"""

import getpass
import re
import socket
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from viewer.analysis.profile import Profile
from viewer.model.record import CaptureRecord
from viewer.report.public_settings import PATH, REMOVED, is_path, public_model
from viewer.support.notice import Notice

HOST, USER = "<host>", "<user>"

# Frames in these keep their place within the package; any other keeps only its file's name.
_PUBLIC_PACKAGES = sys.stdlib_module_names | {
    *("vllm", "vllm_ascend", "torch", "torch_npu", "torchair", "triton", "transformers", "tokenizers"),
    *("numpy", "zmq", "uvloop", "uvicorn", "fastapi", "starlette", "ray", "megatron", "mindspeed"),
}
# As a host or user these identify nobody, and as words a report needs them.
_COMMON_NAMES = {
    *("root", "admin", "user", "ubuntu", "localhost", "host", "server", "worker", "master", "main", "node"),
    *("vllm", "torch", "python", "ascend", "npu", "gpu", "cpu", "rank", "prefill", "decode", "model", "max"),
    *("test", "dev", "app", "api", "run", "runner", "work", "data", "engine", "trace", "profile", "path"),
    *("simulated", "demo", "idle", "step", "forward", "sample", "launch", "copy", "graph", "eager", "device"),
}
_FRAME_FOLDER = re.compile(r"(.*[/\\])[^/\\]*\(\d+\): ")
_HOME = re.compile(r"(?:^|[/\\])(?:home\d*|Users)[/\\]([^/\\]+)")
_HOST_IN_FILE_NAME = re.compile(r"([^/\\]+?)_\d+(?:_\d{14,}_ascend_pt|(?:\.async_llm)?\.\d+\.pt\.trace)")
_TAIL = r"""[^\s"'<>,;()“”，。]*"""
_PATH = re.compile(rf"(?:(?<![\w./<>)\]…])(?:~\w*|\.\.?)?/[^\s/<>\"']+/|\b[A-Za-z]:[\\/]|\\\\\w){_TAIL}")
_PLAIN_FOLDER = "/_/_"  # stands in for a known path, so that _PATH takes it together with what follows
_SYSTEM_FOLDERS = ("/sys/", "/usr/lib/", "/v1/")
_KEPT_FILE = re.compile(r"[/\\]([\w.-]+\.(?:py|csv|json|db|so))$")
_PRIVATE_TEXT = (
    (re.compile(rf"\b[a-z][a-z0-9+]*://{_TAIL}"), HOST),
    (re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"), USER),
    (re.compile(r"(?<![\w:])(?=[0-9a-f:]*\d)(?:[0-9a-f]{1,4}::?){3,7}[0-9a-f]{1,4}(?![\w:])"), HOST),
    (re.compile(r"(?i)(?<=prompt[=:])(?! ?\d).+"), REMOVED),
)
_IPV4 = re.compile(r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)")


class Anonymiser:
    """Learns the names in some captures, then takes them and anything like them out of text."""

    def __init__(
        self,
        profiles: Iterable[Profile],
        notices: Iterable[Notice] = (),
        results: Iterable[CaptureRecord] = (),
    ) -> None:
        self._words: dict[str, str] = {}
        self._paths: dict[str, str] = {}
        self._frame_folders: set[str] = set()
        self._versions: set[str] = set()
        self._learn_word(socket.gethostname(), HOST)
        with suppress(OSError, KeyError, ImportError):
            self._learn_word(getpass.getuser(), USER)
        for profile in profiles:
            self._learn_profile(profile)
        self._learn_notices(notices)
        for record in results:
            self._learn_record(record)
        self._word_pattern = _any_of(self._words, r"(?<![A-Za-z0-9])(?i:{})(?![A-Za-z0-9])")
        self._path_pattern = _any_of(self._paths, r"(?<![A-Za-z0-9_/])(?:{})")
        self._frame_pattern = _any_of(self._frame_folders, r"(?<![A-Za-z0-9_/])(?:{})(?=[^/\\]*[(:]\d)")

    def text(self, text: str) -> str:
        text = self._frame_pattern.sub(lambda match: _public_part(match[0]), text)
        text = self._path_pattern.sub(lambda match: self._paths[match[0]], text)
        for pattern, replacement in _PRIVATE_TEXT:
            text = pattern.sub(replacement, text)
        text = _PATH.sub(lambda match: _without_folders(match[0]), text)
        text = _IPV4.sub(lambda match: match[0] if match[0] in self._versions else HOST, text)
        return self._word_pattern.sub(lambda match: self._words.get(match[0].lower(), REMOVED), text)

    def _learn_notices(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            for value in notice.values.values():
                self._learn_path(str(value))

    def _learn_profile(self, profile: Profile) -> None:
        rank = profile.rank
        self._learn_word(rank.info.host, HOST)
        self._learn_path(rank.source)
        self._learn_settings(rank.info.environment)
        self._versions.update(rank.info.versions.values())
        self._learn_notices(profile.notices)
        for folder in {match[1] for name in rank.slices.names if (match := _FRAME_FOLDER.match(name))}:
            self._learn_names_in(folder)
            self._frame_folders.add(folder)
        if profile.record:
            self._learn_record(profile.record)

    def _learn_record(self, record: CaptureRecord) -> None:
        for output in record.outputs:
            self._learn_names_in(output)
        for server in (record.server, *record.other_servers):
            for address in (server.url, server.ssh_host or ""):
                with suppress(ValueError):
                    parts = urlsplit(address if "://" in address else f"//{address}")
                    self._learn_word(parts.hostname, HOST)
                    self._learn_word(parts.username, USER)
            self._learn_path(server.profile_dir or "")
            if server.model and is_path(server.model):
                self._learn_names_in(server.model)
                self._paths[server.model] = public_model(server.model)
            self._learn_settings({**server.environment, **(server.flags or {})})
            self._versions.update(server.versions.values())

    def _learn_settings(self, settings: dict[str, str]) -> None:
        for name, value in settings.items():
            self._learn_names_in(value)
            if re.search(r"(?i)(host(name)?|addr(ess)?|user(name)?)$", name):
                self._learn_word(value, USER if "user" in name.lower() else HOST)

    def _learn_path(self, path: str) -> None:
        """Folders may have spaces, which no pattern can tell from the sentence around them."""
        self._learn_names_in(path)
        if is_path(path):
            cuts = [match.start() for match in re.finditer(r"[/\\]", path)]
            self._paths |= {path[:cut]: _PLAIN_FOLDER for cut in cuts[2:]}
            file = _KEPT_FILE.search(path)
            self._paths[path] = _PLAIN_FOLDER + (f"/{file[1]}" if file else "")

    def _learn_names_in(self, path: str) -> None:
        for user in _HOME.findall(path):
            self._learn_word(user, USER)
        for host in _HOST_IN_FILE_NAME.findall(path):
            if not re.search(r"rank\d+$", host):
                self._learn_word(host, HOST)

    def _learn_word(self, word: str | None, replacement: str) -> None:
        for part in {word.lower(), word.lower().split(".")[0]} if word else ():
            if (len(part) > 2 or not part.isascii()) and part not in _COMMON_NAMES and not part.isdigit():
                self._words.setdefault(part, replacement)


def _public_part(folder: str) -> str:
    parts = re.split(r"[/\\]", re.split(r"(?:site|dist)-packages[/\\]|lib[/\\]python[\d.]+[/\\]", folder)[-1])
    if parts[0] in _PUBLIC_PACKAGES - {"code", "profile", "test", "site", "trace"}:
        return "/".join(parts)
    checkouts = [index for index, part in enumerate(parts) if part in ("vllm", "vllm_ascend")]
    return "/".join(parts[checkouts[-1] :]) if checkouts else ""


def _without_folders(path: str) -> str:
    stem = path.rstrip(".:")
    if stem.startswith(_SYSTEM_FOLDERS):
        return path
    file = _KEPT_FILE.search(stem)
    return (f"{PATH}/{file[1]}" if file else PATH) + path[len(stem) :]


def _any_of(texts: Iterable[str], frame: str) -> re.Pattern[str]:
    longest_first: Iterator[str] = map(re.escape, sorted(filter(None, texts), key=len, reverse=True))
    return re.compile(frame.format("|".join(longest_first) or "(?!)"))
