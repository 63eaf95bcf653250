"""Telling prefill from decode."""

import re

import numpy as np

from viewer.analysis.lookup import first_from, kernel_rows, named
from viewer.analysis.steps.annotations import Annotations
from viewer.analysis.steps.contents import Batches, StepContents, main_model
from viewer.analysis.steps.model_runs import layer_kernels
from viewer.model.arrays import NONE, Bools, Int64s
from viewer.model.causes import ExecutionMode, StepKind
from viewer.model.rank import Rank
from viewer.model.slices import LaneKind
from viewer.releases import vocabulary

# Without shapes, a step that keeps the device busy for this many typical steps is taken for prefill.
PREFILL_WORK_FACTOR = 1.5
# In tokens, where the sampled rows are not known: 256 requests with three drafted tokens each.
LARGEST_DECODE_BATCH = 1024
# A count of tokens that repeats is a decode batch up to here. Beyond, it may be a benchmark's fixed prompt.
LARGEST_LIKELY_DECODE_BATCH = 64
_FEWEST_STEADY_STEPS = 3
_STEADY_WORK = 0.05
_STEADY_BATCH = 0.02
_USUAL_BATCH_LIMIT = 256  # requests
_MANY_STEPS = 32
_MOST_PADDING = 4  # times the default


def in_frames(rank: Rank, steps: StepContents, pattern: re.Pattern[str], thread: int) -> Bools:
    frames = named(rank.slices, pattern, LaneKind.PYTHON, thread=thread)
    return steps.count_on_host(rank.slices.start[frames]) > 0


def told_kinds(
    rank: Rank, steps: StepContents, batches: Batches, modes: np.ndarray, thread: int
) -> np.ndarray:
    """From shapes and names; OTHER where those do not tell."""
    model, tokens, sampled = main_model(rank, steps), batches.tokens, batches.sampled
    has_layers = steps.count(layer_kernels(rank)) > 0
    full, shapes_tell = modes == ExecutionMode.FULL_GRAPH, (tokens != NONE) & (sampled != NONE)
    room = np.where(modes == ExecutionMode.EAGER, sampled, padded(sampled))
    overfull = shapes_tell & (tokens > room)
    keeps_no_cache = not len(kernel_rows(rank, vocabulary.KV_WRITE)) and not len(
        kernel_rows(rank, vocabulary.SAMPLER)
    )

    def in_model(pattern: re.Pattern[str]) -> Bools:
        return has_layers & (model.count(kernel_rows(rank, pattern)) > 0)

    # Pooling models get no full graphs, so this is a rank that ran nothing but dummy batches.
    idle_rank = full & batches.ends_with_norm
    evidence = [
        (idle_rank & (idle_rank.sum() >= _FEWEST_STEADY_STEPS), StepKind.DUMMY),
        (in_frames(rank, steps, vocabulary.POOL_FRAME, thread), StepKind.PREFILL),
        (in_model(vocabulary.PREFILL_ATTENTION), StepKind.PREFILL),
        (full & overfull & _beyond_padding(rank, full, tokens, sampled), StepKind.PREFILL),
        (full, StepKind.DECODE),
        (overfull, StepKind.PREFILL),
        (keeps_no_cache & in_model(vocabulary.CACHELESS_ATTENTION), StepKind.PREFILL),
        (shapes_tell, StepKind.DECODE),
        (tokens > LARGEST_DECODE_BATCH, StepKind.PREFILL),
        (in_frames(rank, steps, vocabulary.KIND_FRAMES[StepKind.PREFILL], thread), StepKind.PREFILL),
        (in_model(vocabulary.DECODE_ATTENTION), StepKind.DECODE),
        (in_frames(rank, steps, vocabulary.KIND_FRAMES[StepKind.DECODE], thread), StepKind.DECODE),
        (batches.ends_with_norm, StepKind.PREFILL),
    ]
    return np.select([holds for holds, _kind in evidence], [str(k) for _holds, k in evidence], StepKind.OTHER)


