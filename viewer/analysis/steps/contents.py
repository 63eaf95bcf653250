"""What each step holds: its kernels, its mode and its batch."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.lookup import count_between, first_from, kernel_rows, last_before, matching, size_in
from viewer.analysis.steps.model_runs import layer_kernels, stretches
from viewer.model.arrays import NONE, Bools, Int64s, take
from viewer.model.causes import ExecutionMode
from viewer.model.rank import Rank
from viewer.model.slices import LaneKind
from viewer.releases import vocabulary


@dataclass(frozen=True)
class StepContents:
    """For each step: its kernel rows from `first` up to `stop`, and its time on the host."""

    first: Int64s
    stop: Int64s
    host_start: Int64s
    host_end: Int64s

    def count(self, rows: Int64s) -> Int64s:
        return count_between(rows, self.first, self.stop)

    def first_of(self, rows: Int64s) -> Int64s:
        found = first_from(rows, self.first)
        return np.where(found < self.stop, found, NONE)

    def last_of(self, rows: Int64s) -> Int64s:
        found = last_before(rows, self.stop)
        return np.where(found >= self.first, found, NONE)

    def count_on_host(self, times: Int64s) -> Int64s:
        return count_between(times, self.host_start, self.host_end)

    def between(self, first: Int64s, stop: Int64s) -> "StepContents":
        """The same steps with fewer kernels. NONE leaves an edge where it is."""
        first, stop = np.where(first != NONE, first, self.first), np.where(stop != NONE, stop, self.stop)
        return StepContents(first, np.maximum(first, stop), self.host_start, self.host_end)


@dataclass(frozen=True)
class Batches:
    """From the kernels' shapes and order; NONE where those do not tell."""

    tokens: Int64s  # padding included
    requests: Int64s
    sampled: Int64s  # rows of logits: one for each request and each drafted token
    drafts: Int64s
    ends_with_norm: Bools  # on a rank without a sampler: the whole model ran, and no logits were computed


def main_model(rank: Rank, steps: StepContents) -> StepContents:
    """From the first layer up to sampling: without the encoder and the draft model."""
    layered = steps.between(steps.first_of(layer_kernels(rank)), steps.stop)
    return layered.between(layered.first, layered.first_of(kernel_rows(rank, vocabulary.SAMPLER)))


def find_modes(rank: Rank, steps: StepContents, replayed: Bools | None, replays: Int64s) -> np.ndarray:
    """The main model's mode. `replayed` is for each kernel row, or None where the capture cannot tell."""
    visible = replayed is not None or any(
        rank.slices.has_lane(k) for k in (LaneKind.PYTHON, LaneKind.RUNTIME)
    )
    in_graph, whole = replays > 0, replays == 1
    if replayed is not None:
        model, attention = main_model(rank, steps), kernel_rows(rank, vocabulary.ATTENTION)
        in_graph = np.where(steps.stop > steps.first, model.count(np.flatnonzero(replayed)) > 0, in_graph)
        whole = np.where(model.count(attention) > 0, model.count(attention[replayed[attention]]) > 0, whole)
    without_graph = ExecutionMode.EAGER if visible else ExecutionMode.UNKNOWN
    return np.where(
        in_graph, np.where(whole, ExecutionMode.FULL_GRAPH, ExecutionMode.PIECEWISE), without_graph
    )


def read_batches(rank: Rank, steps: StepContents) -> Batches:
    rows_of = size_in(rank.kernels.texts("input_shapes"))
    layers, samplers = layer_kernels(rank), kernel_rows(rank, vocabulary.SAMPLER)
    first_layer, sampler = steps.first_of(layers), steps.first_of(samplers)
    matrices = kernel_rows(rank, vocabulary.MATRIX)
    logits, ends_with_norm = last_before(matrices, sampler), np.zeros(len(sampler), bool)
    tokens, requests = take(rows_of, first_layer), take(rows_of, sampler)
    if not len(samplers):
        logits, ends_with_norm = _heads(rank, steps, layers, matrices)
    attention = main_model(rank, steps).first_of(kernel_rows(rank, vocabulary.ATTENTION))
    tokens = np.where((tokens == NONE) & (first_layer != NONE), take(rows_of, attention), tokens)
    sampled = np.maximum(requests, np.where(logits > first_layer, take(rows_of, logits), NONE))

    run_starts = layers[stretches(layers, samplers)[0]]
    drafts = np.where(sampler != NONE, count_between(run_starts, sampler, steps.stop), 0)
    # The main model's sampler can see the drafted tokens too, but the draft model's sees only requests.
    drafted_for = take(rows_of, steps.last_of(samplers))
    requests = np.where((drafts > 0) & (drafted_for != NONE), np.minimum(requests, drafted_for), requests)
    if not len(samplers):
        requests = take(rows_of, steps.last_of(kernel_rows(rank, vocabulary.POOLER)))
    return Batches(tokens, requests, sampled, drafts, ends_with_norm)


def _heads(rank: Rank, steps: StepContents, layers: Int64s, matrices: Int64s) -> tuple[Int64s, Bools]:
    """For a capture without a sampler: each step's logits kernel, and whether it ends with the final norm.

    The logits are the one matrix product after the final norm. A pooling model ends with that norm, and an
    early pipeline stage with the two products of a layer.
    """
    norms = kernel_rows(rank, vocabulary.NORM)
    closing_norms = count_between(norms, last_before(layers, steps.stop), steps.stop)
    closing_norms[steps.count(layers) == 0] = 0
    products = count_between(matrices, last_before(norms, steps.stop), steps.stop)
    # A stage that sends its result on has no logits, even if its last MLP is one fused product.
    sends = np.flatnonzero(matching(rank.kernels.texts("name"), vocabulary.PIPELINE_SEND))
    closing_norms[steps.count(sends) > 0] = 0
    logits = np.where((closing_norms > 0) & (products == 1), last_before(matrices, steps.stop), NONE)
    return logits, (closing_norms > 1) & (products == 0)
