"""The limits of `compare --fail-if`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from viewer.analysis.compare.figure import (
    FIGURES,
    PERCENTILE_FIGURES,
    SERVING_KEYS,
    Figure,
    Unit,
    format_relative,
)
from viewer.analysis.compare.noise import Estimate
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import MS, SECOND, US

_FORM = re.compile(r"\s*(\w+)\s*([:<>])\s*(\d+(?:\.\d+)?)\s*(\S*)\s*")
_SCALES: dict[Unit, dict[str, float]] = {
    Unit.NANOSECONDS: {"s": SECOND, "ms": MS, "us": US, "µs": US, "ns": 1},
    Unit.TOKENS_PER_SECOND: {"": 1},
    Unit.REQUESTS_PER_SECOND: {"": 1},
    Unit.SHARE: {"%": 0.01},
}


@dataclass(frozen=True)
class Threshold:
    text: str
    key: str
    relation: str  # ":" for worse than before by a share; "<" and ">" bound the second side's value
    limit: float


@dataclass(frozen=True)
class Judgement:
    threshold: Threshold
    failed: bool
    message: str
    run: int | None = None  # of several side by side, its place


def parse_threshold(text: str) -> Threshold:
    if (match := _FORM.fullmatch(text.lower().replace("_mean", ""))) and match[1] in FIGURES:
        key, relation, number, unit = match.groups()
        scales = {"%": 0.01} if relation == ":" else _SCALES[FIGURES[key].unit]
        if unit in scales:
            return Threshold(text.strip(), key, relation, float(number) * scales[unit])
    raise ViewerError(
        text,
        _("This is not a threshold."),
        _(
            "Write FIGURE:5% to fail when a figure gets more than 5% worse, or a bound such as "
            "ttft_p99>200ms, throughput<100 or operator_share<50%. The figures are: {figures}. "
            "A latency is a mean unless it ends in _p50, _p90, _p95 or _p99."
        ).format(figures=", ".join(key for key in FIGURES if key not in PERCENTILE_FIGURES)),
    )


def judge(threshold: Threshold, figures: Mapping[str, Figure]) -> Judgement:
    """A figure that is not recorded raises an error: a gate must never pass for lack of data."""
    figure = figures[threshold.key]
    after = _recorded(
        figure.change.after, threshold, _("The second side does not record “{figure}”."), figure
    )
    judged = _by_value(threshold, figure, after.value)
    notes = [judged.message]
    if after.at_least and not judged.failed and threshold.relation != "<":
        judged = replace(judged, failed=True)
        notes.append(_("Requests failed or did not finish, so it may lie past the limit."))
    if after.too_few:
        notes.append(_("There were too few requests to tell this percentile well."))
    return replace(judged, message=join_sentences(notes))


def _by_value(threshold: Threshold, figure: Figure, after: float) -> Judgement:
    values = {"figure": figure.title, "after": figure.unit.show_estimate(figure.change.after)}
    if threshold.relation != ":":
        failed = after > threshold.limit if threshold.relation == ">" else after < threshold.limit
        return Judgement(threshold, failed, _("{figure} is {after}.").format(**values))
    before = _recorded(
        figure.change.before, threshold, _("The first side does not record “{figure}”."), figure
    ).value
    worsening = before - after if figure.higher_is_better else after - before
    past_limit = worsening > threshold.limit * before
    # The user's limit takes the place of the floors, but measured noise still excuses a difference.
    failed = past_limit and worsening > (figure.change.noise or 0)
    if past_limit and not failed:
        message = _(
            "{figure} went from {before} to {after} ({relative}), which is within noise. Capture more steps."
        )
    else:
        message = _("{figure} went from {before} to {after} ({relative}).")
    relative = figure.change.relative
    shown = _("from nothing") if relative is None else format_relative(relative)
    return Judgement(
        threshold,
        failed,
        message.format(before=figure.unit.show_estimate(figure.change.before), relative=shown, **values),
    )


def _recorded(estimate: Estimate | None, threshold: Threshold, cause: str, figure: Figure) -> Estimate:
    if estimate:
        return estimate
    if figure.key in SERVING_KEYS:
        remedy = _(
            "Attach a result that has it with --before-result and --after-result, or capture with --requests."
        )
    else:
        remedy = _("Set the threshold on a figure that the comparison shows for both sides.")
    raise ViewerError(f"--fail-if {threshold.text}", cause.format(figure=figure.title), remedy)
