"""`compare --json` of several runs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from viewer.analysis.compare.lineup import Lineup
from viewer.analysis.compare.ranking import Ranking
from viewer.analysis.compare.thresholds import Judgement
from viewer.analysis.sweep.slo import objective_text
from viewer.present.comparison_json import estimate_json, judgement_json
from viewer.present.sweep.data import sweep_json


def lineup_json(lineup: Lineup, ranking: Ranking, judgements: Sequence[Judgement] = ()) -> dict[str, Any]:
    return {
        "schema": 1,
        "verdict": ranking.verdict,
        "best": ranking.best,
        "decided_by": ranking.key,
        "simulated": lineup.simulated,
        "slo": [*map(objective_text, lineup.slo)],
        "options": [row.name for row in lineup.options],
        "runs": [_run(lineup, place) for place in range(len(lineup.runs))],
        "thresholds": [judgement_json(judged) | {"run": judged.run} for judged in judgements],
        "warnings": [*lineup.warnings, *lineup.notices],
    }


def _run(lineup: Lineup, place: int) -> dict[str, Any]:
    run = lineup.runs[place]
    return {
        "label": run.entrant.label,
        "options": {row.name: row.values[place] for row in lineup.options if place in row.values},
        "serving_source": run.serving.source,
        "figures": {
            key: {
                "unit": figure.unit.value,
                **estimate,
                "relative": figure.change.relative,
                "outcome": figure.outcome.value,
            }
            if (estimate := estimate_json(figure.change.after))
            else None
            for key, figure in lineup.figures[place].items()
        },
        "stalls": run.entrant.stalls and asdict(run.entrant.stalls),
        "sweep": run.entrant.sweep and sweep_json(run.entrant.sweep),
    }
