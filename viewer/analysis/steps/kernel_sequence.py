"""Steps and their parts, read from the order of the kernels alone."""

import re
from dataclasses import dataclass

import numpy as np

from viewer.analysis.lookup import count_between, first_from, kernel_rows, last_before
from viewer.analysis.steps.model_runs import find_model_runs, layer_kernels
from viewer.model.arrays import NONE, Bools, Int64s, take
from viewer.model.groups import largest_per_group
from viewer.model.intervals import Intervals
from viewer.model.rank import Rank
from viewer.releases import vocabulary

_FEWEST_ENCODER_LAYERS = 2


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
    unsampled: Bools  # a whole run of the model that no sampling follows
    samples: bool  # whether any run is followed by sampling


def find_landmarks(rank: Rank, issued: Int64s, quiet: Intervals, replay: Int64s) -> Landmarks | None:
    """`issued` and `replay` (its call, or NONE) are for each kernel row. In `quiet`, nothing was issued."""

    def rows(pattern: re.Pattern[str]) -> Int64s:
        return kernel_rows(rank, pattern)

    layers, samplers, embeddings = layer_kernels(rank), rows(vocabulary.SAMPLER), rows(vocabulary.EMBEDDING)
    if (runs := find_model_runs(rank, replay)) is None:
        return None
    first_layer, last_layer, markers = runs.first, runs.last, runs.markers
    norms, matrices, attention = rows(vocabulary.NORM), rows(vocabulary.MATRIX), rows(vocabulary.ATTENTION)
    limit = np.append(first_layer[1:], len(issued))
    # Pooling, dummy batches and early pipeline stages sample nothing: they end with the model itself.
    next_marker = np.append(last_before(markers, first_layer[1:]), len(issued))
    model_end = np.max([last_before(part, next_marker) for part in (layers, norms, matrices, attention)], 0)
    model_end = np.maximum(model_end, last_layer)
    sampler = _within(first_from(samplers, last_layer), last_layer, limit, model_end)
    last = _within(last_before(samplers, limit), last_layer, limit, model_end)
    floor = np.append(last_before(samplers, first_layer[:1]), last[:-1]) + 1

    first_norm = _within(last_before(norms, first_layer), floor, first_layer, first_layer)
    embedding = _within(last_before(embeddings, first_layer), floor, first_layer, np.full_like(floor, NONE))
    forward = np.where(embedding != NONE, embedding, first_norm)
    has_encoder = count_between(attention, floor, forward) > 0
    # Without the embedding, a hybrid model's first layers would pass for an encoder.
    mixings = count_between(rows(vocabulary.ENCODER_MIXING), floor, forward)
    layer_count = np.minimum(mixings, count_between(matrices, floor, forward) // 2)
    has_encoder |= (embedding != NONE) & (layer_count >= _FEWEST_ENCODER_LAYERS)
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
    times = np.maximum.accumulate(parts.ravel()).reshape(parts.shape).T
    return Landmarks(
        times[0], times[1], times[2], times[3], times[4], times[5], times[6], runs.unsampled, runs.samples
    )


def _within(rows: Int64s, low: Int64s, high: Int64s, otherwise: Int64s) -> Int64s:
    return np.where((rows != NONE) & (rows >= low) & (rows < high), rows, otherwise)


def _longest_pauses(quiet: Intervals, low: Int64s, high: Int64s) -> tuple[Int64s, Int64s]:
    low, high = np.maximum.accumulate(np.stack([low, high], 1).ravel()).reshape(-1, 2).T
    real = np.flatnonzero(high > low)
    pieces, between, _index = Intervals(low[real], high[real]).overlaps(quiet)
    longest = largest_per_group(real[between], pieces.end - pieces.start, len(low))
    start, end = (np.where(longest != NONE, take(edge, longest), high) for edge in (pieces.start, pieces.end))
    return start, end
