"""Each step's kind and batch, from the best evidence that it has."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.lookup import kernel_rows
from viewer.analysis.steps import kinds
from viewer.analysis.steps.annotations import read_annotations
from viewer.analysis.steps.bounds import StepBounds
from viewer.analysis.steps.contents import StepContents, read_batches
from viewer.model.arrays import NONE, Bools, Int64s
from viewer.model.causes import StepKind
from viewer.model.rank import Rank
from viewer.releases import vocabulary

_FEWEST_STEPS_TO_GUESS = 3


@dataclass(frozen=True)
class Clues:
    work: Int64s  # computing, since collectives also wait; on a host-only trace, wall time
    starts_request: Bools  # follows a wait, or runs the encoder
    lost: Bools


@dataclass(frozen=True)
class Described:
    """The columns of `Profile.steps` with these names."""

    kind: np.ndarray
    tokens: Int64s
    requests: Int64s
    padded_tokens: Int64s
    drafts: Int64s
    speculative: Bools
    inferred: Bools
    guessed_from_work: bool = False

    @classmethod
    def nothing(cls, count: int) -> "Described":
        unknown, never = np.full(count, NONE, np.int64), np.zeros(count, bool)
        kind = np.full(count, str(StepKind.OTHER), object)
        return cls(kind, unknown, unknown, unknown, np.zeros(count, np.int64), never, never)


def describe(
    rank: Rank, steps: StepContents, bounds: StepBounds, modes: np.ndarray, thread: int, clues: Clues
) -> Described:
    batches, notes = read_batches(rank, steps), read_annotations(rank.slices, bounds.annotation)
    told = kinds.told_kinds(rank, steps, batches, modes, thread)
    kind = np.where(bounds.dummy, StepKind.DUMMY, kinds.annotated_kinds(notes, told, clues.work))
    untold = kind == StepKind.OTHER
    samplers = kernel_rows(rank, vocabulary.SAMPLER)

    # Where shapes tell the rest, one or two steps stay untold.
    by_work = untold & ~clues.lost & (steps.count(samplers) > 0 if len(rank.kernels) else True)
    no_shapes = len(kind) > 1 and (batches.requests == NONE).all()
    by_work &= bool(no_shapes or by_work.sum() >= _FEWEST_STEPS_TO_GUESS)
    if by_work.any():
        real = (kind != StepKind.DUMMY) & ~clues.lost
        work = batches.tokens if (batches.tokens[real] != NONE).all() else clues.work
        guess = kind.copy()
        guess[real] = kinds.guess_from_work(work[real], clues.starts_request[real])
        if len(rank.kernels) and kinds.is_unsteady(work[real]):
            guess[guess == StepKind.DECODE] = StepKind.OTHER
        kind = np.where(by_work, guess, kind)
    if not len(samplers) and len(kind) >= _FEWEST_STEPS_TO_GUESS:
        kind = np.where(
            untold & ~by_work,
            kinds.guess_from_tokens(batches.tokens, kinds.LARGEST_LIKELY_DECODE_BATCH),
            kind,
        )
    kind = np.where(clues.lost & (kind == StepKind.OTHER), _between_like_steps(kind), kind)

    decode, dummy = kind == StepKind.DECODE, kind == StepKind.DUMMY
    tokens = np.where(
        decode & (batches.sampled != NONE), np.minimum(batches.tokens, batches.sampled), batches.tokens
    )
    tokens = np.where(notes.starting_tokens != NONE, notes.starting_tokens + notes.running_tokens, tokens)
    requests = np.where(notes.starting != NONE, notes.starting + notes.running, batches.requests)
    speculative = (
        (batches.drafts > 0)
        | (steps.count(kernel_rows(rank, vocabulary.DRAFT_CHECK)) > 0)
        | kinds.in_frames(rank, steps, vocabulary.DRAFT_FRAME, thread)
        | (notes.running_tokens > notes.running)
        | (decode & (requests > 0) & (tokens > requests) & (tokens % np.maximum(requests, 1) == 0))
    ) & ~dummy
    if not speculative.any():
        tokens = np.where(decode & (tokens == NONE) & (notes.starting != NONE), requests, tokens)
    return Described(
        kind=kind,
        tokens=tokens,
        requests=np.where(dummy, 0, requests),
        padded_tokens=batches.tokens,
        drafts=batches.drafts,
        speculative=speculative,
        inferred=untold & (kind != StepKind.OTHER),
        guessed_from_work=bool(by_work.any()),
    )


def _between_like_steps(kind: np.ndarray) -> np.ndarray:
    """The kind of the told steps on both sides, where they agree or the capture has only one side."""
    told, steps = np.flatnonzero(kind != StepKind.OTHER), np.arange(len(kind))
    if not len(told):
        return kind
    places = told.searchsorted(steps, "right") - 1, told.searchsorted(steps)
    before, after = (kind[told.take(place, mode="clip")] for place in places)
    return np.where(before == after, before, StepKind.OTHER)
