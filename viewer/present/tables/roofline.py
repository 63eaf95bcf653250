"""Kernels and steps against the peaks of the chip."""

from dataclasses import replace

import numpy as np

from viewer.analysis.profile import Profile
from viewer.analysis.roofline import table
from viewer.analysis.roofline.chip import find_hardware
from viewer.analysis.roofline.floor import Floor, Share, floors, why_no_floor, why_no_roofline
from viewer.analysis.roofline.table import Bound, Excess, Roofline
from viewer.analysis.roofline.wording import chip_sentences, floor_sentences, step_name
from viewer.analysis.roofline.work import Capacity
from viewer.model.arrays import Span
from viewer.model.causes import StepKind
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.present.sheet import Column, Kind, Sheet
from viewer.present.tables.parts import part_column, step_kind_column
from viewer.support.i18n import N_, _, pgettext
from viewer.support.palette import FLOOR_COLOURS
from viewer.support.prose import labelled
from viewer.support.units import format_shapes

NO_PRODUCT = N_("No matrix product with exact shapes ran here.")
_ABOVE_PEAK = N_(
    "A rate above the peak is shown as measured: the L2 cache served the data, or else the chip is another "
    "or the shapes overstate the work."
)
_NOTES: dict[str, str] = {
    Capacity.EXPERTS: N_("Lists every expert"),
    Capacity.ATTENTION: N_("Lengths not recorded"),
    Capacity.TABLE: N_("Lists a whole table"),
    Capacity.EXCHANGE: N_("Includes waiting"),
    Excess.CACHED: N_("Above the peak: cached"),
    Excess.ABOVE_PEAK: N_("Above the peak: check the chip"),
}


def roofline(profile: Profile, span: Span | None, step_kind: str | None = None, chip: str = "") -> Sheet:
    profile = replace(profile, chip=chip or profile.chip)
    return roofline_sheet(profile, table.roofline(profile, span, StepKind(step_kind) if step_kind else None))


def roofline_sheet(profile: Profile, found: Roofline) -> Sheet:
    of_peak = _(
        "The least time at the chip's peaks over the time taken. Empty where it depends on an ambiguous chip."
    )
    columns = [
        Column("type", _("Type")),
        Column("input_shapes", _("Input shapes"), label=format_shapes),
        Column("input_types", _("Input types"), visible=False),
        Column("input_formats", _("Input formats"), visible=False),
        Column("output_shapes", _("Output shapes"), visible=False, label=format_shapes),
        Column("output_types", _("Output types"), visible=False),
        replace(part_column(), visible=profile.parts.found),
        Column("count", _("Count"), Kind.COUNT, visible=False),
        Column("total_ns", _("Total"), Kind.DURATION),
        Column("share", _("Share"), Kind.SHARE, _("Of the total time of all rows."), visible=False),
        Column("mean_ns", _("Mean"), Kind.DURATION),
        Column("flops", "FLOPs", Kind.COUNT, _("The matrix arithmetic of one call."), visible=False),
        Column("bytes", _("Bytes"), Kind.SIZE, _("What one call reads and writes."), visible=False),
        Column("intensity", _("FLOPs a byte"), Kind.NUMBER, visible=False),
        Column("tflops", "TFLOP/s", Kind.NUMBER),
        Column("gb_per_s", "GB/s", Kind.NUMBER),
        Column("peak_share", _("Of the peak"), Kind.SHARE, of_peak),
        Column("bound", _("Bound by"), label=bound_label),
        Column("upper_bound", _("Upper bound"), Kind.FLAG, _("The shapes are capacities, not work."), False),
        Column(
            "note",
            _("Note"),
            tooltip=_("Why there is no rate, or why it lies above the peak."),
            label=note_label,
        ),
    ]
    notes = [chip_sentences(found.hardware)]
    if found.table.texts("note").isin(list(Excess)).any():
        notes.append(_(_ABOVE_PEAK))
    empty = _("No kernel ran in the chosen range and steps.")
    return Sheet(found.table, columns, profile.origin_ns, why_no_roofline(profile), notes, empty)


def floor(profile: Profile, span: Span | None, chip: str = "") -> Sheet:
    profile = replace(profile, chip=chip or profile.chip)
    hardware, found = find_hardware(profile), floors(profile, span)
    columns = [
        step_kind_column(any(each.step.kind for each in found)),
        Column("item", _("Time goes to"), label=lambda key: Share(key).label, colours=FLOOR_COLOURS),
        Column("time_ns", _("Time"), Kind.DURATION),
        Column("share", _("Share"), Kind.SHARE, _("Of the typical step of this kind.")),
    ]
    notes = [
        *(labelled(step_name(each.step), floor_sentences(each)) for each in found),
        chip_sentences(hardware),
    ]
    missing = why_no_floor(profile, hardware)
    return Sheet(_floor_rows(found), columns, profile.origin_ns, missing, notes, _(NO_PRODUCT))


def bound_label(bound: str) -> str:
    labels = {
        Bound.MEMORY: pgettext("bound by", "Memory"),
        Bound.COMPUTE: pgettext("bound by", "Compute"),
        Bound.LATENCY: pgettext("bound by", "Start-up"),
    }
    return labels[Bound(bound)]


def note_label(note: str) -> str:
    return _(_NOTES[note])


def _floor_rows(found: list[Floor]) -> Rows:
    shares = [(each.step, share, time) for each in found for share, time in each.shares.items()]
    return Rows(
        {
            "step_kind": Texts.of(step.kind or "" for step, _share, _time in shares),
            "item": Texts.of(share for _step, share, _time in shares),
            "time_ns": np.array([time for _step, _share, time in shares], np.int64),
            "share": np.array([time / max(step.wall_ns, 1) for step, _share, time in shares], float),
        }
    )
