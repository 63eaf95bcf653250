"""What holds the server back at one level: the batch limit, the KV cache, prefill, the frontend or we."""

from statistics import median

from viewer.analysis.findings.finding import Finding
from viewer.analysis.sweep import findings, queues
from viewer.analysis.sweep.slo import has_failed, keeps
from viewer.analysis.sweep.times import BUSY_CORE, times_of
from viewer.model.sweep import Level, Sweep
from viewer.releases.launch import whole_number

# --max-num-batched-tokens on a device under 70 GiB: get_batch_defaults in vllm/engine/arg_utils.py, 0.32.
_DEFAULT_BUDGET = 2048


def limit_at(sweep: Sweep, level: Level) -> Finding:
    """The lowest level shows what a request takes when nothing holds it back."""
    if has_failed(level):
        return findings.failures(level)
    if (level.client_cpu_share or 0) >= BUSY_CORE:
        return findings.client(level)
    lowest = sweep.levels[0]
    broken = {objective.figure for objective in sweep.slo if keeps(level, objective) is False}
    if level.engine.preemptions:
        return findings.kv_cache(level)
    if broken != {"tpot"} and queues.has_standing_queue(level):
        return _engine_queue(sweep, level)
    grown = vars(times_of(level))
    if level is not lowest:
        grown = {part: time - getattr(times_of(lowest), part) for part, time in grown.items()}
    if broken in ({"ttft"}, {"tpot"}):
        parts = ("decode", "interrupted") if "tpot" in broken else ("outside", "queue", "prefill")
        grown = {part: grown[part] for part in parts}
    part = max(grown, key=grown.__getitem__)
    if part == "decode":
        return findings.decode(level, lowest)
    if part == "interrupted":
        return findings.interrupted(level)
    if not queues.busy_samples(level) and level.engine.prefill_s is None:
        return findings.unseen(level)
    if part == "queue" and queues.queued_samples(level):
        return _engine_queue(sweep, level)
    return findings.frontend(level) if part == "outside" else findings.prefill(level, _budget(sweep))


def engine_queue_at(sweep: Sweep, level: Level) -> Finding | None:
    """What a level shows of its own, with no worse one to compare it with."""
    if level.engine.preemptions or queues.has_standing_queue(level) or queues.slots(level):
        return limit_at(sweep, level)
    return None


def _flag(sweep: Sweep, name: str) -> int | None:
    return whole_number((sweep.server.flags or {}).get(name))


def _budget(sweep: Sweep) -> int | None:
    return _flag(sweep, "--max-num-batched-tokens")


def _engine_queue(sweep: Sweep, level: Level) -> Finding:
    queued = queues.queued_samples(level)
    if not queued:
        return findings.prefill(level, _budget(sweep))
    engines = max(len(queued[0].engines), 1)
    running = median(sample.running or 0 for sample in queued)
    used = median(sample.kv_cache_usage or 0 for sample in queued)
    allowed = _flag(sweep, "--max-num-seqs")
    most = max((e.running or 0 for sample in queued for e in sample.engines), default=0) or (
        level.engine.running_peak or 0
    )
    if allowed and most >= allowed and running >= 0.75 * allowed * engines:
        return findings.batch_limit(sweep.server, level, allowed, engines)
    if used >= findings.FULL_KV_CACHE or used * (running + engines) / running > 1:  # one more would not fit
        return findings.kv_cache(level)
    serving, budget = level.serving, _budget(sweep) or _DEFAULT_BUDGET
    prompt_tokens_a_step = running / engines * (serving.prompt_tokens or 0) / (serving.output_tokens or 1)
    if not allowed and queues.running_limit(level) and prompt_tokens_a_step < 0.8 * budget:
        return findings.batch_limit(sweep.server, level, round(most), engines)
    return findings.prefill(level, _budget(sweep))
