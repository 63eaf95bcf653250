"""Layers, and the runs of a model that they form: the language model's, an encoder's or a draft model's."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.lookup import count_between, last_before
from viewer.analysis.parts.blocks import OUTSIDE, Blocks, Side
from viewer.analysis.parts.sequence import Sequence, first_after
from viewer.model.arrays import NONE, Bools, Int64s
from viewer.model.kernel_roles import Role
from viewer.model.parts import Part
from viewer.model.rows import Rows

Stretches = tuple[Int64s, Int64s]  # first rows and stops
_MOST_DRAFT_LAYERS = 3


@dataclass(frozen=True)
class Runs:
    runs: Rows  # as in `ModelParts`
    layers: Rows
    encoders: Stretches
    drafts: Stretches


def find_runs(sequence: Sequence, blocks: Blocks) -> Runs:
    size, samplers = len(sequence), sequence.rows(Role.SAMPLER)
    layers = _layers(sequence, blocks)
    encoding = _encoder_layers(sequence, layers)
    encoders = _encoder_stretches(sequence, layers, encoding)
    layers = layers[~encoding].renumbered()

    anchor = layers["anchor"]
    starts, sizes = _split(anchor, _cuts(sequence, anchor))
    first, last = layers["first"][starts], anchor[starts + sizes - 1]
    next_first = np.append(first[1:], size)[: len(first)]
    sampler = last_before(samplers, next_first)
    samples = sampler > last
    stop = np.where(samples, after_casts(sequence, sampler), layers["stop"][starts + sizes - 1])

    # A draft model is far shorter than the model, and runs after it has sampled.
    drafting = (2 * sizes <= _usual(sizes)) & (last_before(samplers, first) != NONE)
    drafting &= samples | (sizes <= sizes[drafting & samples].max(initial=0))
    joined = _joining_embeddings(sequence, anchor[starts])
    drafting |= (joined != NONE) & (sizes <= _MOST_DRAFT_LAYERS)
    begin, sampled = np.append(0, stop[:-1])[: len(stop)], last_before(samplers, first)
    opening = np.maximum(begin, np.where(sampled != NONE, after_casts(sequence, sampled), joined))
    drafts = opening[drafting], stop[drafting]

    main = np.flatnonzero(~drafting)
    run_stop = stop[np.append(main[1:], len(stop))[: len(main)] - 1]
    run_stop[-1:] = size
    runs = Rows({"first": begin[main], "stop": run_stop, "layers": sizes[main]})
    layers = layers.assign(
        run=np.repeat(np.cumsum(~drafting) - 1, sizes),
        number=np.arange(len(layers)) - np.repeat(starts, sizes),
    )[np.repeat(~drafting, sizes)]
    layers = layers.only("first", "stop", "run", "number", "linear", "feed_forward")
    return Runs(runs, layers.renumbered(), encoders, drafts)


def after_casts(sequence: Sequence, rows: Int64s) -> Int64s:
    """The row after each of these and after the casts of its result."""
    return first_after(np.flatnonzero(~sequence.has(Role.CAST)), rows, len(sequence))


def _joining_embeddings(sequence: Sequence, anchors: Int64s) -> Int64s:
    """MTP and EAGLE-3 norm a token's embedding and the model's hidden state, and join them for their first
    product. For each run's first anchor, the row of such an embedding, or NONE.
    """
    embedding = last_before(sequence.rows(Role.EMBEDDING), anchors)
    product = first_after(sequence.rows(Role.PRODUCT), embedding, len(sequence))
    joining = last_before(sequence.rows(Role.CONCATENATION), product)
    normed = count_between(sequence.rows(Role.NORM), embedding, joining) >= 2
    own = embedding > np.append(NONE, anchors[:-1])[: len(anchors)]
    return np.where(normed & own & (product < anchors), embedding, NONE)


def _layers(sequence: Sequence, blocks: Blocks) -> Rows:
    """A layer is an attention block and the feed-forward blocks that follow it."""
    attention = blocks.part == Part.ATTENTION.code
    feed_forward = np.isin(blocks.part, (Part.MLP.code, Part.MOE.code))
    opening = np.flatnonzero(attention)
    anchor = first_after(blocks.anchors(Side.ATTENTION), blocks.first[opening] - 1, len(sequence))
    named = anchor < blocks.stop[opening]
    # A capture that begins with an output projection holds no attention of that layer.
    kept = named | (opening > 0)
    opening, anchor = opening[kept], np.where(named, anchor, blocks.first[opening])[kept]
    closing = first_after(np.flatnonzero(~feed_forward), opening, len(attention)) - 1
    first, stop = blocks.first[opening], blocks.stop[closing]
    columns = {
        "first": first,
        "stop": stop,
        "anchor": anchor,
        "linear": count_between(sequence.rows(Role.LINEAR_ATTENTION), first, stop) > 0,
        "writes": count_between(sequence.rows(Role.CACHE_WRITE), first, stop) > 0,
        "feed_forward": np.where(closing > opening, blocks.part[closing], Part.OTHER.code),
    }
    return Rows(columns)


def _encoder_layers(sequence: Sequence, layers: Rows) -> Bools:
    """An encoder keeps neither a cache nor a state, and runs ahead of layers that do."""
    anchor, remembers = layers["anchor"], (layers["linear"] | layers["writes"])
    if not remembers.any():
        return np.zeros(len(layers), bool)
    starts, sizes = _split(anchor, sequence.rows(*OUTSIDE))
    leading = np.minimum(first_after(np.flatnonzero(remembers), starts - 1, len(layers)) - starts, sizes)
    following = first_after(sequence.rows(*OUTSIDE), anchor[starts + sizes - 1], len(sequence))
    samples = np.append(sequence.has(Role.SAMPLER), False)[following]
    # One such layer alone may have lost its cache write to the capture's edge.
    leading[(leading < 2) | (samples & (leading == sizes))] = 0
    return np.asarray(np.arange(len(layers)) < np.repeat(starts + leading, sizes))


def _encoder_stretches(sequence: Sequence, layers: Rows, encoding: Bools) -> Stretches:
    """From the product that embeds the patches to the one that projects them for the language model."""
    size, products, outside = len(sequence), sequence.rows(Role.PRODUCT), sequence.rows(*OUTSIDE)
    first, stop, anchor = (layers[name] for name in ("first", "stop", "anchor"))
    floor = np.maximum(last_before(outside, first), np.append(0, stop[:-1])[: len(stop)] - 1)
    limit = np.minimum(first_after(outside, anchor, size), np.append(first[1:], size)[: len(first)])
    begin = np.minimum(first_after(products, floor, size), first)
    return begin[encoding], np.maximum(last_before(products, limit) + 1, stop)[encoding]


def _cuts(sequence: Sequence, anchors: Int64s) -> Int64s:
    """Only its embedding parts a dummy batch from the next step, but some models embed between layers too."""
    every = sequence.rows(*OUTSIDE)
    sure = sequence.rows(*(role for role in OUTSIDE if role is not Role.EMBEDDING))
    if not len(sure) or _usual(_split(anchors, every)[1]) in _split(anchors, sure)[1][_inner(anchors, sure)]:
        return every
    return sure


def _inner(anchors: Int64s, cuts: Int64s) -> slice:
    """Leaves out the first and last runs, which the capture may cut, if there are others."""
    return slice(1, -1) if len(_split(anchors, cuts)[0]) > 2 else slice(None)


def _split(anchors: Int64s, cuts: Int64s) -> Stretches:
    """The layers in stretches between the cuts: the index of each one's first layer, and its size."""
    starts = np.flatnonzero(np.diff(np.searchsorted(cuts, anchors), prepend=-1))
    return starts, np.diff(starts, append=len(anchors))


def _usual(sizes: Int64s) -> int:
    """Weighted by size, the median is the model's layer count however many draft runs there are."""
    return int(np.quantile(np.repeat(sizes, sizes), 0.5, method="higher")) if len(sizes) else 0
