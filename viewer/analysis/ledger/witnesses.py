"""Why no step ran, by witnesses other than the worker's own trace: the load, /metrics and the frontend."""

from dataclasses import dataclass, replace

import numpy as np

from viewer.analysis.ledger.rows import Posting, among, posted, stretches
from viewer.analysis.ledger.stalls import MOST_STALLED_STEPS
from viewer.analysis.lookup import count_between, first_from, named, time_of
from viewer.analysis.profile import Ledger, Profile
from viewer.model.accounts import Entry
from viewer.model.arrays import NONE, Bools, take
from viewer.model.causes import Cause, Phase, StepKind
from viewer.model.intervals import Intervals
from viewer.model.record import CaptureRecord, MetricsSample
from viewer.model.slices import LaneKind
from viewer.releases import vocabulary
from viewer.support.units import MS

# An engine needs well under this between two steps of a worker. A later stage's layers do not.
SHORTEST_STAGE_WAIT = 2 * MS
# Scheduling a prefill takes far less than this, so the engine had nothing to schedule.
SHORTEST_LULL = 20 * MS
# The gauges and the client hear of a request's end a little after its last step.
NEWS_DELAY = 30 * MS
EARLY_NEWS = 10 * MS  # and the gauges count a new request before the worker has begun its step
DENSE_WORK = 1 / 3

_UNEXPLAINED = (Entry.NO_REQUEST,)
# A read-back opens the gap that follows a step, but does not say what keeps it open.
_ON_THE_HOST = (Entry.IDLE, Entry.READ_BACK)


@dataclass(frozen=True)
class Deployment:
    """What the launch line tells. False where it is not known."""

    has_stages: bool = False
    receives_caches: bool = False  # from a prefill node or a store
    shares_requests: bool = False  # with other engines, so the client's requests may be running elsewhere


def witnessed(profile: Profile, deployment: Deployment) -> Ledger | None:
    if (ledger := profile.ledger) is None or not profile.is_vllm:
        return ledger
    is_stage = deployment.has_stages or _looks_like_a_stage(profile, ledger)
    ledger = _with_doubtful_pauses(profile, ledger, is_stage, deployment.receives_caches)
    pauses = stretches(ledger, ledger.entry == Entry.NO_REQUEST)
    ledger = posted(ledger, _pause_postings(profile, pauses, deployment))
    paused = ledger.entry == Entry.ENGINE_PAUSE
    is_rare = len(stretches(ledger, paused)) <= max(1, MOST_STALLED_STEPS * len(profile.steps))
    ledger = replace(ledger, stall=ledger.stall | (paused & is_rare))
    return _as_a_stage(ledger) if is_stage else ledger


def waits_for_its_engine(profile: Profile, ledger: Ledger) -> Bools:
    """Without stacks, the pause between two steps is taken for that."""
    waiting = ledger.entry == Entry.NEXT_STEP
    if not profile.rank.slices.has_lane(LaneKind.PYTHON, profile.main_thread):
        waiting |= _between_steps(ledger)
    return np.asarray(waiting)


def _with_doubtful_pauses(profile: Profile, ledger: Ledger, is_stage: bool, receives_caches: bool) -> Ledger:
    """A worker that waits unusually long for a step cannot tell a short lull from a frozen engine."""
    waiting = waits_for_its_engine(profile, ledger)
    pauses, stalls = stretches(ledger, waiting), stretches(ledger, waiting & ledger.stall)
    length = pauses.end - pauses.start
    if not len(stalls) and length.max(initial=0) < SHORTEST_LULL:
        return ledger
    before_prefill = _kinds_around(profile, pauses)[1] == StepKind.PREFILL
    usual = np.median(length[~before_prefill]) if not before_prefill.all() else 0
    is_long = (length >= max(SHORTEST_LULL, 2 * usual)) & (not is_stage)
    # On a decode node a request begins with a decode step.
    before_request = before_prefill | (is_long & receives_caches)
    lulls = pauses.where(before_request & (is_long | (stalls.covered(pauses.start, pauses.end) > 0)))
    postings = [
        Posting(Entry.NO_REQUEST, lulls, (Entry.NEXT_STEP, *_ON_THE_HOST), inferred=True),
        Posting(Entry.ENGINE_PAUSE, stalls, (Entry.NEXT_STEP,), inferred=True),
    ]
    ledger = posted(ledger, postings)
    return replace(ledger, stall=ledger.stall & (ledger.entry != Entry.NO_REQUEST))


