"""Findings for a device that waits for host code. Each claims its own part of that time."""

import pandas as pd

from viewer.analysis.findings.case import UNUSUAL_COST, USUAL_COST, Case
from viewer.analysis.findings.finding import Finding
from viewer.analysis.lookup import longest_of
from viewer.analysis.steps.phases import time_in_phase
from viewer.analysis.steps.table import kernel_issue_times
from viewer.model.arrays import NONE, Bools
from viewer.model.causes import ExecutionMode, Phase, StepKind
from viewer.support.i18n import _
from viewer.support.units import SECOND, format_count, format_duration, format_share

_AROUND_FORWARD = (Phase.SCHEDULE, Phase.PREPARE_INPUT, Phase.SAMPLE, Phase.DRAFT, Phase.OUTPUT, Phase.OTHER)
_GRAPH_MODES = (ExecutionMode.PIECEWISE, ExecutionMode.FULL_GRAPH)
# The encoder's share of the time spent serving, busy or idle, from which it is worth a finding.
ENCODER_COST = 0.15


def eager_decode(case: Case) -> Finding | None:
    mask, steps = _in_decode(case, ExecutionMode.EAGER)
    if _misses_graphs(case) or not _is_host_bound(case, mask):
        return None
    title = _("Decode is host-bound: Python launches the kernels one by one while the {device} waits")
    return _in_steps(case, "host_bound_eager", title, mask, steps)


def piecewise_decode(case: Case) -> Finding | None:
    mask, steps = _in_decode(case, ExecutionMode.PIECEWISE)
    if not _is_host_bound(case, mask):
        return None
    title = _("Decode is still host-bound with piecewise graphs: Python runs between the layers")
    return _in_steps(case, "host_bound_piecewise", title, mask, steps)


def graph_update(case: Case) -> Finding | None:
    mask, steps = _in_decode(case, ExecutionMode.FULL_GRAPH)
    if not _is_host_bound(case, mask):
        return None
    title = _("The decode graph waits for the host to start it and to update its attention parameters")
    return _in_steps(case, "graph_update", title, mask, steps)


def graph_miss(case: Case) -> Finding | None:
    mask, missed = _in_decode(case, ExecutionMode.EAGER)
    if not _misses_graphs(case) or not _is_host_bound(case, mask, UNUSUAL_COST):
        return None
    decode = case.steps_of(StepKind.DECODE)
    sizes = ",".join(map(str, sorted(set(missed["tokens"]) - {NONE})))
    evidence = _(
        "{missed} of {count} decode steps ran eagerly and took {slow}, against {fast} in a graph."
    ).format(
        missed=format_count(len(missed)),
        count=format_count(len(decode)),
        slow=format_duration(missed["wall_ns"].median()),
        fast=format_duration(decode.drop(missed.index)["wall_ns"].median()),
    )
    batches = _("Their batch sizes: {sizes}.").format(sizes=sizes) if sizes else ""
    return case.finding(
        "graph_miss",
        _("Some decode steps miss the graph and run eagerly"),
        [evidence, batches],
        case.idle(mask),
        case.typical_span(missed, mask),
        sizes=sorted(set(missed["tokens"].tolist()) - {NONE}),
    )


def prefill(case: Case) -> Finding | None:
    mask = case.lost_to_host_code & case.in_phase(Phase.FORWARD) & case.in_steps("kind", StepKind.PREFILL)
    if not _is_host_bound(case, mask):
        return None
    title = _("Prefill is host-bound: its kernels finish faster than Python launches them")
    evidence = [case.idle_sentence(mask), case.culprit_sentence(mask)]
    span = case.typical_span(case.steps_of(StepKind.PREFILL), mask)
    return case.finding("host_bound_prefill", title, evidence, case.idle(mask), span)


