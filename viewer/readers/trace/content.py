"""A trace's events, arranged into the model."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from viewer.model.arrays import NONE, Bools, Int32s
from viewer.model.rank import Counter
from viewer.model.slices import LaneKind, Slices, build_slices
from viewer.model.tasks import QueueLinks, Tasks
from viewer.model.texts import Texts
from viewer.readers.trace.cleaning import is_tame, pair_edges, plausible_times
from viewer.readers.trace.counters import build_counters
from viewer.readers.trace.lanes import LanePlan, Processes, plan_lanes
from viewer.readers.trace.links import Linked, Linker
from viewer.readers.trace.stream import FileFacts, read_file
from viewer.readers.trace.table import EventTable
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.memory import give_back_memory
from viewer.support.notice import Notice
from viewer.support.progress import Progress

_READING_SHARE = 0.85

_CUT_SHORT = N_("{file} is cut short. It is shown up to the cut, so totals and links may be incomplete.")
_CORRUPT = N_("The compression of {file} is damaged, so what was read from it may be wrong or incomplete.")
_FRONTEND_UNREAD = N_("The frontend's trace {file} could not be read, so its lanes are missing.")
_MALFORMED = N_("Malformed events were skipped: {count:,}.")
_WILD = N_("Events with a time far from all others were skipped: {count:,}.")
_ONE_DEVICE = N_(
    "The trace holds devices {devices}. Only device {device}, which ran the most tasks, is shown."
)


@dataclass(frozen=True)
class TraceContent:
    slices: Slices
    tasks: Tasks
    queue: QueueLinks
    task_types: Texts  # row for row with the tasks; "" where none is recorded
    counters: tuple[Counter, ...]
    slice_count: int
    skipped_events: int
    notices: tuple[Notice, ...]
    metadata: dict[str, Any]  # the keys beside traceEvents
    device_kind: str  # "NPU", "GPU", or "" without device tasks
    devices: tuple[int, ...]  # all that ran tasks
    device: int | None  # the one kept; None where the trace does not number it
    truncated: bool


def read_trace(
    paths: Sequence[Path], progress: Progress, *, frontend: Sequence[Path] = (), device: int | None = None
) -> TraceContent:
    """Read one trace, or the files that it is sliced into, with the traces of vLLM's frontend beside it.

    Of several devices only `device` is kept, by default the busiest.
    """
    notices: list[Notice] = []
    table, facts = _read_files(paths, frontend, notices, progress.part(0, _READING_SHARE))
    give_back_memory()
    truncated = any(fact.truncated for fact in facts)
    stage = _("Arranging the timeline")
    progress.report(stage, _READING_SHARE)

    kept, unpaired = pair_edges(table)
    if not kept.any():
        raise _no_slices(paths[0], table, truncated)
    plausible = plausible_times(table.spans["start"])
    wild = int(np.count_nonzero(kept))
    kept &= is_tame(table.spans["start"], table.spans["end"], plausible)
    wild -= int(np.count_nonzero(kept))

    plan = plan_lanes(table, _examples(table))
    lane = plan.of_track[table.spans["track"]]
    if truncated:
        _distrust_cut_overlap(table, plan, int(lane[-1]))
    devices, device = _choose_device(paths[0], plan, lane, device, notices)
    others = set(devices) - {device}
    if others:
        kept &= np.array([number not in others for number in plan.devices], bool)[lane]
    counters, wild_samples = build_counters(table, plausible, others)
    slices, linked = _arrange(table, plan, lane, kept)
    del lane, kept

    progress.report(stage, 0.95)
    linker = Linker(table, slices, linked)
    with ThreadPoolExecutor(1) as thread:
        queue = thread.submit(linker.queue)
        tasks, type_codes, on_gpu = linker.tasks()
    malformed, wild = table.broken + table.malformed + unpaired, wild + wild_samples
    notices += [
        Notice(text, count=count) for text, count in ((_MALFORMED, malformed), (_WILD, wild)) if count
    ]
    processes = Processes(table)
    numbered = others or on_gpu or any(processes.numbered_device(t.pid) is not None for t in table.tracks)
    return TraceContent(
        slices=slices,
        tasks=tasks,
        queue=queue.result(),
        task_types=Texts.picked(table.task_types, type_codes),
        counters=counters,
        slice_count=len(slices),
        skipped_events=malformed + wild,
        notices=tuple(notices),
        metadata={key: value for fact in reversed(facts) for key, value in fact.metadata.items()},
        device_kind="GPU" if on_gpu else "NPU" if len(tasks) else "",
        devices=devices,
        device=device if numbered else None,
        truncated=truncated,
    )


def _read_files(
    paths: Sequence[Path], frontend: Sequence[Path], notices: list[Notice], progress: Progress
) -> tuple[EventTable, list[FileFacts]]:
    table, facts = EventTable(), []
    files = [*paths, *frontend]
    bounds = np.cumsum([0, *(1 + _size(path) for path in files)])
    shares = (bounds / bounds[-1]).tolist()
    for number, path in enumerate(files):
        part = progress.part(shares[number], shares[number + 1])
        if number < len(paths):
            facts.append(fact := read_file(path, number, False, table, part))
        else:
            try:
                fact = read_file(path, number, True, events := EventTable(), part)
            except ViewerError:
                notices.append(Notice(_FRONTEND_UNREAD, file=path.name))
                continue
            table.extend(events)
        if fact.corrupt or fact.truncated:
            notices.append(Notice(_CORRUPT if fact.corrupt else _CUT_SHORT, file=path.name))
    return table, facts


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0  # explained when the file is read


def _no_slices(path: Path, table: EventTable, truncated: bool) -> ViewerError:
    if table.broken or table.malformed:
        cause = _("The trace holds no event with a usable phase, time and duration.")
    elif truncated:
        cause = _("The trace is cut short before its first timed event.")
    else:
        cause = _("The trace holds no timed event.")
    return ViewerError(
        path, cause, _("Export or copy the trace again, or profile while the model is working.")
    )


def _examples(table: EventTable) -> dict[int, tuple[str, bool]]:
    track, links, names = table.spans["track"], table.links, list(table.names)
    example = np.full(len(table.tracks), NONE, np.int32)
    example[track] = table.spans["name"]
    typed = np.zeros(len(table.tracks), bool)
    typed[track[links["span"][links["task_type"] != table.task_types[""]]]] = True
    return {
        code: (names[example[code]], bool(typed[code])) for code in np.flatnonzero(example != NONE).tolist()
    }


def _distrust_cut_overlap(table: EventTable, plan: LanePlan, last_lane: int) -> None:
    """The vendor's lanes decide the totals, which they must not when the cut runs through them."""
    flows_follow = table.flows.length and table.flows["origin"][-1] > table.spans["origin"][-1]
    if plan.lanes[last_lane].kind is LaneKind.OVERLAP and not flows_follow:
        plan.lanes[:] = [
            replace(lane, kind=LaneKind.OTHER) if lane.kind is LaneKind.OVERLAP else lane
            for lane in plan.lanes
        ]