def _pause_postings(profile: Profile, pauses: Intervals, deployment: Deployment) -> list[Posting]:
    """The first posting that covers an instant wins."""
    if not len(pauses):
        return []
    slices, postings = profile.rank.slices, []
    # The engine's own loop blocks on its input queue only when it has no request at all.
    empty = time_of(slices, named(slices, vocabulary.ENGINE_WAIT, LaneKind.PYTHON))
    may_be_frozen = pauses.where(2 * empty.covered(pauses.start, pauses.end) < pauses.end - pauses.start)
    if record := profile.record:
        postings += _by_the_record(record, pauses, may_be_frozen, deployment)
    if not deployment.receives_caches and not _waits_for_caches(profile):
        frozen = may_be_frozen.where(_interrupts_decoding(profile, may_be_frozen))
        postings.insert(0, Posting(Entry.ENGINE_PAUSE, frozen, _UNEXPLAINED, inferred=True))
    return [*postings, Posting(Entry.FRONTEND, _preparing_requests(profile, pauses), _UNEXPLAINED)]


def _preparing_requests(profile: Profile, pauses: Intervals) -> Intervals:
    """Only some of the frontend's work is known by name. Where that lies dense, the rest lies between it."""
    slices = profile.rank.slices
    work = time_of(slices, named(slices, vocabulary.FRONTEND_WORK, LaneKind.FRONTEND)).intersection(pauses)
    begins = first_from(work.start, pauses.start)
    is_dense = (begins != NONE) & (work.covered(begins, pauses.end) > DENSE_WORK * (pauses.end - begins))
    return work.union(Intervals.merged(begins[is_dense], pauses.end[is_dense]))


def _by_the_record(
    record: CaptureRecord, pauses: Intervals, may_be_frozen: Intervals, deployment: Deployment
) -> list[Posting]:
    if record.clock_offset_ns is None and record.metrics:
        return _without_a_common_clock(record.metrics, pauses, may_be_frozen)
    offset = record.clock_offset_ns or 0

    def seen_in(among_these: Intervals, samples: list[MetricsSample]) -> Intervals:
        times = np.sort(np.array([sample.time_ns + offset for sample in samples], np.int64))
        first, last = among_these.start + NEWS_DELAY, among_these.end - EARLY_NEWS
        return among_these.where((last > first) & (count_between(times, first, last) > 0))

    running = seen_in(may_be_frozen, [sample for sample in record.metrics if _all_run(sample)])
    queued = seen_in(may_be_frozen, [sample for sample in record.metrics if _only_waits(sample)])
    unanswered, decoding = _client_times(record, offset)
    if deployment.shares_requests:
        decoding = Intervals.empty()
        elsewhere = seen_in(pauses, [sample for sample in record.metrics if sample.running or sample.waiting])
        unanswered = unanswered.minus(elsewhere) if record.metrics else Intervals.empty()
    held = decoding.covered(may_be_frozen.start, may_be_frozen.end)
    answering = may_be_frozen.where(2 * held > may_be_frozen.end - may_be_frozen.start + NEWS_DELAY)
    for_a_cache = deployment.receives_caches
    return [
        Posting(Entry.ENGINE_PAUSE, running.union(answering), _UNEXPLAINED),
        Posting(
            Entry.KV_TRANSFER if for_a_cache else Entry.ENGINE_PAUSE, queued, _UNEXPLAINED, inferred=True
        ),
        Posting(
            Entry.KV_TRANSFER if for_a_cache else Entry.FRONTEND, unanswered, _UNEXPLAINED, (), for_a_cache
        ),
    ]


