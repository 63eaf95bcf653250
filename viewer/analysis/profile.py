"""A rank with everything that is worked out once and cached. `analysis.pipeline.analyse` makes it."""

from dataclasses import dataclass

from viewer.model.arrays import Bools, Int8s, Int32s, Int64s, Span
from viewer.model.causes import Cause, ExecutionMode
from viewer.model.intervals import Intervals
from viewer.model.markers import RankPaths
from viewer.model.parts import ModelParts
from viewer.model.rank import Rank
from viewer.model.record import CaptureRecord
from viewer.model.rows import Rows
from viewer.support.notice import Notice


@dataclass(frozen=True)
class Activity:
    """The window, split into computing, exposed communication and idle."""

    window: Span
    computing: Intervals
    communication: Intervals
    exposed: Intervals
    idle: Intervals  # each interval is one gap


@dataclass(frozen=True)
class Chains:
    """The way of each device task from the host, row for row with `rank.tasks`. NONE where unknown."""

    launch: Int32s  # slices: the runtime call (for a replayed kernel, its graph replay)
    dequeue: Int32s
    enqueue: Int32s
    operator: Int32s
    thread: Int64s  # the issuing thread
    launch_thread: Int64s
    issued: Int64s  # times
    launched: Int64s
    replayed: Bools  # ran inside a graph replay
    inferred: Bools  # some link is a guess


@dataclass(frozen=True)
class IdlePieces:
    """The gaps, cut wherever the cause or the phase changes."""

    time: Intervals
    gap: Int32s  # row of `Profile.gaps`
    cause: Int8s  # index into CAUSES
    phase: Int8s  # index into PHASES
    inferred: Bools


@dataclass(frozen=True)
class Ledger:
    """The window cut into rows without holes, so that each nanosecond stands in exactly one account."""

    edges: Int64s  # row i lasts from edges[i] to edges[i + 1]
    entry: Int8s  # Entry
    cause: Int8s  # this and the next three are those of the idle piece; NONE or False while the device works
    phase: Int8s
    gap: Int32s
    inferred: Bools
    stall: Bools  # beyond what the typical step of its kind takes

    @property
    def time(self) -> Intervals:
        return Intervals(self.edges[:-1], self.edges[1:])

    @property
    def window_ns(self) -> int:
        return int(self.edges[-1] - self.edges[0])


@dataclass(frozen=True)
class FlameGraph:
    """Call paths by the idle time beneath them. Node 0 is the root; a parent comes before its children."""

    parent: Int32s
    depth: Int32s
    name: list[str]  # "" for the root
    idle_ns: Int64s  # children included
    example: Int32s  # the slice of this path with the most idle time directly beneath it, or NONE


@dataclass(frozen=True)
class IdleStacks:
    """What the issuing threads were in while the device was idle."""

    flame: FlameGraph
    functions: Rows  # name, idle_ns, slice (an example); largest first


@dataclass(frozen=True)
class Profile:
    """Text columns of the tables are `Texts`, with "" for none; slice and row indexes use NONE.

    `gaps`, in time order: start_ns, end_ns, duration_ns, previous and next (kernel types), previous_slice,
    next_slice, cause and phase (those with the largest part), culprit (function), sync (the call that opened
    the gap), sync_slice, thread, step (row of `steps`), inferred.

    `steps`, in time order: start_ns, end_ns, wall_ns (without waiting for requests), device_ns and idle_ns
    (NONE on a host-only trace), kind (StepKind), tokens and requests (NONE if unknown), mode (ExecutionMode),
    kernels, replays, padded_tokens, drafts, speculative, inferred, lost, measured (see docs/steps.md).
    Dummy batches are rows; empty steps are not.

    `phases`, in time order, for the main issuing thread: start_ns, end_ns, phase. Empty if not from vLLM.
    """

    rank: Rank
    parts: ModelParts
    activity: Activity | None  # None without device times
    chains: Chains
    pieces: IdlePieces
    gaps: Rows
    stacks: IdleStacks
    steps: Rows
    phases: Rows
    step_evidence: str  # a key of `analysis.steps.table.EVIDENCE_LABELS`, "" without steps
    phases_inferred: bool  # from the kernel sequence, for lack of frames and scopes
    execution_mode: ExecutionMode
    is_vllm: bool
    main_thread: int  # the thread that issues the most tasks or runs the steps
    causes_not_recorded: tuple[Cause, ...]
    clock_skew_ns: int  # the most that a task started before its launch call
    notices: tuple[Notice, ...]  # the reader's and the analysis's
    ledger: Ledger | None = None  # from the trace alone; `findings.Case` adds what the other witnesses know
    record: CaptureRecord | None = None  # set after the cache, which never holds it
    label: str = ""  # likewise: the rank's name among the others. Show it through `present.labels`
    capture_paths: tuple[RankPaths, ...] = ()  # likewise: where all the ranks lie, to find their markers
    chip: str = ""  # the user's choice, for `model.chips.chips_chosen`; also set after the cache

    @property
    def simulated(self) -> bool:
        return self.rank.info.simulated or bool(self.record and self.record.simulated)

    @property
    def origin_ns(self) -> int:
        """The zero of every time shown to users: the rank's first event."""
        extent = self.rank.slices.extent
        return extent.start if extent else 0
