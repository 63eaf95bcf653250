"""What was known about the server and its load when a capture was made. Never holds a secret.

This is a stored format: a field may be added with a default, but not renamed or removed.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Latency:
    mean_s: float
    p50_s: float | None = None
    p99_s: float | None = None
    p90_s: float | None = None
    p95_s: float | None = None
    count: int | None = None  # the requests behind it
    # These two name statistics: "mean", "p50", "p90", "p95" or "p99".
    at_least: list[str] = field(default_factory=list)  # lower bounds, as requests failed or did not finish
    too_few: list[str] = field(default_factory=list)  # there were too few requests to tell them

    def seconds(self, statistic: str) -> float | None:
        value: float | None = getattr(self, f"{statistic}_s")
        return value


@dataclass(frozen=True)
class RequestRecord:
    """Times are nanoseconds since the epoch, by the client's clock."""

    sent_ns: int
    first_token_ns: int | None = None
    ended_ns: int | None = None
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    error: str | None = None
    cut_short: bool = False  # still open when the capture ended

    @property
    def outcome(self) -> str:
        if self.error:
            return "failed"
        return "unfinished" if self.cut_short or self.ended_ns is None else "ok"

    @property
    def ttft_ns(self) -> int | None:
        return None if self.first_token_ns is None else self.first_token_ns - self.sent_ns

    @property
    def end_to_end_ns(self) -> int | None:
        """Of one that failed or did not finish, how long it was open."""
        return None if self.ended_ns is None else self.ended_ns - self.sent_ns

    @property
    def time_per_token_ns(self) -> float | None:
        if self.first_token_ns is None or self.ended_ns is None or (self.output_tokens or 0) < 2:
            return None
        return (self.ended_ns - self.first_token_ns) / ((self.output_tokens or 0) - 1)


@dataclass(frozen=True)
class ServingFigures:
    source: str = "load"  # "load" (our requests), "metrics" (the server's counters) or a result file's name
    duration_s: float | None = None
    request_count: int | None = None
    failed_count: int | None = None
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    tokens_per_second: float | None = None  # output tokens
    time_to_first_token: Latency | None = None
    time_per_token: Latency | None = None
    end_to_end: Latency | None = None
    unfinished_count: int | None = None  # of `request_count`, which also includes the failed
    requests_per_second: float | None = None  # answered in full


@dataclass(frozen=True)
class EngineSample:
    """The gauges of one data-parallel engine."""

    engine: str = ""  # its label in /metrics, such as "0". Of a further server it reads "2:0"
    running: float | None = None
    waiting: float | None = None
    kv_cache_usage: float | None = None


@dataclass(frozen=True)
class MetricsSample:
    """One reading of /metrics, summed over models and engines."""

    time_ns: int
    in_flight: int | None = None  # our own requests that were open then
    running: float | None = None
    waiting: float | None = None
    kv_cache_usage: float | None = None
    prompt_tokens: float | None = None  # this and the rest count up from the server's start
    generation_tokens: float | None = None
    preemptions: float | None = None
    prefix_cache_hits: float | None = None
    prefix_cache_queries: float | None = None
    spec_drafts: float | None = None  # speculative decoding: proposals, their tokens, and those accepted
    spec_draft_tokens: float | None = None
    spec_accepted_tokens: float | None = None
    engines: list[EngineSample] = field(default_factory=list)  # what the first three gauges sum up


@dataclass(frozen=True)
class LoadRecord:
    kind: str = ""  # "text", "image", "audio", "bodies", "command", "timer" or "manual"
    requests: int | None = None
    concurrency: int | None = None
    prompt_tokens: int | None = None
    max_tokens: int | None = None
    delay_s: float | None = None  # how long the load ran before the profile began
    rate: float | None = None  # requests a second, where they arrived at random in place of in turn


@dataclass(frozen=True)
class ServerRecord:
    url: str = ""
    ssh_host: str | None = None
    model: str | None = None
    profile_dir: str | None = None
    # "vllm", "vllm_ascend", "torch_npu", "cann", "driver"
    versions: dict[str, str] = field(default_factory=dict)
    # Launch options by their dashed name, "" for a switch: {"--enforce-eager": ""}. None if not discovered.
    flags: dict[str, str] | None = None
    environment: dict[str, str] = field(default_factory=dict)  # only variables that bear on speed
    npu_smi: str | None = None


@dataclass(frozen=True)
class CaptureRecord:
    label: str = ""
    created: str = ""  # ISO 8601, with the offset
    outputs: tuple[str, ...] = ()  # the capture's folders and files, as POSIX paths relative to the record
    simulated: bool = False
    server: ServerRecord = field(default_factory=ServerRecord)
    other_servers: tuple[ServerRecord, ...] = ()  # further instances profiled at the same time
    load: LoadRecord | None = None
    profile_started_ns: int | None = None  # by the client's clock
    profile_stopped_ns: int | None = None
    clock_offset_ns: int | None = None  # the server's clock minus the client's, where it was measured
    profiled: ServingFigures | None = None
    unprofiled: ServingFigures | None = None  # the same load with the profiler off
    profiler_overhead: float | None = None  # 0.3: a token took 30% longer under the profiler
    requests: tuple[RequestRecord, ...] = ()  # of the profiled run
    metrics: tuple[MetricsSample, ...] = ()
    warnings: tuple[str, ...] = ()
    unfetched: tuple[str, ...] = ()  # outputs that are still on the server, wholly or but for their tables
