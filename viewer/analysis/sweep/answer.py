"""The answer of a sweep. It is worked out on opening, in the language of the moment."""

from dataclasses import dataclass, replace

from viewer.analysis.findings.finding import Finding
from viewer.analysis.provenance import format_statistic
from viewer.analysis.sweep.limits import engine_queue_at, limit_at
from viewer.analysis.sweep.queues import falls_behind, mean_open
from viewer.analysis.sweep.search import best_level, level_after, throughput
from viewer.analysis.sweep.slo import keeps, meets_slo
from viewer.analysis.sweep.times import BUSY_CORE
from viewer.analysis.sweep.wording import breach_text, level_text, throughput_text
from viewer.model.latency import requests_needed
from viewer.model.sweep import Interruption, Level, Sweep
from viewer.support.i18n import N_, _
from viewer.support.prose import join_sentences
from viewer.support.units import format_share

MOST_STREAMS = 256  # what our client times to within 5%: see docs/sweeping.md
_FLATTERING_HITS = 0.2
_ENOUGH_OPEN = 0.8  # of the concurrency
_ENDINGS = {
    Interruption.CANCELLED: N_("The sweep was cancelled. The levels that had finished are kept."),
    Interruption.ERRORS: N_("The sweep was stopped, because requests were failing."),
    Interruption.HUNG: N_("The sweep was stopped, because the server had stopped answering."),
    Interruption.RESTARTED: N_("The sweep was stopped, because the server restarted."),
}


@dataclass(frozen=True)
class Answer:
    best: Level | None
    beyond: Level | None  # the next level; the lowest, if none is best
    headline: str
    findings: list[Finding]  # what limits the load comes first
    warnings: list[str]


def answer_of(sweep: Sweep) -> Answer:
    best = best_level(sweep.levels, sweep.slo)
    beyond = level_after(sweep.levels, best)
    return Answer(
        best, beyond, _headline(sweep, best), _findings(sweep, best, beyond), _warnings(sweep, best)
    )


def _headline(sweep: Sweep, best: Level | None) -> str:
    if not sweep.levels:
        return _("No level has finished.")
    if best is None:
        return _("No level meets the SLO.") if sweep.slo else _("No level ran without errors.")
    if sweep.slo:
        text = _("The best level within the SLO is {level}: {throughput}, with {name} at {time}.")
        figure, statistic = sweep.slo[0].figure, sweep.slo[0].statistic
    else:
        text = _("The best level is {level}: {throughput}, with {name} at {time}.")
        figure, statistic = "e2e", "p50"
    return text.format(
        level=level_text(best),
        throughput=throughput_text(best),
        name=f"{figure}_{statistic}",
        time=format_statistic(best.latency(figure), statistic),
    )


def _findings(sweep: Sweep, best: Level | None, beyond: Level | None) -> list[Finding]:
    if beyond is None:
        if best is None:
            return []
        queue = engine_queue_at(sweep, best)
        return [_placed(queue, best, "") if queue else _no_limit(best)]
    if meets_slo(beyond, sweep.slo) is None:
        return []
    levels = [beyond, *(level for level in sweep.levels if level.interruption and level is not beyond)]
    return [_placed(limit_at(sweep, level), level, _shortfall(sweep, level, best)) for level in levels]


def _placed(finding: Finding, level: Level, shortfall: str) -> Finding:
    evidence = join_sentences([shortfall, finding.evidence])
    return replace(finding, evidence=_("At {level}: {text}").format(level=level_text(level), text=evidence))


def _shortfall(sweep: Sweep, level: Level, best: Level | None) -> str:
    if level.interruption:
        return ""
    if broken := [objective for objective in sweep.slo if keeps(level, objective) is False]:
        return join_sentences(breach_text(level, objective) for objective in broken)
    if falls_behind(level):
        return _("Requests arrived faster than they were answered.")
    if best and throughput(best):
        return _("Throughput changed by {change}.").format(
            change=f"{throughput(level) / throughput(best) - 1:+.0%}"
        )
    return ""


def _no_limit(best: Level) -> Finding:
    return Finding(
        id="limit_not_reached",
        title=_("The server's limit was not reached"),
        evidence=_("The highest level, {level}, is also the best.").format(level=level_text(best)),
        gain="",
        remedy=_("Sweep again with higher levels."),
        alarm=False,
    )


def _warnings(sweep: Sweep, best: Level | None) -> list[str]:
    warnings = [*([_(_ENDINGS[sweep.interruption])] if sweep.interruption else []), *sweep.warnings]
    for objective in sweep.slo:
        latency = best.latency(objective.figure) if best else None
        if latency and objective.statistic in latency.too_few:
            text = _(
                "The best level had {count} requests, too few to tell {name}. Send {needed} (--requests)."
            )
            needed = requests_needed(objective.statistic)
            warnings.append(text.format(count=latency.count, name=objective.name, needed=needed))
        if any(meets_slo(level, [objective]) is None for level in sweep.levels):
            text = _(
                "{name} could not be measured, because the answers did not stream or count their tokens."
            )
            warnings.append(text.format(name=objective.name))
    if strained := next((level for level in sweep.levels if _strains_client(level)), None):
        text = _(
            "From {level} on, our own client may add more than 5% to the times, "
            "because it held over {count} streams or kept a core busy."
        )
        warnings.append(text.format(level=level_text(strained), count=MOST_STREAMS))
    for level in sweep.levels:
        if level.concurrency and (held := mean_open(level)) and held < _ENOUGH_OPEN * level.concurrency:
            text = _("At {level}, our own client kept only {count} requests open on average.")
            warnings.append(text.format(level=level_text(level), count=f"{held:,.1f}"))
            break
    hits = max((level.engine.prefix_cache_hit_share or 0 for level in sweep.levels), default=0)
    if hits >= _FLATTERING_HITS:
        text = _("The prefix cache served up to {share} of the prompts' tokens, which flatters the figures.")
        warnings.append(text.format(share=format_share(hits)))
    return warnings


def _strains_client(level: Level) -> bool:
    streams = max((sample.in_flight or 0 for sample in level.metrics), default=0)
    return max(streams, level.concurrency or 0) > MOST_STREAMS or (level.client_cpu_share or 0) >= BUSY_CORE
