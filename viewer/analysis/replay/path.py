"""What sets a step's pace: its critical path, summed by what runs on it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from viewer.analysis.lookup import totals_by
from viewer.analysis.replay.graph import StepGraph, Work
from viewer.analysis.replay.prediction import Prediction, Replay
from viewer.analysis.replay.schedule import Steady, critical_path
from viewer.model.causes import PHASES
from viewer.model.groups import Groups
from viewer.model.rows import Rows


class Resource(StrEnum):
    HOST = "host"
    LAUNCH = "launch"
    KERNELS = "kernels"
    COMMUNICATION = "communication"
    COPIES = "copies"
    DELAY = "delay"  # between a task being ready and its start, for no recorded reason


_RESOURCES = {
    Work.HOST: Resource.HOST,
    Work.SYNC: Resource.HOST,
    Work.LAUNCH: Resource.LAUNCH,
    Work.KERNEL: Resource.KERNELS,
    Work.COLLECTIVE: Resource.COMMUNICATION,
    Work.COPY: Resource.COPIES,
}


@dataclass(frozen=True)
class Limit:
    resource: Resource
    share: float  # of the step
    part: str  # its largest: a phase of the host, a kernel type, or ""


def resources_of(graph: StepGraph) -> NDArray[np.object_]:
    return np.array([_RESOURCES[work] for work in Work], object)[graph.work]


def path_table(graph: StepGraph, steady: Steady) -> Rows:
    """resource, part (as in `Limit`), time_ns and share; longest first. The times add up to the step."""
    nodes, time = critical_path(steady)
    delay = np.minimum(steady.network.hold[nodes], time)
    phase = np.array([str(phase) if graph.is_vllm else "" for phase in PHASES], object)[graph.phase[nodes]]
    table = Rows(
        {
            "resource": [*resources_of(graph)[nodes], Resource.DELAY],
            "part": [*np.where(graph.on_host[nodes], phase, graph.operator[nodes]), ""],
            "time_ns": [*(time - delay), delay.sum()],
        }
    )
    table = table[table["time_ns"] > 0].gathered("resource", "part", time_ns=Groups.sum)
    return table.assign(share=table["time_ns"] / table["time_ns"].sum()).sorted_by("-time_ns")


def limit_of(replay: Replay, path: Rows) -> Limit | None:
    """None where another rank or stage sets the pace, which this rank's path cannot show."""
    if replay.host_waits_for_a_peer:
        return None
    times = totals_by(path.texts("resource"), path["time_ns"])
    resource = next(iter(times))
    share = times[resource] / sum(times.values())
    return Limit(Resource(resource), share, path.having(resource=resource)["part"][0])


def limit_after(replay: Replay, prediction: Prediction) -> Limit | None:
    """In real serving, where that is known."""
    return limit_of(replay, path_table(replay.graph, replay.run(prediction.edits, unprofiled=True)))
