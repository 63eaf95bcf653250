"""What to simulate: the server, its load, the profiler's settings and any planted trouble."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from viewer.demo.incidents import Incident
from viewer.model.causes import CAUSES, ExecutionMode, Phase

# What `Scenario.plant` takes besides the nine causes.
SITUATIONS = ("step_gap", "sync_in_step", "encoder", "ai_cpu", "format", "communication", "moe_wait")


class ModelShape(NamedTuple):
    name: str
    hidden: int
    intermediate: int
    heads: int
    kv_heads: int
    head_size: int
    vocabulary: int = 151_936


SMALL_MODEL = ModelShape("simulated-vl-1b", 896, 4864, 14, 2, 64)
LARGE_MODEL = ModelShape("simulated-vl-14b", 5120, 27_648, 40, 8, 128)


@dataclass(frozen=True)
class Scenario:
    """The defaults are the demo: a small multimodal model in eager mode, held back by its host."""

    seed: int = 1
    label: str = "demo-eager"

    # The model.
    model: ModelShape = SMALL_MODEL
    layers: int = 24
    moe: bool = False
    draft_tokens: int = 0  # speculative tokens a step

    # The load: each client sends its next request when its last has ended.
    requests: int = 2
    batch: int = 1  # clients
    steps: int = 18  # tokens that a request gets after its first
    stagger: int = 0  # each client asks for this many more than the one before, so batches shrink
    prompt_tokens: int = 300
    images: bool = True
    pause_ms: float = 0.0  # before a client's next request
    frontend_ms: float = 30.0  # from sending a request until the engine sees it
    size_mb: float | None = None  # ignore `requests`, and go on until a rank's trace is this large

    # The server.
    mode: ExecutionMode = ExecutionMode.EAGER
    capture_sizes: tuple[int, ...] = (1, 2, 4, 8, 16, 32, 64, 128)  # larger steps miss the graph
    max_num_seqs: int = 256
    max_num_batched_tokens: int = 8192
    async_scheduling: bool = False
    worker_process: bool = False  # always so with several ranks
    v0: bool = False  # vllm-ascend 0.9.1, which records no stacks, scopes or pipe ratios
    ranks: int = 1  # tensor parallel
    late_rank: int | None = None
    late_ms: float = 10.0  # what the late rank's host loses in each step
    second_stream: bool = False  # random sampling, with its noise drawn on another stream
    second_thread: bool = False  # another thread that issues kernels
    helper_threads: bool = True  # threads that only wait; they show only in stacks
    host_scale: float = 1.0  # multiplies the time that Python and the framework take
    launch_us: float = 12.0  # what the launch thread needs for a task

    # The profiler.
    stacks: bool = True
    scopes: bool = False
    annotations: bool = False
    level: int = 1
    gc_events: bool = True  # whether planted collections are recorded
    clock_skew_us: float = 0.0  # the device's clock is this far behind the host's

    # Milliseconds a step, by cause or situation; for "encoder", milliseconds an image.
    plant: Mapping[str, float] = field(default_factory=dict)
    plant_steps: int | None = None  # only in so many first steps, like a cold start
    incidents: tuple[Incident, ...] = ()
    slow_operators: Mapping[str, float] = field(default_factory=dict)  # factors, by kernel type
    slow_phases: Mapping[Phase, float] = field(default_factory=dict)  # factors on host time

    def __post_init__(self) -> None:
        if unknown := set(self.plant) - {*CAUSES, *SITUATIONS}:
            raise ValueError(f"cannot plant {sorted(unknown)}")
        counts = (self.layers, self.requests, self.batch, self.prompt_tokens, self.ranks, self.max_num_seqs)
        if min(*counts, self.max_num_batched_tokens) < 1:
            raise ValueError("counts must be at least 1")
        if self.mode is ExecutionMode.UNKNOWN or self.level not in (0, 1):
            raise ValueError("the mode must be a known one, and the level 0 or 1")
        if self.v0 and (self.mode is not ExecutionMode.EAGER or self.async_scheduling):
            raise ValueError("the V0 engine has neither graphs nor asynchronous scheduling")
        if self.ranks == 1 and "communication" in self.plant:
            raise ValueError("communication needs several ranks")
        if self.late_rank is not None and not 0 <= self.late_rank < self.ranks:
            raise ValueError("the late rank must be one of the ranks")
        if "waiting_for_work" in self.plant and self.requests <= self.batch and not self.size_mb:
            raise ValueError("the server waits only between requests, so it needs more requests than clients")
        if "encoder" in self.plant and not self.images:
            raise ValueError("the encoder runs only for images")

    @property
    def records_stacks(self) -> bool:
        return self.stacks and not self.v0

    @property
    def records_gc(self) -> bool:
        return self.gc_events and "gc" in self.plant

    @property
    def separate_worker(self) -> bool:
        return self.worker_process or self.ranks > 1

    @property
    def has_experts(self) -> bool:
        return self.moe or "moe_wait" in self.plant

    def planted_ns(self, name: str) -> int:
        return round(self.plant.get(name, 0.0) * 1e6)


DEMO = Scenario()
GRAPH_DEMO = Scenario(label="demo-graph", mode=ExecutionMode.FULL_GRAPH)
HEALTHY = Scenario(
    label="healthy",
    model=LARGE_MODEL,
    mode=ExecutionMode.FULL_GRAPH,
    async_scheduling=True,
    requests=32,
    batch=32,
    prompt_tokens=32,
    images=False,
    stacks=False,
    scopes=True,
)
