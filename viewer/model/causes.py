"""The vocabulary of idle time. The values are the keys in `summary --json`."""

from enum import StrEnum

from viewer.support.i18n import N_, _


class Cause(StrEnum):
    """In order of precedence: an instant gets the first that applies."""

    COPY = "copy"
    UNKNOWN = "unknown"
    DEVICE_WAIT = "device_wait"
    COMPILE = "compile"
    LAUNCH = "launch"
    GC = "gc"
    WAITING_FOR_WORK = "waiting_for_work"
    SYNC = "sync"
    HOST = "host"

    @property
    def code(self) -> int:
        return CAUSES.index(self)

    @property
    def label(self) -> str:
        return _(_CAUSE_TEXTS[self][0])

    @property
    def definition(self) -> str:
        return _(_CAUSE_TEXTS[self][1])


class Phase(StrEnum):
    WAITING_FOR_WORK = "waiting_for_work"
    SCHEDULE = "schedule"
    PREPARE_INPUT = "prepare_input"
    ENCODER = "encoder"
    FORWARD = "forward"
    SAMPLE = "sample"
    DRAFT = "draft"
    OUTPUT = "output"
    OTHER = "other"

    @property
    def code(self) -> int:
        return PHASES.index(self)

    @property
    def label(self) -> str:
        return _(_PHASE_LABELS[self])


class StepKind(StrEnum):
    PREFILL = "prefill"
    DECODE = "decode"
    DUMMY = "dummy"  # the model runs without a request, to keep step with other data-parallel ranks
    OTHER = "other"  # a training step, or one that the trace cannot tell

    @property
    def label(self) -> str:
        return _(_STEP_LABELS[self])


class ExecutionMode(StrEnum):
    EAGER = "eager"
    PIECEWISE = "piecewise"
    FULL_GRAPH = "full_graph"
    UNKNOWN = "unknown"

    @property
    def label(self) -> str:
        return _(_MODE_LABELS[self])


CAUSES = tuple(Cause)
PHASES = tuple(Phase)

_CAUSE_TEXTS = {
    Cause.COPY: (N_("Copy"), N_("The device was copying memory, which the vendor counts as idle.")),
    Cause.UNKNOWN: (N_("Unknown"), N_("Nothing in the capture ties the next task to the host.")),
    Cause.DEVICE_WAIT: (N_("Device wait"), N_("The next task was launched but had not started.")),
    Cause.COMPILE: (N_("Compilation"), N_("The host was compiling an operator or a graph.")),
    Cause.LAUNCH: (N_("Launch"), N_("The next task was issued and still in the task queue or in CANN.")),
    Cause.GC: (N_("Garbage collection"), N_("Python was collecting garbage.")),
    Cause.WAITING_FOR_WORK: (N_("Waiting for requests"), N_("The engine had no request to work on.")),
    Cause.SYNC: (N_("Synchronisation"), N_("The host was blocked in a synchronisation or a blocking copy.")),
    Cause.HOST: (
        N_("Host code"),
        N_("The host was running Python or framework code and had issued nothing."),
    ),
}
_PHASE_LABELS = {
    Phase.WAITING_FOR_WORK: N_("Waiting for requests"),
    Phase.SCHEDULE: N_("Scheduling"),
    Phase.PREPARE_INPUT: N_("Preparing inputs"),
    Phase.ENCODER: N_("Multimodal encoder"),
    Phase.FORWARD: N_("Forward pass"),
    Phase.SAMPLE: N_("Sampling"),
    Phase.DRAFT: N_("Drafting"),
    Phase.OUTPUT: N_("Returning output"),
    Phase.OTHER: N_("Other"),
}
_STEP_LABELS = {
    StepKind.PREFILL: N_("Prefill"),
    StepKind.DECODE: N_("Decode"),
    StepKind.DUMMY: N_("Dummy batch"),
    StepKind.OTHER: N_("Step"),
}
_MODE_LABELS = {
    ExecutionMode.EAGER: N_("Eager"),
    ExecutionMode.PIECEWISE: N_("Piecewise graph"),
    ExecutionMode.FULL_GRAPH: N_("Full graph"),
    ExecutionMode.UNKNOWN: N_("Unknown"),
}
