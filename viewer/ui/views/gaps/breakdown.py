"""The column beside the gaps: idle time by cause and by phase."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from viewer.analysis.idle.overview import IdleOverview
from viewer.analysis.profile import Profile
from viewer.model.causes import Cause, Phase
from viewer.model.rows import Rows
from viewer.present.tables.steps import why_no_phases
from viewer.support.i18n import _
from viewer.support.units import MS, format_duration, format_share, not_recorded
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.figure_grid import FigureGrid, Line
from viewer.ui.widgets.layout import column
from viewer.ui.widgets.stacked_bar import Segment, StackedBar, cause_segments
from viewer.ui.widgets.text import Badge, Label
from viewer.ui.widgets.theme import GAP, MARGIN

_SWATCH_ROOM = 28


class Breakdown(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.causes = StackedBar(listed=True)
        self.inferred_note = Label("", "caption", wrap=True)
        self.phases = FigureGrid(3)
        self.phase_note = Label("", "muted", wrap=True)
        self.phases_inferred = Badge(
            _("Inferred"),
            tooltip=_("There are no Python stacks or scopes, so phases come from the kernel sequence."),
        )
        self._cause_card = Card(_("Causes"), self.causes, self.inferred_note)
        self.headline = self._cause_card.title
        phase_card = Card(_("Phases"), self.phases, self.phase_note, None)
        phase_card.header.addWidget(self.phases_inferred)
        self.setLayout(column(self._cause_card, (phase_card, 1), spacing=GAP))

    def needed_width(self) -> int:
        """For the longest line that the legend of causes can have, in this font and language."""
        measure = self.fontMetrics().horizontalAdvance
        return (
            max(measure(f"{cause.label} *  00.0 ms  >99.9%") for cause in Cause) + _SWATCH_ROOM + 2 * MARGIN
        )

    def show_overview(self, profile: Profile, overview: IdleOverview) -> None:
        self._cause_card.setVisible(profile.activity is not None)
        self.headline.setText(_headline(overview))
        self.causes.set_segments([_marked(each, overview) for each in cause_segments(overview.causes)])
        inferred = sum(overview.inferred.values())
        self.inferred_note.setText(
            _("* Inferred in part or whole: {time} in all.").format(time=format_duration(inferred))
        )
        self.inferred_note.setVisible(inferred > 0)
        self.phases.set_lines(_phase_lines(overview.phases))
        self.phases_inferred.setVisible(profile.phases_inferred and not overview.phases.empty)
        self.phase_note.setText(why_no_phases(profile))
        self.phase_note.setVisible(overview.phases.empty)


def _headline(overview: IdleOverview) -> str:
    if (totals := overview.totals) is None:
        return _("Causes")
    return _("Idle for {idle} ({share})").format(
        idle=format_duration(totals.idle_ns), share=format_share(totals.idle_ns / totals.window_ns)
    )


def _marked(segment: Segment, overview: IdleOverview) -> Segment:
    if not (inferred := overview.inferred[Cause(segment.key)]):
        return segment
    note = _("{time} of this is inferred.").format(time=format_duration(inferred))
    return replace(segment, label=f"{segment.label} *", tooltip=f"{segment.tooltip}\n{note}")


def _phase_lines(phases: Rows) -> list[Line]:
    if phases.empty:
        return []
    per_step, has_idle = (
        bool(np.isfinite(phases["host_ns_per_step"]).all()),
        bool(np.isfinite(phases["idle_ns"]).all()),
    )
    suffix = "_per_step" if per_step else ""
    keys = [f"host_ns{suffix}", *([f"idle_ns{suffix}"] if has_idle else [])]
    whole = phases[keys[-1]].sum()
    tooltip = _(
        "Host: time that the issuing thread spent in the phase. Idle: the device's idle time during it."
    )
    title = _("ms per step") if per_step else _("ms in all")
    lines = [Line(title, [_("Host"), _("Idle")][: len(keys)], heading=True, tooltip=tooltip)]
    for phase in phases.records():
        totals = _("In all: {host} on the host, {idle} idle.").format(
            host=format_duration(phase["host_ns"]),
            idle=format_duration(phase["idle_ns"]) if has_idle else not_recorded(),
        )
        figures = [f"{phase[key] / MS:,.2f}" for key in keys]
        share = phase[keys[-1]] / whole if whole else 0
        lines.append(Line(Phase(phase["phase"]).label, figures, share=share, tooltip=totals))
    return lines
