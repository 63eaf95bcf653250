"""Decoded events to columns. This runs for every event of a trace, so each pass over them counts."""

import math
import zlib
from collections import defaultdict
from enum import IntEnum
from itertools import compress, count, islice
from typing import Any

import msgspec
import numpy as np

from viewer.model.arrays import NONE, Bools, Int32s, Int64s
from viewer.readers.trace.compiled import Scanned
from viewer.readers.trace.events import Event, Identifier, Links, decode_arguments, decode_events
from viewer.readers.trace.names import without_address
from viewer.readers.trace.origins import LONGEST_RUN
from viewer.readers.trace.table import FLOW_CATEGORIES, MEMORY_EVENT, EventTable, Series, Track
from viewer.readers.trace.times import NO_TIME, parse_durations, parse_times


class _Use(IntEnum):
    SPAN = 0
    LINKED_SPAN = 1
    EDGE = 2  # a begin or an end
    FLOW = 3
    COUNTER = 4
    INSTANT = 5
    LABEL = 6
    IGNORED = 7
    MALFORMED = 8


_USE_OF_PHASE = {
    **dict.fromkeys("bentSTpFPNODRcVv()=", _Use.IGNORED),
    **dict.fromkeys("BE", _Use.EDGE),
    **dict.fromkeys("sf", _Use.FLOW),
    **dict.fromkeys("iI", _Use.INSTANT),
    "X": _Use.LINKED_SPAN,
    "C": _Use.COUNTER,
    "M": _Use.LABEL,
}
_UNLINKED_CATEGORIES = frozenset({"python_function", "cpu_op", "user_annotation"})
_LABEL_KEYS = {"process_name": "name", "thread_name": "name", "process_labels": "labels"}
_MEMORY_SERIES = {"Total Allocated": "Allocated", "Total Reserved": "Reserved"}
_NO_LINKS = Links()
_NO_ID = 0xFFFFFFFF
# Launch ids pack fields into over 64 bits. Only a modulus with no bit pattern keeps them apart.
_ID_MODULUS = 0x6A09E667F3BCC909


