"""`compare --json`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from viewer.analysis.compare.breakdown import Breakdown, Part
from viewer.analysis.compare.comparison import Comparison
from viewer.analysis.compare.noise import Change, Estimate
from viewer.analysis.compare.thresholds import Judgement
from viewer.analysis.findings.finding import Finding
from viewer.present.score import score_json
from viewer.present.summary import summarise


def comparison_json(comparison: Comparison, judgements: Sequence[Judgement] = ()) -> dict[str, Any]:
    sides = {"before": comparison.before, "after": comparison.after}
    findings = comparison.findings
    return {
        "schema": 1,
        "verdict": comparison.verdict,
        "outcome": comparison.outcome.value,
        "simulated": comparison.before.simulated or comparison.after.simulated,
        "warnings": [*comparison.warnings, *comparison.notices],
        "rank": {name: side.profile.rank.number for name, side in sides.items()},
        "serving_source": {
            name: serving.source for name, serving in zip(sides, comparison.serving, strict=True)
        },
        "figures": {
            key: {"unit": figure.unit.value, "outcome": figure.outcome.value, **_change(figure.change)}
            for key, figure in comparison.figures.items()
        },
        "score": score_json(comparison.score),
        "breakdowns": [_breakdown(breakdown) for breakdown in comparison.breakdowns],
        "findings": findings and {name: _findings(listed) for name, listed in vars(findings).items()},
        "differences": [asdict(difference) for difference in comparison.differences],
        "stalls": _pair([asdict(each) for each in comparison.circumstances.stalls]),
        "speculation": _pair(
            [work.speculation and asdict(work.speculation) for work in comparison.circumstances.decode]
        ),
        "thresholds": [*map(judgement_json, judgements)],
        **{name: summarise(side.captures[0], side.notices) for name, side in sides.items()},
        "repeats": {name: [summarise(ranks) for ranks in side.captures[1:]] for name, side in sides.items()},
    }


def judgement_json(judged: Judgement) -> dict[str, Any]:
    return {"threshold": judged.threshold.text, "failed": judged.failed, "message": judged.message}


def _breakdown(breakdown: Breakdown) -> dict[str, Any]:
    operators = [
        {"type": row.type, "status": row.status.value, "calls": _pair(row.calls), **_change(row.change)}
        for row in breakdown.operators or ()
    ]
    return {
        "kind": breakdown.kind,
        "per": breakdown.per.value,
        "steps": _pair(breakdown.steps) if breakdown.kind else None,
        "tokens_per_step": _pair(breakdown.tokens_per_step),
        "total_ns": {"outcome": breakdown.whole.outcome.value, **_change(breakdown.total)},
        "device_ns": _parts(breakdown.device),
        "host_phases_ns": _parts(breakdown.host_phases),
        "idle_phases_ns": _parts(breakdown.idle_phases),
        "parts_ns": _parts(breakdown.model_parts) or None,
        "operators_ns": None if breakdown.operators is None else operators,
    }


def _parts(parts: list[Part]) -> dict[str, Any]:
    return {part.key: {"outcome": part.outcome.value, **_change(part.change)} for part in parts}


def _change(change: Change) -> dict[str, Any]:
    return {
        "before": estimate_json(change.before),
        "after": estimate_json(change.after),
        "difference": change.difference,
        "relative": change.relative,
        "margin": change.margin,
    }


def estimate_json(estimate: Estimate | None) -> dict[str, Any] | None:
    if estimate is None:
        return None
    spread = estimate.spread and {
        f"p{rank}": value for rank, value in zip(estimate.percentiles, estimate.spread, strict=True)
    }
    return {
        "value": estimate.value,
        "samples": estimate.samples,
        "spread": spread,
        "runs": list(estimate.runs),
        "at_least": estimate.at_least,
        "too_few": estimate.too_few,
    }


def _pair(values: Sequence[object]) -> dict[str, object]:
    return {"before": values[0], "after": values[1]}


def _findings(findings: list[Finding]) -> list[dict[str, str]]:
    return [{"id": finding.id, "title": finding.title} for finding in findings]
