"""Reading /metrics."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from prometheus_client.parser import text_string_to_metric_families

from viewer.model.record import EngineSample
from viewer.releases.routes import METRICS

_GAUGES = ("running", "waiting", "kv_cache_usage")
_START_TIME = "process_start_time_seconds"
_CPU_TIME = "process_cpu_seconds_total"
_WANTED = {_START_TIME, _CPU_TIME, *(f"vllm:{name}" for names in METRICS.values() for name in names)}


@dataclass(frozen=True)
class Reading:
    figures: dict[str, float] = field(default_factory=dict)  # by the keys of METRICS, over models and engines
    server_started: float | None = None
    engines: list[EngineSample] = field(default_factory=list)
    frontend_cpu_s: float | None = None  # what the process that answers HTTP has used


def parse_metrics(text: str) -> Reading:
    values: dict[str, list[float]] = defaultdict(list)
    by_engine: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    # Nearly all of the page is histogram buckets, and this runs beside the load being timed.
    for line in text.splitlines():
        if line.partition(" ")[0].partition("{")[0] in _WANTED:
            with suppress(ValueError, IndexError):
                for family in text_string_to_metric_families(line + "\n"):
                    for sample in family.samples:
                        if math.isfinite(sample.value):
                            values[sample.name].append(float(sample.value))
                            if "engine" in sample.labels:
                                by_engine[sample.labels["engine"]][sample.name].append(float(sample.value))
    engines = [
        EngineSample(label, *map(_figures(by_engine[label]).get, _GAUGES))
        for label in sorted(by_engine, key=lambda label: (len(label), label))
    ]
    return Reading(
        _figures(values),
        min(values[_START_TIME], default=None),
        engines,
        max(values[_CPU_TIME], default=None),
    )


def _figures(values: dict[str, list[float]]) -> dict[str, float]:
    figures = {}
    for figure, names in METRICS.items():
        if found := next(filter(None, (values.get(f"vllm:{name}") for name in names)), None):
            figures[figure] = sum(found) / (len(found) if figure == "kv_cache_usage" else 1)
    return figures
