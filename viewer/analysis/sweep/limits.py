"""What holds the server back at one level: the batch limit, the KV cache, prefill, the frontend or we."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean, median

from viewer.analysis.findings.finding import Finding
from viewer.analysis.sweep import queues
from viewer.analysis.sweep.slo import has_failed, keeps
from viewer.analysis.sweep.wording import seconds_text
from viewer.model.record import Latency, ServerRecord
from viewer.model.sweep import Interruption, Level, Sweep
from viewer.releases.deployment import usual_sizes
from viewer.releases.edits import with_batch_limit
from viewer.releases.line import Line, Refused
from viewer.releases.shell import changes_text, compare_lines
from viewer.releases.version import Release
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import format_count, format_share

BUSY_CORE = 0.85
_FULL_KV_CACHE = 0.9
# --max-num-batched-tokens on a device under 70 GiB: get_batch_defaults in vllm/engine/arg_utils.py, 0.32.
_DEFAULT_BUDGET = 2048


@dataclass(frozen=True)
class _Times:
    """Where the mean request's time went, in seconds. The first three make up its time to first token."""

    outside: float = 0.0  # of the engine
    queue: float = 0.0
    prefill: float = 0.0
    decode: float = 0.0
    interrupted: float = 0.0  # the part of decoding beyond its usual pace


def limit_at(sweep: Sweep, level: Level) -> Finding:
    """The lowest level shows what a request takes when nothing holds it back."""
    if has_failed(level):
        return _failures(level)
    if (level.client_cpu_share or 0) >= BUSY_CORE:
        return _client(level)
    lowest = sweep.levels[0]
    broken = {objective.figure for objective in sweep.slo if keeps(level, objective) is False}
    if level.engine.preemptions:
        return _kv_cache(level)
    if broken != {"tpot"} and queues.has_standing_queue(level):
        return _engine_queue(sweep, level)
    grown = vars(_times(level))
    if level is not lowest:
        grown = {part: time - getattr(_times(lowest), part) for part, time in grown.items()}
    if broken in ({"ttft"}, {"tpot"}):
        parts = ("decode", "interrupted") if "tpot" in broken else ("outside", "queue", "prefill")
        grown = {part: grown[part] for part in parts}
    part = max(grown, key=grown.__getitem__)
    if part == "decode":
        return _decode(level, lowest)
    if part == "interrupted":
        return _interrupted(level)
    if not queues.busy_samples(level) and level.engine.prefill_s is None:
        return _unseen(level)
    if part == "queue" and queues.queued_samples(level):
        return _engine_queue(sweep, level)
    return _frontend(level) if part == "outside" else _prefill(sweep, level)


def engine_queue_at(sweep: Sweep, level: Level) -> Finding | None:
    """What a level shows of its own, with no worse one to compare it with."""
    if level.engine.preemptions or queues.has_standing_queue(level) or queues.slots(level):
        return limit_at(sweep, level)
    return None


def _mean(latency: Latency | None) -> float:
    return latency.mean_s if latency else 0.0


def _times(level: Level) -> _Times:
    serving, engine = level.serving, level.engine
    whole = _mean(serving.end_to_end)
    first, pace = _mean(serving.time_to_first_token) or whole, _mean(serving.time_per_token)
    decoding = whole - first
    usual = decoding * min((level.typical_gap_s or pace) / pace, 1) if pace else decoding
    if engine.queue_s is not None and engine.prefill_s is not None:
        queue, outside = engine.queue_s, first - engine.queue_s - engine.prefill_s
    elif busy := queues.busy_samples(level):  # by Little's law, from the gauges
        sent = sum(sample.in_flight or 0 for sample in busy)
        queue = whole * sum(sample.waiting or 0 for sample in busy) / sent
        outside = whole * (1 - sum(sample.running or 0 for sample in busy) / sent) - queue
    else:
        queue = outside = 0.0
    # The engine takes in new requests only between steps, so a step or two of waiting is its doing.
    if (engine.frontend_cpu_share or 0) < BUSY_CORE and outside < 2 * max(engine.prefill_s or 0, pace):
        outside = 0.0
    return _Times(outside, queue, max(first - queue - outside, 0), usual, decoding - usual)


def _flag(sweep: Sweep, name: str) -> int | None:
    value = (sweep.server.flags or {}).get(name, "")
    return int(value) if value.isdecimal() else None


