"""A step as lanes of boxes. It repeats, so work that runs ahead of its start is drawn at its end."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from viewer.analysis.replay.graph import StepGraph, Work
from viewer.analysis.replay.path import Resource, resources_of
from viewer.analysis.replay.schedule import Steady, critical_path
from viewer.analysis.replay.wording import resource_label
from viewer.model.arrays import Floats
from viewer.model.causes import PHASES
from viewer.model.intervals import Intervals
from viewer.support.i18n import _
from viewer.support.palette import ACTIVITY_COLOURS, CAUSE_COLOURS
from viewer.support.prose import labelled
from viewer.support.units import format_duration

RESOURCE_COLOURS = {
    Resource.HOST: CAUSE_COLOURS["host"],
    Resource.LAUNCH: CAUSE_COLOURS["launch"],
    Resource.KERNELS: ACTIVITY_COLOURS["computing"],
    Resource.COMMUNICATION: ACTIVITY_COLOURS["communication"],
    Resource.COPIES: CAUSE_COLOURS["copy"],
    Resource.DELAY: CAUSE_COLOURS["unknown"],
}
_COLUMNS = 500
_SHADES = 4  # for a column that is only partly filled


@dataclass(frozen=True)
class Box:
    left: float  # shares of the picture's width
    width: float
    colour: str
    opacity: float
    label: str


@dataclass(frozen=True)
class StepPicture:
    title: str
    length_ns: float
    width: float
    lanes: dict[str, list[Box]]

    @property
    def heading(self) -> str:
        return labelled(self.title, format_duration(self.length_ns))


def step_picture(
    title: str, graph: StepGraph, steady: Steady, widest_ns: float, measured: bool
) -> StepPicture:
    duration, length = steady.network.duration, graph.span.length if measured else steady.period_ns
    start = graph.start if measured else steady.passes[-1] - (steady.passes[-2] + duration).max()
    resource = resources_of(graph)
    phase = np.array([phase.label if graph.is_vllm else "" for phase in PHASES], object)[graph.phase]
    label = np.where(graph.work == Work.HOST, phase, "")
    chosen = {
        _("Host"): graph.work == Work.HOST,
        _("Launch thread"): graph.work == Work.LAUNCH,
        _("Device"): graph.on_device,
    }
    lanes = {
        name: _boxes(start[rows], duration[rows], resource[rows], label[rows], length, widest_ns)
        for name, rows in chosen.items()
        if rows.any()
    }
    nodes, time = critical_path(steady)
    on_path = (start + duration)[nodes] - time, time, resource[nodes], np.full(len(nodes), "", object)
    lanes[_("Critical path")] = _boxes(*on_path, length, widest_ns)
    return StepPicture(title, length, length / widest_ns, lanes)


def legend(pictures: list[StepPicture]) -> dict[str, str]:
    drawn = {box.colour for picture in pictures for boxes in picture.lanes.values() for box in boxes}
    return {
        resource_label(resource): colour for resource, colour in RESOURCE_COLOURS.items() if colour in drawn
    }


def _boxes(
    start: Floats,
    duration: Floats,
    resource: NDArray[np.object_],
    label: NDArray[np.object_],
    length: float,
    widest_ns: float,
) -> list[Box]:
    """Each column gets what fills most of it, and neighbours that look alike become one box."""
    edges = np.linspace(0, widest_ns, _COLUMNS + 1).clip(max=length).astype(np.int64)
    edges = np.unique(edges)
    looks = sorted(set(zip(resource, label, strict=True)))
    filled = np.zeros((len(looks), len(edges) - 1))
    for number, look in enumerate(looks):
        rows = (resource == look[0]) & (label == look[1])
        first = np.concatenate([start[rows] % length, start[rows] % length - length])
        time = Intervals.merged(first.astype(np.int64), (first + np.tile(duration[rows], 2)).astype(np.int64))
        filled[number] = time.covered(edges[:-1], edges[1:]) / np.diff(edges)
    shade, look_of = (
        np.ceil(filled.sum(axis=0).clip(max=1) * _SHADES - 0.1).astype(int),
        filled.argmax(axis=0),
    )
    changes = np.flatnonzero(np.diff(look_of * (_SHADES + 1) + shade, prepend=-1, append=-1)).tolist()
    return [
        Box(
            edges[left] / widest_ns,
            (edges[right] - edges[left]) / widest_ns,
            RESOURCE_COLOURS[looks[look_of[left]][0]],
            shade[left] / _SHADES,
            looks[look_of[left]][1],
        )
        for left, right in pairwise(changes)
        if shade[left] > 0
    ]
