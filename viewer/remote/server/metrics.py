"""Reading /metrics."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from prometheus_client.parser import text_string_to_metric_families

# Names for each figure, newest first. Old and new coexist for several releases and must not be added.
_NAMES = {
    "running": ("num_requests_running",),
    "waiting": ("num_requests_waiting",),
    "kv_cache_usage": ("kv_cache_usage_perc", "gpu_cache_usage_perc"),
    "prompt_tokens": ("prompt_tokens_total",),
    "generation_tokens": ("generation_tokens_total",),
    "preemptions": ("num_preemptions_total",),
    "prefix_cache_hits": ("prefix_cache_hits_total", "gpu_prefix_cache_hits_total"),
    "prefix_cache_queries": ("prefix_cache_queries_total", "gpu_prefix_cache_queries_total"),
    "finished": ("request_success_total",),
    **{
        f"{figure}_{part}": tuple(f"{name}_seconds_{part}" for name in names)
        for figure, names in {
            "time_to_first_token": ("time_to_first_token",),
            "time_per_token": ("inter_token_latency", "time_per_output_token"),
            "end_to_end": ("e2e_request_latency",),
        }.items()
        for part in ("sum", "count")
    },
}
_START_TIME = "process_start_time_seconds"
_WANTED = {_START_TIME, *(f"vllm:{name}" for names in _NAMES.values() for name in names)}


@dataclass(frozen=True)
class Reading:
    figures: dict[str, float] = field(default_factory=dict)  # by the keys of _NAMES, over models and engines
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
    for figure, names in _NAMES.items():
        if found := next((values[f"vllm:{name}"] for name in names if values[f"vllm:{name}"]), None):
            figures[figure] = sum(found) / (len(found) if figure == "kv_cache_usage" else 1)
    return Reading(figures, min(values[_START_TIME], default=None))