def _engine_queue(sweep: Sweep, level: Level) -> Finding:
    queued = queues.queued_samples(level)
    if not queued:
        return _prefill(sweep, level)
    engines = max(len(queued[0].engines), 1)
    running = median(sample.running or 0 for sample in queued)
    used = median(sample.kv_cache_usage or 0 for sample in queued)
    allowed = _flag(sweep, "--max-num-seqs")
    most = max((e.running or 0 for sample in queued for e in sample.engines), default=0) or (
        level.engine.running_peak or 0
    )
    if allowed and most >= allowed and running >= 0.75 * allowed * engines:
        return _batch_limit(sweep.server, level, allowed, engines)
    if used >= _FULL_KV_CACHE or used * (running + engines) / running > 1:  # one more would not fit
        return _kv_cache(level)
    serving, budget = level.serving, _flag(sweep, "--max-num-batched-tokens") or _DEFAULT_BUDGET
    prompt_tokens_a_step = running / engines * (serving.prompt_tokens or 0) / (serving.output_tokens or 1)
    if not allowed and queues.running_limit(level) and prompt_tokens_a_step < 0.8 * budget:
        return _batch_limit(sweep.server, level, round(most), engines)
    return _prefill(sweep, level)


def _finding(finding_id: str, title: str, evidence: list[str], remedy: str, command: str = "") -> Finding:
    return Finding(
        id=finding_id, title=title, evidence=join_sentences(evidence), gain="", remedy=remedy, command=command
    )


def _queue_sentence(level: Level) -> str:
    queued = queues.queued_samples(level)
    if not queued:
        return ""
    counts = _("{running} requests ran at once while {waiting} more waited in the engine's queue.").format(
        running=f"{median(sample.running or 0 for sample in queued):.0f}",
        waiting=f"{median(sample.waiting or 0 for sample in queued):.0f}",
    )
    wait = level.engine.queue_s
    return join_sentences(
        [
            counts,
            _("A request spent {time} there on average.").format(time=seconds_text(wait)) if wait else "",
        ]
    )


def _kv_sentence(level: Level) -> str:
    used = level.engine.kv_cache_peak
    return _("Up to {share} of the KV cache was in use.").format(share=format_share(used)) if used else ""


def _batch_limit(server: ServerRecord, level: Level, limit: int, engines: int) -> Finding:
    title, evidence = _("Requests queue because the batch is at its limit"), [_queue_sentence(level)]
    evidence.append(_kv_sentence(level))
    wanted = max(2 * limit, round((level.engine.waiting_peak or 0) / engines) + limit)
    if used := level.engine.kv_cache_peak:
        wanted = min(wanted, int(limit * _FULL_KV_CACHE / used))
    if wanted <= limit:
        return _finding(
            "batch_limit", title, evidence, _("The KV cache has no room for a larger batch. Add a replica.")
        )
    remedy = _("Let more requests run at once, and sweep again: each token then takes somewhat longer.")
    return _finding("batch_limit", title, evidence, remedy, _higher_limit(server, limit, wanted))


def _higher_limit(server: ServerRecord, limit: int, wanted: int) -> str:
    """On a size that has a graph, or a full batch would run eagerly."""
    line = Line(server.flags or {}, server.environment, Release(server.versions), server.flags is not None)
    usual = usual_sizes(line, wanted)[-1]
    try:
        return changes_text(compare_lines(line, with_batch_limit(line, usual if usual > limit else wanted)))
    except Refused:
        return ""


def _kv_cache(level: Level) -> Finding:
    count = level.engine.preemptions
    preempted = _("Requests were preempted {count} times, and had to be prefilled again.")
    return _finding(
        "kv_cache_limit",
        _("The KV cache is full"),
        [_kv_sentence(level), _queue_sentence(level), preempted.format(count=count) if count else ""],
        _(
            "Make room with a higher --gpu-memory-utilization, quantised weights or more devices. "
            "A higher --max-num-seqs will not help."
        ),
    )


