"""Steps and their parts, read from the order of the kernels alone."""

import re
from dataclasses import dataclass

import numpy as np

from viewer.analysis.lookup import (
    count_between,
    first_from,
    kernel_rows,
    largest_per_group,
    last_before,
    matching,
)
from viewer.model.arrays import NONE, Int64s, take
from viewer.model.intervals import Intervals
from viewer.model.rank import Rank
from viewer.releases import vocabulary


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
    if not len(layers) or not len(markers := _step_markers(rank, layers, samplers, embeddings)):
        return None
    first_layer, last_layer = _model_runs(layers, markers)
    norms, matrices, attention = rows(vocabulary.NORM), rows(vocabulary.MATRIX), rows(vocabulary.ATTENTION)
    limit = np.append(first_layer[1:], len(issued))
    # Pooling, dummy batches and early pipeline stages sample nothing: they end with the model itself.
    next_marker = np.append(last_before(markers, first_layer[1:]), len(issued))
    model_end = np.max([last_before(part, next_marker) for part in (layers, norms, matrices, attention)], 0)
    sampler = _within(first_from(samplers, last_layer), last_layer, limit, model_end)
    last = _within(last_before(samplers, limit), last_layer, limit, model_end)
    floor = np.append(last_before(samplers, first_layer[:1]), last[:-1]) + 1

    first_norm = _within(last_before(norms, first_layer), floor, first_layer, first_layer)
    forward = _within(last_before(embeddings, first_layer), floor, first_layer, first_norm)
    has_encoder = count_between(attention, floor, forward) > 0
    encoder = np.where(has_encoder, _within(first_from(matrices, floor), floor, forward, forward), forward)
    sample = _within(last_before(norms, sampler) + 1, last_layer, sampler, sampler)
    has_draft = count_between(layers, sampler + 1, last) > 0
    first_draft_layer = _within(first_from(layers, sampler + 1), sampler, last, last)
    draft = np.where(has_draft, last_before(samplers, first_draft_layer) + 1, last)

    # A step holds what was issued before its end, so its last kernel needs one more nanosecond.
    output = issued[last] + 1
    pause_start, pause_end = _longest_pauses(quiet, output[:-1], issued[encoder[1:]])
    parts = np.column_stack(
        [
            np.append(issued[floor[0]], pause_end),
            *(issued[row] for row in (encoder, forward, sample)),
            np.where(has_draft, issued[draft], output),
            output,
            np.append(pause_start, issued[-1] + 1),
        ]
    )
    # Several streams can run kernels out of the order in which they were issued.
    return Landmarks(*np.maximum.accumulate(parts.ravel()).reshape(parts.shape).T)


def _step_markers(rank: Rank, layers: Int64s, samplers: Int64s, embeddings: Int64s) -> Int64s:
    """Rows of the kernels that stand between two runs of the model."""
    both = np.union1d(samplers, embeddings)
    if len(samplers):
        # Only the embedding parts a dummy batch from the next step, but some models embed between layers too.
        usual = _usual_size(_stretches(layers, both)[1])
        return both if usual in _stretches(layers, samplers)[1] else samplers
    if len(embeddings):
        return embeddings
    if len(transfers := np.flatnonzero(matching(rank.kernels["name"], vocabulary.PIPELINE_TRANSFER))):
        return transfers
    gathers = kernel_rows(rank, vocabulary.GATHER)
    return gathers if 2 * len(gathers) <= len(layers) else gathers[:0]


def _stretches(layers: Int64s, markers: Int64s) -> tuple[Int64s, Int64s]:
    """The layer kernels split at the markers: where each stretch begins among them, and its size."""
    firsts = np.flatnonzero(np.diff(np.searchsorted(markers, layers), prepend=-1))
    return firsts, np.diff(firsts, append=len(layers))


def _usual_size(sizes: Int64s) -> float:
    """Weighted by size, the median is the main model's layer count however many draft runs there are."""
    return float(np.median(np.repeat(sizes, sizes)))


def _model_runs(layers: Int64s, markers: Int64s) -> tuple[Int64s, Int64s]:
    """The first and last layer kernel of each run of the model. A draft model's short runs are left out."""
    firsts, sizes = _stretches(layers, markers)
    kept = sizes * 2 > _usual_size(sizes)
    if kept[1:-1].all():
        # There is no draft model, so a short run at either edge is a step that the capture cuts.
        kept[0] = True
        kept[-1] |= layers[-1] > markers[-1]
    return layers[firsts[kept]], layers[(firsts + sizes - 1)[kept]]


def _within(rows: Int64s, low: Int64s, high: Int64s, otherwise: Int64s) -> Int64s:
    return np.where((rows != NONE) & (rows >= low) & (rows < high), rows, otherwise)


def _longest_pauses(quiet: Intervals, low: Int64s, high: Int64s) -> tuple[Int64s, Int64s]:
    low, high = np.maximum.accumulate(np.stack([low, high], 1).ravel()).reshape(-1, 2).T
    real = np.flatnonzero(high > low)
    pieces, between, _index = Intervals(low[real], high[real]).overlaps(quiet)
    longest = largest_per_group(real[between], pieces.end - pieces.start, len(low))
    start, end = (np.where(longest != NONE, take(edge, longest), high) for edge in (pieces.start, pieces.end))
    return start, end
