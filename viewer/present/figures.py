"""The row of key figures under the first sentence."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from viewer.analysis.profile import Profile
from viewer.analysis.provenance import format_throughput
from viewer.analysis.steps.statistics import steps_in
from viewer.analysis.totals import totals
from viewer.model.arrays import Span
from viewer.model.causes import ExecutionMode, StepKind
from viewer.present.overview import Content
from viewer.support.i18n import _, ngettext
from viewer.support.units import format_count, format_duration, format_share


@dataclass(frozen=True)
class Figure:
    title: str
    text: str
    detail: str = ""
    meaning: str = ""
    key: str = ""  # as in `summary --json`
    value: float | None = None


def key_figures(content: Content) -> list[Figure]:
    """Only those that the capture records."""
    return [*_throughput(content), *_steps(content), *_shares(content), *_mode(content)]


def _throughput(content: Content) -> Iterator[Figure]:
    record = content.profile.record
    if not (record and record.profiled and record.profiled.tokens_per_second is not None):
        return
    if content.span:
        note = _("over the whole capture")
    elif record.unprofiled and record.unprofiled.tokens_per_second is not None:
        note = _("{rate} unprofiled").format(rate=format_throughput(record.unprofiled.tokens_per_second))
    else:
        note = _("with the profiler on")
    meaning = _("Output tokens per second, over all requests, while the profiler ran.")
    yield Figure(_("Throughput"), format_throughput(record.profiled.tokens_per_second), note, meaning)


def _steps(content: Content) -> Iterator[Figure]:
    by_kind = {str(row["kind"]): row for row in content.steps.records()}
    names = {
        StepKind.DECODE: _("Typical decode step"),
        StepKind.PREFILL: _("Typical prefill step"),
        StepKind.OTHER: _("Typical step"),
        StepKind.DUMMY: _("Typical dummy batch"),
    }
    kinds = [kind for kind in names if kind in by_kind]
    for kind in kinds[: 1 if content.totals else 2]:
        steps, count = by_kind[kind], int(by_kind[kind]["count"])
        if math.isnan(steps["device_p50_ns"]):
            note = ngettext("median of {count} step", "median of {count} steps", count).format(
                count=format_count(count)
            )
        else:
            note = _("{time} of it on the {device}").format(
                time=format_duration(steps["device_p50_ns"]), device=content.profile.rank.info.device_kind
            )
        meaning = _(
            "The median time of one model execution, without waiting for requests. "
            "A decode step gives each running request its next token."
        )
        yield Figure(names[kind], format_duration(steps["wall_p50_ns"]), note, meaning)


def _shares(content: Content) -> Iterator[Figure]:
    split = content.totals
    if split is None:
        return
    yield Figure(
        _("Operator share"),
        format_share(split.operator_share),
        _("{part} of {whole}").format(
            part=format_duration(split.computing_ns), whole=format_duration(split.window_ns)
        ),
        _("Computing time divided by the window, which runs from the device's first task to its last."),
    )
    if split.serving_share is not None and content.profile.is_vllm:
        yield Figure(
            _("Share while serving"),
            format_share(split.serving_share),
            _("without waits for requests"),
            _("The operator share, with the time spent waiting for requests taken out of the window."),
        )
    if not content.profile.is_vllm:
        yield Figure(
            _("Idle"),
            format_share(split.idle_ns / split.window_ns),
            format_duration(split.idle_ns),
            _("The device neither computed nor communicated. MindStudio Insight calls this Free."),
        )


def _mode(content: Content) -> Iterator[Figure]:
    notes = {
        ExecutionMode.EAGER: _("one launch for each operator"),
        ExecutionMode.PIECEWISE: _("graphs between attention layers"),
        ExecutionMode.FULL_GRAPH: _("one graph for each step"),
    }
    mode = content.profile.execution_mode
    if mode in notes and content.profile.is_vllm:
        meaning = _("How decode steps reach the device. Replaying a graph saves the host most of its work.")
        yield Figure(_("Execution mode"), mode.label, notes[mode], meaning)


def total_figures(profile: Profile, span: Span | None) -> list[Figure]:
    """Those that a report opens with, recorded or not."""
    split = totals(profile, span)
    share, serving = (split.operator_share, split.serving_share) if split else (None, None)
    while_serving = ""
    if serving is not None and format_share(serving) != format_share(share):
        while_serving = _("{share} while serving").format(share=format_share(serving))
    found = [
        Figure(_("Operator share"), format_share(share), while_serving, key="operator_share", value=share)
    ]
    for key, title in (
        ("window_ns", _("Window")),
        ("computing_ns", _("Computing")),
        ("communication_exposed_ns", _("Exposed communication")),
        ("idle_ns", _("Idle")),
    ):
        time = getattr(split, key) if split else None
        detail = ""
        if split and key != "window_ns":
            detail = _("{share} of the window").format(
                share=format_share(getattr(split, key) / split.window_ns)
            )
        found.append(Figure(title, format_duration(time), detail, key=key, value=time))
    count = len(steps_in(profile, span)) if len(profile.steps) else None
    mode = profile.execution_mode.label if count and profile.execution_mode != "unknown" else ""
    return [*found, Figure(_("Steps"), format_count(count), mode, key="steps", value=count)]