def between_steps(case: Case) -> Finding | None:
    mask = case.lost_to_host_code & case.in_phase(*_AROUND_FORWARD)
    if not _knows_steps(case) or not _is_host_bound(case, mask):
        return None
    times = {phase: case.idle(mask & case.in_phase(phase)) for phase in _AROUND_FORWARD}
    phase = max(times, key=times.__getitem__)
    steps = len(case.steps) or 1
    evidence = _(
        "Outside the forward pass it is idle for {time} a step. The largest part is {phase}: {part}."
    ).format(
        time=format_duration(case.idle(mask) / steps),
        phase=phase.label,
        part=format_duration(times[phase] / steps),
    )
    guessed = _("Phases are inferred from the kernel sequence.") if case.profile.phases_inferred else ""
    return case.finding(
        "between_steps",
        _("The {device} waits between steps while the host finishes one and prepares the next").format(
            device=case.device
        ),
        [evidence, case.culprit_sentence(mask & case.in_phase(phase)), guessed],
        case.idle(mask),
        case.gap_span(case.largest_gap(mask)),
    )


def encoder(case: Case) -> Finding | None:
    activity, runs = case.profile.activity, time_in_phase(case.profile.phases, Phase.ENCODER)
    if activity is None or not len(runs := runs.clipped(case.span or activity.window)):
        return None
    waiting_for_host = case.idle(case.lost_to_host_code & case.in_phase(Phase.ENCODER))
    issued = kernel_issue_times(case.profile.rank, case.profile.chains)
    kernels = case.kernels[runs.contains(issued[case.kernels.index])]
    device = int(kernels["duration_ns"].sum())
    if not case.matters(device + waiting_for_host, ENCODER_COST):
        return None
    evidence = _(
        "Its kernels run for {busy}, and the {device} waits another {idle} for its host code."
    ).format(busy=format_duration(device), device=case.device, idle=format_duration(waiting_for_host))
    return case.finding(
        "encoder",
        _("The multimodal encoder takes {share} of the time").format(
            share=format_share(min((device + waiting_for_host) / case.serving_ns, 1))
        ),
        [evidence],
        device + waiting_for_host,
        longest_of(runs),
    )


def any_program(case: Case) -> Finding | None:
    mask = case.lost_to_host_code
    if _knows_steps(case) or not _is_host_bound(case, mask):
        return None
    title = _("The run is host-bound: the {device} waits for the host to issue its next kernel")
    evidence = [case.idle_sentence(mask), case.culprit_sentence(mask), case.inferred_sentence(mask)]
    span = case.gap_span(case.largest_gap(mask))
    return case.finding("host_bound", title.format(device=case.device), evidence, case.idle(mask), span)


RULES = (
    eager_decode,
    piecewise_decode,
    graph_update,
    graph_miss,
    prefill,
    between_steps,
    encoder,
    any_program,
)


def _knows_steps(case: Case) -> bool:
    return case.profile.is_vllm and case.profile.step_evidence not in ("", "marks")


def _is_host_bound(case: Case, mask: Bools, threshold: float = USUAL_COST) -> bool:
    return not case.mostly_waiting and case.matters(case.idle(mask), threshold)


def _in_decode(case: Case, mode: ExecutionMode) -> tuple[Bools, pd.DataFrame]:
    mask = case.lost_to_host_code & case.in_phase(Phase.FORWARD) & case.in_steps("mode", mode)
    return mask & ~case.in_steps("kind", StepKind.PREFILL), case.steps_of(StepKind.DECODE, mode)


def _misses_graphs(case: Case) -> bool:
    modes = case.steps_of(StepKind.DECODE)["mode"]
    return bool(modes.isin(_GRAPH_MODES).any() and (modes == ExecutionMode.EAGER).any())


def _in_steps(case: Case, finding_id: str, title: str, mask: Bools, steps: pd.DataFrame) -> Finding:
    pace = ""
    if len(steps):
        wall = steps["wall_ns"].median()
        pace = _(
            "A decode step takes {wall}, which is {rate} steps a second, but its {kernels} kernels run for "
            "only {busy}."
        ).format(
            wall=format_duration(wall),
            rate=f"{SECOND / max(wall, 1):.3g}",
            kernels=format_count(int(steps["kernels"].median())),
            busy=format_duration(steps["device_ns"].median()),
        )
    gaps = _("In the forward pass the {device} waits {count} times, for {mean} on average.").format(
        device=case.device,
        count=format_count(case.gap_count(mask)),
        mean=format_duration(case.idle(mask) / case.gap_count(mask)),
    )
    evidence = [pace, gaps, case.inferred_sentence(mask)]
    span = case.typical_span(steps, mask)
    return case.finding(finding_id, title.format(device=case.device), evidence, case.idle(mask), span)
