"""The names in vLLM's HTTP interface, from vllm/entrypoints/ and vllm/v1/metrics/loggers.py of 0.9.1-0.35."""

MODELS, START_PROFILE, STOP_PROFILE = "/v1/models", "/start_profile", "/stop_profile"
# Reasoning streams as reasoning_content until 0.14, and as reasoning from 0.12.
CONTENT_FIELDS = ("content", "reasoning", "reasoning_content", "tool_calls")
# Newest name first; 0.10 and 0.10.2 renamed some. Old and new coexist for a while and must not be added.
METRICS = {
    "running": ("num_requests_running",),
    "waiting": ("num_requests_waiting",),
    "kv_cache_usage": ("kv_cache_usage_perc", "gpu_cache_usage_perc"),
    "prompt_tokens": ("prompt_tokens_total",),
    "generation_tokens": ("generation_tokens_total",),
    "preemptions": ("num_preemptions_total",),
    "prefix_cache_hits": ("prefix_cache_hits_total", "gpu_prefix_cache_hits_total"),
    "prefix_cache_queries": ("prefix_cache_queries_total", "gpu_prefix_cache_queries_total"),
    "spec_drafts": ("spec_decode_num_drafts_total",),
    "spec_draft_tokens": ("spec_decode_num_draft_tokens_total",),
    "spec_accepted_tokens": ("spec_decode_num_accepted_tokens_total",),
    "finished": ("request_success_total",),
    **{
        f"{figure}_{part}": tuple(f"{name}_seconds_{part}" for name in names)
        for figure, names in {
            "time_to_first_token": ("time_to_first_token",),
            "time_per_token": ("inter_token_latency", "time_per_output_token"),
            "end_to_end": ("e2e_request_latency",),
            "queue": ("request_queue_time",),
            "prefill": ("request_prefill_time",),
        }.items()
        for part in ("sum", "count")
    },
}
