"""The words for a level and its figures."""

from viewer.analysis.provenance import format_statistic, format_throughput
from viewer.model.record import LoadRecord
from viewer.model.sweep import Level, Objective
from viewer.support.i18n import N_, _
from viewer.support.units import SECOND, format_duration, not_recorded

LATENCY_TITLES = {
    "ttft": N_("Time to first token"),
    "tpot": N_("Time per token"),
    "e2e": N_("End-to-end latency"),
}

_REQUESTS = {
    "text": N_("A prompt of about {prompt} tokens, and an answer of up to {output}"),
    "image": N_("An image with a prompt of about {prompt} tokens, and an answer of up to {output}"),
    "audio": N_("A sound with a prompt of about {prompt} tokens, and an answer of up to {output}"),
}


def request_text(load: LoadRecord) -> str:
    if load.kind not in _REQUESTS:
        return _("The next body from your file")
    return _(_REQUESTS[load.kind]).format(prompt=load.prompt_tokens, output=load.max_tokens)


def load_text(load: float, by_rate: bool) -> str:
    text = _("{count} requests/s") if by_rate else _("concurrency {count}")
    return text.format(count=f"{load:g}")


def level_text(level: Level) -> str:
    return load_text(level.load, bool(level.rate))


def throughput_text(level: Level) -> str:
    if level.serving.tokens_per_second:
        return format_throughput(level.serving.tokens_per_second)
    rate = level.serving.requests_per_second
    return not_recorded() if rate is None else _("{count} requests/s").format(count=f"{rate:,.2f}")


def seconds_text(seconds: float) -> str:
    return format_duration(seconds * SECOND)


def breach_text(level: Level, objective: Objective) -> str:
    return _("{name} is {time}, against a limit of {limit}.").format(
        name=objective.name,
        time=format_statistic(level.latency(objective.figure), objective.statistic),
        limit=seconds_text(objective.limit_s),
    )
