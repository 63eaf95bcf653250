"""Making the kernel table and the timeline agree, when either may be missing or incomplete."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from viewer.model.arrays import NONE, Span
from viewer.model.rank import Rank, RankInfo
from viewer.model.rows import Rows
from viewer.model.tasks import TaskRole
from viewer.model.texts import Texts
from viewer.readers.kernels.frame import finished, rows_of_slices
from viewer.readers.kernels.join import match_rows
from viewer.readers.kernels.rows import KernelRows, timeline_of, without_twins
from viewer.readers.source import RankSource
from viewer.readers.timeline import Timeline, side_by_side
from viewer.support.i18n import N_
from viewer.support.notice import Notice
from viewer.support.text import readable

# A whole table lacks the few tasks for which CANN has no operator information.
_USUAL_SHARE_WITHOUT_ROW = 0.15
_SAME_RUN_NS = 600 * 10**9


@dataclass(frozen=True)
class Assembly:
    timeline: Timeline
    rows: Rows  # for `frame.finished`
    notices: tuple[Notice, ...] = ()

    def rank(self, source: RankSource, info: RankInfo, notices: Iterable[Notice]) -> Rank:
        kernels, inferred = finished(self.rows, on_gpu=info.device_kind == "GPU")
        timeline = self.timeline
        return Rank(
            source.number,
            readable(source.path),
            replace(info, types_inferred=inferred),
            timeline.slices,
            timeline.tasks,
            timeline.queue,
            kernels,
            notices=(*notices, *self.notices),
        )


def task_rows(timeline: Timeline, cores: Texts | None = None) -> Rows:
    """A row for each computing task and whole collective. `cores` is row for row with the tasks."""
    tasks = timeline.tasks
    chosen = np.isin(tasks.role, (TaskRole.COMPUTE, TaskRole.COMMUNICATION))
    rows = rows_of_slices(timeline.slices, tasks.slice[chosen], tasks.role[chosen] == TaskRole.COMMUNICATION)
    return rows if cores is None else rows.assign(core=cores[chosen])


def from_table(table: KernelRows) -> Assembly:
    if table.rounded:
        text = N_(
            "The start times in {file} were rounded, as a spreadsheet does on saving. Durations are kept, "
            "but there is no timeline and no idle time. Open the original file to get them."
        )
        rows = without_twins(table.frame).assign(slice=NONE, start_ns=NONE)
        return Assembly(Timeline.empty(), rows, (Notice(text, file=table.file),))
    timeline, rows = timeline_of(table.frame)
    text = N_(
        "The timeline is made from {file}, which lists no copies, waits or host activity. Its window runs "
        "from the first kernel to the last, and can be narrower than the vendor's."
    )
    notices = [Notice(text, file=table.file)]
    if table.coarse:
        text = N_("The start times in {file} lost their last digits, so a gap may be off by up to 1 µs.")
        notices.append(Notice(text, file=table.file))
    return Assembly(timeline, without_twins(rows), tuple(notices))


def from_both(timeline: Timeline, tasks: Rows, table: KernelRows) -> Assembly:
    """The table's rows, tied to the trace's slices. `tasks` is the trace's `task_rows`."""
    rows = without_twins(table.frame)
    if tasks.empty and table.rounded:
        alone = from_table(table)
        return Assembly(timeline, alone.rows, alone.notices)
    drivers = rows["role"] == TaskRole.COMMUNICATION_PART
    targets = tasks
    if drivers.any():
        targets = Rows.stacked([tasks, _part_rows(timeline, set(rows.texts("name")[drivers].distinct()))])
    match = match_rows(rows, targets, by_duration=table.rounded)
    found = match != NONE
    if 2 * found.sum() < min(len(rows), len(tasks)) or not (
        table.rounded or _near(rows, timeline.slices.extent)
    ):
        text = N_("{file} does not describe the kernels of this trace and is not used.")
        return Assembly(timeline, tasks, (Notice(text, file=table.file),))
    parts = [
        (rows if found.all() else rows[found]).assign(
            slice=targets["slice"][match[found]],
            start_ns=targets["start_ns"][match[found]],
        )
    ]
    notices = []
    unlisted = ~np.isin(np.arange(len(tasks)), match)
    incomplete = table.skipped or (table.rounded and not found.all()) or _ends_early(rows, tasks, table)
    if unlisted.any() and (incomplete or unlisted.mean() > _USUAL_SHARE_WITHOUT_ROW):
        parts.append(tasks[unlisted])
        text = N_("Kernels that {file} lacks, taken from the trace without shapes or counters: {count:,}.")
        notices.append(Notice(text, file=table.file, count=int(unlisted.sum())))
    if not found.all() and not table.rounded:
        added, added_rows = timeline_of(rows[~found], f" ({table.file})")
        timeline, moved, placed = side_by_side(timeline, added)
        parts = [part.assign(slice=moved[part["slice"]]) for part in parts]
        parts.append(added_rows.assign(slice=placed[added_rows["slice"]]))
        text = N_("Kernels that the trace lacks, taken from {file} without links to the host: {count:,}.")
        notices.append(Notice(text, file=table.file, count=len(added_rows)))
    return Assembly(timeline, Rows.stacked(parts), tuple(notices))


def _part_rows(timeline: Timeline, names: set[str]) -> Rows:
    """The tasks with these names that serve a collective."""
    slices, parts = timeline.slices, timeline.tasks.slice[timeline.tasks.role == TaskRole.COMMUNICATION_PART]
    parts = parts[slices.names_where(names.__contains__)[slices.name[parts]]]
    return rows_of_slices(slices, parts, np.zeros(len(parts), bool))


def _near(rows: Rows, extent: Span | None) -> bool:
    if extent is None or rows.empty:
        return True
    first, last = int(rows["start_ns"].min()), int(rows["start_ns"].max())
    return first < extent.end + _SAME_RUN_NS and last > extent.start - _SAME_RUN_NS


def _ends_early(rows: Rows, tasks: Rows, table: KernelRows) -> bool:
    """A file cut between two rows shows no other sign of it."""
    if table.rounded or rows.empty or tasks.empty:
        return False
    return bool(tasks["start_ns"].max() > (rows["start_ns"] + rows["duration_ns"]).max())
