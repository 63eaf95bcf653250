"""The limits on latency that a level must keep, and the requests that kept them."""

import re
from collections.abc import Sequence

from viewer.model.record import RequestRecord
from viewer.model.sweep import Level, Objective
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.units import SECOND

MOST_FAILED = 0.01  # of a level's requests

_OBJECTIVE = re.compile(
    r"(ttft|tpot|e2e)l?[_-](mean|median|p50|p90|p95|p99)(?:<=|[=<:≤])(\d{1,9}(?:\.\d*)?|\.\d+)(us|µs|ms|s)"
)
_PER_SECOND = {"us": 1e6, "µs": 1e6, "ms": 1e3, "s": 1}


def parse_slo(texts: Sequence[str]) -> tuple[Objective, ...]:
    """From texts such as "ttft_p99=500ms", each of which may list several."""
    objectives = []
    for part in filter(None, re.split(r"[,，;；]", "".join(",".join(texts).split()))):
        match = _OBJECTIVE.fullmatch(part.lower())
        if not match or not float(match[3]):
            raise ViewerError(
                part,
                _("This is not a limit on latency."),
                _(
                    "Write it like ttft_p99=500ms: ttft, tpot or e2e; then mean, p50, p90, p95 or p99; "
                    "then a time in ms or s."
                ),
            )
        statistic = "p50" if match[2] == "median" else match[2]
        objectives.append(Objective(match[1], statistic, float(match[3]) / _PER_SECOND[match[4]]))
    return tuple(objectives)


def objective_text(objective: Objective) -> str:
    """As `parse_slo` reads it."""
    return f"{objective.name}={objective.limit_s * 1000:.10g}ms"


def keeps(level: Level, objective: Objective) -> bool | None:
    """None if the level did not measure it. A mere lower bound keeps no limit."""
    latency = level.latency(objective.figure)
    seconds = latency.seconds(objective.statistic) if latency else None
    if latency is None or seconds is None:
        one_token_each = {request.output_tokens for request in level.requests} == {1}
        return True if objective.figure == "tpot" and one_token_each else None
    return seconds <= objective.limit_s and objective.statistic not in latency.at_least


def has_failed(level: Level) -> bool:
    serving = level.serving
    lost = (serving.failed_count or 0) + (serving.unfinished_count or 0)
    return bool(level.interruption) or lost > MOST_FAILED * (serving.request_count or 0)


def meets_slo(level: Level, slo: Sequence[Objective]) -> bool | None:
    """Without an SLO, it is enough that the requests were answered."""
    kept = [keeps(level, objective) for objective in slo]
    if has_failed(level) or False in kept:
        return False
    return None if None in kept else True


def goodput(level: Level, slo: Sequence[Objective]) -> float | None:
    """Requests a second that were answered within every limit, as `vllm bench serve --goodput` counts."""
    if not level.serving.duration_s or any(keeps(level, objective) is None for objective in slo):
        return None
    return sum(_is_good(request, slo) for request in level.requests) / level.serving.duration_s


def _is_good(request: RequestRecord, slo: Sequence[Objective]) -> bool:
    times = {"ttft": request.ttft_ns, "tpot": request.time_per_token_ns, "e2e": request.end_to_end_ns}
    return request.outcome == "ok" and all(
        (times[objective.figure] or 0) <= objective.limit_s * SECOND for objective in slo
    )
