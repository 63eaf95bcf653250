"""The names in vLLM's HTTP interface, from vllm/entrypoints/ and vllm/v1/metrics/loggers.py of 0.9.1-0.35."""

from dataclasses import dataclass, field
from typing import Any

Body = dict[str, Any]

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


@dataclass(frozen=True)
class Route:
    """A serving route. From the api_router.py and protocol.py files under vllm/entrypoints in vLLM 0.32.0."""

    path: str
    shapes: tuple[str, ...]  # it takes a body that has all the keys of any one of these
    signs: str = ""  # keys that set it apart from the routes above it, which take the same shape
    streaming: Body = field(default_factory=dict)  # what asks for a stream; empty where there is none
    is_form: bool = False
    takes_salt: bool = True

    def takes(self, body: Body) -> bool:
        return any(body.keys() >= set(shape.split()) for shape in self.shapes)


# A chunk can hold several tokens, and a request cut by the time cap never gets its last one.
_COUNTED = {"stream": True, "stream_options": {"include_usage": True, "continuous_usage_stats": True}}
_COUNTED_FORM = {"stream": True, "stream_include_usage": True, "stream_continuous_usage_stats": True}
_STREAM = {"stream": True}
_PAIRS = ("text_1 text_2", "data_1 data_2", "queries documents", "queries items")
_RESPONSE_SIGNS = "max_output_tokens instructions tools reasoning previous_response_id temperature store"

COMPLETIONS = Route("/v1/completions", ("prompt", "prompt_embeds"), streaming=_COUNTED)
CHAT = Route("/v1/chat/completions", ("messages",), streaming=_COUNTED)
CHAT_BATCH = Route("/v1/chat/completions/batch", ("messages",))
EMBEDDINGS = Route("/v1/embeddings", ("input", "messages"), "encoding_format dimensions")
CLASSIFY = Route("/classify", ("input", "messages"))
TRANSCRIPTIONS = Route(
    "/v1/audio/transcriptions", ("file", "file_url"), "file file_url", _COUNTED_FORM, True, takes_salt=False
)

# Where several take a body, the first that the server has is used.
ROUTES = (
    CHAT,
    COMPLETIONS,
    EMBEDDINGS,
    CLASSIFY,
    Route("/v1/responses", ("input",), _RESPONSE_SIGNS, _STREAM),
    Route("/pooling", ("input", "messages", "data"), "task"),
    Route("/v1/messages", ("messages",), "system stop_sequences", _STREAM),
    CHAT_BATCH,
    Route("/score", _PAIRS),
    Route("/v1/score", _PAIRS),
    Route("/v1/rerank", ("query documents",)),
    Route("/rerank", ("query documents",)),
    Route("/v2/rerank", ("query documents",)),
    Route("/v2/embed", ("texts", "images", "inputs"), takes_salt=False),
    Route("/cohere/v2/chat", ("messages",), takes_salt=False),
    Route("/generative_scoring", ("query items",)),
    Route("/v1/systemone", ("questions",)),
    Route("/inference/v1/generate", ("token_ids",), streaming=_COUNTED),
    TRANSCRIPTIONS,
    Route("/v1/audio/translations", ("file", "file_url"), "to_language", _COUNTED_FORM, True, False),
)


def routes_for(body: Body, named: object = None) -> list[Route]:
    """The likeliest first. `named` is the route that a batch file gives; only a serving route is accepted."""
    found = [route for route in ROUTES if route.takes(body) and (not named or route.path == named)]
    messages = body.get("messages")
    if isinstance(messages, list) and messages and isinstance(messages[0], list):  # several conversations
        found = [route for route in found if not route.streaming]
        return sorted(found, key=lambda route: route is not CHAT_BATCH)
    return sorted(found, key=lambda route: -len(body.keys() & set(route.signs.split())))