def _choose_device(
    path: Path, plan: LanePlan, lane: Int32s, wanted: int | None, notices: list[Notice]
) -> tuple[tuple[int, ...], int | None]:
    streams = [
        (number, device)
        for number, device in enumerate(plan.devices)
        if plan.lanes[number].kind is LaneKind.DEVICE and device is not None
    ]
    devices = tuple(sorted({device for _number, device in streams}))
    if len(devices) < 2:
        return devices, next(iter(devices), None)
    listed = ", ".join(map(str, devices))
    if wanted is None:
        counts = np.bincount(lane)
        wanted = max(devices, key=lambda d: sum(counts[number] for number, device in streams if device == d))
        notices.append(Notice(_ONE_DEVICE, devices=listed, device=wanted))
    elif wanted not in devices:
        raise ViewerError(
            path,
            _("The trace holds no task of device {device}.").format(device=wanted),
            _("Choose one of the devices {devices}.").format(devices=listed),
        )
    return devices, wanted


def _arrange(table: EventTable, plan: LanePlan, lane: Int32s, kept: Bools) -> tuple[Slices, Linked]:
    span, link, task_type = (table.links.pop(name) for name in ("span", "link", "task_type"))
    track = table.spans.pop("track")[span]
    columns = {"lane": lane} | {name: table.spans.pop(name) for name in ("start", "end", "name", "origin")}
    if not kept.all():
        span, link, task_type, track = (column[kept[span]] for column in (span, link, task_type, track))
        span = (np.cumsum(kept, dtype=np.int32) - 1)[span]
        for name in columns:
            columns[name] = columns[name][kept]
    slices, position = build_slices(plan.lanes, columns, list(table.names))
    return slices, Linked(position[span], track, link, task_type)