def _prefill(sweep: Sweep, level: Level) -> Finding:
    times = _times(level)
    evidence = _("A request waited {time} for its own prompt and those before it to be prefilled.").format(
        time=seconds_text(times.queue + times.prefill)
    )
    title, budget = _("Prefill cannot keep up with the prompts"), _flag(sweep, "--max-num-batched-tokens")
    remedy = _("Shorten the prompts, let them share a cached prefix, or add devices for prefill.")
    if not queues.has_standing_queue(level):
        return _finding("prefill_limit", title, [evidence], remedy)
    larger = _(
        "A higher --max-num-batched-tokens admits more of them in each step, but slows running requests."
    )
    return _finding(
        "prefill_limit",
        title,
        [evidence, _queue_sentence(level), _kv_sentence(level)],
        join_sentences([larger, remedy]),
        f"--max-num-batched-tokens {2 * budget}" if budget else "",
    )


def _interrupted(level: Level) -> Finding:
    evidence = _("A token usually took {usual}, but {mean} on average.").format(
        usual=seconds_text(level.typical_gap_s or 0), mean=seconds_text(_mean(level.serving.time_per_token))
    )
    return _finding(
        "prefill_limit",
        _("The prefill of new requests holds up those that are decoding"),
        [evidence, _("The cause is inferred: a capture at this level shows the slow steps.")],
        _("Shorten the prompts, let them share a cached prefix, or add devices for prefill."),
    )


def _decode(level: Level, lowest: Level) -> Finding:
    now, before = (seconds_text(_mean(each.serving.time_per_token)) for each in (level, lowest))
    if level is lowest:
        title, evidence = _("Decoding is too slow even at the lowest load"), _("A token took {time}.")
    else:
        title = _("Decode steps slow down as the batch grows")
        evidence = _("A token took {time}, against {before} at the lowest level.")
    remedy = _("Capture a profile at this level to learn what makes a step slow.")
    return _finding("decode_limit", title, [evidence.format(time=now, before=before)], remedy)


def _frontend(level: Level) -> Finding:
    evidence = _("A request spent {time} outside the engine: in the API server, a proxy or the network.")
    busy = level.engine.frontend_cpu_share
    return _finding(
        "frontend",
        _("Requests are held up in the frontend, before they reach the engine"),
        [
            evidence.format(time=seconds_text(_times(level).outside)),
            _("The API server used {share} of a core.").format(share=format_share(busy)) if busy else "",
        ],
        _(
            "If the API server is busy, spread its work with --api-server-count, or send smaller media. "
            "If it is not, look for a limit in a proxy before it."
        ),
    )


def _unseen(level: Level) -> Finding:
    at_once = queues.streaming_limit(level)
    waits = [request.ttft_ns or request.end_to_end_ns or 0 for request in level.requests]
    evidence = _("A request waited {time} for the start of its answer.").format(
        time=seconds_text(fmean(waits or [0]) / 1e9)
    )
    inferred = _("Only {count} were answered at once, so a queue is inferred.").format(count=at_once)
    return _finding(
        "unseen_queue",
        _("Requests queue, and the server does not say why")
        if at_once
        else _("Answers start late, and the server does not say why"),
        [evidence, inferred if at_once else ""],
        _(
            "Its /metrics would tell the batch limit from the KV cache and prefill. "
            "Give vLLM's own URL, and start it without --disable-log-stats."
        ),
    )


def _client(level: Level) -> Finding:
    return _finding(
        "client_limit",
        _("Our own client is the limit, and the server may carry more"),
        [
            _("Sending and timing the load took {share} of a core.").format(
                share=format_share(level.client_cpu_share)
            )
        ],
        _("Run the sweep on a faster or less busy machine, or send fewer and longer requests."),
    )


def _failures(level: Level) -> Finding:
    serving = level.serving
    titles = {
        Interruption.HUNG: _("The server stopped answering"),
        Interruption.RESTARTED: _("The server restarted"),
    }
    counts = _("Of {count} requests, {failed} failed and {unfinished} did not finish.").format(
        count=format_count(serving.request_count),
        failed=format_count(serving.failed_count),
        unfinished=format_count(serving.unfinished_count),
    )
    errors = Counter(request.error for request in level.requests if request.error).most_common(1)
    return _finding(
        "server_failure",
        titles.get(level.interruption or Interruption.ERRORS, _("Requests failed")),
        [counts, *(_("The most common error: {error}").format(error=error) for error, _count in errors)],
        _("Read the server's log before you send it more load."),
    )
