"""Giving each kernel its part of the model. What the rules do not explain is OTHER."""

import numpy as np

from viewer.analysis.lookup import count_between, last_before
from viewer.analysis.parts.blocks import ATTENTION, EXPERTS, Blocks, Side, find_blocks
from viewer.analysis.parts.runs import after_casts, find_runs
from viewer.analysis.parts.sequence import COMMUNICATION, NORMS, Sequence, covered, first_after, sequence_of
from viewer.model.arrays import NONE, Int8s, Int64s, take
from viewer.model.kernel_roles import Role
from viewer.model.parts import ModelParts, Part
from viewer.model.rows import Rows
from viewer.releases.vocabulary import role_of

# One rank's share of a vocabulary is rarely smaller, and the first projection of a layer rarely larger.
SMALLEST_VOCABULARY = 16_000
_BACKWARD_SHARE = 0.005
_PART_BY_NAME = {
    **dict.fromkeys((*ATTENTION, Role.ATTENTION_HELPER), Part.ATTENTION),
    **dict.fromkeys(NORMS, Part.NORM),
    Role.GATED_ACTIVATION: Part.MLP,
    Role.EXPERTS: Part.MOE,
    Role.EMBEDDING: Part.EMBEDDING,
    Role.SAMPLER: Part.SAMPLING,
    Role.NOISE: Part.SAMPLING,
    Role.DRAFT_INPUT: Part.DRAFT,
}
_OF_LANGUAGE_MODELS = (*ATTENTION, *EXPERTS, Role.GATED_ACTIVATION, Role.INPUT)


def find_parts(kernels: Rows) -> ModelParts:
    sequence = sequence_of(kernels)
    part = np.full(len(sequence), Part.OTHER.code, np.int8)
    none = np.empty(0, np.int64)
    runs = Rows(dict.fromkeys(("first", "stop", "layers"), none))
    layers = Rows(dict.fromkeys(("first", "stop", "run", "number", "linear", "feed_forward"), none))
    training = bool(sequence.has(Role.BACKWARD).sum() > _BACKWARD_SHARE * len(sequence))
    if not training and _is_language_model(sequence):
        sequence = _with_unnamed_embeddings(sequence)
        blocks = find_blocks(sequence)
        part = np.repeat(blocks.part, blocks.stop - blocks.first)
        part[blocks.at_edge] = Part.NORM.code
        _label_ends(sequence, blocks, part)
        found = find_runs(sequence, blocks)
        part[covered(len(part), *found.encoders)] = Part.ENCODER.code
        part[covered(len(part), *found.drafts)] = Part.DRAFT.code
        part[_padding_for_collectives(sequence)] = Part.COMMUNICATION.code
        runs, layers = found.runs, found.layers
    part[sequence.has(*COMMUNICATION)] = Part.COMMUNICATION.code
    return ModelParts(part, runs, layers, training)


def parts_of_types(types: list[str]) -> list[Part]:
    """For totals by type, which have no order. A product could belong to any part, so it is OTHER."""
    roles = [role_of(kind, kind) for kind in types]
    parts = (
        dict(_PART_BY_NAME) if set(roles) & set(_OF_LANGUAGE_MODELS) and Role.BACKWARD not in roles else {}
    )
    if Role.EXPERTS in roles:
        parts.pop(Role.GATED_ACTIVATION, None)
    return [Part.COMMUNICATION if role in COMMUNICATION else parts.get(role, Part.OTHER) for role in roles]


def _is_language_model(sequence: Sequence) -> bool:
    widths = sequence.input_width(sequence.rows(Role.SAMPLER))
    return bool(sequence.has(*_OF_LANGUAGE_MODELS).any() or (widths >= SMALLEST_VOCABULARY).any())


