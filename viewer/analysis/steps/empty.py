"""Turns of the engine's loop in which the model did not run, as while a KV cache is on its way."""

import numpy as np

from viewer.analysis.lookup import count_between
from viewer.analysis.profile import Profile
from viewer.analysis.steps.bounds import call_starts
from viewer.analysis.steps.phases import time_in_phase
from viewer.model.arrays import Int64s
from viewer.model.causes import Phase
from viewer.model.intervals import Intervals

_FEWEST_IN_A_ROW = 2  # one follows every request's end, to tell the worker of it


def empty_steps(profile: Profile) -> tuple[Intervals, int]:
    """The time spent in rows of empty steps, without waits for requests, and how many such steps there were.

    Only frames, scopes and annotations show them.
    """
    slices, steps = profile.rank.slices, profile.steps
    if not profile.is_vllm or (extent := slices.extent) is None:
        return Intervals.empty(), 0
    calls = _calls(profile)
    start = np.append(extent.start, steps["end_ns"])
    end = np.append(steps["start_ns"], extent.end)
    counts = count_between(calls, start, np.maximum(start, end))
    rows = counts >= _FEWEST_IN_A_ROW
    time = Intervals.merged(start[rows], end[rows])
    return time.minus(time_in_phase(profile.phases, Phase.WAITING_FOR_WORK)), int(counts[rows].sum())


def _calls(profile: Profile) -> Int64s:
    evidence = [profile.step_evidence] if len(profile.steps) else ["annotations", "scopes", "frames"]
    found = (call_starts(profile.rank.slices, profile.main_thread, name) for name in evidence)
    return next(filter(len, found), np.empty(0, np.int64))
