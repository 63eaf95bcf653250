"""A rank's step without its waits for other ranks, and the job with its late rank on time."""

from collections.abc import Sequence

import numpy as np

from viewer.analysis.profile import Profile
from viewer.analysis.ranks.collectives import match_collectives
from viewer.analysis.replay.edits import PeersOnTime, between_steps
from viewer.analysis.replay.prediction import Prediction, Replay, typical_steps
from viewer.model.arrays import NONE, Span
from viewer.model.groups import Groups
from viewer.model.rows import Rows

_WORTH_TRYING = 0.05  # of the step
_FEWEST_STEPS = 3  # in fewer, a rank that is always late cannot be told from one that began late


def predict_on_time(profiles: Sequence[Profile], late: int, parts: Rows | None = None) -> Prediction | None:
    """The next slowest rank then sets the pace. `late` indexes the profiles, as in their `parts`."""
    parts = match_collectives(profiles).parts if parts is None else parts
    calls = parts["call"][(parts["rank"] == late) & (parts["last"] != NONE)]
    others = parts[np.isin(parts["call"], calls) & (parts["rank"] != late)]
    if not len(others):
        return None
    rank = int(others.gathered("rank", wait_ns=Groups.mean).sorted_by("wait_ns")["rank"][0])
    own = others.having(rank=rank)
    span = Span(int(own["start_ns"].min()), int((own["start_ns"] + own["duration_ns"]).max()))
    replay = Replay(profiles[rank], typical_steps(profiles[rank], span))
    if len(replay.steps) < _FEWEST_STEPS or not replay.possible:
        return None
    return replay.predict([_without_waits(replay, own, profiles[late])])


def peers_on_time(replay: Replay, profiles: Sequence[Profile]) -> PeersOnTime | None:
    """None if this rank hardly waits. The waits are measured if the other ranks are given, else inferred."""
    rank = next((index for index, each in enumerate(profiles) if each is replay.profile), None)
    graph = replay.graph
    if rank is None or len(profiles) == 1:
        return PeersOnTime() if graph.peer_wait.sum() > _WORTH_TRYING * replay.step_ns else None
    parts = match_collectives(profiles).parts
    own = parts[(parts["rank"] == rank) & (parts["last"] != NONE)]
    if own["wait_ns"][np.isin(own["slice"], graph.slice)].sum() <= _WORTH_TRYING * replay.step_ns:
        return None
    late = own.gathered("last", wait_ns=Groups.sum).sorted_by("-wait_ns")["last"][0]
    return _without_waits(replay, own, profiles[late])


def _without_waits(replay: Replay, own: Rows, late: Profile) -> PeersOnTime:
    # The engine waits for the late rank, so that rank's own time between steps holds no such wait.
    mine, its = (_between_steps_ns(each) for each in (replay, Replay(late)))
    share = 1 - its / mine if mine and its is not None and its < mine else 0
    return PeersOnTime(own["slice"].astype(np.int64), own["wait_ns"].astype(np.int64), share)


def _between_steps_ns(replay: Replay) -> float | None:
    return (
        float(replay.graph.network.duration[between_steps(replay.graph)].sum()) if replay.possible else None
    )
