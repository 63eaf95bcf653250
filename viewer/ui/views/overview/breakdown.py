"""Where the time went: the window's three parts, the causes of idle time, and the host's phases."""

from viewer.analysis.absences import unrecorded_causes, why_no_gaps
from viewer.analysis.totals import Totals
from viewer.model.causes import Phase
from viewer.present.overview import Content
from viewer.support.i18n import _
from viewer.support.palette import ACTIVITY_COLOURS
from viewer.support.units import format_duration
from viewer.ui.views.overview.ranking import Entry, Ranking
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.stacked_bar import Segment, StackedBar, cause_segments
from viewer.ui.widgets.text import Label


def split_card(content: Content) -> Card:
    title = _("Where the time went")
    if content.totals is None:
        reason = why_no_gaps(content.profile) or _("The device ran nothing in the selected range.")
        return Card(title, Label(_("Not recorded"), "strong"), Label(reason, "muted", wrap=True))
    bar = StackedBar(listed=True)
    bar.set_segments(_activity_segments(content.totals))
    meaning = _("Computing, exposed communication and idle time add up to the window.")
    return Card(title, bar, tooltip=meaning)


def causes_card(content: Content) -> Card | None:
    if not content.causes or not any(content.causes.values()):
        return None
    bar = StackedBar(listed=True)
    bar.set_segments(cause_segments(content.causes))
    title = _("Why the {device} was idle").format(device=content.profile.rank.info.device_kind)
    card = Card(
        title, bar, tooltip=_("Each idle instant has one cause, so the causes add up to the idle time.")
    )
    for line in unrecorded_causes(content.profile):
        card.body.addWidget(Label(line, "caption", wrap=True))
    return card


def phases_card(content: Content) -> Card | None:
    """For a trace without device times, where the host is all there is to see."""
    if content.profile.activity or content.phases.empty:
        return None
    phases = content.phases.sort_values("host_ns", ascending=False)
    whole = phases["host_ns"].sum()
    entries = [
        Entry(Phase(phase).label, "", time_ns, time_ns / whole)
        for phase, time_ns in zip(phases["phase"], phases["host_ns"], strict=True)
    ]
    meaning = _("The time that the engine's thread spent in each part of vLLM's step.")
    return Card(_("What the host was doing"), Ranking(entries), tooltip=meaning)


def _activity_segments(split: Totals) -> list[Segment]:
    exposed = _("Communication that no computing overlaps. All communication took {time}.")
    parts = (
        ("computing", _("Computing"), split.computing_ns, _("At least one operator was running.")),
        (
            "communication",
            _("Exposed communication"),
            split.communication_exposed_ns,
            exposed.format(time=format_duration(split.communication_ns)),
        ),
        ("idle", _("Idle"), split.idle_ns, _("The device neither computed nor communicated.")),
    )
    return [Segment(key, label, time_ns, ACTIVITY_COLOURS[key], note) for key, label, time_ns, note in parts]
