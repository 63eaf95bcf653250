"""The layers of the model: how long each takes, which stand out, and one that is typical."""

import numpy as np
import pandas as pd

from viewer.analysis.parts.sequence import total_between
from viewer.analysis.parts.times import elapsed_of, step_of
from viewer.analysis.profile import Profile
from viewer.model.arrays import NONE, Span, take
from viewer.model.causes import StepKind
from viewer.model.parts import PARTS, Part, part_names
from viewer.support.units import US

# A layer stands out when it takes this much longer than three quarters of the layers of its kind.
STANDING_OUT = 1.25
LEAST_EXCESS_NS = 20 * US
FEWEST_ALIKE = 4
_INNER_PARTS = (Part.ATTENTION, Part.MLP, Part.MOE, Part.NORM, Part.COMMUNICATION, Part.OTHER)
_KIND = ["step_kind", "attention", "feed_forward"]


def layer_table(
    profile: Profile, span: Span | None = None, step_kind: StepKind | None = None
) -> pd.DataFrame:
    """A row for each kind of step and layer, from the layer's median run: step_kind, layer (from 0),
    attention (full or linear), feed_forward, kernels, elapsed_ns, a column of time for each part, usual_ns
    (of the layers of its kind), stands_out, because (the part that adds most), first, stop and slice.
    """
    runs = _layer_runs(profile, span, step_kind).sort_values("elapsed_ns", kind="stable")
    groups = runs.groupby(["step_kind", "layer"], observed=True)
    middle = groups.cumcount() == (groups["layer"].transform("size") - 1) // 2
    table = runs[middle].sort_values(["step_kind", "layer"], ignore_index=True)
    parts = [f"{part}_ns" for part in _INNER_PARTS]
    alike = table.groupby(_KIND, observed=True)
    upper = alike["elapsed_ns"].transform("quantile", 0.75, interpolation="lower")
    table["usual_ns"] = alike["elapsed_ns"].transform("median")
    table["stands_out"] = (
        table["elapsed_ns"] > np.maximum(STANDING_OUT * upper, upper + LEAST_EXCESS_NS)
    ) & (alike["layer"].transform("size") >= FEWEST_ALIKE)
    added = (table[parts] - alike[parts].transform("median")).to_numpy()
    because = np.array([str(part) for part in _INNER_PARTS])[added.argmax(axis=1)]
    table["because"] = pd.Categorical(np.where(table["stands_out"], because, ""))
    table["slice"] = profile.rank.kernels["slice"].to_numpy()[table["first"]]
    return table


def typical_layer(layers: pd.DataFrame) -> int | None:
    """The row of a `layer_table` with the median time, among the layers of the commonest kind."""
    if layers.empty:
        return None
    alike = layers.groupby(_KIND, observed=True)["layer"].transform("size")
    decode = layers["step_kind"] == StepKind.DECODE
    best = layers.assign(decode=decode, alike=alike).sort_values(["decode", "alike"], kind="stable").iloc[-1]
    times = layers.loc[(layers[_KIND] == best[_KIND]).all(axis=1), "elapsed_ns"].sort_values(kind="stable")
    return int(times.index[(len(times) - 1) // 2])


def layer_kernels(profile: Profile, first: int, stop: int) -> pd.DataFrame:
    """The kernels of one layer in their order, each with its part and its elapsed time."""
    rows = np.arange(first, stop)
    kernels = profile.rank.kernels.iloc[rows][["slice", "type", "input_shapes", "start_ns", "duration_ns"]]
    part = part_names(profile.parts.part[rows])
    return kernels.assign(part=part, elapsed_ns=elapsed_of(profile, rows)).reset_index(drop=True)


def _layer_runs(profile: Profile, span: Span | None, step_kind: StepKind | None) -> pd.DataFrame:
    """Each run of each layer. A run of the model that the capture cuts would number its layers wrongly."""
    parts, kernels = profile.parts, profile.rank.kernels
    layers = parts.layers[parts.runs["layers"].to_numpy()[parts.layers["run"]] == parts.layer_count]
    if span is not None:
        start = kernels["start_ns"].to_numpy()[layers["first"]]
        layers = layers[(start >= span.start) & (start < span.end) & (start != NONE)]
    first, stop = layers["first"].to_numpy(), layers["stop"].to_numpy()
    elapsed = elapsed_of(profile, np.arange(len(kernels) if len(layers) else 0))
    part = parts.part[: len(elapsed)]
    kinds = take(profile.steps["kind"].astype(str).to_numpy(object), step_of(profile, stop - 1), "")
    feed_forward = np.array([str(each) if each is not Part.OTHER else "" for each in PARTS])
    runs = pd.DataFrame(
        {
            "step_kind": pd.Categorical(kinds, [*map(str, StepKind), ""]),
            "layer": layers["number"].to_numpy(),
            "attention": pd.Categorical(np.where(layers["linear"], "linear", "full")),
            "feed_forward": pd.Categorical(feed_forward[layers["feed_forward"]]),
            "kernels": stop - first,
            "elapsed_ns": total_between(elapsed, first, stop),
            **{f"{p}_ns": total_between(elapsed * (part == p.code), first, stop) for p in _INNER_PARTS},
            "first": first,
            "stop": stop,
        }
    )
    return runs if step_kind is None else runs[runs["step_kind"] == step_kind]