def _with_unnamed_embeddings(sequence: Sequence) -> Sequence:
    """Compiled graphs and GPUs call the embedding a gather. It is the last one before a run's first norm."""
    if sequence.has(Role.EMBEDDING).any():
        return sequence
    size, norms = len(sequence), sequence.rows(*NORMS)
    ends = np.append(NONE, sequence.rows(Role.SAMPLER, Role.INPUT))
    norm = np.unique(first_after(norms, ends, size))
    norm = norm[norm < size]
    gather = last_before(sequence.rows(Role.GATHER), norm)
    work = sequence.rows(Role.PRODUCT, Role.SAMPLER, Role.INPUT, *ATTENTION, *EXPERTS)
    found = gather > last_before(work, norm)
    # The rows that are sampled are gathered too, but no attention follows them.
    found &= first_after(sequence.rows(*ATTENTION), norm, size) < first_after(ends, norm, size)
    gather, norm = gather[found], norm[found]
    role = sequence.role.copy()
    role[gather[sequence.output_width(gather) == sequence.input_width(norm)]] = Role.EMBEDDING
    return Sequence(sequence.kernels, role)


def _label_ends(sequence: Sequence, blocks: Blocks, part: Int8s) -> None:
    """The embedding before the layers, and the LM head and sampling after them."""
    size, products = len(sequence), sequence.rows(Role.PRODUCT)
    free = part == Part.OTHER.code

    def label(first: Int64s, stop: Int64s, as_part: Part) -> None:
        part[covered(size, first, stop) & free] = as_part.code

    heads = _heads(sequence, blocks, products[free[products]])
    samplers = sequence.rows(Role.SAMPLER)
    earlier = np.flatnonzero(blocks.at_edge | (blocks.side != Side.NO_ANCHOR) | sequence.has(Role.PRODUCT))
    before = last_before(earlier, samplers)
    # Inputs are prepared with the same small kernels, so only those after the logits count.
    after_logits = (before == NONE) | np.isin(before, heads) | np.isin(before, samplers)
    label(np.where(after_logits, before + 1, samplers), after_casts(sequence, samplers), Part.SAMPLING)
    # The head begins with the choice of its rows. What runs before that could be anything.
    start = last_before(earlier, heads)
    choice = first_after(sequence.rows(Role.GATHER, Role.CAST), start, size)
    label(np.where(start != NONE, np.minimum(choice, heads), heads), heads + 1, Part.LM_HEAD)

    # With a vocabulary spread over ranks, the rows of the others are masked before they are summed.
    embeddings = sequence.rows(Role.EMBEDDING)
    collective = first_after(sequence.rows(Role.COLLECTIVE), embeddings, size)
    summed = collective < first_after(earlier, embeddings, size)
    label(embeddings, np.where(summed, collective, embeddings + 1), Part.EMBEDDING)

    # These say what they are wherever another stream has put them.
    for role in (*ATTENTION, Role.EXPERTS, Role.EMBEDDING, Role.SAMPLER, Role.NOISE, Role.DRAFT_INPUT):
        part[sequence.role == role] = _PART_BY_NAME[role].code


def _heads(sequence: Sequence, blocks: Blocks, products: Int64s) -> Int64s:
    """Of the products outside every block, those that make logits."""
    size, anchors = len(sequence), np.flatnonzero(blocks.side)
    before, after = last_before(anchors, products), first_after(anchors, products, size)
    last = first_after(sequence.rows(Role.PRODUCT), products, size) >= after
    sampled = np.append(sequence.has(Role.SAMPLER), False)[after]
    # Where the capture ends before the sampler, the product could as well open the next layer.
    ends_layers = take(blocks.side, before, Side.FEED_FORWARD) == Side.FEED_FORWARD
    ends_layers &= np.append(blocks.side, Side.OUTSIDE)[after] == Side.OUTSIDE
    earlier = np.maximum(last_before(sequence.rows(Role.PRODUCT), products), before)
    rows_chosen = count_between(sequence.rows(Role.GATHER), earlier + 1, products) > 0
    wide = (before != NONE) & (sequence.output_width(products) >= SMALLEST_VOCABULARY)
    wide &= count_between(products, before + 1, products) == 0
    return products[np.flatnonzero(last & (sampled | (ends_layers & (rows_chosen | wide))))]


def _padding_for_collectives(sequence: Sequence) -> Int64s:
    pads = sequence.rows(Role.PAD)
    following = first_after(np.flatnonzero(~sequence.has(Role.PAD, Role.COLLECTIVE_DRIVER)), pads, NONE)
    return pads[np.flatnonzero(take(sequence.role, following) == Role.COLLECTIVE)]
