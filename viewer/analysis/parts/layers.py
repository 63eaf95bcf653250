"""The layers of the model: how long each takes, which stand out, and one that is typical."""

import numpy as np

from viewer.analysis.lookup import median_row, texts
from viewer.analysis.parts.sequence import total_between
from viewer.analysis.parts.times import elapsed_of, step_of
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Bools, Floats, Span, take
from viewer.model.causes import StepKind
from viewer.model.parts import PARTS, Part, part_names
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.support.units import US

# A layer stands out when it takes this much longer than three quarters of the layers of its kind.
STANDING_OUT = 1.25
LEAST_EXCESS_NS = 20 * US
FEWEST_ALIKE = 4
_INNER_PARTS = (Part.ATTENTION, Part.MLP, Part.MOE, Part.NORM, Part.COMMUNICATION, Part.OTHER)
_KIND = ["step_kind", "attention", "feed_forward"]


def layer_table(profile: Profile, span: Span | None = None, step_kind: StepKind | None = None) -> Rows:
    """A row for each kind of step and layer, from the layer's median run: step_kind, layer (from 0),
    attention (full or linear), feed_forward, kernels, elapsed_ns, a column of time for each part, usual_ns
    (of the layers of its kind), stands_out, because (the part that adds most), first, stop and slice.
    """
    runs = _layer_runs(profile, span, step_kind).sorted_by("elapsed_ns")
    groups = runs.groups("step_kind", "layer")
    middle: Bools = groups.place == (groups.sizes[groups.number] - 1) // 2
    table = runs[middle].sorted_by("step_kind", "layer")
    alike, elapsed = table.groups(*_KIND), table["elapsed_ns"]

    def usual(key: str) -> Floats:
        return alike.quantile(table[key], 0.5).take(alike.number)

    upper = alike.quantile(elapsed, 0.75, lower=True)
    limit = np.maximum(STANDING_OUT * upper, upper + LEAST_EXCESS_NS)
    stands_out = (elapsed > limit[alike.number]) & (alike.sizes >= FEWEST_ALIKE)[alike.number]
    added = np.array([table[f"{part}_ns"] - usual(f"{part}_ns") for part in _INNER_PARTS])
    return table.assign(
        usual_ns=usual("elapsed_ns"),
        stands_out=stands_out,
        because=texts([*map(str, _INNER_PARTS)], np.where(stands_out, added.argmax(axis=0), NONE)),
        slice=profile.rank.kernels["slice"][table["first"]],
    )


def typical_layer(layers: Rows) -> int | None:
    """The row of a `layer_table` with the median time, among the layers of the commonest kind."""
    if layers.empty:
        return None
    alike = layers.groups(*_KIND)
    best = np.lexsort((alike.sizes[alike.number], layers.texts("step_kind") == StepKind.DECODE))[-1]
    return median_row(layers[alike.number == alike.number[best]], "elapsed_ns")


def layer_kernels(profile: Profile, first: int, stop: int) -> Rows:
    """The kernels of one layer in their order, each with its part and its elapsed time."""
    rows = np.arange(first, stop)
    kernels = profile.rank.kernels.only("slice", "type", "input_shapes", "start_ns", "duration_ns")[rows]
    part = part_names(profile.parts.part[rows])
    return kernels.assign(part=part, elapsed_ns=elapsed_of(profile, rows)).renumbered()


def _layer_runs(profile: Profile, span: Span | None, step_kind: StepKind | None) -> Rows:
    """Each run of each layer. A run of the model that the capture cuts would number its layers wrongly."""
    parts, kernels = profile.parts, profile.rank.kernels
    layers = parts.layers[parts.runs["layers"][parts.layers["run"]] == parts.layer_count]
    if span is not None:
        start = kernels["start_ns"][layers["first"]]
        layers = layers[(start >= span.start) & (start < span.end) & (start != NONE)]
    first, stop = layers["first"], layers["stop"]
    elapsed = elapsed_of(profile, np.arange(len(kernels) if len(layers) else 0))
    part = parts.part[: len(elapsed)]
    kinds = take(profile.steps["kind"], step_of(profile, stop - 1), "")
    feed_forward = np.array([str(each) if each is not Part.OTHER else "" for each in PARTS])
    runs = Rows(
        {
            "step_kind": Texts.of(kinds, [*map(str, StepKind), ""]),
            "layer": layers["number"],
            "attention": Texts.of(np.where(layers["linear"], "linear", "full")),
            "feed_forward": Texts.of(feed_forward[layers["feed_forward"]]),
            "kernels": stop - first,
            "elapsed_ns": total_between(elapsed, first, stop),
            **{f"{p}_ns": total_between(elapsed * (part == p.code), first, stop) for p in _INNER_PARTS},
            "first": first,
            "stop": stop,
        }
    )
    return runs if step_kind is None else runs.having(step_kind=step_kind)
