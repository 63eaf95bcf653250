"""What the running kernels were for. Work that runs beside the model costs nothing, and stays the model's."""

import re

import numpy as np

from viewer.analysis.ledger.rows import Posting
from viewer.analysis.lookup import count_between, matching, recorded_transfers
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import time_in_phase
from viewer.model.accounts import Entry
from viewer.model.arrays import Bools, Int64s, take
from viewer.model.causes import Phase, StepKind
from viewer.model.groups import Groups
from viewer.model.intervals import Intervals
from viewer.model.rank import COMMUNICATION_CORE
from viewer.model.rows import Rows
from viewer.releases import vocabulary
from viewer.support.units import US

# An exchange of tokens between experts takes tens of microseconds once every rank has arrived.
LONGEST_EXCHANGE = 500 * US
# Like calls differ a little anyway. Only a call this much longer than the quick ones is taken to wait.
WAIT_FACTOR = 2
SHORTEST_WAIT = 200 * US
_QUICK_QUANTILE = 0.25
# Where kernels of several roles run side by side, the time goes to the first of these.
_ROLES = (Entry.ENCODER, Entry.SAMPLING, Entry.EXCHANGE, Entry.COLLECTIVE, Entry.CONVERSION, Entry.AI_CPU)


def is_named(kernels: Rows, pattern: re.Pattern[str]) -> Bools:
    """Whether each kernel matches. Collectives go by type alone, since each has a name of its own."""
    computing = kernels.texts("core") != COMMUNICATION_CORE
    return matching(kernels.texts("type"), pattern) | matching(kernels.texts("name"), pattern, computing)


def is_collective(kernels: Rows) -> Bools:
    recorded = kernels.texts("core") == COMMUNICATION_CORE
    on_ai_cpu = kernels.texts("core") == vocabulary.AI_CPU_CORE
    return np.asarray(recorded | (is_named(kernels, vocabulary.BARE_COLLECTIVE) & ~on_ai_cpu))


def drives_collective(kernels: Rows) -> Bools:
    on_ai_cpu = kernels.texts("core") == vocabulary.AI_CPU_CORE
    return np.asarray(on_ai_cpu & is_named(kernels, vocabulary.COLLECTIVE_DRIVER))


def serves_collective(kernels: Rows) -> Bools:
    return is_collective(kernels) | drives_collective(kernels)


def kernel_entries(profile: Profile, issued: Int64s) -> np.ndarray:
    """For each kernel row, the entry that its time goes to while it runs alone."""
    kernels = profile.rank.kernels
    sampling = time_in_phase(profile.phases, Phase.SAMPLE)
    # A stretch that issues attention is no sampling, however it came to be taken for it.
    attending = np.sort(issued[is_named(kernels, vocabulary.ATTENTION)])
    in_sampling = sampling.where(count_between(attending, sampling.start, sampling.end) == 0).contains(issued)
    if in_sampling.any():
        # The phase also holds the logits, and a fused last layer where phases are inferred.
        in_sampling &= ~is_named(kernels, vocabulary.MATRIX) & ~is_named(kernels, vocabulary.NORM)
        in_sampling &= _follows_the_logits(profile, issued)
    roles = [
        (serves_collective(kernels), Entry.COLLECTIVE),
        (is_named(kernels, vocabulary.UNFUSED_EXCHANGE), Entry.EXCHANGE),
        ((kernels.texts("core") == vocabulary.AI_CPU_CORE), Entry.AI_CPU),
        (matching(kernels.texts("type"), vocabulary.FORMAT_CONVERSION), Entry.CONVERSION),
        (time_in_phase(profile.phases, Phase.ENCODER).contains(issued), Entry.ENCODER),
        (in_sampling | is_named(kernels, vocabulary.SAMPLING), Entry.SAMPLING),
    ]
    return np.select([holds for holds, _entry in roles], [entry for _holds, entry in roles], Entry.MODEL)


def device_postings(profile: Profile, issued: Int64s) -> list[Posting]:
    kernels = profile.rank.kernels
    start = kernels["start_ns"]
    end = start + kernels["duration_ns"]
    entry = kernel_entries(profile, issued)

    def time(chosen: Bools, until: Int64s = end) -> Intervals:
        return Intervals.merged(start[chosen], until[chosen])

    collective, fused = is_collective(kernels), is_named(kernels, vocabulary.FUSED_MOE)
    exchange = entry == Entry.EXCHANGE
    waits_until = start + _waits(profile, collective | exchange | fused, exchange)
    fused_waits = time(fused, waits_until)
    hiding = time((entry == Entry.MODEL) & ~fused).union(time(fused).minus(fused_waits))
    postings = [Posting(role, time(entry == role).minus(hiding), (Entry.MODEL,)) for role in _ROLES]
    between_stages = collective & profile.is_vllm & matching(kernels.texts("type"), vocabulary.POINT_TO_POINT)
    return [
        Posting(Entry.DUMMY_BATCH, _dummy_batches(profile), (Entry.MODEL, Entry.COLLECTIVE, Entry.IDLE)),
        *postings,
        Posting(Entry.PIPELINE, time(between_stages), (Entry.COLLECTIVE,)),
        Posting(Entry.COLLECTIVE_WAIT, time(collective, waits_until), (Entry.COLLECTIVE,), inferred=True),
        Posting(Entry.EXCHANGE_WAIT, time(exchange, waits_until), (Entry.EXCHANGE,), inferred=True),
        Posting(Entry.EXCHANGE_WAIT, fused_waits.minus(hiding), (Entry.MODEL,), inferred=True),
    ]


def _follows_the_logits(profile: Profile, issued: Int64s) -> Bools:
    """A kernel without a link goes by its own start, by when the host may be sampling already."""
    return np.asarray((issued != profile.rank.kernels["start_ns"]) | profile.phases_inferred)


def _waits(profile: Profile, chosen: Bools, exchange: Bools) -> Int64s:
    """For each kernel row, how long it waited for other ranks before its own work could begin."""
    waits = np.zeros(len(chosen), np.int64)
    if not chosen.any():
        return waits
    calls = profile.rank.kernels.only("name", "type", "input_shapes", "start_ns", "duration_ns")[chosen]
    duration = calls["duration_ns"]
    step = np.searchsorted(profile.steps["start_ns"], calls["start_ns"], side="right") - 1
    # Collectives have no shapes, but their size follows the step's kind and tokens.
    kind, tokens = profile.steps.texts("kind").codes, profile.steps["tokens"]
    size = np.frexp(take(tokens, step))[1]
    like = Groups(calls.texts("type"), calls.texts("input_shapes"), take(kind, step), size)
    quick = like.quantile(duration, _QUICK_QUANTILE, lower=True)[like.number]
    quick = np.where(exchange[chosen], np.minimum(quick, LONGEST_EXCHANGE), quick)
    # In training, like collectives carry buckets of any size, so a long one need not have waited.
    comparable = exchange[chosen] | profile.is_vllm | (calls.texts("input_shapes") != "")
    slow = comparable & (duration > np.maximum(WAIT_FACTOR * quick, quick + SHORTEST_WAIT))
    waited = np.where(slow, duration - quick, 0)
    transit = recorded_transfers(profile.rank, calls.texts("name"))["transit_ns"]
    waits[chosen] = np.where(np.isnan(transit), waited, (duration - transit).clip(0))
    return waits


def _dummy_batches(profile: Profile) -> Intervals:
    steps = profile.steps.having(kind=StepKind.DUMMY)
    return Intervals.merged(steps["start_ns"], steps["end_ns"])