class ColumnMaker:
    """Fills one table from runs of events."""

    def __init__(self, frontend: bool) -> None:
        self.table = EventTable()
        self._frontend = frontend
        # Events are numbered by their fields as written; each distinct value is then interpreted once.
        self._kinds: defaultdict[tuple[str, str | None, Identifier, Identifier], int]
        self._kinds = defaultdict(count().__next__)
        self._spellings: defaultdict[str | None, int] = defaultdict(count().__next__)
        self._use_of_kind: list[int] = []
        self._track_of_kind: list[int] = []
        self._name_of_spelling = np.empty(0, np.int32)

    def add(self, events: list[Event], origins: Int64s, text: bytes) -> None:
        """`text` is the JSON array that the events were decoded from."""
        kinds = self._kinds
        kind = np.fromiter([kinds[e.ph, e.cat, e.pid, e.tid] for e in events], np.int32, len(events))
        self._learn_kinds()
        use = np.array(self._use_of_kind, np.int8)[kind]
        track = np.array(self._track_of_kind, np.int32)[kind]

        timed = use <= _Use.INSTANT
        time = np.zeros(len(events), np.int64)
        time[timed] = parse_times([e.ts for e in _chosen(events, timed)])
        use[time == NO_TIME] = _Use.MALFORMED
        self.table.malformed += int(np.count_nonzero(use == _Use.MALFORMED))

        if (spans := use <= _Use.EDGE).any():
            self._add_spans(_chosen(events, spans), use[spans], track[spans], time[spans], origins[spans])
        if (flows := use == _Use.FLOW).any():
            keys = _flow_keys([e.id for e in _chosen(events, flows)])
            self.table.flows.append(track=track[flows], time=time[flows], key=keys, origin=origins[flows])
        if (rare := (use >= _Use.COUNTER) & (use <= _Use.LABEL)).any():
            arguments = compress(decode_arguments(text), rare.tobytes())
            self._add_rare(_chosen(events, rare), [_as_dict(a.args) for a in arguments], time[rare].tolist())

    def add_scanned(self, scanned: Scanned, origin: int, text: bytes) -> None:
        """The same for what the compiled scanner has read from `text`, which begins at `origin`."""
        kind = np.array([self._kinds[tuple(fields)] for fields in scanned.texts("kinds")], np.int32)
        self._learn_kinds()
        use, track = np.array(self._use_of_kind, np.int8)[kind], np.array(self._track_of_kind, np.int32)[kind]
        table, span_kind, flow_kind = self.table, scanned["span_kind"], scanned["flow_kind"]
        tied = scanned["tie_span"]
        durations = parse_durations(msgspec.json.decode(scanned.listed("tie", text)))
        scanned["span_end"][tied] = scanned["span_start"][tied] + durations

        linked = np.flatnonzero((use != _Use.SPAN)[span_kind])
        link = scanned["span_link"][linked]
        link[link == _NO_ID] = NONE
        task_types = table.task_types.of([*scanned.texts("task_types"), ""])
        table.links.append(
            span=table.spans.length + linked, link=link, task_type=task_types[scanned["span_type"][linked]]
        )
        table.spans.append(
            track=track[span_kind],
            start=scanned["span_start"],
            end=scanned["span_end"],
            name=table.names.of(map(without_address, scanned.texts("names")))[scanned["span_name"]],
            origin=origin + scanned["span_offset"] * LONGEST_RUN,
        )
        flows = np.flatnonzero((use == _Use.FLOW)[flow_kind])
        table.flows.append(
            track=track[flow_kind[flows]],
            time=scanned["flow_time"][flows],
            key=scanned["flow_key"][flows],
            origin=origin + scanned["flow_offset"][flows] * LONGEST_RUN,
        )
        self._add_scanned_samples(scanned, text)
        if others := decode_events(run := scanned.listed("other", text)):
            self.add(others, np.full(len(others), NONE), run)

    def _add_scanned_samples(self, scanned: Scanned, text: bytes) -> None:
        series = self.table.series.of(
            Series(
                self._frontend, _identifier(pid), name or "" if unit is None else f"{name or ''} {unit}", key
            )
            for name, pid, key, unit in scanned.texts("series")
        )
        value, unread = scanned["sample_value"], np.flatnonzero(scanned["sample_start"] != NONE)
        value[unread] = [*map(_number, msgspec.json.decode(scanned.listed("sample", text, unread)))]
        rows = np.flatnonzero(np.isfinite(value))
        self.table.samples.append(
            series=series[scanned["sample_series"][rows]],
            time=scanned["sample_time"][rows],
            value=value[rows],
        )

    def _learn_kinds(self) -> None:
        for phase, category, pid, tid in _newest(self._kinds, len(self._use_of_kind)):
            category = (category or "").lower()
            use = _USE_OF_PHASE.get(phase, _Use.MALFORMED)
            if use == _Use.LINKED_SPAN and category in _UNLINKED_CATEGORIES:
                use = _Use.SPAN
            elif use == _Use.FLOW and category not in FLOW_CATEGORIES:
                use = _Use.IGNORED
            track = Track(self._frontend, _identifier(pid), _identifier(tid), category, phase)
            self._use_of_kind.append(use)
            self._track_of_kind.append(self.table.tracks[track] if use <= _Use.FLOW else NONE)

    def _add_spans(self, events: list[Event], use: Any, track: Int32s, start: Int64s, origin: Int64s) -> None:
        duration = parse_durations([e.dur for e in events])
        duration[use == _Use.EDGE] = 0
        if not (sound := duration != NO_TIME).all():
            self.table.malformed += len(events) - int(np.count_nonzero(sound))
            events = _chosen(events, sound)
            use, track, start, origin, duration = (c[sound] for c in (use, track, start, origin, duration))
        if (linked := use != _Use.SPAN).any():
            self._add_links(_chosen(events, linked), self.table.spans.length + np.flatnonzero(linked))
        name = self._names(events)
        self.table.spans.append(track=track, start=start, end=start + duration, name=name, origin=origin)

    def _names(self, events: list[Event]) -> Int32s:
        spellings = self._spellings
        spelling = np.fromiter([spellings[e.name] for e in events], np.int32, len(events))
        if new := _newest(spellings, len(self._name_of_spelling)):
            names = self.table.names.of(without_address(name or "") for name in new)
            self._name_of_spelling = np.concatenate([self._name_of_spelling, names])
        return self._name_of_spelling[spelling]

    def _add_links(self, events: list[Event], rows: Int64s) -> None:
        links = [e.args or _NO_LINKS for e in events]
        ids = [
            a.connection_id
            if a.connection_id is not None
            else a.correlation_id
            if a.correlation_id is not None
            else a.correlation or NONE
            for a in links
        ]
        try:
            link = np.fromiter(ids, np.int64, len(ids))
        except (TypeError, ValueError, OverflowError):
            link = np.array([_link(value) for value in ids], np.int64)
        link[(link < 0) | (link == _NO_ID)] = NONE
        types = self.table.task_types
        task_type = [types[a.task_type if type(a.task_type) is str else ""] for a in links]
        self.table.links.append(span=rows, link=link, task_type=task_type)

    def _add_rare(self, events: list[Event], arguments: list[dict[str, Any]], times: list[int]) -> None:
        samples = []
        for event, args, time in zip(events, arguments, times, strict=True):
            pid, name = _identifier(event.pid), event.name or ""
            if event.ph == "M":
                if name in _LABEL_KEYS and isinstance(label := args.get(_LABEL_KEYS[name]), str):
                    tid = _identifier(event.tid) if name == "thread_name" else None
                    self.table.labels[self._frontend, pid, tid, name] = label.strip()
                continue
            for series, key, value in _samples(event.ph, name, args):
                if math.isfinite(number := _number(value)):
                    samples.append(
                        (self.table.series[Series(self._frontend, pid, series, key)], time, number)
                    )
        if samples:
            codes, sample_times, values = zip(*samples, strict=True)
            self.table.samples.append(series=codes, time=sample_times, value=values)


