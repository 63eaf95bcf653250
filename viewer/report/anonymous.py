"""Removing host names, user names, paths and prompts, for a report that is posted in public.

Settings are cleaned by what they are. Every other text is cleaned last, just before it is written, so that
no figure changes and no section can be forgotten.
"""

import getpass
import json
import re
import socket
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

from viewer.analysis.profile import Profile
from viewer.model.record import CaptureRecord, ServerRecord
from viewer.support.i18n import ngettext

HOST, USER, PATH, REMOVED = "<host>", "<user>", "<path>", "<removed>"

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
}
_PRIVATE_SETTING = re.compile(
    r"host|addr|(?<![a-z])ip(?![a-z])|url|endpoint|user|name|dir(?![a-z])|path|file(?![a-z])|template|prompt"
    r"|(?<![a-z])key|secret|password|token$|origin|domain|module",
    re.IGNORECASE,
)
_PLAIN_VALUE = re.compile(r"[\w.,:+=\[\]-]*", re.ASCII)
_HARMLESS_VALUE = re.compile(r"\d*(\.\d+)?|true|false", re.IGNORECASE)
_FRAME_FOLDER = re.compile(r"(.*[/\\])[^/\\]*\(\d+\): ")
_HOME = re.compile(r"(?:^|[/\\])(?:home\d*|Users)[/\\]([^/\\]+)")
_HOST_IN_FILE_NAME = re.compile(r"([^/\\]+?)_\d+(?:_\d{14,}_ascend_pt|(?:\.async_llm)?\.\d+\.pt\.trace)")
_TAIL = r"""[^\s"'<>,;()“”，。]*"""
_PATH = re.compile(rf"(?:(?<![\w./<>)\]…])(?:~\w*|\.\.?)?/[^\s/<>\"']+/|\b[A-Za-z]:[\\/]|\\\\\w){_TAIL}")
_SYSTEM_FOLDERS = ("/sys/", "/usr/lib/", "/v1/")
_KEPT_FILE = re.compile(r"[/\\]([\w.-]+\.(?:py|csv|json|db|so))$")
_ADDRESSES = (
    (re.compile(rf"\b[a-z][a-z0-9+]*://{_TAIL}"), HOST),
    (re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"), USER),
    (re.compile(r"(?<![\w:])(?=[0-9a-f:]*\d)(?:[0-9a-f]{1,4}::?){3,7}[0-9a-f]{1,4}(?![\w:])"), HOST),
    (re.compile(r"(?i)(?<=prompt[=:])(?! ?\d).+"), REMOVED),
)
_IPV4 = re.compile(r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)")
_CLOCK_TIME = re.compile(r"\d\d(:\d\d)+")


class Anonymiser:
    """Learns the names in some captures, then takes them and anything like them out of text."""

    def __init__(self, profiles: Iterable[Profile], results: Iterable[CaptureRecord] = ()) -> None:
        self._words: dict[str, str] = {}
        self._phrases: dict[str, str] = {}
        self._versions: set[str] = set()
        self._learn_word(socket.gethostname(), HOST)
        with suppress(OSError, KeyError, ImportError):
            self._learn_word(getpass.getuser(), USER)
        for profile in profiles:
            self._learn_profile(profile)
        for record in results:
            self._learn_record(record)
        self._word_pattern = _any_of(self._words, r"(?<![A-Za-z0-9])(?i:{})(?![A-Za-z0-9])")
        self._phrase_pattern = _any_of(self._phrases, r"(?<![A-Za-z0-9_/])(?:{})")

    def text(self, text: str) -> str:
        text = self._phrase_pattern.sub(lambda match: self._phrases[match[0]], text)
        for pattern, replacement in _ADDRESSES:
            text = pattern.sub(lambda match, new=replacement: _unless_clock(match[0], new), text)  # type: ignore[misc]
        text = _PATH.sub(lambda match: _without_folders(match[0]), text)
        text = _IPV4.sub(lambda match: match[0] if match[0] in self._versions else HOST, text)
        return self._word_pattern.sub(lambda match: self._words.get(match[0].lower(), REMOVED), text)

    def _learn_profile(self, profile: Profile) -> None:
        rank = profile.rank
        self._learn_word(rank.info.host, HOST)
        self._learn_path(rank.source)
        self._learn_settings(rank.info.environment)
        self._versions.update(rank.info.versions.values())
        for notice in profile.notices:
            for value in notice.values.values():
                self._learn_path(str(value))
        for folder in {match[1] for name in rank.slices.names if (match := _FRAME_FOLDER.match(name))}:
            self._learn_names_in(folder)
            self._phrases[folder] = _public_part(folder)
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
            if server.model and _is_path(server.model):
                self._learn_names_in(server.model)
                self._phrases[server.model] = _model(server.model)
            self._learn_settings({**server.environment, **(server.flags or {})})
            self._versions.update(server.versions.values())

    def _learn_settings(self, settings: dict[str, str]) -> None:
        for name, value in settings.items():
            self._learn_names_in(value)
            if re.search(r"(?i)(host(name)?|addr(ess)?|user(name)?)$", name):
                self._learn_word(value, USER if "user" in name.lower() else HOST)

    def _learn_path(self, path: str) -> None:
        self._learn_names_in(path)
        if _is_path(path):
            # Folders may have spaces, which no pattern can tell from the sentence around them.
            for cut in [*(match.start() for match in re.finditer(r"[/\\]", path)), len(path)][2:]:
                self._phrases[path[:cut]] = "/_/" + (
                    path[:cut].rpartition("/")[2] if _KEPT_FILE.search(path[:cut]) else "_"
                )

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


def public_profile(profile: Profile) -> Profile:
    """With the settings and the record cleaned, which findings and remedies quote."""
    info = profile.rank.info
    info = replace(info, host=None, environment=_public_settings(info.environment))
    record = profile.record and _public_record(profile.record)
    return replace(profile, rank=replace(profile.rank, info=info, source=PATH), record=record)


def public_setting(name: str, value: str) -> str:
    """Numbers and single words stay, in JSON too, unless the name says that they identify something."""
    if _HARMLESS_VALUE.fullmatch(value):
        return value
    if name == "--model":
        return _model(value)
    if value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.dumps(_public_json(name, json.loads(value)), separators=(",", ":"))
    return value if _PLAIN_VALUE.fullmatch(value) and not _PRIVATE_SETTING.search(name) else REMOVED


def _public_json(name: str, value: object) -> object:
    if isinstance(value, dict):
        inherited = name if _PRIVATE_SETTING.search(name) else ""
        return {key: _public_json(inherited or key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_public_json(name, item) for item in value]
    return public_setting(name, value) if isinstance(value, str) else value


def _public_settings(settings: dict[str, str]) -> dict[str, str]:
    return {name: public_setting(name, value) for name, value in settings.items()}


def _public_record(record: CaptureRecord) -> CaptureRecord:
    # A server's error may quote the prompt that caused it.
    count = len(record.warnings)
    left_out = ngettext(
        "{count} warning from the capture run is left out, as it may quote the server.",
        "{count} warnings from the capture run are left out, as they may quote the server.",
        count,
    )
    return replace(
        record,
        label="",
        outputs=(),
        server=_public_server(record.server),
        other_servers=tuple(map(_public_server, record.other_servers)),
        requests=tuple(replace(request, error=request.error and REMOVED) for request in record.requests),
        warnings=(left_out.format(count=count),) if count else (),
    )


def _public_server(server: ServerRecord) -> ServerRecord:
    return ServerRecord(
        model=server.model and _model(server.model),
        versions=server.versions,
        flags=server.flags and _public_settings(server.flags),
        environment=_public_settings(server.environment),
    )


def _model(model: str) -> str:
    """A model's name tells much about a profile; the folder that it lies in tells nothing."""
    return re.split(r"[/\\]", model.rstrip("/\\"))[-1] if _is_path(model) else model


def _is_path(text: str) -> bool:
    return bool(re.match(r"[~.]*[/\\]|[A-Za-z]:[/\\]|[^\s/]+/[^/]+/", text))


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


def _unless_clock(text: str, replacement: str) -> str:
    return text if _CLOCK_TIME.fullmatch(text) else replacement


def _any_of(texts: Iterable[str], frame: str) -> re.Pattern[str]:
    longest_first: Iterator[str] = map(re.escape, sorted(filter(None, texts), key=len, reverse=True))
    return re.compile(frame.format("|".join(longest_first) or "(?!)"))
