"""Reading /metrics."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from prometheus_client.parser import text_string_to_metric_families

from viewer.releases.routes import METRICS

_START_TIME = "process_start_time_seconds"
_WANTED = {_START_TIME, *(f"vllm:{name}" for names in METRICS.values() for name in names)}


@dataclass(frozen=True)
class Reading:
    figures: dict[str, float] = field(default_factory=dict)  # by the keys of METRICS, over models and engines
    server_started: float | None = None


def parse_metrics(text: str) -> Reading:
    values = defaultdict(list)
    # Nearly all of the page is histogram buckets, and this runs beside the load being timed.
    for line in text.splitlines():
        if line.partition(" ")[0].partition("{")[0] in _WANTED:
            with suppress(ValueError, IndexError):
                for family in text_string_to_metric_families(line + "\n"):
                    for sample in family.samples:
                        if math.isfinite(sample.value):
                            values[sample.name].append(float(sample.value))
    figures = {}
    for figure, names in METRICS.items():
        if found := next((values[f"vllm:{name}"] for name in names if values[f"vllm:{name}"]), None):
            figures[figure] = sum(found) / (len(found) if figure == "kv_cache_usage" else 1)
    return Reading(figures, min(values[_START_TIME], default=None))
