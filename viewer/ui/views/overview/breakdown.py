"""Where the time went: the ledger's accounts, the causes of idle time, and the host's phases."""

from viewer.analysis.absences import unrecorded_causes, why_no_gaps
from viewer.model.accounts import Account
from viewer.model.causes import Phase
from viewer.present.overview import Content
from viewer.support.i18n import _
from viewer.support.palette import ACCOUNT_COLOURS
from viewer.ui.views.overview.ranking import Entry, Ranking
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.stacked_bar import Segment, StackedBar, cause_segments
from viewer.ui.widgets.text import Label


class LedgerCard(Card):
    """It starts from the rank's own accounts. The other ranks may then show more of its waiting."""

    def __init__(self, content: Content) -> None:
        meaning = _("Each instant of the window stands in exactly one of these accounts.")
        super().__init__(_("Where the time went"), tooltip=meaning)
        self.bar = StackedBar(listed=True)
        self.body.addWidget(self.bar)
        if content.accounts is None:
            self.bar.hide()
            reason = why_no_gaps(content.profile) or _("The device ran nothing in the selected range.")
            self.body.addWidget(Label(_("Not recorded"), "strong"))
            self.body.addWidget(Label(reason, "muted", wrap=True))
        self.show_accounts(content.accounts)

    def show_accounts(self, accounts: dict[Account, int] | None) -> None:
        self.bar.set_segments(
            [
                Segment(account.value, account.label, time_ns, ACCOUNT_COLOURS[account], account.definition)
                for account, time_ns in (accounts or {}).items()
                if time_ns
            ]
        )


def parts_card(content: Content) -> Card | None:
    if content.parts is None:
        return None
    bar = StackedBar()
    bar.set_segments(
        [Segment(p.label, p.label, p.time_ns, p.colour, p.tooltip) for p in content.parts.pieces]
    )
    return Card(
        content.parts.text, bar, tooltip=_("Parts are inferred from the names and the order of the kernels.")
    )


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
    phases = content.phases.sorted_by("-host_ns")
    whole = phases["host_ns"].sum()
    entries = [
        Entry(Phase(phase).label, "", time_ns, time_ns / whole)
        for phase, time_ns in zip(phases["phase"], phases["host_ns"], strict=True)
    ]
    meaning = _("The time that the engine's thread spent in each part of vLLM's step.")
    return Card(_("What the host was doing"), Ranking(entries), tooltip=meaning)
