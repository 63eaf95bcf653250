"""A walk over every field of a capture. Numbers pass, and each text goes through the rule of its field."""

import getpass
import re
import socket
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from functools import cache, partial
from itertools import compress
from pathlib import PurePath
from typing import Any, TypeVar
from urllib.parse import urlsplit

from viewer.analysis.compare.entrant import Entrant
from viewer.analysis.profile import Profile
from viewer.model.latency import STATISTICS
from viewer.model.rank import KERNEL_TEXT_COLUMNS, Rank, RankInfo
from viewer.model.record import CaptureRecord, ServerRecord
from viewer.model.rows import Rows
from viewer.model.slices import Lane, LaneKind
from viewer.model.sweep import LATENCIES, LevelCapture, Sweep
from viewer.model.texts import Texts
from viewer.present.sheet import Sheet
from viewer.report.anonymous.names import TraceNames
from viewer.report.anonymous.removals import Removals, Removed
from viewer.report.anonymous.settings import public_model, public_npu_smi, public_settings, public_versions
from viewer.report.anonymous.words import has_public_words
from viewer.support.i18n import _, ngettext
from viewer.support.notice import Notice

T = TypeVar("T")
Rule = Callable[[str], str]

# What the app itself writes into a record's fields: kinds of load, sources of figures, engines and dates.
_OWN_TEXT = re.compile(
    rf"text|image|audio|bodies|command|timer|manual|load|metrics|{'|'.join([*STATISTICS, *LATENCIES])}"
    r"|\d{1,3}(?::\d{1,3})?|\d{4}-\d\d-\d\dT[\d:.]{5,15}(?:Z|[+-]\d\d:\d\d)?"
)
_HOME = re.compile(r"(?:^|[/\\])(?:home\d*|Users)[/\\]([^/\\]+)")
_DEVICE_LANES = (LaneKind.DEVICE, LaneKind.COMMUNICATION, LaneKind.COMMUNICATION_PLANE)