def annotated_kinds(notes: Annotations, told: np.ndarray, work: Int64s) -> np.ndarray:
    """Where tokens are not counted, the later chunks of a prompt look like running requests."""
    counted, starts = notes.starting_tokens != NONE, notes.starting > 0
    light = ~starts & ~heavy(work)
    position = np.arange(len(work))
    last_start, last_light = (np.maximum.accumulate(np.where(m, position, NONE)) for m in (starts, light))
    chunk = np.where(told == StepKind.OTHER, last_start > last_light, told == StepKind.PREFILL)
    kind = np.where(starts | (~counted & chunk), StepKind.PREFILL, StepKind.DECODE)
    return np.where(notes.starting != NONE, kind, told)


def guess_from_work(work: Int64s, starts_request: Bools) -> np.ndarray:
    """The last resort: a step is prefill when it follows a wait, runs the encoder or is unusually heavy."""
    return np.where(starts_request | heavy(work), StepKind.PREFILL, StepKind.DECODE)


def is_unsteady(work: Int64s) -> bool:
    """A decode step does about as much as the one before it, while prompts differ from one to the next."""
    if len(work) <= _FEWEST_STEADY_STEPS:
        return False
    return bool(np.quantile(np.abs(np.diff(work)) / np.maximum(work[1:], 1), 0.25) > _STEADY_WORK)


def guess_from_tokens(tokens: Int64s, largest_decode_batch: int) -> np.ndarray:
    """For a stage without logits: decode batches repeat, and a prompt makes a step larger than they are."""
    repeats = (
        (tokens != NONE) & (tokens <= largest_decode_batch) & ((run_lengths(tokens) > 1) | (tokens == 1))
    )
    if not repeats.any():
        are_prompts = _vary_like_prompts(tokens, largest_decode_batch)
        return np.full(len(tokens), StepKind.PREFILL if are_prompts else StepKind.OTHER)
    kind = np.where(tokens > PREFILL_WORK_FACTOR * tokens[repeats].max(), StepKind.PREFILL, StepKind.DECODE)
    return np.where(tokens != NONE, kind, StepKind.OTHER)


def heavy(work: Int64s) -> Bools:
    return np.asarray(work > PREFILL_WORK_FACTOR * np.quantile(work, 0.5, method="lower"))


def padded(rows: Int64s) -> Int64s:
    """vLLM's default graph sizes are 1, 2, 4, then multiples of 8, and of 16 from 256."""
    unit = np.select([rows <= 2, rows <= 4, rows <= 256], [1, 4, 8], 16)
    return np.asarray(-(-rows // unit) * unit)


def run_lengths(values: Int64s) -> Int64s:
    """For each value, how many equal ones stand together with it."""
    run = np.cumsum(np.diff(values, prepend=values[:1]) != 0)
    return np.asarray(np.bincount(run)[run])


def _vary_like_prompts(tokens: Int64s, largest_decode_batch: int) -> bool:
    """A large decode batch gains or loses only a few requests a step, or takes turns with a few others."""
    if len(tokens) <= _FEWEST_STEADY_STEPS or tokens.min() <= max(largest_decode_batch, _USUAL_BATCH_LIMIT):
        return False
    change = np.median(np.abs(np.diff(tokens)) / tokens[1:])
    return bool(change > _STEADY_BATCH and 2 * len(np.unique(tokens)) > min(len(tokens), _MANY_STEPS))


def _beyond_padding(rank: Rank, full: Bools, tokens: Int64s, sampled: Int64s) -> Bools:
    """Whether a full graph is too large to be a padded decode batch. The user may have captured few sizes.

    vLLM takes the smallest graph that fits, except that data-parallel ranks all take the largest one's.
    """
    steady = run_lengths(tokens) >= _FEWEST_STEADY_STEPS
    smaller_fits = first_from(np.unique(tokens[full]), sampled) < tokens
    may_follow_peers = bool(len(kernel_rows(rank, vocabulary.MOE_EXCHANGE)))
    return (
        (smaller_fits & ~(steady & may_follow_peers))
        | (~steady & (tokens > _MOST_PADDING * padded(sampled)))
        | (tokens > LARGEST_DECODE_BATCH)
    )
