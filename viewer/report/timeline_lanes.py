"""The lanes of a report's timeline. The device comes first: a reader goes from idle time to its cause."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.profile import Profile
from viewer.model.arrays import Int64s, Ints, Span
from viewer.model.causes import CAUSES, StepKind
from viewer.model.intervals import Intervals
from viewer.model.slices import Lane, LaneKind
from viewer.model.tasks import TaskRole
from viewer.support.i18n import N_, _
from viewer.support.palette import ACTIVITY_COLOURS, CAUSE_COLOURS, STEP_COLOURS

_TITLES = {
    LaneKind.DEVICE: N_("Device"),
    LaneKind.COMMUNICATION: N_("Communication"),
    LaneKind.RUNTIME: N_("Runtime calls"),
    LaneKind.QUEUE: N_("Task queue"),
    LaneKind.GC: N_("Garbage collection"),
    LaneKind.FRAMEWORK: N_("Framework"),
    LaneKind.PYTHON: N_("Python"),
    LaneKind.FRONTEND: N_("Frontend"),
    LaneKind.OTHER: N_("Other"),
}
_ROLE_COLOURS = {
    TaskRole.COMMUNICATION_PART: ACTIVITY_COLOURS["communication"],
    TaskRole.COMMUNICATION: ACTIVITY_COLOURS["communication"],
    TaskRole.COPY: CAUSE_COLOURS["copy"],
    TaskRole.COMPUTE: ACTIVITY_COLOURS["computing"],
}


@dataclass(frozen=True)
class Row:
    start: Int64s
    end: Int64s
    name: Ints

    def touching(self, span: Span) -> slice:
        return Intervals(self.start, self.end).touching(span)


@dataclass(frozen=True)
class TimelineLane:
    title: str
    subtitle: str
    kind: str
    rows: list[Row]
    names: list[str]
    colours: dict[int, str]  # by name; the script picks a colour for the rest
    other_colour: str = ""
    expanded: bool = True


def timeline_lanes(profile: Profile) -> list[TimelineLane]:
    lanes = [*_steps_lane(profile), *_idle_lane(profile)]
    colours = _task_colours(profile)
    for kind in _TITLES:
        by_importance = sorted(
            profile.rank.slices.lanes_of(kind), key=lambda lane: lane.thread != profile.main_thread
        )
        lanes += [_trace_lane(profile, lane, colours) for lane in by_importance]
    return lanes


def _trace_lane(profile: Profile, lane: Lane, task_colours: dict[int, str]) -> TimelineLane:
    slices = profile.rank.slices
    on_device = lane.kind in (LaneKind.DEVICE, LaneKind.COMMUNICATION)
    return TimelineLane(
        _(_TITLES[lane.kind]),
        lane.name,
        lane.kind.value,
        [Row(slices.start[row], slices.end[row], slices.name[row]) for row in lane.rows],
        slices.names,
        task_colours if on_device else {},
        ACTIVITY_COLOURS["idle"] if on_device else "",
        on_device or lane.thread == profile.main_thread or len(lane.rows) <= 3,
    )


def _task_colours(profile: Profile) -> dict[int, str]:
    """Waits and bookkeeping stay grey: in green they would pass for computing."""
    rank = profile.rank
    return {
        name: colour
        for role, colour in _ROLE_COLOURS.items()
        for name in np.unique(rank.slices.name[rank.tasks.slice[rank.tasks.role == role]]).tolist()
    }


def _steps_lane(profile: Profile) -> list[TimelineLane]:
    steps = profile.steps
    if steps.empty:
        return []
    # The search finds "step 12" by the number at the end of a name.
    name = _("{kind}, step {number}")
    kinds = [StepKind(kind) for kind in steps["kind"]]
    names = [
        (_("Step {number}") if kind is StepKind.OTHER else name).format(kind=kind.label, number=number)
        for number, kind in enumerate(kinds, 1)
    ]
    row = Row(steps["start_ns"], steps["end_ns"], np.arange(len(steps)))
    return [
        TimelineLane(
            _("Steps"), "", "steps", [row], names, dict(enumerate(map(STEP_COLOURS.__getitem__, kinds)))
        )
    ]


def _idle_lane(profile: Profile) -> list[TimelineLane]:
    pieces = profile.pieces
    if not len(pieces.time):
        return []
    row = Row(pieces.time.start, pieces.time.end, pieces.cause)
    colours = dict(enumerate(CAUSE_COLOURS[cause] for cause in CAUSES))
    return [TimelineLane(_("Idle, by cause"), "", "idle", [row], [cause.label for cause in CAUSES], colours)]
