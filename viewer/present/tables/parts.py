"""Time by part of the model, and by layer."""

import numpy as np

from viewer.analysis.absences import why_no_kernels, why_no_parts
from viewer.analysis.parts.layers import FEWEST_ALIKE, layer_table
from viewer.analysis.parts.times import part_table
from viewer.analysis.profile import Profile
from viewer.model.arrays import Span
from viewer.model.causes import StepKind
from viewer.model.chips import chips_chosen
from viewer.model.parts import Part
from viewer.model.rows import Rows
from viewer.present.sheet import Column, Kind, Sheet
from viewer.support.i18n import N_, _, ngettext
from viewer.support.palette import PART_COLOURS

_ATTENTION_KINDS = {"full": N_("With a cache"), "linear": N_("Linear")}
_MOST_NAMED = 3


def parts(profile: Profile, span: Span | None, step_kind: str | None = None, chip: str = "") -> Sheet:
    """The chip changes nothing here, but a script may name it for both this table and the roofline."""
    if chip:
        chips_chosen(chip)
    rows = part_table(profile, span)
    if step_kind:
        rows = rows.having(step_kind=step_kind).renumbered()
    in_steps = bool(np.isfinite(rows["steps"]).any())
    columns = [
        step_kind_column(in_steps),
        part_column(),
        Column(
            "per_step_ns",
            _("Time a step"),
            Kind.DURATION,
            _("The elapsed time over the number of steps."),
            in_steps,
        ),
        Column("share", _("Share"), Kind.SHARE, _("Of the elapsed time of all parts in this kind of step.")),
        Column(
            "elapsed_ns", _("Elapsed"), Kind.DURATION, _("Where kernels overlap, a moment counts only once.")
        ),
        Column("total_ns", _("Total"), Kind.DURATION, _("The sum of the kernels' durations.")),
        Column("count", _("Count"), Kind.COUNT),
        Column("layers", _("Layers"), Kind.COUNT, _("How many layers have this part."), False),
        Column("steps", _("Steps"), Kind.COUNT, visible=False),
    ]
    missing = why_no_kernels(profile) if profile.rank.operator_totals is None else None
    empty = _("No kernel ran in the chosen range and steps.")
    return Sheet(rows, columns, profile.origin_ns, missing, [model_sentence(profile)], empty)


def layers(profile: Profile, span: Span | None, step_kind: str | None = None) -> Sheet:
    rows = layer_table(profile, span, StepKind(step_kind) if step_kind else None)
    times = [
        Column(f"{part}_ns", part.label, Kind.DURATION, visible=bool(rows[f"{part}_ns"].any()))
        for part in Part
        if f"{part}_ns" in rows
    ]
    columns = [
        step_kind_column(len(rows.texts("step_kind").distinct()) > 1),
        Column("layer", _("Layer"), Kind.COUNT, _("Counted from 0, as the model's weights are.")),
        Column(
            "attention",
            _("Attention type"),
            visible=len(rows.texts("attention").distinct()) > 1,
            label=lambda kind: _(_ATTENTION_KINDS[kind]),
        ),
        Column("feed_forward", _("Feed-forward"), label=_part_label),
        Column("elapsed_ns", _("Elapsed"), Kind.DURATION, _("Of the layer's median run, without idle time.")),
        Column("usual_ns", _("Usual"), Kind.DURATION, _("The median of the layers of its kind."), False),
        Column("stands_out", _("Stands out"), Kind.FLAG, visible=bool(rows["stands_out"].any())),
        Column("because", _("Because of"), label=_part_label, colours=PART_COLOURS),
        *times,
        Column("kernels", _("Kernels"), Kind.COUNT, visible=False),
    ]
    missing = why_no_parts(profile) or (
        None if profile.parts.layer_count else _("No whole layer was recorded.")
    )
    empty = _("No whole run of the model lies in the chosen range and steps.")
    return Sheet(rows, columns, profile.origin_ns, missing, [_outliers_sentence(rows)], empty)


def model_sentence(profile: Profile) -> str:
    if profile.rank.kernels.empty:
        return _("Totals by type do not tell whose a matrix product is. That needs kernel_details.csv.")
    if not (count := profile.parts.layer_count):
        return why_no_parts(profile) or _("Parts are inferred from the names and the order of the kernels.")
    return ngettext(
        "The kernels form {count} layer. Layers and parts are inferred from their names and order.",
        "The kernels form {count} layers. Layers and parts are inferred from their names and order.",
        count,
    ).format(count=count)


def part_column() -> Column:
    return Column("part", _("Part"), label=_part_label, colours=PART_COLOURS)


def step_kind_column(visible: bool) -> Column:
    tooltip = _("Empty for what ran outside the steps.")
    return Column(
        "step_kind", _("Step"), tooltip=tooltip, visible=visible, label=lambda kind: StepKind(kind).label
    )


def _outliers_sentence(layers: Rows) -> str:
    standing = layers[layers["stands_out"]].sorted_by("-elapsed_ns")
    if standing.empty:
        return _("No layer stands out from the others of its kind.") if len(layers) >= FEWEST_ALIKE else ""
    longest = standing[np.sort(standing.groups("layer").first)[:_MOST_NAMED]]
    names = [
        _("layer {number} ({factor}× the usual time; {part})").format(
            number=number, factor=f"{time / max(usual, 1):.1f}", part=_part_label(part)
        )
        for number, time, usual, part in longest.tuples("layer", "elapsed_ns", "usual_ns", "because")
    ]
    return _("These stand out most: {layers}.").format(layers=_(", ").join(names))


def _part_label(part: str) -> str:
    return Part(part).label
