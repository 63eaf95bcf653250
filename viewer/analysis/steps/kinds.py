"""Telling prefill from decode, and eager steps from graph replays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from viewer.analysis.idle.host import has_lane
from viewer.analysis.lookup import count_between, first_from, kernel_rows, last_before, named
from viewer.analysis.steps.bounds import StepBounds
from viewer.analysis.steps.kernel_sequence import layer_kernels
from viewer.model.arrays import NONE, Bools, Int64s, take
from viewer.model.causes import ExecutionMode, StepKind
from viewer.model.rank import Rank
from viewer.model.slices import LaneKind
from viewer.releases import vocabulary

# Without shapes, a step that keeps the device busy for this many typical steps is taken for prefill.
PREFILL_WORK_FACTOR = 1.5
# In tokens, where the sampled rows are not known: 256 requests with three drafted tokens each.
LARGEST_DECODE_BATCH = 1024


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

    def count_on_host(self, times: Int64s) -> Int64s:
        return count_between(times, self.host_start, self.host_end)


def find_modes(rank: Rank, steps: StepContents, replayed: Bools | None, replays: Int64s) -> np.ndarray:
    """`replayed` is given for each kernel row, or None where the capture cannot tell."""
    if replayed is None:
        visible = has_lane(rank.slices, LaneKind.PYTHON) or has_lane(rank.slices, LaneKind.RUNTIME)
        in_graph, whole = replays > 0, replays == 1
    else:
        visible = True
        attention = kernel_rows(rank, vocabulary.ATTENTION)
        in_graph = steps.count(np.flatnonzero(replayed)) > 0
        whole = np.where(
            steps.count(attention) > 0, steps.count(attention[replayed[attention]]) > 0, replays == 1
        )
    without_graph = ExecutionMode.EAGER if visible else ExecutionMode.UNKNOWN
    return np.where(
        in_graph, np.where(whole, ExecutionMode.FULL_GRAPH, ExecutionMode.PIECEWISE), without_graph
    )


def read_annotations(rank: Rank, bounds: StepBounds) -> tuple[np.ndarray, Int64s, Int64s] | None:
    """Kind, tokens and requests as vLLM itself wrote them."""
    if bounds.annotation is None:
        return None
    names, index = np.unique(rank.slices.name[bounds.annotation], return_inverse=True)
    matches = (vocabulary.STEP_ANNOTATION.match(rank.slices.names[name]) for name in names)
    counts = np.array([[int(count[:12]) for count in match.groups()] for match in matches if match])[index]
    kind = np.where(counts[:, 0] > 0, StepKind.PREFILL, StepKind.DECODE)
    return kind, counts[:, 1] + counts[:, 3], counts[:, 0] + counts[:, 2]


def read_kernels(
    rank: Rank, steps: StepContents, modes: np.ndarray, thread: int
) -> tuple[np.ndarray, Int64s, Int64s]:
    """Kind, tokens and requests from shapes and names; OTHER and NONE where those do not tell."""
    rows_of = _leading_dimensions(rank.kernels["input_shapes"])
    layers, samplers = layer_kernels(rank), kernel_rows(rank, vocabulary.SAMPLER)
    first_layer, sampler = steps.first_of(layers), steps.first_of(samplers)
    matrices = kernel_rows(rank, vocabulary.MATRIX)
    logits, pools = last_before(matrices, sampler), np.zeros(len(sampler), bool)
    if not len(samplers):
        logits, pools = _heads(rank, steps, layers, matrices)
    tokens, requests = take(rows_of, first_layer), take(rows_of, sampler)
    attention = first_from(kernel_rows(rank, vocabulary.ATTENTION), first_layer)
    lacking = (tokens == NONE) & (first_layer != NONE) & (attention < steps.stop)
    tokens = np.where(lacking, take(rows_of, attention), tokens)
    # With speculation there are logits for the drafted tokens too.
    sampled = np.maximum(requests, np.where(logits > first_layer, take(rows_of, logits), NONE))
    room = np.where(modes == ExecutionMode.EAGER, sampled, _padded(sampled))
    shapes_tell = (tokens != NONE) & (sampled != NONE)

    def in_model(rows: Int64s) -> Bools:
        return np.where(first_layer != NONE, count_between(rows, first_layer, steps.stop), 0) > 0

    def in_frames(kind: StepKind) -> Bools:
        frames = named(rank.slices, vocabulary.KIND_FRAMES[kind], LaneKind.PYTHON, thread=thread)
        return steps.count_on_host(rank.slices.start[frames]) > 0

    evidence = [
        (modes == ExecutionMode.FULL_GRAPH, StepKind.DECODE),
        (shapes_tell & (tokens > room), StepKind.PREFILL),
        (in_model(kernel_rows(rank, vocabulary.PREFILL_ATTENTION)), StepKind.PREFILL),
        (shapes_tell, StepKind.DECODE),
        (tokens > LARGEST_DECODE_BATCH, StepKind.PREFILL),
        (in_frames(StepKind.PREFILL), StepKind.PREFILL),
        (in_model(kernel_rows(rank, vocabulary.DECODE_ATTENTION)), StepKind.DECODE),
        (in_frames(StepKind.DECODE), StepKind.DECODE),
        (pools, StepKind.PREFILL),
    ]
    kind = np.select([holds for holds, _kind in evidence], [str(k) for _holds, k in evidence], StepKind.OTHER)
    unpadded = np.where((kind == StepKind.DECODE) & shapes_tell, np.minimum(tokens, sampled), tokens)
    return kind, unpadded, requests


def guess_kinds(work: Int64s, starts_request: Bools) -> np.ndarray:
    """The last resort: a step is prefill when it follows a wait, runs the encoder or is unusually heavy."""
    heavy = work > PREFILL_WORK_FACTOR * np.quantile(work, 0.5, method="lower")
    return np.where(starts_request | heavy, StepKind.PREFILL, StepKind.DECODE)


def _heads(rank: Rank, steps: StepContents, layers: Int64s, matrices: Int64s) -> tuple[Int64s, Bools]:
    """For a capture without a sampler: each step's logits kernel, and whether it pools instead.

    The logits are the one matrix product after the final norm. A pooling model ends with that norm, and an
    early pipeline stage with the two products of a layer.
    """
    norms = kernel_rows(rank, vocabulary.NORM)
    closing_norms = count_between(norms, last_before(layers, steps.stop), steps.stop)
    closing_norms[steps.count(layers) == 0] = 0
    products = count_between(matrices, last_before(norms, steps.stop), steps.stop)
    logits = np.where((closing_norms > 0) & (products == 1), last_before(matrices, steps.stop), NONE)
    return logits, (closing_norms > 1) & (products == 0)


def _leading_dimensions(shapes: "pd.Series[str]") -> Int64s:
    """The first dimension of each kernel's first input, or NONE."""
    leading = shapes.cat.categories.astype(str).str.extract(r'^"?(\d{1,9})\b', expand=False)
    numbers = np.array([int(text) if isinstance(text, str) else NONE for text in leading], np.int64)
    return take(numbers, shapes.cat.codes.to_numpy())


def _padded(rows: Int64s) -> Int64s:
    """vLLM's default graph sizes are 1, 2, 4, then multiples of 8, and of 16 from 256."""
    unit = np.select([rows <= 2, rows <= 4, rows <= 256], [1, 4, 8], 16)
    return np.asarray(-(-rows // unit) * unit)
