"""The steps, their percentiles and their phases."""

from dataclasses import replace

from viewer.analysis.absences import why_no_steps
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.steps.statistics import step_statistics, steps_in
from viewer.analysis.steps.table import EVIDENCE_LABELS
from viewer.model.arrays import NONE, Span
from viewer.model.causes import ExecutionMode, Phase, StepKind
from viewer.present.sheet import Column, Kind, Sheet
from viewer.support.i18n import N_, _, pgettext
from viewer.support.palette import STEP_COLOURS

MEASURES = {
    "wall": (N_("Wall"), N_("From the step's start to the next one's, without waiting for requests.")),
    "device": (N_("Device"), N_("Computing and exposed communication.")),
    "idle": (N_("Idle"), N_("The device's idle time within the step.")),
}
_PADDED = N_("The tokens that the model ran: a graph pads the batch to a size that it was captured for.")


def steps(profile: Profile, span: Span | None, step_kind: str | None = None) -> Sheet:
    def known(key: str, unknown: object = NONE) -> bool:
        return bool((profile.steps[key] != unknown).any())

    rows = steps_in(profile, span)
    rows = rows.having(kind=step_kind) if step_kind else rows
    columns = [
        Column("step", pgettext("a step's number", "No."), Kind.STEP),
        replace(_kind_column(), inferred_by="inferred"),
        Column("start_ns", _("Start"), Kind.TIME),
        Column("end_ns", _("End"), Kind.TIME, visible=False),
        *(
            Column(f"{key}_ns", _(name), Kind.DURATION, _(meaning))
            for key, (name, meaning) in MEASURES.items()
        ),
        Column("tokens", _("Tokens"), Kind.COUNT, visible=known("tokens")),
        Column("requests", _("Requests"), Kind.COUNT, visible=known("requests")),
        Column("padded_tokens", _("Padded to"), Kind.COUNT, _(_PADDED), visible=False),
        Column("drafts", _("Draft passes"), Kind.COUNT, visible=known("drafts", 0)),
        Column("kernels", _("Kernels"), Kind.COUNT, visible=known("kernels")),
        Column("replays", _("Graph replays"), Kind.COUNT, visible=False),
        Column(
            "mode",
            _("Mode"),
            visible=known("mode", ExecutionMode.UNKNOWN),
            label=lambda key: ExecutionMode(key).label,
        ),
        Column("inferred", _("Inferred"), Kind.FLAG, visible=False),
        Column("speculative", _("Speculative"), Kind.FLAG, visible=False),
        Column("lost", _("Kernels lost"), Kind.FLAG, visible=known("lost", False)),
        Column("measured", _("Times trusted"), Kind.FLAG, visible=False),
    ]
    rows = rows.assign(step=rows.numbers).only("step", *rows)
    empty = _("No such step lies in the selected range.")
    return Sheet(rows, columns, profile.origin_ns, why_no_steps(profile), empty=empty)


def step_times(profile: Profile, span: Span | None) -> Sheet:
    columns = [_kind_column(), Column("count", _("Steps"), Kind.COUNT)]
    columns += [
        Column(f"{key}_{percentile}_ns", f"{_(name)} {percentile}", Kind.DURATION, _(meaning))
        for key, (name, meaning) in MEASURES.items()
        for percentile in ("p50", "p99")
    ]
    rows = step_statistics(profile, span)
    empty = _("No step lies in this range.")
    return Sheet(rows, columns, missing=why_no_steps(profile), notes=step_evidence(profile), empty=empty)


def step_evidence(profile: Profile) -> list[str]:
    if not len(profile.steps):
        return []
    sentences = [_("Steps found from {evidence}.").format(evidence=_(EVIDENCE_LABELS[profile.step_evidence]))]
    if profile.activity is None:
        sentences.append(_("Device and idle time were not recorded: this trace shows the host only."))
    elif profile.execution_mode is not ExecutionMode.UNKNOWN:
        sentences.append(_("Execution mode: {mode}.").format(mode=profile.execution_mode.label))
    if not profile.steps["measured"].all():
        sentences.append(_("Steps that the trace holds only in part are left out of the percentiles."))
    return sentences


def phases(profile: Profile, span: Span | None) -> Sheet:
    columns = [
        phase_column(visible=True),
        Column("host_ns", _("Host"), Kind.DURATION),
        Column("idle_ns", _("Idle"), Kind.DURATION),
        Column("host_ns_per_step", _("Host per step"), Kind.DURATION),
        Column("idle_ns_per_step", _("Idle per step"), Kind.DURATION),
    ]
    rows = phase_table(profile, span)
    notes = [_("Phases are inferred from the kernel sequence.")] if profile.phases_inferred else []
    reason = why_no_phases(profile)
    return Sheet(rows, columns, missing=None if len(profile.phases) else reason, notes=notes, empty=reason)


def why_no_phases(profile: Profile) -> str:
    if not profile.is_vllm:
        return _("Phases are the parts of a vLLM step, and this capture does not come from vLLM.")
    if len(profile.phases):
        return _("The selected range holds no phase.")
    return _("Phases need the host's side. Open the whole capture with its trace_view.json.")


def phase_column(visible: bool) -> Column:
    return Column("phase", _("Phase"), visible=visible, label=lambda key: Phase(key).label)


def _kind_column() -> Column:
    return Column("kind", _("Kind"), label=lambda key: StepKind(key).label, colours=STEP_COLOURS)
