"""The gain predicted from the first capture for what was changed, beside the gain measured in the second."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from viewer.analysis.compare.side import Side
from viewer.analysis.findings.finding import Finding
from viewer.analysis.findings.fixes import fix_of, line_fix
from viewer.analysis.findings.server import Server
from viewer.analysis.profile import Profile
from viewer.analysis.ranks.collectives import match_collectives
from viewer.analysis.ranks.comparison import compare_ranks
from viewer.analysis.replay.edits import Edit, OverlapHost, RemoveSync, ScaleFunction, avoidable_waits
from viewer.analysis.replay.graphs_on import GraphsOn
from viewer.analysis.replay.late_rank import predict_on_time
from viewer.analysis.replay.prediction import Prediction, Replay
from viewer.analysis.replay.unprofiled import token_ns
from viewer.analysis.steps.statistics import measured
from viewer.model.arrays import median
from viewer.model.causes import ExecutionMode
from viewer.model.rows import Rows
from viewer.releases.edits import apply_edit
from viewer.releases.vocabulary import short_function

_MODES = (ExecutionMode.EAGER, ExecutionMode.PIECEWISE, ExecutionMode.FULL_GRAPH)
_GONE_BELOW = 0.2  # of the time that a function or a late rank cost before
_SAME_BATCH = 1.25


@dataclass(frozen=True)
class Score:
    """The measured gains are those of the typical step, and of the time per token without the profiler."""

    prediction: Prediction
    profiled: float
    unprofiled: float | None
    same_batch: bool


def keep_score(before: Side, after: Side, alarms: Sequence[Finding]) -> Score | None:
    """`alarms` are the first side's. None if nothing changed that can be replayed."""
    first = Replay(before.profile)
    if (
        not first.possible
        or after.profile.activity is None
        or not len(later := _like_steps(first, after.profile))
    ):
        return None
    if edits := list(dict.fromkeys(_changes(first, Replay(after.profile, later), alarms))):
        prediction = first.predict(edits)
    elif any(alarm.id == "late_rank" for alarm in alarms):
        prediction = _with_late_rank_gone(before.captures[0], after.captures[0])
    else:
        return None
    if prediction is None:
        return None
    steps = [
        np.nanmedian([median(_like_steps(first, each)["wall_ns"]) for each in side.profiles])
        for side in (before, after)
    ]
    tokens = [
        [time for each in side.records if (time := token_ns(each.unprofiled))] for side in (before, after)
    ]
    batches = [max(median(each["requests"]), 0) for each in (first.steps, later)]
    return Score(
        prediction,
        float(steps[0] / steps[1]),
        float(np.median(tokens[0]) / np.median(tokens[1])) if all(tokens) else None,
        not all(batches) or max(batches) <= _SAME_BATCH * min(batches),
    )


def _like_steps(first: Replay, profile: Profile) -> Rows:
    """Of the replayed kind, and of the same batch if there are such."""
    steps = measured(profile.steps.having(kind=first.kind))
    alike = np.isin(steps["tokens"], first.steps["tokens"])
    steps = steps[alike] if alike.any() else steps
    mode = first.mode if profile is first.profile or not len(steps) else steps.texts("mode").commonest()[0]
    return steps.having(mode=mode)


def _changes(first: Replay, second: Replay, alarms: Sequence[Finding]) -> Iterator[Edit]:
    """What the second trace shows, and the advice that its launch line has taken, even if in vain."""
    upgraded = {first.mode, second.mode} <= {*_MODES} and _MODES.index(second.mode) > _MODES.index(first.mode)
    if upgraded:
        yield GraphsOn(second.mode)
    old, new = (Server.of(each.profile).line for each in (first, second))
    for edit in (edit for finding in alarms for edit in finding.edits):
        fix = line_fix(first.profile, edit)
        is_taken = old.known and new.known and apply_edit(new, edit) == new
        if fix and is_taken and not (upgraded and isinstance(fix, GraphsOn)):
            yield fix
    if not second.possible:
        return
    if second.graph.reads_output_late and not first.graph.reads_output_late:
        yield OverlapHost()
    if not upgraded and avoidable_waits(first.graph).any() and not avoidable_waits(second.graph).any():
        yield RemoveSync()
    for fix in (fix_of(first.profile, finding) for finding in alarms):
        if isinstance(fix, ScaleFunction) and second.graph.frames.own_code.any():
            was, now = (_time_in(each, fix.function) for each in (first, second))
            if now < _GONE_BELOW * was:
                yield fix


def _time_in(replay: Replay, function: str) -> int:
    """By file and name, since a fix moves the lines."""
    frames, wanted = replay.graph.frames, short_function(function)
    return sum(
        frames.time_in(name, False).total for name in set(frames.name) if short_function(name) == wanted
    )


def _with_late_rank_gone(before: Sequence[Profile], after: Sequence[Profile]) -> Prediction | None:
    if min(len(before), len(after)) < 2:
        return None
    old, new = (compare_ranks(ranks, match_collectives(ranks)) for ranks in (before, after))
    if (
        old.late is None
        or old.late.companions
        or not any(each.id == "late_rank" and each.alarm for each in old.findings)
    ):
        return None
    was, now = (side.late.caused_wait_ns / side.late.matched_count if side.late else 0 for side in (old, new))
    return predict_on_time(before, old.late.rank, old.parts) if now < _GONE_BELOW * was else None