def _samples(phase: str, name: str, args: dict[str, Any]) -> list[tuple[str, str, Any]]:
    if phase == "C":
        label = f"{name} {args.pop('acc_id')}" if "acc_id" in args else name
        return [(label, key, value) for key, value in args.items()]
    if name != MEMORY_EVENT:
        return []
    place = "CPU" if args.get("Device Type") == 0 else f"Device {args.get('Device Id')}"
    return [(f"{series} ({place})", MEMORY_EVENT, args.get(key)) for key, series in _MEMORY_SERIES.items()]


def _chosen(events: list[Event], wanted: Bools) -> list[Event]:
    return events if wanted.all() else list(compress(events, wanted.tobytes()))


def _newest(codes: dict[Any, int], known: int) -> list[Any]:
    return list(islice(reversed(codes), len(codes) - known))[::-1]


def _identifier(value: Identifier) -> Identifier:
    """Exporters write a thread as 7 in one event and as "7" in the next."""
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 40 else value


def _flow_keys(ids: list[Any]) -> list[int]:
    try:
        return [int(value) % _ID_MODULUS for value in ids]
    except (TypeError, ValueError):
        numbers = map(_identifier, ids)
        return [n % _ID_MODULUS if isinstance(n, int) else _text_key(str(n).encode()) for n in numbers]


def _text_key(text: bytes) -> int:
    """The same in every process, which `hash` is not."""
    return zlib.crc32(text) << 31 ^ zlib.crc32(text[::-1])


def _link(value: Any) -> int:
    number = _identifier(value)
    return number if isinstance(number, int) and 0 <= number < 1 << 63 else NONE


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _as_dict(text: msgspec.Raw) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text) or {}
    except (msgspec.DecodeError, UnicodeError):
        return {}
