"""The job with its late rank on time: the step of the next slowest rank, without its waits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from viewer.analysis.profile import Profile
from viewer.analysis.ranks.collectives import match_collectives
from viewer.analysis.replay.edits import PeersOnTime, between_steps
from viewer.analysis.replay.prediction import Prediction, Replay
from viewer.model.arrays import NONE


def predict_on_time(
    profiles: Sequence[Profile], late: int, parts: pd.DataFrame | None = None
) -> tuple[Replay, Prediction] | None:
    """`late` indexes the profiles, and `parts` are their matched collectives."""
    parts = match_collectives(profiles).parts if parts is None else parts
    calls = parts.loc[(parts["rank"] == late) & (parts["last"] != NONE), "call"]
    others = parts[parts["call"].isin(calls) & (parts["rank"] != late)]
    if not len(others):
        return None
    rank = int(others.groupby("rank")["wait_ns"].mean().nsmallest(1).index[0])
    own = others[others["rank"] == rank]
    replay = Replay(profiles[rank])
    if not replay.possible:
        return None
    # The late rank is the one that the engine waits for, so its own time between steps has no such wait.
    mine, its = (_between_steps_ns(each) for each in (replay, Replay(profiles[late])))
    share = 1 - its / mine if mine and its is not None and its < mine else 0
    edit = PeersOnTime(own["slice"].to_numpy(np.int64), own["wait_ns"].to_numpy(np.int64), share)
    prediction = replay.predict([edit])
    return (replay, prediction) if prediction else None


def _between_steps_ns(replay: Replay) -> float | None:
    return (
        float(replay.graph.network.duration[between_steps(replay.graph)].sum()) if replay.possible else None
    )
