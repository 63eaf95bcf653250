"""How a capture was made, and how the server did meanwhile, as labelled texts."""

import shlex

from viewer.analysis.profile import Profile
from viewer.analysis.steps.table import EVIDENCE_LABELS
from viewer.model.causes import ExecutionMode
from viewer.model.record import CaptureRecord, Latency
from viewer.model.slices import LaneKind
from viewer.support.i18n import _
from viewer.support.units import SECOND, format_count, format_duration, format_share, not_recorded

_COMPONENTS = {"vllm": "vLLM", "vllm_ascend": "vllm-ascend", "cann": "CANN"}

Fact = tuple[str, str]


def capture_facts(profile: Profile) -> list[Fact]:
    rank, record = profile.rank, profile.record
    info, server = rank.info, record.server if record else None
    versions = info.versions | (server.versions if server else {})
    flags = server.flags if server else None
    stacks = rank.slices.has_lane(LaneKind.PYTHON)
    setting = "torch_profiler_with_stack" if profile.is_vllm else "with_stack"
    facts = [
        (_("Data"), _("Simulated, not measured on hardware") if profile.simulated else None),
        (_("Model"), server and server.model),
        (_("Server"), server and server.url),
        (_("Captured"), record and record.created.replace("T", " ")),
        (_("Launch options"), flags and _command_line(flags)),
        (
            _("Versions"),
            ", ".join(f"{_COMPONENTS.get(k, k)} {v}" for k, v in versions.items() if v) or not_recorded(),
        ),
        (
            _("Execution mode"),
            profile.execution_mode != ExecutionMode.UNKNOWN and profile.execution_mode.label,
        ),
        (_("Steps"), _steps(profile)),
        (_("Profiler level"), info.level),
        (
            _("Python stacks"),
            _("recorded") if stacks else _("not recorded (set {setting})").format(setting=setting),
        ),
        (_("Device"), info.device is not None and f"{info.device_kind} {info.device}"),
        (_("Events read"), rank.slice_count is not None and format_count(rank.slice_count)),
        (_("Events skipped"), rank.skipped_events and format_count(rank.skipped_events)),
        (_("Source"), rank.source),
    ]
    return [(label, value) for label, value in facts if value and isinstance(value, str)]


def serving_facts(record: CaptureRecord | None) -> list[Fact]:
    """Empty for a capture without a record."""
    if record is None or (figures := record.profiled) is None:
        return []
    facts = [
        (_("Throughput"), format_throughput(figures.tokens_per_second)),
        (_("Time to first token"), _latency(figures.time_to_first_token)),
        (_("Time per token"), _latency(figures.time_per_token)),
        (_("End-to-end latency"), _latency(figures.end_to_end)),
        (_("Requests"), format_count(figures.request_count)),
    ]
    if figures.failed_count:
        facts.append((_("Failed requests"), format_count(figures.failed_count)))
    if figures.unfinished_count:
        facts.append((_("Unfinished requests"), format_count(figures.unfinished_count)))
    if record.unprofiled:
        facts.append((_("Without the profiler"), format_throughput(record.unprofiled.tokens_per_second)))
    return [*facts, (_("Profiler overhead"), format_share(record.profiler_overhead))]


def format_throughput(tokens_per_second: float | None) -> str:
    if tokens_per_second is None:
        return not_recorded()
    return _("{rate} tokens/s").format(rate=f"{tokens_per_second:,.1f}")


def format_statistic(latency: Latency | None, statistic: str) -> str:
    """Such as "p99". One that failed or unfinished requests affect reads "at least"."""
    seconds = latency.seconds(statistic) if latency else None
    if latency is None or seconds is None:
        return not_recorded()
    time = format_duration(seconds * SECOND)
    return _("at least {time}").format(time=time) if statistic in latency.at_least else time


def _latency(latency: Latency | None) -> str:
    if latency is None:
        return not_recorded()
    mean, p50, p99 = (format_statistic(latency, statistic) for statistic in ("mean", "p50", "p99"))
    if latency.p50_s is None or latency.p99_s is None:
        return _("mean {mean}").format(mean=mean)
    return _("mean {mean}, p50 {p50}, p99 {p99}").format(mean=mean, p50=p50, p99=p99)


def _steps(profile: Profile) -> str | None:
    if not profile.step_evidence:
        return None
    return _("{count}, found from {evidence}").format(
        count=format_count(len(profile.steps)), evidence=_(EVIDENCE_LABELS[profile.step_evidence])
    )


def _command_line(flags: dict[str, str]) -> str:
    return " ".join(f"{flag} {shlex.quote(value)}" if value else flag for flag, value in flags.items())
