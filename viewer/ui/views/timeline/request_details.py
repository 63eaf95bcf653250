"""What the drawer says about a request: its times, and the stalls and steps that it lived through."""

from viewer.analysis.profile import Profile
from viewer.analysis.requests.life import stalls_during, steps_during
from viewer.analysis.requests.table import OUTCOME_LABELS
from viewer.model.arrays import NONE, Span
from viewer.support.i18n import _
from viewer.support.palette import CAUSE_COLOURS, STEP_COLOURS
from viewer.support.prose import labelled
from viewer.support.units import format_count, format_duration
from viewer.ui.views.timeline.items import Item, marked_inferred, short_name, step_title
from viewer.ui.views.timeline.sections import MOST_ROWS, Fact, Section


def request_sections(item: Item) -> list[Section]:
    profile = item.source.profile
    request = item.source.requests.row(item.number)
    whole = format_duration(item.span.length)
    facts = [
        (_("Result"), " · ".join(filter(None, [_(OUTCOME_LABELS[request["outcome"]]), request["error"]]))),
        (
            _("End-to-end latency"),
            whole if request["outcome"] == "ok" else _("at least {time}").format(time=whole),
        ),
    ]
    if request["prefill_ns"] != NONE:
        facts.append(
            (_("Waiting"), marked_inferred(format_duration(request["prefill_ns"] - item.span.start), True))
        )
    times = {"ttft_ns": _("Time to first token"), "time_per_token_ns": _("Time per token")}
    counts = {"prompt_tokens": _("Prompt tokens"), "output_tokens": _("Output tokens"), "steps": _("Steps")}
    facts += [(name, format_duration(request[key])) for key, name in times.items() if request[key] != NONE]
    facts += [(name, format_count(int(request[key]))) for key, name in counts.items() if request[key] != NONE]
    own = Section((_("Request"), ""), [Fact(cells) for cells in facts])
    return [own, _stalls(profile, item.span), _steps(profile, item.span)]


def _stalls(profile: Profile, span: Span) -> Section:
    facts = []
    for stall in stalls_during(profile, span, MOST_ROWS):
        name = labelled(stall.reason, short_name(stall.culprit)) if stall.culprit else stall.reason
        colour = CAUSE_COLOURS[stall.cause] if stall.cause else ""
        facts.append(Fact((name, format_duration(stall.span.length)), stall.next_slice, colour))
    return Section((_("Stalls, longest first"), _("Duration")), facts, _("It lived through no stall."), 0)


def _steps(profile: Profile, span: Span) -> Section:
    steps = steps_during(profile, span).largest(MOST_ROWS, "wall_ns")
    facts = [
        Fact((step_title(kind, row), format_duration(wall)), NONE, STEP_COLOURS[kind])
        for row, kind, wall in zip(steps.numbers, steps["kind"], steps["wall_ns"], strict=True)
    ]
    return Section((_("Steps, longest first"), _("Duration")), facts, _("No step ran while it was open."), 0)