def _without_a_common_clock(
    samples: tuple[MetricsSample, ...], pauses: Intervals, may_be_frozen: Intervals
) -> list[Posting]:
    """No reading can be tied to a pause, so it goes by what the readings have in common."""
    gauged = [sample for sample in samples if sample.running is not None]
    # The first and the last reading may lie outside the load.
    if len(gauged) > 2 and all(map(_all_run, gauged[1:-1])):
        return [Posting(Entry.ENGINE_PAUSE, may_be_frozen, _UNEXPLAINED, inferred=True)]
    starved = [s for s in gauged if not s.running and not s.waiting and s.in_flight is not None]
    share = sum(bool(sample.in_flight) for sample in starved) / max(len(starved), 1)
    held = Intervals.merged(pauses.end - ((pauses.end - pauses.start) * share).astype(np.int64), pauses.end)
    return [Posting(Entry.FRONTEND, held, _UNEXPLAINED, inferred=True)]


def _all_run(sample: MetricsSample) -> bool:
    """Nothing tells which engine a rank belongs to, so only what holds for all of them counts."""
    return all(engine.running for engine in sample.engines) if sample.engines else bool(sample.running)


def _only_waits(sample: MetricsSample) -> bool:
    return sample.running == 0 and bool(sample.waiting)


def _client_times(record: CaptureRecord, offset: int) -> tuple[Intervals, Intervals]:
    """When a request of ours had no token yet, and when one was between its first token and its last."""
    stopped = record.profile_stopped_ns or 0
    requests = [request for request in record.requests if request.first_token_ns or not request.error]
    ends = [request.ended_ns or stopped for request in requests]
    times = [(r.sent_ns, r.first_token_ns or end, end) for r, end in zip(requests, ends, strict=True)]
    sent, first_token, ended = np.array(times, np.int64).reshape(-1, 3).T + offset
    return Intervals.merged(sent, first_token), Intervals.merged(first_token, ended)


def _kinds_around(profile: Profile, pauses: Intervals) -> tuple[np.ndarray, np.ndarray]:
    """The kinds of the steps before and after each pause; "" where there is none."""
    steps = profile.steps
    kinds = np.append(steps["kind"], "")
    # A pause can be the tail of a step, so the next step is that of the next kernel.
    resumed = first_from(profile.activity.computing.start, pauses.end) if profile.activity else pauses.end
    after = np.searchsorted(steps["end_ns"], np.maximum(resumed, pauses.end), side="right")
    return take(kinds, after - 1, ""), kinds[after]


def _interrupts_decoding(profile: Profile, pauses: Intervals) -> Bools:
    """An engine without requests starts again with a prefill. One that decodes on had them all along."""
    before, after = _kinds_around(profile, pauses)
    return np.asarray((before != "") & (before != StepKind.DUMMY) & (after == StepKind.DECODE))


def _waits_for_caches(profile: Profile) -> bool:
    ledger = profile.ledger
    return ledger is not None and bool(among(ledger.entry, (Entry.KV_TRANSFER, Entry.KV_CONNECTOR)).any())


def _between_steps(ledger: Ledger) -> Bools:
    on_the_host = among(ledger.entry, _ON_THE_HOST) & (ledger.cause == Cause.HOST.code)
    return np.asarray(on_the_host & (ledger.phase == Phase.SCHEDULE.code))


def _looks_like_a_stage(profile: Profile, ledger: Ledger) -> bool:
    """Ray's channel also feeds the workers of a single stage, but those sample."""
    if (ledger.entry == Entry.PIPELINE).any():
        return True
    slices = profile.rank.slices
    reads_a_channel = profile.main_thread != NONE and len(
        named(slices, vocabulary.RAY_CHANNEL, LaneKind.PYTHON)
    )
    return bool(reads_a_channel) and not (profile.phases["phase"] == Phase.SAMPLE).any()


def _as_a_stage(ledger: Ledger) -> Ledger:
    """A stage's next step cannot begin until the other stages have run."""
    steady_pauses = (ledger.entry == Entry.ENGINE_PAUSE) & ~ledger.stall
    pauses = stretches(ledger, (ledger.entry == Entry.NEXT_STEP) | _between_steps(ledger) | steady_pauses)
    long = pauses.where(pauses.end - pauses.start >= SHORTEST_STAGE_WAIT)
    over = (Entry.NEXT_STEP, Entry.ENGINE_PAUSE, *_ON_THE_HOST)
    return posted(ledger, [Posting(Entry.PIPELINE, long, over, inferred=True)])
