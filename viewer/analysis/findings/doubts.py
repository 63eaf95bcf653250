"""Findings about the trace itself: what it lacks, what it gets wrong, and what the profiler added."""

from viewer.analysis.findings import sentences
from viewer.analysis.findings.case import UNUSUAL_COST, USUAL_COST, Case, bare_gain
from viewer.analysis.findings.finding import Finding
from viewer.analysis.ledger.doubts import has_impossible_duration
from viewer.analysis.lookup import longest_of
from viewer.model.accounts import Entry
from viewer.model.causes import Cause, StepKind
from viewer.support.i18n import _
from viewer.support.prose import shortened
from viewer.support.units import SECOND, format_count, format_duration, format_share

LEAST_OVERHEAD = 0.1  # two runs of one load differ by a few percent anyway

_SLOWED_BY_TRACING = (Entry.NEXT_STEP, Entry.SYNCHRONISATION, Entry.READ_BACK)


def lost_kernels(case: Case) -> Finding | None:
    if not (rows := case.entered(Entry.LOST_KERNELS)).any():
        return None
    claim = case.claim(rows)
    longest = longest_of(case.time(rows))
    evidence = _(
        "For {time} ({share} of the window) the host launched kernels of which the trace shows nothing. The "
        "longest hole begins {when}. The {device} was probably at work there, so no finding counts it as "
        "idle."
    ).format(
        time=format_duration(claim.ns),
        share=format_share(claim.ns / case.window_ns),
        when=sentences.when(case, longest),
        device=case.device,
    )
    return case.finding(
        "lost_kernels",
        _("Kernels are missing from the trace: the profiler lost some of its records"),
        [evidence],
        claim,
        longest,
        alarm=claim.ns >= UNUSUAL_COST * case.window_ns,
        gain="",
        remedy=_(
            "Capture again for a shorter time, and look for warnings from the profiler in the server's log."
        ),
    )


def impossible_durations(case: Case) -> Finding | None:
    if not (rows := case.entered(Entry.IMPOSSIBLE_DURATION)).any():
        return None
    claim = case.claim(rows)
    wrong = case.profile.rank.kernels[has_impossible_duration(case.profile.rank)]
    span, index = sentences.longest_kernel(case, wrong)
    evidence = _(
        "Tasks that must run after them had long ended, so the times of {count} are wrong. The longest is "
        "{type}, listed at {length}. No finding counts the {time} ({share} of the window) that only they "
        "cover."
    ).format(
        count=format_count(len(wrong)),
        type=shortened(str(wrong["type"][int(wrong["duration_ns"].argmax())])),
        length=format_duration(wrong["duration_ns"].max()),
        time=format_duration(claim.ns),
        share=format_share(claim.ns / case.window_ns),
    )
    return case.finding(
        "impossible_durations",
        _("Some recorded durations cannot be true"),
        [evidence],
        claim,
        span,
        index=index,
        alarm=claim.ns >= UNUSUAL_COST * case.window_ns,
        gain="",
        remedy=_("Do not rely on the window's totals. Capture again, if possible with a newer CANN."),
    )


def device_data_missing(case: Case) -> Finding | None:
    if case.profile.activity is not None:
        return None
    title = _("Device data is missing, so idle time cannot be measured")
    return case.finding(
        "device_data_missing", title, [_("The trace holds the host's events and no kernel.")], None
    )


RULES = (lost_kernels, impossible_durations, device_data_missing)


def profiler_overhead(case: Case) -> Finding | None:
    """Tracing slows the host's code, so what it adds to a step is idle time that the host seems to cause."""
    if (overhead := _overhead(case)) < LEAST_OVERHEAD:
        return None
    rows = (case.caused_by(Cause.HOST, Cause.LAUNCH) | case.entered(*_SLOWED_BY_TRACING)) & ~case.ledger.stall
    rows |= case.hidden_waits
    if not case.matters(by_the_host := case.left(rows), USUAL_COST):
        return None
    claim = case.claim(rows, share=min(case.steady_ns * overhead / (1 + overhead) / by_the_host, 1))
    case.leave_out_tracing(claim.ns)
    evidence = _(
        "Under the profiler a token took {factor}× as long as in the same load without it. So about {time} "
        "of the {idle} for which the {device} waits for its host does not occur in real serving (inferred). "
        "The other findings leave that time out."
    ).format(
        factor=f"{1 + overhead:.{1 if overhead >= 1 else 2}f}",
        time=format_duration(claim.ns),
        idle=format_duration(by_the_host),
        device=case.device,
    )
    mostly = claim.share > 0.5
    if case.profile.rank.info.with_stack:
        remedy = _("Capture again without stacks, which cost the most, and judge changes by unprofiled runs.")
    else:
        remedy = _("Judge changes by unprofiled runs.")
    title = (
        _("The profiler itself made most of the idle time")
        if mostly
        else _("The profiler itself made a part of the idle time")
    )
    span = case.typical_span(case.steps_of(StepKind.DECODE))
    return case.finding(
        "profiler_overhead", title, [evidence], claim, span, alarm=mostly, gain="", remedy=remedy
    )


def unexplained(case: Case) -> Finding | None:
    if not (claim := case.steady_or_stall(case.caused_by(Cause.UNKNOWN), USUAL_COST)):
        return None
    is_table = case.profile.rank.slice_count is None and case.profile.main_thread < 0
    evidence = [
        sentences.idle(case, claim),
        _("If rows were left out of this table, its gaps mean nothing.") if is_table else "",
    ]
    title = _("The capture does not tell why the {device} was idle")
    return case.finding("unexplained", title, evidence, claim, gain=bare_gain(claim.ns, case.window_ns))


def _overhead(case: Case) -> float:
    """The client's figure also holds stalls and the frontend's tracing, so the typical step bounds it."""
    record = case.profile.record
    if record is None or record.profiler_overhead is None:
        return 0
    decode, unprofiled = (
        case.steps_of(StepKind.DECODE),
        record.unprofiled and record.unprofiled.time_per_token,
    )
    if not len(decode) or not unprofiled or unprofiled.mean_s <= 0:
        return record.profiler_overhead
    return min(record.profiler_overhead, float(decode["wall_ns"].mean()) / (unprofiled.mean_s * SECOND) - 1)
