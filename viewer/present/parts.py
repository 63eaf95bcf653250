"""What every surface shows of the model's parts: a typical step, and the kernels of a layer."""

from dataclasses import dataclass
from typing import Any

from viewer.analysis.absences import why_no_parts
from viewer.analysis.parts.layers import layer_kernels
from viewer.analysis.profile import Profile
from viewer.analysis.roofline.chip import Hardware, find_hardware
from viewer.analysis.roofline.floor import (
    MeasuredStep,
    Share,
    floor_of,
    measure_step,
    step_kinds,
    why_no_floor,
)
from viewer.analysis.roofline.wording import floor_sentences, step_name
from viewer.analysis.totals import totals
from viewer.model.arrays import NONE, Span
from viewer.model.causes import StepKind
from viewer.model.parts import Part
from viewer.model.rows import Rows
from viewer.present.cells import Table
from viewer.present.shown import as_cells
from viewer.present.tables import fill
from viewer.present.tables.parts import model_sentence
from viewer.present.tables.roofline import NO_PRODUCT
from viewer.support.i18n import _, ngettext
from viewer.support.palette import FLOOR_COLOURS, PART_COLOURS
from viewer.support.prose import labelled
from viewer.support.units import format_duration, format_shapes


@dataclass(frozen=True)
class Piece:
    label: str
    time_ns: int
    colour: str
    tooltip: str
    slice: int = NONE


@dataclass(frozen=True)
class Bar:
    pieces: list[Piece]
    text: str  # what it says or, without pieces, why there are none


@dataclass(frozen=True)
class StepBars:
    title: str
    parts: Bar
    floor: Bar


def parts_of_a_busy_step(profile: Profile, span: Span | None) -> Bar | None:
    """For the first screen, titled by its text. While the device mostly waits, its parts matter little."""
    split = totals(profile, span)
    if not profile.parts.found or not split or 2 * split.computing_ns < split.window_ns:
        return None
    step = measure_step(profile, step_kinds(profile, span)[0], span)
    return Bar(_part_pieces(step), _title(step))


def main_parts_table(profile: Profile, span: Span | None) -> Table | None:
    """For the summaries in text: the parts of the costliest kind of step."""
    if not profile.parts.found:
        return None
    kind = step_kinds(profile, span)[0]
    sheet = fill("parts", [profile], span, step_kind=kind)
    title = labelled(_("Time by part"), kind.label) if kind else _("Time by part")
    return as_cells("parts", title, sheet, only=("part", "per_step_ns" if kind else "elapsed_ns", "share"))


def step_bars(profile: Profile, hardware: Hardware, kind: StepKind | None, span: Span | None) -> StepBars:
    step, no_parts = measure_step(profile, kind, span), why_no_parts(profile)
    parts = Bar([], no_parts) if no_parts else Bar(_part_pieces(step), model_sentence(profile))
    if floor := floor_of(step, hardware):
        shares = [(share, time) for share, time in floor.shares.items() if time]
        pieces = [Piece(share.label, time, FLOOR_COLOURS[share], share.definition) for share, time in shares]
        distance = Bar(pieces, floor_sentences(floor))
    else:
        distance = Bar([], why_no_floor(profile, hardware) or _(NO_PRODUCT))
    return StepBars(_title(step), parts, distance)


def model_summary(profile: Profile) -> dict[str, Any]:
    """The `model` of a rank in `summary --json`."""
    hardware, steps = find_hardware(profile), []
    for kind in (
        step_kinds(profile) if len(profile.rank.kernels) and (profile.parts.found or hardware.fastest) else ()
    ):
        step = measure_step(profile, kind, None)
        floor = floor_of(step, hardware)
        steps.append(
            {
                "kind": kind and str(kind),
                "wall_ns": step.wall_ns,
                "parts_ns": {str(part): time for part, time in step.parts.items()}
                if profile.parts.found
                else None,
                "floor_ns": floor and floor.floor_ns,
                "weights_bytes": floor and floor.weight_bytes,
                "weights_ns": floor and floor.weights_ns,
                "distance_ns": floor
                and {str(key): time for key, time in floor.shares.items() if key is not Share.FLOOR},
            }
        )
    chip = {
        "names": [chip.name for chip in hardware.chips if chip.name],
        "evidence": str(hardware.evidence),
        "ambiguous": hardware.ambiguous,
        "tflops": hardware.tflops,
        "gb_per_s": hardware.gb_per_s,
    }
    return {
        "layers": profile.parts.layer_count,
        "chip": chip if hardware.chips else None,
        "typical_steps": steps or None,
    }


def layer_strip(profile: Profile, layers: Rows, position: int) -> Bar:
    """The kernels of one row of the table of layers. Those that others hide altogether are left out."""
    layer = layers.row(position)
    kernels = layer_kernels(profile, layer["first"], layer["stop"])
    keys = ("slice", "type", "input_shapes", "part", "duration_ns", "elapsed_ns")
    pieces = [
        Piece(
            kind,
            int(elapsed),
            PART_COLOURS[part],
            f"{kind}\n{Part(part).label} · {format_duration(duration)}\n{format_shapes(shapes)}".strip(),
            int(index),
        )
        for index, kind, shapes, part, duration, elapsed in kernels.tuples(*keys)
        if elapsed
    ]
    text = ngettext(
        "Layer {number}: {count} kernel in {time}", "Layer {number}: {count} kernels in {time}", len(kernels)
    )
    time = format_duration(layer["elapsed_ns"])
    return Bar(pieces, text.format(number=layer["layer"], count=len(kernels), time=time))


def _title(step: MeasuredStep) -> str:
    return _("{step}, by part").format(step=step_name(step))


def _part_pieces(step: MeasuredStep) -> list[Piece]:
    """With the idle time, so that they add up to the step."""
    pieces = [
        Piece(part.label, time, PART_COLOURS[part], part.definition) for part, time in step.parts.items()
    ]
    idle = Piece(
        Share.IDLE.label,
        step.wall_ns - int(step.elapsed.sum()),
        FLOOR_COLOURS[Share.IDLE],
        Share.IDLE.definition,
    )
    return [*pieces, idle] if idle.time_ns else pieces
