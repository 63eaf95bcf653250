"""Steps and their parts, read from the order of the kernels alone."""

import re
from dataclasses import dataclass

import numpy as np

from viewer.analysis import vocabulary
from viewer.analysis.lookup import count_between, first_from, kernel_rows, largest_per_group, last_before
from viewer.model.arrays import NONE, Int64s, take
from viewer.model.intervals import Intervals
from viewer.model.rank import Rank


@dataclass(frozen=True)
class Landmarks:
    """For each step, the host's times at which its parts begin. A missing part begins with the next."""

    start: Int64s
    encoder: Int64s
    forward: Int64s
    sample: Int64s
    draft: Int64s
    output: Int64s
    schedule: Int64s  # lasts until the next step starts


def layer_kernels(rank: Rank) -> Int64s:
    """Rows of the kernel that runs once in each layer of the language model."""
    writes = kernel_rows(rank, vocabulary.KV_WRITE)
    return writes if len(writes) else kernel_rows(rank, vocabulary.ATTENTION)


def find_landmarks(rank: Rank, issued: Int64s, quiet: Intervals) -> Landmarks | None:
    """`issued` is the host's time for each kernel row, and `quiet` is when it issued nothing."""

    def rows(pattern: re.Pattern[str]) -> Int64s:
        return kernel_rows(rank, pattern)

    layers, samplers, embeddings = layer_kernels(rank), rows(vocabulary.SAMPLER), rows(vocabulary.EMBEDDING)
    first_layer, last_layer = _model_runs(layers, samplers if len(samplers) else embeddings)
    if not len(first_layer):
        return None
    limit = np.append(first_layer[1:], len(issued))
    sampler = _within(first_from(samplers, last_layer), last_layer, limit, last_layer)
    last = _within(last_before(samplers, limit), last_layer, limit, last_layer)
    floor = np.concatenate([[0], last[:-1] + 1])

    norms, matrices = rows(vocabulary.NORM), rows(vocabulary.MATRIX)
    first_norm = _within(last_before(norms, first_layer), floor, first_layer, first_layer)
    forward = _within(last_before(embeddings, first_layer), floor, first_layer, first_norm)
    has_encoder = count_between(rows(vocabulary.ATTENTION), floor, forward) > 0
    encoder = np.where(has_encoder, _within(first_from(matrices, floor), floor, forward, forward), forward)
    sample = _within(last_before(norms, sampler) + 1, last_layer, sampler, sampler)
    has_draft = count_between(layers, sampler + 1, last) > 0
    first_draft_layer = _within(first_from(layers, sampler + 1), sampler, last, last)
    draft = np.where(has_draft, last_before(samplers, first_draft_layer) + 1, last)

    pause_start, pause_end = _longest_pauses(quiet, issued[last[:-1]], issued[encoder[1:]])
    start = np.concatenate([issued[:1], pause_end])
    schedule = np.append(pause_start, issued[-1])
    parts = np.stack([start, *(issued[row] for row in (encoder, forward, sample, draft, last)), schedule], 1)
    # Several streams can run kernels out of the order in which they were issued.
    return Landmarks(*np.maximum.accumulate(parts.ravel()).reshape(parts.shape).T)


def _model_runs(layers: Int64s, markers: Int64s) -> tuple[Int64s, Int64s]:
    """The first and last layer kernel of each run of the model. A draft model's short runs are left out."""
    if not len(layers) or not len(markers):
        return layers[:0], layers[:0]
    stretch = np.searchsorted(markers, layers)
    firsts = np.flatnonzero(np.diff(stretch, prepend=-1))
    sizes = np.diff(firsts, append=len(layers))
    # Weighted by size, the median is the main model's layer count however many draft runs there are.
    whole = sizes * 2 > np.median(np.repeat(sizes, sizes))
    return layers[firsts[whole]], layers[(firsts + sizes - 1)[whole]]


def _within(rows: Int64s, low: Int64s, high: Int64s, otherwise: Int64s) -> Int64s:
    return np.where((rows != NONE) & (rows >= low) & (rows < high), rows, otherwise)


def _longest_pauses(quiet: Intervals, low: Int64s, high: Int64s) -> tuple[Int64s, Int64s]:
    low, high = np.maximum.accumulate(np.stack([low, high], 1).ravel()).reshape(-1, 2).T
    real = np.flatnonzero(high > low)
    pieces, between, _index = Intervals(low[real], high[real]).overlaps(quiet)
    longest = largest_per_group(real[between], pieces.end - pieces.start, len(low))
    found = longest != NONE
    return np.where(found, take(pieces.start, longest), high), np.where(
        found, take(pieces.end, longest), high
    )
