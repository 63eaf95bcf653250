"""A rank from the database."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from viewer.model.arrays import NONE
from viewer.model.rank import Counter, Rank, RankInfo
from viewer.model.rows import Rows
from viewer.readers.database import counters, device, host, links, losses
from viewer.readers.database.connection import open_database
from viewer.readers.database.events import EventList
from viewer.readers.database.tables import Database
from viewer.readers.kernels.assembly import Assembly
from viewer.readers.sidecars import memory, settings
from viewer.readers.source import RankSource
from viewer.readers.timeline import Timeline, plausible
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.memory import give_back_memory
from viewer.support.notice import Notice
from viewer.support.progress import Progress


def read_database_rank(source: RankSource, progress: Progress) -> Rank:
    path = source.files[0]
    with open_database(path, progress) as database:
        events = EventList()
        assembly = _timeline(database, events, source, _("Reading {file}").format(file=path.name))
        if not len(assembly.timeline.slices) and assembly.rows.empty:
            if database.lost:
                raise losses.nothing_intact(path)
            raise ViewerError(
                path, _("The database holds no timed event."), _("Profile again while the model is working.")
            )
        numbers = database.rows("TASK", "deviceId", limit=1) if source.device is None else [(source.device,)]
        number = next((value for (value,) in numbers if isinstance(value, int)), None)
        curves = (*_memory_curves(database, source.device), *_frequency(database, source.device))
        allocations, facts = _allocations(database, source.device), database.facts()
        lost = losses.loss_notices(database, path)
        info = RankInfo(
            source.format.value,
            device=number,
            records_gc=database.has("GC_RECORD") or None,
            cut_short=bool(lost),
        )
        text = N_("Events with a missing time, or one far from all others, were skipped: {count:,}.")
        notices = [Notice(text, count=events.skipped)] * bool(events.skipped)
        return replace(
            assembly.rank(source, settings.described(info, facts), [*lost, *notices]),
            slice_count=len(assembly.timeline.slices),
            skipped_events=events.skipped,
            counters=curves,
            allocations=allocations,
        )


def _timeline(database: Database, events: EventList, source: RankSource, stage: str) -> Assembly:
    report = database.progress.report
    report(stage, 0)
    with ThreadPoolExecutor(1) as aside:
        # The longest table goes first, while little else is in memory.
        sampled = aside.submit(counters.by_counter, counters.read_samples(database), database.strings)
        report(stage, 0.2)
        framework = host.add_framework(database, events)
        connections = database.numbers("CONNECTION_IDS", "id", "connectionId")
        connected = aside.submit(links.resolve_connections, framework, connections)
        del framework, connections
        report(stage, 0.5)
        calls = host.add_runtime(database, events)
        host.add_collections(database, events)
        host.add_marks(database, events)
        report(stage, 0.6)
        before = events.mark()
        tasks, kernels, task_ids = device.add_tasks(database, events, source.device)
        collectives, collective_rows = device.add_collectives(database, events, source.device)
    rows = Rows.stacked([kernels.assign(**counters.of_tasks(sampled.result(), task_ids)), collective_rows])
    del sampled, kernels
    give_back_memory()
    timed = losses.device_is_intact(database)
    if not timed:
        # What is lost would pass for idle time, so only the durations of the kernels are kept.
        events.go_back(before)
        tasks, collectives = tasks[:0], collectives[:0]
    framework = connected.result()
    report(_("Arranging the timeline"), 0.85)
    slices, slice_of = events.build()
    timeline = Timeline(
        slices,
        links.link_tasks(Rows.stacked([tasks, collectives]), calls, framework, slices, slice_of),
        links.link_queue(framework, slice_of),
    )
    if not timed:
        return Assembly(timeline, rows.assign(slice=NONE, start_ns=NONE))
    return Assembly(timeline, rows.assign(slice=slice_of[rows["event"]]))


def _of_device(database: Database, table: str, columns: dict[str, str], number: int | None) -> Rows:
    read = database.numbers(table, *columns, "deviceId")
    rows = Rows({ours: read[theirs] for theirs, ours in columns.items()})
    return rows if number is None else rows[read["deviceId"] == number]


def _memory_curves(database: Database, number: int | None) -> tuple[Counter, ...]:
    columns = {
        "component": "component",
        "timeStamp": "time_ns",
        "totalAllocated": "allocated",
        "totalReserved": "reserved",
    }
    rows = _of_device(database, "MEMORY_RECORD", columns, number)
    return memory.memory_counters(rows.assign(component=database.texts(rows["component"])))


def _allocations(database: Database, number: int | None) -> Rows | None:
    columns = {
        "name": "name",
        "size": "size_bytes",
        "allocationTime": "allocated_ns",
        "releaseTime": "released_ns",
    }
    rows = _of_device(database, "OP_MEMORY", columns, number)
    return memory.allocation_table(rows.assign(name=database.texts(rows["name"])))


def _frequency(database: Database, number: int | None) -> list[Counter]:
    rows = _of_device(database, "AICORE_FREQ", {"timestampNs": "time", "freq": "value"}, number)
    rows = rows.sorted_by("time")
    rows = rows[plausible(rows["time"], rows["time"])]
    curve = Counter("AI Core Freq", "AI Core Freq", "MHz", rows["time"], rows["value"].astype(np.float64))
    return [curve] if len(rows) else []
