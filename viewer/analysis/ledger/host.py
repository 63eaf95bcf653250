"""What the host was waiting for while the device stood idle. A thread that waits is not slow."""

import re

import numpy as np

from viewer.analysis.ledger.rows import Posting
from viewer.analysis.lookup import count_between, named, time_of
from viewer.analysis.profile import Profile
from viewer.analysis.steps.empty import empty_steps
from viewer.analysis.steps.phases import phase_times
from viewer.model.accounts import Entry
from viewer.model.arrays import NONE, Int64s, positions, take
from viewer.model.causes import Cause, ExecutionMode, Phase
from viewer.model.intervals import Intervals
from viewer.model.slices import LaneKind
from viewer.releases import vocabulary

FEWEST_EMPTY_STEPS = 3
# The share of a gap that masking must take for the copies around it to count as its own.
_MASKING_SHARE = 0.1

_ON_THE_HOST = (Cause.HOST, Cause.SYNC)
_REFILLING = (Cause.HOST, Cause.LAUNCH, Cause.DEVICE_WAIT, Cause.SYNC)
_IDLE = (Entry.IDLE,)


def host_postings(profile: Profile) -> list[Posting]:
    """The first posting that covers an instant wins, so the particular ones come first."""
    if profile.activity is None or profile.main_thread == NONE:
        return []
    gaps = profile.activity.idle
    named_waits = {
        Entry.KV_TRANSFER: _empty_steps(profile),
        Entry.KV_CONNECTOR: _time_in(profile, vocabulary.KV_CONNECTOR),
        Entry.AGREEMENT: _time_in(profile, vocabulary.AGREEMENT_FRAME).union(_host_collectives(profile)),
        Entry.PIPELINE: _time_in(profile, vocabulary.PIPELINE_FRAME).union(
            _on_any(profile, vocabulary.PIPELINE_OPERATOR)
        ),
    }
    masking = _time_in(profile, vocabulary.STRUCTURED_OUTPUT)
    masked_in = gaps.where(masking.covered(gaps.start, gaps.end) > _MASKING_SHARE * (gaps.end - gaps.start))
    # Below Level1, only the operator shows that the logits are copied.
    copying = (
        _time_in(profile, vocabulary.READ_BACK_OPERATOR, LaneKind.FRAMEWORK) if len(masked_in) else masked_in
    )
    for_next_step = _time_in(profile, vocabulary.WORKER_WAIT).union(_time_in(profile, vocabulary.RAY_CHANNEL))
    mid_step, read_back = _gaps_after_synchronising(profile, gaps)
    # A long wait outside a step passes for a lack of requests until something names it.
    unnamed, causes = (Entry.IDLE, Entry.NO_REQUEST), (*_ON_THE_HOST, Cause.WAITING_FOR_WORK)
    for_requests = _time_in(profile, vocabulary.ENGINE_WAIT)
    return [
        *(Posting(entry, time.minus(for_requests), unnamed, causes) for entry, time in named_waits.items()),
        Posting(Entry.STRUCTURED_OUTPUT, masking.union(masked_in.intersection(copying)), _IDLE, _ON_THE_HOST),
        Posting(Entry.STRUCTURED_OUTPUT, masked_in, _IDLE, (Cause.SYNC, Cause.COPY)),
        Posting(Entry.NEXT_STEP, for_next_step, _IDLE, (Cause.HOST,)),
        Posting(Entry.BLOCKED, _time_in(profile, vocabulary.BLOCKED), _IDLE, (Cause.HOST,)),
        Posting(Entry.SYNCHRONISATION, mid_step, _IDLE, _REFILLING),
        Posting(Entry.READ_BACK, read_back, _IDLE, _REFILLING),
    ]


def _time_in(profile: Profile, pattern: re.Pattern[str], kind: LaneKind = LaneKind.PYTHON) -> Intervals:
    return time_of(profile.rank.slices, named(profile.rank.slices, pattern, kind, thread=profile.main_thread))


def _on_any(profile: Profile, pattern: re.Pattern[str]) -> Intervals:
    """Gloo works on threads of its own, while the caller waits for it."""
    return time_of(profile.rank.slices, named(profile.rank.slices, pattern, LaneKind.FRAMEWORK))


def _host_collectives(profile: Profile) -> Intervals:
    """A collective that starts nothing on the device runs between the hosts."""
    calls = _time_in(profile, vocabulary.PROCESS_GROUP_CALL, LaneKind.FRAMEWORK)
    if len(calls):
        calls = calls.where(count_between(np.sort(profile.chains.issued), calls.start, calls.end) == 0)
    return calls.union(_on_any(profile, vocabulary.GLOO_CALL))


def _empty_steps(profile: Profile) -> Intervals:
    """The engine turns without running the model while it has requests whose cache is on its way."""
    time, count = empty_steps(profile)
    return time if count >= FEWEST_EMPTY_STEPS else Intervals.empty()


def _gaps_after_synchronising(profile: Profile, gaps: Intervals) -> tuple[Intervals, Intervals]:
    """The gaps opened by a call in the middle of a step, and those opened by a needless one at its end.

    A step must wait once for its tokens, and a full graph once before its replay. Those gaps are in neither.
    """
    slices, call = profile.rank.slices, profile.gaps["sync_slice"]
    opened, call = gaps.where(call != NONE), call[call != NONE]
    if not profile.is_vllm or not len(profile.phases) or not len(call):
        return opened, Intervals.empty()
    table = profile.gaps[profile.gaps["sync_slice"] != NONE]
    called = slices.start[call]
    resumed = take(profile.chains.issued, positions(profile.rank.tasks.slice, table["next_slice"]))
    during, then = _phases_at(profile, opened.start), _phases_at(profile, resumed)
    mode = take(profile.steps["mode"], table["step"], "")
    for_tokens = _time_in(profile, vocabulary.TOKEN_READ).contains(called)
    in_model = np.isin(
        during, [p.code for p in (Phase.PREPARE_INPUT, Phase.ENCODER, Phase.FORWARD, Phase.DRAFT)]
    )
    in_model &= ~((mode == ExecutionMode.FULL_GRAPH) & (during == Phase.FORWARD.code))
    same_step = count_between(profile.steps["start_ns"], opened.start, resumed + 1) == 0
    mid_step = (in_model | (same_step & (then == Phase.SAMPLE.code))) & ~for_tokens
    has_stack = slices.has_lane(LaneKind.PYTHON, profile.main_thread)
    by_operator = _time_in(profile, vocabulary.READ_BACK_OPERATOR, LaneKind.FRAMEWORK).contains(called)
    at_the_end = np.isin(during, [p.code for p in (Phase.SAMPLE, Phase.OUTPUT, Phase.OTHER)]) & ~mid_step
    read_back = at_the_end & ~for_tokens & (by_operator | has_stack)
    return opened.where(mid_step), opened.where(read_back)


def _phases_at(profile: Profile, times: Int64s) -> np.ndarray:
    stretches, codes = phase_times(profile.phases)
    return take(codes, np.searchsorted(stretches.start, times, side="right") - 1)
