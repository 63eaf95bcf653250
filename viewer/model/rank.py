"""All that was recorded for one device."""

from dataclasses import dataclass, field

from viewer.model.arrays import Floats, Int64s
from viewer.model.groups import Groups
from viewer.model.rows import Rows
from viewer.model.slices import Slices
from viewer.model.tasks import QueueLinks, Tasks
from viewer.support.notice import Notice

KERNEL_TEXT_COLUMNS = (
    "name",
    "type",  # MatMulV2; for a collective, its name without the serial numbers
    "core",  # AI_CORE, AI_VECTOR_CORE, AI_CPU, ...; COMMUNICATION for every collective
    "input_shapes",  # "32,1000;1": tensors are separated by semicolons
    "input_types",
    "input_formats",
    "output_shapes",
    "output_types",
    "output_formats",
)
COMMUNICATION_CORE = "COMMUNICATION"


@dataclass(frozen=True)
class Counter:
    group: str  # "Memory", "AI Core Freq"
    name: str
    unit: str  # "B" for sizes, otherwise as recorded
    time: Int64s  # sorted
    value: Floats


@dataclass(frozen=True)
class RankInfo:
    """How the rank was profiled. None where the capture does not say."""

    format: str = ""  # a key of `readers.formats`, such as "ascend_text"
    device_kind: str = "NPU"  # or "GPU"
    device: int | None = None
    world_size: int | None = None
    host: str | None = None
    level: str | None = None  # "Level1"
    with_stack: bool | None = None  # with_stack or with_modules
    record_shapes: bool | None = None
    profile_memory: bool | None = None
    records_gc: bool | None = None
    versions: dict[str, str] = field(default_factory=dict)  # "torch_npu", "cann", "vllm"
    environment: dict[str, str] = field(default_factory=dict)
    simulated: bool = False
    cut_short: bool = False  # the trace is truncated, so its Overlap Analysis lanes may be partial
    types_inferred: bool = False  # kernel types come from their names, as at Level0


@dataclass(frozen=True)
class Rank:
    """`kernels` has a row for each operator and whole collective, sorted by start. As in the vendor's files,
    the `*AicpuKernel` tasks that serve collectives are operators, though they are not computing. Its columns:

    - `slice` (int32), `start_ns` and `duration_ns` (int64). Where the times cannot be trusted,
      `slice` and `start_ns` are NONE and the rank has no device lanes;
    - KERNEL_TEXT_COLUMNS, as `Texts`, with "" for what is not recorded;
    - where recorded, float32 counters under the vendor's names, such as `aic_mac_ratio`, `aiv_time(us)`,
      `cube_utilization(%)` and `block_num`;
    - where model ids are recorded, `in_graph` (bool): the kernel has a real one.
    """

    number: int | None
    source: str  # the folder or file that was read
    info: RankInfo
    slices: Slices
    tasks: Tasks
    queue: QueueLinks
    kernels: Rows
    slice_count: int | None = None  # complete events read; None for a format without events
    skipped_events: int = 0
    counters: tuple[Counter, ...] = ()
    # op_statistic.csv, where there are no kernel rows: type, core, count, total_ns, min_ns, max_ns.
    operator_totals: Rows | None = None
    # name, size_bytes, allocated_ns, released_ns (NONE if never released).
    allocations: Rows | None = None
    # By collective name: name, group, size_bytes, transit_ns, wait_ns, bandwidth_gb_s, link. NaN if unknown.
    transfers: Rows | None = None
    notices: tuple[Notice, ...] = ()


def summed_totals(totals: Rows, *keys: str) -> Rows:
    """Rows like those of `Rank.operator_totals`, merged where these keys are equal. Largest first."""
    merged = totals.gathered(
        *keys, count=Groups.sum, total_ns=Groups.sum, min_ns=Groups.min, max_ns=Groups.max
    )
    return merged.sorted_by("-total_ns")
