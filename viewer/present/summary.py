"""The object that `summary --json` prints. Its keys are a promise: add, but never rename or remove."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from viewer.analysis.findings import Finding
from viewer.analysis.findings.finding import Speedup
from viewer.analysis.findings.gains import speedup_of
from viewer.analysis.findings.line_gain import LineGain
from viewer.analysis.idle.gaps import cause_totals
from viewer.analysis.operators.table import operator_table
from viewer.analysis.profile import Profile
from viewer.analysis.steps.phases import phase_table
from viewer.analysis.totals import headline, totals
from viewer.analysis.verdict import Accounts, Diagnosis
from viewer.model.causes import Phase, StepKind
from viewer.present.labels import rank_labels
from viewer.present.launch_line import launch_json
from viewer.present.parts import model_summary
from viewer.support.i18n import _
from viewer.support.prose import labelled

SCHEMA = 1
_MOST_FUNCTIONS = 100
_TOTALS = (
    "window_ns",
    "computing_ns",
    "communication_ns",
    "communication_exposed_ns",
    "idle_ns",
    "operator_share",
    "serving_share",
)


def summarise(profiles: Sequence[Profile], notices: Iterable[object] = ()) -> dict[str, Any]:
    record = next((profile.record for profile in profiles if profile.record), None)
    diagnosis = Diagnosis(profiles)
    return {
        "schema": SCHEMA,
        "verdict": _verdict(diagnosis),
        "launch_line_gain": _line_gain(diagnosis.line_gain),
        **launch_json(diagnosis),
        "simulated": any(profile.simulated for profile in profiles),
        "warnings": collect_warnings(profiles, notices),
        "serving": asdict(record.profiled) if record and record.profiled else None,
        "serving_unprofiled": asdict(record.unprofiled) if record and record.unprofiled else None,
        "profiler_overhead": record.profiler_overhead if record else None,
        "findings_across_ranks": [finding_json(finding) for finding in diagnosis.across_ranks],
        "ranks": diagnosis.of_each(_rank, range(len(profiles))),
    }


def collect_warnings(
    profiles: Sequence[Profile], notices: Iterable[object] = (), most_alike: int | None = None
) -> list[str]:
    """Each warning once; one that holds for only some ranks says which, `most_alike` times at most."""
    warnings = [str(notice) for notice in notices]
    if any(profile.simulated for profile in profiles):
        warnings.insert(0, _("This capture is simulated: nothing in it was measured on hardware."))
    holders = Counter(text for profile in profiles for text in set(map(str, profile.notices)))
    alike, left_out = Counter[str](), 0
    for profile, label in zip(profiles, rank_labels(profiles), strict=True):
        warnings += profile.record.warnings if profile.record else ()
        alike.update({notice.template for notice in profile.notices if holders[str(notice)] < len(profiles)})
        for notice in profile.notices:
            if holders[text := str(notice)] == len(profiles):
                warnings.append(text)
            elif most_alike is None or alike[notice.template] <= most_alike:
                warnings.append(labelled(label, text))
            else:
                left_out += 1
    if left_out:
        text = _("Warnings like these about further ranks: {count}. summary --all-ranks prints them.")
        warnings.append(text.format(count=left_out))
    return list(dict.fromkeys(warnings))


def _verdict(diagnosis: Diagnosis) -> dict[str, Any]:
    verdict = diagnosis.verdict
    return {
        "title": verdict.title,
        "finding": verdict.finding.id if verdict.finding else None,
        "rank": None if verdict.blamed is None else diagnosis.profiles[verdict.blamed].rank.number,
        "provisional": diagnosis.is_provisional,
    }


def _rank(profile: Profile, accounts: Accounts, findings: list[Finding]) -> dict[str, Any]:
    rank, split, causes = profile.rank, totals(profile), cause_totals(profile)
    operators = operator_table(profile).tuples("type", "core", "count", "total_ns")
    functions = profile.stacks.functions.only("name", "idle_ns")[:_MOST_FUNCTIONS]
    return {
        "rank": rank.number,
        "source": rank.source,
        "slice_count": rank.slice_count,
        "skipped_events": rank.skipped_events,
        "headline": headline(profile),
        **{key: getattr(split, key) if split else None for key in _TOTALS},
        "ledger_ns": {str(account): time for account, time in accounts.items()} if accounts else None,
        "operators": [
            {"type": kind or None, "core": core or None, "count": count, "total_ns": total}
            for kind, core, count, total in operators
        ]
        or None,
        "operator_types_inferred": rank.info.types_inferred,
        "idle_causes_ns": {str(cause): time for cause, time in causes.items()} if causes else None,
        "causes_not_recorded": [str(cause) for cause in profile.causes_not_recorded],
        "clock_skew_ns": profile.clock_skew_ns if (rank.tasks.launch >= 0).any() else None,
        "phases": _phases(profile),
        "phases_inferred": profile.phases_inferred,
        "idle_functions": functions.records() or None,
        "steps": _steps(profile),
        "model": model_summary(profile),
        "execution_mode": str(profile.execution_mode),
        "findings": [finding_json(finding) for finding in findings],
    }


def _phases(profile: Profile) -> dict[str, dict[str, int | None]] | None:
    table = phase_table(profile)
    return {
        str(Phase(phase)): {"host_ns": int(host), "idle_ns": int(idle) if profile.activity else None}
        for phase, host, idle in zip(table["phase"], table["host_ns"], table["idle_ns"], strict=True)
    } or None


def _steps(profile: Profile) -> dict[str, int | str | None]:
    kinds = profile.steps["kind"]
    told = 2 * (kinds != StepKind.OTHER).sum() >= max(len(kinds), 1)
    return {
        "count": len(kinds) or None,
        "prefill": int((kinds == StepKind.PREFILL).sum()) if told else None,
        "decode": int((kinds == StepKind.DECODE).sum()) if told else None,
        "dummy": int((kinds == StepKind.DUMMY).sum()) if told else None,
        "evidence": profile.step_evidence or None,
    }


def finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "title": finding.title,
        "evidence": finding.evidence,
        "gain": finding.gain or None,
        "remedy": "\n".join(filter(None, [finding.remedy, finding.command])),
        "command": finding.command or None,
        "cost_ns": finding.cost_ns if finding.alarm else None,
        "alarm": finding.alarm,
        "pattern": str(finding.pattern),
        "speedup": _speedup(finding.speedup),
        "start_ns": finding.span.start if finding.span else None,
        "end_ns": finding.span.end if finding.span else None,
    }


def _speedup(speedup: Speedup | None) -> dict[str, list[float] | None] | None:
    return {run: ends and list(ends) for run, ends in asdict(speedup).items()} if speedup else None


def _line_gain(line: LineGain | None) -> dict[str, Any] | None:
    if line is None:
        return None
    limit = line.limit
    return {
        "text": line.text,
        "speedup": _speedup(speedup_of(line.prediction)),
        "not_modelled": list(line.not_modelled),
        "limit": limit
        and {"resource": str(limit.resource), "share": limit.share, "part": limit.part or None},
    }