class Anonymiser:
    """One serves a whole report, so that a name has the same stand-in on every rank and on both sides."""

    def __init__(self, profiles: Iterable[Profile]) -> None:
        self.removals = removals = Removals()
        self._names = TraceNames(removals, set(_identities(profiles)))
        self._name, self._kernel = cache(self._names.name), cache(self._names.kernel)
        self._records: dict[int, CaptureRecord] = {}
        host, path = partial(removals.stand_in, Removed.HOST), partial(removals.stand_in, Removed.PATH)
        settings = partial(public_settings, removals=removals)
        versions = partial(public_versions, removals=removals)
        self._rules: dict[type, dict[str, Callable[[Any], Any]]] = {
            Profile: {
                "label": lambda label: "",
                "record": self.record,
                "chip": _as_it_is,
                "step_evidence": _as_it_is,
                "capture_paths": lambda paths: (),
            },
            Rank: {"source": path, "counters": lambda counters: self._walk(counters, self._counter)},
            RankInfo: {
                "format": _as_it_is,
                "device_kind": _as_it_is,
                "level": self._level,
                "host": host,
                "versions": versions,
                "environment": settings,
            },
            Lane: {"name": self._names.lane},
            CaptureRecord: {"outputs": lambda outputs: (), "warnings": self._warnings},
            Sweep: {"label": lambda label: _("Load sweep"), "warnings": self._warnings},
            LevelCapture: {"folder": path, "finding": self._name},
            ServerRecord: {
                "url": host,
                "ssh_host": host,
                "model": partial(public_model, removals=removals),
                "profile_dir": path,
                "versions": versions,
                "flags": settings,
                "environment": settings,
                "npu_smi": public_npu_smi,
            },
        }

    def profile(self, profile: Profile) -> Profile:
        kernels = set(_kernel_texts(profile.rank))
        return self._walk(profile, lambda text: self._kernel(text) if text in kernels else self._name(text))

    def record(self, record: CaptureRecord) -> CaptureRecord:
        if id(record) not in self._records:  # the ranks share one
            self._records[id(record)] = self._walk(record, self._own_text)
        return self._records[id(record)]

    def sweep(self, sweep: Sweep) -> Sweep:
        return self._walk(sweep, self._own_text)

    def entrant(self, entrant: Entrant) -> Entrant:
        """Its figures are numbers under our own keys."""
        set_up = replace(self._walk(entrant.set_up, self._own_text), device=entrant.set_up.device)
        sweep, notices = entrant.sweep and self.sweep(entrant.sweep), tuple(self.notices(entrant.notices))
        label = _("Load sweep") if sweep else _("Capture")
        return replace(entrant, label=label, set_up=set_up, sweep=sweep, notices=notices)

    def markers(self, sheet: Sheet) -> Sheet:
        """Their places stay. What is missing may name a file."""
        rows = self._table(sheet.rows, partial(self.removals.stand_in, Removed.MARKER))
        return replace(sheet, rows=rows, missing=None)

    def notices(self, notices: Sequence[Notice]) -> list[Notice]:
        return self._walk(list(notices), self._own_text)

    def _walk(self, value: T, rule: Rule) -> T:
        """`rule` is for texts in fields that have none of their own."""
        public: Any = value
        if isinstance(value, str) and not isinstance(value, Enum):
            public = rule(value)
        elif isinstance(value, PurePath):
            public = type(value)(self.removals.stand_in(Removed.PATH, str(value)))
        elif isinstance(value, Notice):
            public = Notice(
                value.template, **{k: self._walk(v, self._names.quoted) for k, v in value.values.items()}
            )
        elif isinstance(value, Rows):
            public = self._table(value, rule)
        elif is_dataclass(value) and not isinstance(value, type):
            rules, walk = self._rules.get(type(value), {}), partial(self._walk, rule=rule)
            present = {
                field.name: item
                for field in fields(value)
                if (item := getattr(value, field.name)) is not None
            }
            public = replace(value, **{name: rules.get(name, walk)(item) for name, item in present.items()})
        elif isinstance(value, dict):
            public = {self._walk(key, rule): self._walk(item, rule) for key, item in value.items()}
        elif isinstance(value, list | tuple | set | frozenset):
            items = [self._walk(item, rule) for item in value]
            public = getattr(value, "_make", type(value))(items)  # a named tuple has `_make`
        return public  # type: ignore[no-any-return]

    def _table(self, table: Rows, rule: Rule) -> Rows:
        # Two texts can become one, as frames in two copies of a package do.
        coded = {
            key: Texts.picked(map(rule, texts.names), texts.codes) for key, texts in table.coded_texts.items()
        }
        plain = [key for key in table if key not in coded and table[key].dtype == object]
        return table.assign(**coded, **{key: self._walk(table[key].tolist(), rule) for key in plain})

    def _own_text(self, text: str) -> str:
        return text if _OWN_TEXT.fullmatch(text) else self.removals.stand_in(Removed.TEXT, text)

    def _level(self, level: str) -> str:
        return level if re.fullmatch(r"Level(?:\d|_none)", level) else self._name(level)

    def _counter(self, text: str) -> str:
        """No report shows counters, but the analysis finds memory and the clock by their names."""
        return text if has_public_words(text) else "?"

    def _warnings(self, warnings: tuple[str, ...]) -> tuple[str, ...]:
        for warning in warnings:
            self.removals.stand_in(Removed.TEXT, warning)
        left_out = ngettext(
            "{count} warning from the capture run is left out, as it may quote the server.",
            "{count} warnings from the capture run are left out, as they may quote the server.",
            len(warnings),
        )
        return (left_out.format(count=len(warnings)),) if warnings else ()


def _as_it_is(key: str) -> str:
    """For a field that holds a key of one of our own tables, by which the analysis looks things up."""
    return key


def _kernel_texts(rank: Rank) -> Iterator[str]:
    yield from compress(rank.slices.names, rank.slices.names_where(bool, *_DEVICE_LANES))
    for table in (rank.kernels, rank.operator_totals):
        for key in KERNEL_TEXT_COLUMNS:
            yield from table.texts(key).distinct() if table is not None and key in table else ()


def _identities(profiles: Iterable[Profile]) -> Iterator[str]:
    hosts = [socket.gethostname()]
    with suppress(OSError, KeyError, ImportError):
        yield getpass.getuser()
    for profile in profiles:
        record = profile.record
        servers = (record.server, *record.other_servers) if record else ()
        hosts.append(profile.rank.info.host or "")
        for path in (
            profile.rank.source,
            *(text for each in servers for text in (each.model, each.profile_dir)),
        ):
            yield from _HOME.findall(path or "")
        for address in (text for each in servers for text in (each.url, each.ssh_host) if text):
            with suppress(ValueError):
                parts = urlsplit(address if "://" in address else f"//{address}")
                hosts.append(parts.hostname or "")
                yield parts.username or ""
    yield from (host if host[:1].isdigit() else host.split(".")[0] for host in hosts)
