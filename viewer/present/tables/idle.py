"""Idle time: by cause, by gap, by place in the step and by function."""

from dataclasses import replace

import numpy as np

from viewer.analysis.absences import unrecorded_causes, why_no_gaps, why_no_steps
from viewer.analysis.idle.gaps import cause_totals, gaps_in
from viewer.analysis.idle.overview import described_recurring, split_frame
from viewer.analysis.idle.stacks import idle_stacks
from viewer.analysis.operators.durations import shares_of
from viewer.analysis.profile import IdleStacks, Profile
from viewer.model.arrays import Span
from viewer.model.causes import Cause
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.present.sheet import Column, Kind, Sheet
from viewer.present.tables.steps import phase_column
from viewer.releases.vocabulary import short_function
from viewer.support.i18n import _
from viewer.support.palette import CAUSE_COLOURS


def idle_causes(profile: Profile, span: Span | None) -> Sheet:
    totals = cause_totals(profile, span) or {}
    rows = Rows({"cause": [*map(str, totals)], "idle_ns": np.array([*totals.values()], np.int64)})
    rows = rows[rows["idle_ns"] > 0].sorted_by("-idle_ns")
    return Sheet(
        rows.assign(share=shares_of(rows["idle_ns"])),
        [cause_column(), Column("idle_ns", _("Idle"), Kind.DURATION), _share_column()],
        missing=why_no_gaps(profile),
        notes=unrecorded_causes(profile),
        empty=_("The device was never idle."),
    )


def gaps(profile: Profile, span: Span | None, step_kind: str | None = None) -> Sheet:
    rows = gaps_in(profile, span)
    if not step_kind:
        return gaps_sheet(profile, rows)
    steps = profile.steps.having(kind=step_kind).numbers
    sheet = gaps_sheet(profile, rows[np.isin(rows["step"], steps)])
    return replace(sheet, missing=sheet.missing or why_no_steps(profile))


def gaps_sheet(profile: Profile, rows: Rows) -> Sheet:
    def known(key: str) -> bool:
        return bool((profile.gaps.texts(key) != "").any())

    culprit = _("The host function that filled most of the gap.")
    opener = _("The call in which the host waited for the device to finish. The gap is what that call costs.")
    columns = [
        Column("start_ns", _("Start"), Kind.TIME),
        Column("end_ns", _("End"), Kind.TIME, visible=False),
        Column("duration_ns", _("Length"), Kind.DURATION),
        Column("previous", _("Kernel before")),
        Column("next", _("Kernel after")),
        replace(cause_column(_("The cause with the largest part.")), inferred_by="inferred"),
        phase_column(visible=False),
        Column("culprit", _("Culprit"), Kind.TEXT, culprit, known("culprit"), short_function),
        Column("sync", _("Opened by"), Kind.TEXT, opener, known("sync"), _without_layer),
        Column("thread", _("Thread"), Kind.COUNT, visible=False),
        Column("step", _("Step"), Kind.STEP, visible=False),
        Column("inferred", _("Inferred"), Kind.FLAG, visible=False),
    ]
    empty = _("The device was never idle.")
    return Sheet(rows, columns, profile.origin_ns, why_no_gaps(profile), empty=empty)


def recurring_gaps(profile: Profile, span: Span | None) -> Sheet:
    return recurring_sheet(profile, described_recurring(profile, span))


def recurring_sheet(profile: Profile, rows: Rows) -> Sheet:
    columns = [
        Column("sentence", _("Place in the step")),
        Column("previous", _("Kernel before"), visible=False),
        Column("next", _("Kernel after"), visible=False),
        cause_column(_("The cause with the largest part.")),
        phase_column(visible=False),
        Column("culprit", _("Culprit"), visible=False),
        Column("count", _("Count"), Kind.COUNT, visible=False),
        Column("mean_ns", _("Mean"), Kind.DURATION, visible=False),
        Column("per_step", _("Per step"), Kind.NUMBER, _("How often it occurs in one step."), visible=False),
        Column("total_ns", _("Total"), Kind.DURATION),
        _share_column(),
    ]
    return Sheet(rows, columns, missing=why_no_gaps(profile), empty=_("No gap recurs."))


def idle_functions(profile: Profile, span: Span | None) -> Sheet:
    return functions_sheet(profile, idle_stacks(profile, span))


def functions_sheet(profile: Profile, stacks: IdleStacks) -> Sheet:
    frames = [split_frame(name) for name in stacks.functions["name"]]
    rows = stacks.functions.assign(
        function=Texts.of([function for function, _place in frames]),
        place=Texts.of([place for _function, place in frames]),
        share=stacks.functions["idle_ns"] / max(int(stacks.flame.idle_ns[0]), 1),
    )
    innermost = _("The innermost one outside torch and Python's built-ins.")
    columns = [
        Column("function", _("Function"), tooltip=innermost),
        Column("place", _("Defined in"), visible=any(place for _function, place in frames)),
        Column("idle_ns", _("Idle beneath it"), Kind.DURATION),
        _share_column(),
        Column("name", _("Name"), visible=False),
    ]
    empty = _("No recorded host call lies above this idle time.")
    return Sheet(rows, columns, missing=why_no_gaps(profile), empty=empty)


def cause_column(tooltip: str = "") -> Column:
    return Column(
        "cause", _("Cause"), tooltip=tooltip, label=lambda key: Cause(key).label, colours=CAUSE_COLOURS
    )


def _share_column() -> Column:
    return Column("share", _("Share"), Kind.SHARE, _("Of all idle time."))


def _without_layer(call: str) -> str:
    return call.removeprefix("AscendCL@")
