"""One load, run at several levels with the profiler off. Never holds a secret.

This is a stored format: a field may be added with a default, but not renamed or removed.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from viewer.model.record import (
    Latency,
    LoadRecord,
    MetricsSample,
    RequestRecord,
    ServerRecord,
    ServingFigures,
)

# The latencies that an objective can limit, and their fields in `ServingFigures`.
LATENCIES = {"ttft": "time_to_first_token", "tpot": "time_per_token", "e2e": "end_to_end"}


class Interruption(StrEnum):
    CANCELLED = "cancelled"
    ERRORS = "errors"
    HUNG = "hung"
    RESTARTED = "restarted"


@dataclass(frozen=True)
class Objective:
    """One limit of the SLO."""

    figure: str  # a key of LATENCIES
    statistic: str  # "mean", "p50", "p90", "p95" or "p99"
    limit_s: float

    @property
    def name(self) -> str:
        return f"{self.figure}_{self.statistic}"


@dataclass(frozen=True)
class EngineFigures:
    """What /metrics said of one level. None where it did not say."""

    running_peak: float | None = None
    waiting_mean: float | None = None
    waiting_peak: float | None = None
    kv_cache_peak: float | None = None
    preemptions: int | None = None
    queue_s: float | None = None  # means over the requests that finished
    prefill_s: float | None = None
    prefix_cache_hit_share: float | None = None
    frontend_cpu_share: float | None = None  # of one core


@dataclass(frozen=True)
class Level:
    concurrency: int | None = None  # a level has one of these two
    rate: float | None = None  # requests a second
    serving: ServingFigures = field(default_factory=ServingFigures)
    engine: EngineFigures = field(default_factory=EngineFigures)
    typical_gap_s: float | None = None  # the median time between two tokens, which prefills leave alone
    client_cpu_share: float | None = None  # of one core, used by the program that sent the load
    interruption: Interruption | None = None
    requests: tuple[RequestRecord, ...] = ()
    metrics: tuple[MetricsSample, ...] = ()

    @property
    def load(self) -> float:
        return self.concurrency or self.rate or 0

    def latency(self, figure: str) -> Latency | None:
        latency: Latency | None = getattr(self.serving, LATENCIES[figure])
        return latency


@dataclass(frozen=True)
class LevelCapture:
    load: float  # of its level
    folder: str  # inside the sweep's
    verdict: str = ""  # in the language in which the sweep ran
    finding: str | None = None  # the id of the finding behind the verdict


@dataclass(frozen=True)
class Sweep:
    label: str = ""
    created: str = ""  # ISO 8601, with the offset
    server: ServerRecord = field(default_factory=ServerRecord)
    load: LoadRecord = field(default_factory=LoadRecord)  # without a concurrency or a rate
    slo: tuple[Objective, ...] = ()
    levels: tuple[Level, ...] = ()  # by rising load
    captures: tuple[LevelCapture, ...] = ()
    finished: bool = False  # False while it runs, and for one that was interrupted
    interruption: Interruption | None = None
    warnings: tuple[str, ...] = ()

    @property
    def by_rate(self) -> bool:
        return any(level.rate for level in self.levels)
