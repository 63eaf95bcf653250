"""The words and the advice for each limit."""

from collections import Counter
from statistics import fmean, median

from viewer.analysis.findings.finding import Finding
from viewer.analysis.sweep import queues
from viewer.analysis.sweep.times import mean_of, times_of
from viewer.analysis.sweep.wording import seconds_text
from viewer.model.record import ServerRecord
from viewer.model.sweep import Interruption, Level
from viewer.releases.deployment import usual_sizes
from viewer.releases.edits import with_batch_limit
from viewer.releases.line import Line, Refused
from viewer.releases.shell import changes_text, compare_lines
from viewer.releases.version import Release
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import format_count, format_share

FULL_KV_CACHE = 0.9


def _finding(finding_id: str, title: str, evidence: list[str], remedy: str, command: str = "") -> Finding:
    return Finding(
        id=finding_id, title=title, evidence=join_sentences(evidence), gain="", remedy=remedy, command=command
    )


def _queue_sentence(level: Level) -> str:
    queued = queues.queued_samples(level)
    if not queued:
        return ""
    counts = _("The engine ran {running} requests at once, while {waiting} more waited in its queue.").format(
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


def batch_limit(server: ServerRecord, level: Level, limit: int, engines: int) -> Finding:
    title, evidence = _("Requests queue because the batch is at its limit"), [_queue_sentence(level)]
    evidence.append(_kv_sentence(level))
    wanted = max(2 * limit, round((level.engine.waiting_peak or 0) / engines) + limit)
    wanted = min((size for size in usual_sizes(Line(), 2 * wanted) if size >= wanted), default=wanted)
    if used := level.engine.kv_cache_peak:
        wanted = min(wanted, int(limit * FULL_KV_CACHE / used))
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


def kv_cache(level: Level) -> Finding:
    count = level.engine.preemptions
    preempted = _("Requests were preempted {count} times, and had to be prefilled again.")
    return _finding(
        "kv_cache_full",
        _("The KV cache is full"),
        [_kv_sentence(level), _queue_sentence(level), preempted.format(count=count) if count else ""],
        _(
            "Make room with a higher --gpu-memory-utilization, quantised weights or more devices. "
            "A higher --max-num-seqs will not help."
        ),
    )


def prefill(level: Level, budget: int | None) -> Finding:
    times = times_of(level)
    evidence = _("A request waited {time} for its own prompt and those before it to be prefilled.").format(
        time=seconds_text(times.queue + times.prefill)
    )
    title = _("Prefill cannot keep up with the prompts")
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


def interrupted(level: Level) -> Finding:
    evidence = _("A token usually took {usual}, but {mean} on average.").format(
        usual=seconds_text(level.typical_gap_s or 0), mean=seconds_text(mean_of(level.serving.time_per_token))
    )
    return _finding(
        "prefill_limit",
        _("The prefill of new requests holds up those that are decoding"),
        [evidence, _("The cause is inferred: a capture at this level shows the slow steps.")],
        _("Shorten the prompts, let them share a cached prefix, or add devices for prefill."),
    )


def decode(level: Level, lowest: Level) -> Finding:
    now, before = (seconds_text(mean_of(each.serving.time_per_token)) for each in (level, lowest))
    if level is lowest:
        title, evidence = _("Decoding is too slow even at the lowest load"), _("A token took {time}.")
    else:
        title = _("Decode steps slow down as the batch grows")
        evidence = _("A token took {time}, against {before} at the lowest level.")
    remedy = _("Capture a profile at this level to learn what makes a step slow.")
    return _finding("decode_limit", title, [evidence.format(time=now, before=before)], remedy)


def frontend(level: Level) -> Finding:
    evidence = _("A request spent {time} outside the engine: in the API server, a proxy or the network.")
    busy = level.engine.frontend_cpu_share
    return _finding(
        "frontend",
        _("Requests are held up in the frontend, before they reach the engine"),
        [
            evidence.format(time=seconds_text(times_of(level).outside)),
            _("The API server used {share} of a core.").format(share=format_share(busy)) if busy else "",
        ],
        _(
            "If the API server is busy, spread its work with --api-server-count, or send smaller media. "
            "If it is not, look for a limit in a proxy before it."
        ),
    )


def unseen(level: Level) -> Finding:
    at_once = queues.streaming_limit(level)
    waits = [request.ttft_ns or request.end_to_end_ns or 0 for request in level.requests]
    evidence = _("A request waited {time} for the start of its answer.").format(
        time=seconds_text(fmean(waits or [0]) / 1e9)
    )
    inferred = _("Only {count} were answered at once, so a queue is inferred.").format(count=at_once)
    return _finding(
        "queue",
        _("Requests queue, and the server does not say why")
        if at_once
        else _("Answers start late, and the server does not say why"),
        [evidence, inferred if at_once else ""],
        _(
            "Its /metrics would tell the batch limit from the KV cache and prefill. "
            "Give vLLM's own URL, and start it without --disable-log-stats."
        ),
    )


def client(level: Level) -> Finding:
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


def failures(level: Level) -> Finding:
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
